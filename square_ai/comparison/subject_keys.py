"""The key by which a measurement or finding of one audit is matched with that of another."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from square_ai.records import MeasurementKey

DatasetRenames = Mapping[str, str]
"""The new name of each renamed data set, by its old name."""


class SubjectKey(NamedTuple):
    measure: str
    dataset: str
    attributes: tuple[str, ...]
    """Sorted, since their order depends on the settings."""

    @classmethod
    def from_record(cls, record: MeasurementKey, renames: DatasetRenames) -> Self:
        return cls(record.measure, renames.get(record.dataset, record.dataset), tuple(sorted(record.attributes)))
