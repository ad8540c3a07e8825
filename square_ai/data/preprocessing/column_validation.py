"""The check that the columns named in the settings exist."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from square_ai.errors import InputError, format_suggestion
from square_ai.messages import EMPTY_MESSAGE, Message

if TYPE_CHECKING:
    from square_ai.data.preprocessing.dataset import OpenDataset


def has_column(dataset: "OpenDataset", name: str, *, exact: bool = True) -> bool:
    """Return whether `dataset` has the column `name`. Unless `exact`, case and whitespace may differ."""
    return dataset.has_column(name) if exact else bool(dataset.table.find_columns(name))


def validate_columns(
    datasets: Sequence["OpenDataset"],
    names: Iterable[str],
    setting: str,
    *,
    exact: bool = True,
    hint: Message = EMPTY_MESSAGE,
) -> None:
    """Raise `InputError` unless each of `names` is a column of at least one of `datasets`.

    The message names the last of `datasets` and the settings key `setting`. It ends with `hint`, a sentence with a
    leading space. `exact` is as in `has_column`.
    """
    for name in names:
        if not any(has_column(dataset, name, exact=exact) for dataset in datasets):
            raise datasets[-1].make_missing_column_error(name, setting, hint)


def make_missing_column_error(
    table_name: Message,
    name: str,
    setting: str,
    available_names: Iterable[str],
    *,
    fallback_suggestion: Message = EMPTY_MESSAGE,
    hint: Message = EMPTY_MESSAGE,
) -> InputError:
    """Build the error for the table `table_name`, which lacks the column `name` that the settings key `setting` names.

    The message suggests the closest of `available_names`, or has `fallback_suggestion` if none is close. It ends with
    `hint`. Both are sentences with a leading space.
    """
    return InputError(
        Message(
            "preprocessing_errors.missing_column",
            table=table_name,
            column=name,
            setting=setting,
            suggestion=format_suggestion(name, available_names) or fallback_suggestion,
            hint=hint,
        )
    )
