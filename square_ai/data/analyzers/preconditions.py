"""Preconditions of analyzers. Each returns the input that is missing, or None, and makes no pass over the data."""

from collections.abc import Callable

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.preprocessing.column_validation import has_column
from square_ai.summaries.missing_input import InputKind, MissingInput

Precondition = Callable[[AnalysisContext], MissingInput | None]


def require_setting(*keys: str) -> Precondition:
    """Return the precondition that at least one of the settings `keys` is set and not empty."""

    def check_setting(context: AnalysisContext) -> MissingInput | None:
        if any(getattr(context.collection.settings, key) for key in keys):
            return None
        return MissingInput(InputKind.SETTING, keys)

    return check_setting


def require_columns(key: str, *, exact: bool = True) -> Precondition:
    """Return the precondition that the setting `key` names one or more columns, and the data set has them all.

    Unless `exact`, column names may differ in case and whitespace.
    """

    def check_columns(context: AnalysisContext) -> MissingInput | None:
        value = getattr(context.collection.settings, key)
        if not value:
            return MissingInput(InputKind.SETTING, (key,))
        names = [value] if isinstance(value, str) else value
        absent_names = tuple(name for name in names if not has_column(context.dataset, name, exact=exact))
        return MissingInput(InputKind.COLUMN, absent_names) if absent_names else None

    return check_columns
