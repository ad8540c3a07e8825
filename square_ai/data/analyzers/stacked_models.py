"""The check that a table holds one model's outputs. Pooling several models can cancel their disparities.

Models are *stacked* if the same records occur once for each value of a *key* column, with different outputs.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from square_ai.data.backends.physical_table import PhysicalColumn
from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.summaries import GroupedCounts

_MAX_MODEL_COUNT = 1_000
_PREFIX_ROW_COUNT = 10_000
_MIN_RECORD_COUNT = 20
_MIN_STACKED_ROW_RATIO = 0.8

# The patterns match column names in snake case.
_MODEL_NAME = re.compile(
    r"(ml_|ai_|scoring_)?(model|algorithm|algo|classifier|clf|estimator|learner)s?"
    r"_?(id|name|version|type|key|number|no|group_id)?"
)
_OCCASION_NAME = re.compile(
    r"(^|_)(t|time|timepoint|timestamp|date|hour|day|week|month|quarter|year|period|wave|visit|round|session|occasion"
    r"|measurement|reading|observation|repeat|attempt|trial|step|term|semester|followup|snapshot)s?(_|\d|$)"
)
_NON_INPUT_NAME = re.compile(r"(^|_)(score|prob|pred|threshold|cutoff|rank|index|unnamed|row)|^(column_?\d*)?$")
"""Outputs that the settings do not name, and row numbers. Both may differ between the copies of a record."""


class _KeyCandidate(NamedTuple):
    column: PhysicalColumn
    value_count: int
    has_equal_populations: bool
    """True if every value of `column` has the same row count for each combination of groups and label."""


def validate_single_model(dataset: OpenDataset, counts: GroupedCounts) -> None:
    """Raise `InputError` if the used rows of `dataset`, which `counts` summarizes, are those of stacked models.

    No query runs unless a column is named like a model's identifier, or the counts have a common divisor.
    """
    settings = dataset.settings
    outputs = _get_columns(dataset, [settings.prediction, settings.score])
    if not outputs:
        return
    for candidate in _profile_keys(dataset, _list_possible_keys(dataset, counts), outputs):
        is_declared_stack = candidate.has_equal_populations and _has_model_name(candidate.column)
        if is_declared_stack or _has_repeated_records(dataset, candidate, outputs):
            raise InputError(
                Message(
                    "analyzers_errors.stacked_models",
                    table=dataset.display_name,
                    column=candidate.column.name,
                    model_count=candidate.value_count,
                )
            )


def _list_possible_keys(dataset: OpenDataset, counts: GroupedCounts) -> list[PhysicalColumn]:
    """Return the columns without a role that are named like a model's identifier, or could divide the rows evenly."""
    settings = dataset.settings
    declared_names = [*(name for _, name in settings.role_columns), *(settings.features or ())]
    declared_columns = _get_columns(dataset, declared_names)
    columns = [
        column
        for column in dataset.table.columns
        if column not in declared_columns and column.storage_type not in ("nested", "date")
    ]
    keys = [column for column in columns if _has_model_name(column)]
    other_columns = [
        column for column in columns if column not in keys and not _OCCASION_NAME.search(_to_snake_case(column.name))
    ]
    expects_repeated_records = any(role == "subject_id" for role, _ in settings.role_columns)
    max_copy_count = min(_compute_common_divisor(counts), _MAX_MODEL_COUNT)
    if expects_repeated_records or max_copy_count < 2 or not other_columns:
        return keys
    prefix = f"(SELECT * FROM {dataset.filtered_relation} LIMIT {_PREFIX_ROW_COUNT})"
    value_counts = _count_distinct_values(dataset, prefix, other_columns)
    return keys + [column for column, count in zip(other_columns, value_counts, strict=True) if count <= max_copy_count]


def _compute_common_divisor(counts: GroupedCounts) -> int:
    """Return the greatest common divisor of the row counts by groups and label. Stacking multiplies each of them."""
    label_codes = np.zeros_like(counts.row_counts) if counts.label_codes is None else counts.label_codes
    _, cell_indices = np.unique(np.column_stack([counts.group_codes, label_codes]), axis=0, return_inverse=True)
    return int(np.gcd.reduce(np.bincount(cell_indices.ravel(), counts.row_counts).astype(np.int64)))


