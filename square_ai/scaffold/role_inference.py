"""Inferring which columns are the identifier, the label, the model's outputs and the sensitive attributes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, product

from square_ai.data.analyzers.column_statistics import ColumnStatistics
from square_ai.data.backends.physical_table import to_column_name_key
from square_ai.data.preprocessing.column_validation import make_missing_column_error
from square_ai.messages import Message
from square_ai.scaffold.column_heuristics import (
    can_form_groups,
    is_binary,
    is_numeric_score,
    is_probability,
    split_name_words,
)
from square_ai.settings import Settings

# The words of a column's name that suggest each role, from the strongest evidence to the weakest.
_PREDICTION_KEYWORDS = ("prediction", "predicted", "pred", "predict", "yhat", "hat", "decision", "output")
_SCORE_KEYWORDS = ("probability", "proba", "prob", "score", "confidence", "prediction", "predicted", "pred", "risk")
_LABEL_KEYWORDS = (
    *("label", "target", "truth", "true", "actual", "outcome", "y", "class"),
    *("default", "defaulted", "recid", "fraud", "churn", "churned", "repaid", "approved", "hired"),
)
_ID_KEYWORDS = ("id", "uuid", "key")
_SENSITIVE_KEYWORD_GROUPS = (
    ("sex", "gender"),
    ("race", "ethnicity", "ethnic"),
    ("age",),
    ("religion",),
    ("disability", "disabled"),
)
"""At most one column is selected for each group."""
_POSSIBLY_SENSITIVE_KEYWORDS = {
    *chain.from_iterable(_SENSITIVE_KEYWORD_GROUPS),
    *("nationality", "citizenship", "foreign", "country", "origin"),
    *("marital", "orientation", "language", "pregnant", "veteran"),
}


@dataclass(frozen=True)
class ColumnRoles:
    """The columns that have each role. A role without a column is None."""

    id: ColumnStatistics | None
    label: ColumnStatistics | None
    prediction: ColumnStatistics | None
    score: ColumnStatistics | None
    sensitive: list[ColumnStatistics]
    possibly_sensitive: list[ColumnStatistics]
    """Further candidates for `sensitive`, which are only suggested to the user."""

    @property
    def single_column_roles(self) -> dict[str, ColumnStatistics | None]:
        """The roles that have at most one column, by settings key."""
        return {"id": self.id, "label": self.label, "prediction": self.prediction, "score": self.score}

    @property
    def outcome(self) -> ColumnStatistics | None:
        """The column whose values are the classes."""
        return self.label or self.prediction

    @property
    def has_model_output(self) -> bool:
        return self.prediction is not None or self.score is not None


def infer_roles(columns: Sequence[ColumnStatistics], settings: Settings) -> ColumnRoles:
    """Return the roles that `settings` assigns, with the others inferred from the remaining `columns`."""

    def find_assigned_column(key: str) -> ColumnStatistics | None:
        name = getattr(settings, key)
        return _find_column(columns, name, key) if name else None

    identifier, label, prediction, score = map(find_assigned_column, ("id", "label", "prediction", "score"))
    sensitive = [_find_column(columns, name, "sensitive") for name in settings.sensitive]
    unassigned = [column for column in columns if column not in (identifier, label, prediction, score, *sensitive)]

    if not sensitive:
        matches = [_extract_best_match(unassigned, keywords, can_form_groups) for keywords in _SENSITIVE_KEYWORD_GROUPS]
        sensitive = [column for column in matches if column]
    prediction = prediction or _extract_best_match(unassigned, _PREDICTION_KEYWORDS, is_binary)
    score = score or _extract_best_match(unassigned, _SCORE_KEYWORDS, is_probability)
    # If there is a prediction, a number such as a credit score is more likely a feature than the model's score.
    if score is None and prediction is None:
        score = _extract_best_match(unassigned, _SCORE_KEYWORDS, is_numeric_score)
    label = label or _extract_best_match(unassigned, _LABEL_KEYWORDS, is_binary)
    possibly_sensitive = [column for column in unassigned if _is_possibly_sensitive(column)]
    # By convention, a table's last column is its label.
    if label is None and unassigned and is_binary(unassigned[-1]) and unassigned[-1] not in possibly_sensitive:
        label = unassigned.pop()
    identifier = identifier or _extract_best_match(unassigned, _ID_KEYWORDS, lambda column: column.is_unique)
    return ColumnRoles(
        id=identifier,
        label=label,
        prediction=prediction,
        score=score,
        sensitive=sensitive,
        possibly_sensitive=possibly_sensitive,
    )


def _find_column(columns: Sequence[ColumnStatistics], name: str, settings_key: str) -> ColumnStatistics:
    """Return the column called `name`. Raises `InputError`, naming `settings_key`, if there is none."""
    for column in columns:
        if to_column_name_key(column.name) == to_column_name_key(name):
            return column
    available_names = [column.name for column in columns]
    raise make_missing_column_error(Message("scaffold.table_title"), name, settings_key, available_names)


def _extract_best_match(
    columns: list[ColumnStatistics], keywords: Sequence[str], is_suitable: Callable[[ColumnStatistics], bool]
) -> ColumnStatistics | None:
    """Remove from `columns` and return the suitable column whose name has the earliest of `keywords`, if any."""
    for keyword, column in product(keywords, columns):
        if keyword in split_name_words(column) and is_suitable(column):
            columns.remove(column)
            return column
    return None


def _is_possibly_sensitive(column: ColumnStatistics) -> bool:
    return not _POSSIBLY_SENSITIVE_KEYWORDS.isdisjoint(split_name_words(column)) and can_form_groups(column)
