"""The reason why a summary could not be computed."""

from dataclasses import dataclass
from enum import StrEnum

from square_ai.summaries.summary import Summary


class InputKind(StrEnum):
    """What the `names` of a `MissingInput` refer to."""

    SETTING = "setting"
    """Settings keys, of which at least one must be set."""
    COLUMN = "column"
    """Columns that the settings name and this data set lacks."""
    BINARY_LABEL = "binary_label"
    """The label column, which must have two classes."""
    BASELINE_DATASET = "baseline_dataset"
    """Another data set to compare with. `names` is empty unless it must have a specific name."""
    MODEL = "model"
    """The `model` argument of the audit. `names` is empty."""


@dataclass(frozen=True)
class MissingInput:
    """An input that an analyzer requires and the audit does not provide."""

    kind: InputKind
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class NamedColumn:
    """A column that the settings key `setting` names."""

    name: str
    setting: str
    summary_type: type[Summary] | None = None
    """The summary that is absent or incomplete without the column, apart from the column's own."""
    attributes: tuple[str, ...] | None = None
    """The attributes of that summary, or None for any."""

    def is_input_of(self, summary_type: type[Summary], attributes: tuple[str, ...]) -> bool:
        return summary_type is self.summary_type and self.attributes in (None, attributes)