def _profile_keys(
    dataset: OpenDataset, keys: Sequence[PhysicalColumn], outputs: Sequence[PhysicalColumn]
) -> list[_KeyCandidate]:
    """Return those of `keys` whose values have different `outputs` and could identify models, in one pass."""
    if not keys:
        return []
    population_columns = _get_columns(dataset, [*dataset.settings.sensitive, dataset.settings.label])
    cells = ", ".join(f"CAST({key.column_alias} AS TEXT)" for key in keys)
    rows = dataset.engine.fetch_rows(f"""
        SELECT key_index, COUNT(*), COUNT(DISTINCT population_checksum) FROM (
            SELECT key_index, cell, SUM(population_hash) AS population_checksum, SUM(output_hash) AS output_checksum
            FROM (
                SELECT UNNEST({list(range(len(keys)))}) AS key_index, UNNEST([{cells}]) AS cell,
                    {_build_hash(population_columns)} AS population_hash,
                    {_build_hash([*population_columns, *outputs])} AS output_hash
                FROM {dataset.filtered_relation})
            GROUP BY key_index, cell)
        GROUP BY key_index HAVING COUNT(DISTINCT output_checksum) > 1 AND COUNT(*) <= {_MAX_MODEL_COUNT}
        ORDER BY key_index""")
    return [
        _KeyCandidate(keys[key_index], value_count, bool(population_columns) and population_count == 1)
        for key_index, value_count, population_count in rows
        if population_count == 1 or _has_model_name(keys[key_index])
    ]


def _has_repeated_records(dataset: OpenDataset, key: _KeyCandidate, outputs: Sequence[PhysicalColumn]) -> bool:
    """Return whether most rows repeat a record, once for each of several values of `key`, and `outputs` differ."""
    record_columns = [
        column
        for column in dataset.table.columns
        if column not in (key.column, *outputs)
        and not _has_model_name(column)
        and (column.name == dataset.settings.label or not _NON_INPUT_NAME.search(_to_snake_case(column.name)))
    ]
    if not record_columns:
        return False
    is_stacked = "key_count > 1 AND key_count = copy_count"
    ((record_count, conflict_count, stacked_row_count, row_count),) = dataset.engine.fetch_rows(f"""
        SELECT COUNT(*), {build_conditional_count(f"{is_stacked} AND output_count > 1")},
            SUM(CASE WHEN {is_stacked} THEN copy_count ELSE 0 END), SUM(copy_count)
        FROM (
            SELECT {_build_hash(record_columns)} AS record_hash, COUNT(*) AS copy_count,
                COUNT(DISTINCT {key.column.column_alias}) AS key_count,
                COUNT(DISTINCT {_build_hash(outputs)}) AS output_count
            FROM {dataset.filtered_relation} GROUP BY 1)""")
    if record_count < _MIN_RECORD_COUNT or not conflict_count or stacked_row_count < _MIN_STACKED_ROW_RATIO * row_count:
        return False
    if _has_model_name(key.column):
        return True
    # A factorial design also repeats each combination of its other factors, but none of them identifies a record.
    return bool(2 * max(_count_distinct_values(dataset, dataset.filtered_relation, record_columns)) > record_count)


def _count_distinct_values(dataset: OpenDataset, relation: str, columns: Sequence[PhysicalColumn]) -> tuple[int, ...]:
    select_list = ", ".join(f"COUNT(DISTINCT {column.column_alias})" for column in columns)
    return dataset.engine.fetch_rows(f"SELECT {select_list} FROM {relation}")[0]


def _get_columns(dataset: OpenDataset, names: Sequence[str | None]) -> list[PhysicalColumn]:
    return [column for name in names if name for column in dataset.table.find_columns(name)]


def _build_hash(columns: Sequence[PhysicalColumn]) -> str:
    return f"HASH({', '.join(column.column_alias for column in columns)})" if columns else "1"


def _has_model_name(column: PhysicalColumn) -> bool:
    return _MODEL_NAME.fullmatch(_to_snake_case(column.name)) is not None


def _to_snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).strip("_").lower()
