"""Fixtures that run the data stage alone on a small table."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from square_ai.data import open_datasets
from square_ai.data.analyzers.column_profiler import profile_columns
from square_ai.data.analyzers.column_roles import DatasetColumns
from square_ai.errors import InputError
from square_ai.records import BinaryClasses, DatasetInfo
from square_ai.settings import AuditRequest, Settings
from square_ai.summaries import UNKNOWN, GroupedCounts, Scores, TableProfile

MIN_GROUP_SIZE = 5


@dataclass
class ReadResult:
    """The summaries of the last data set, and the counts of all of them."""

    counts: GroupedCounts
    binary_classes: BinaryClasses | None
    dataset_info: DatasetInfo
    profile: TableProfile | None
    scores: Scores | None
    counts_by_dataset: dict[str, GroupedCounts]

    @property
    def row_counts(self):
        """The row count by (group, ..., label, prediction), as display names with None for unknown.

        A key omits the columns that are absent. If only one remains, the key is its value instead of a tuple.
        """
        counts = self.counts
        columns = list(zip(counts.group_codes.T, counts.levels, strict=True))
        for class_codes in (counts.label_codes, counts.prediction_codes):
            if class_codes is not None:
                columns.append((class_codes, counts.classes))
        row_counts = Counter()
        for index, row_count in enumerate(counts.row_counts):
            key = tuple(None if codes[index] == UNKNOWN else names[codes[index]] for codes, names in columns)
            row_counts[key[0] if len(key) == 1 else key] += int(row_count)
        return dict(row_counts)

    @property
    def columns(self):
        """The profile of each column, by name."""
        return {column.name: column for column in self.profile.columns}

    @property
    def score_histogram(self):
        """A tuple (score, positive count, negative count) for each distinct score."""
        scores = self.scores
        return list(zip(scores.scores.tolist(), scores.positives.tolist(), scores.negatives.tolist(), strict=True))

    @property
    def notices(self):
        """The code and the arguments of each notice."""
        return [(notice.code, notice.arguments) for notice in self.dataset_info.notices]


@pytest.fixture
def read(tmp_path):
    """A function that opens a table with the given settings, and returns its `ReadResult`."""

    def make_source_settings(dataset_name, table, filename, frames):
        """Return the settings that locate `table`, after writing it to `filename` or adding it to `frames`."""
        if isinstance(table, Path):
            return {"path": str(table.relative_to(tmp_path))}
        if isinstance(table, str | bytes):
            (tmp_path / filename).write_bytes(table.encode() if isinstance(table, str) else table)
            return {"path": filename}
        frames[dataset_name] = table
        return {}

    def read_table(
        table, *, filename=None, options=None, predictions=None, profile=False, excluded_groups=(), **settings
    ):
        """Read `table`: the text or bytes of a file, a path, a DataFrame, or a dict of these by data set name.

        `options` are settings of each data set, and `predictions` is a table to join to each. `profile` requests the
        column profiles. The rows of `excluded_groups` are omitted from the scores.
        """
        tables = table if isinstance(table, dict) else {"data": table}
        frames, prediction_frames, sources = {}, {}, {}
        for name, dataset_table in tables.items():
            source = make_source_settings(name, dataset_table, filename or f"{name}.csv", frames)
            if predictions is not None:
                source["predictions"] = make_source_settings(name, predictions, "predictions.csv", prediction_frames)
            sources[name] = source | (options or {})
        request = AuditRequest(Settings(data=sources, **settings), tmp_path, frames, prediction_frames)
        last_name = list(tables)[-1]
        with open_datasets(request, materialize=profile) as collection:
            counts_by_dataset = collection.get_grouped_counts()
            return ReadResult(
                counts=counts_by_dataset[last_name],
                profile=profile_columns(DatasetColumns(collection.datasets[last_name])) if profile else None,
                scores=collection.count_labels_by_score(last_name, MIN_GROUP_SIZE, excluded_groups),
                binary_classes=collection.binary_classes,
                dataset_info=collection.describe_datasets()[-1],
                counts_by_dataset=counts_by_dataset,
            )

    return read_table


@pytest.fixture
def read_error(read):
    """A function that calls `read`, expects an `InputError`, and returns its `Message`."""

    def get_error_message(table, **arguments):
        with pytest.raises(InputError) as error:
            read(table, **arguments)
        return error.value.message

    return get_error_message
