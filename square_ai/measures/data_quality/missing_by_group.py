"""Measures of differential missingness: whether values are missing more often in some groups than in others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import GroupRate, GroupResult, MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.contingency_tables import compute_yates_p_value
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT
from square_ai.summaries.group_missingness import ColumnMissingness, GroupMissingness

_MAX_LISTED_COLUMNS = 20
_SIGNIFICANCE_LEVEL = 0.001
_MIN_MISSING_COUNT = 5


class _MissingnessExcess(NamedTuple):
    """A group's share of missing cells minus the share in the other groups."""

    value: float
    missing_count: int
    remark: Message


@measure(
    "completeness.group_gap",
    title="Gap in missing values",
    needs=GroupMissingness,
    better="lower",
    section=DossierSection.GROUP_COVERAGE,
)
def missingness_gap(missingness: GroupMissingness) -> MeasureResult:
    """How unequally the groups lack values, in the column where they differ most. The columns with the widest gaps
    are its parts. The label and the model's outputs are left out, as are groups of fewer than `min_group` rows.

    Formula: the largest, over the columns, of the highest group's share of missing cells minus the lowest's.

    Undefined with fewer than two such groups.
    """
    compared_indices = np.flatnonzero(missingness.group_sizes >= missingness.min_group_size)
    if len(compared_indices) < 2:
        return undefined(Message("data_quality.too_few_groups", min_group_size=missingness.min_group_size))
    shares_by_column = {
        column: missing_counts[compared_indices] / missingness.group_sizes[compared_indices]
        for column, missing_counts in missingness.missing_counts.items()
    }
    gaps = {column: float(np.ptp(shares)) for column, shares in shares_by_column.items()}
    ranked_columns = sorted(gaps, key=lambda column: (-gaps[column], column))
    parts = tuple(
        MeasurementPart(
            name=column,
            title=Message.from_text(column),
            value=gaps[column],
            groups=tuple(_iter_group_results(missingness, column)),
        )
        for column in ranked_columns[:_MAX_LISTED_COLUMNS]
    )
    if not any(gaps.values()):
        return MeasureResult(value=0, parts=parts)

    worst_column = ranked_columns[0]
    shares = shares_by_column[worst_column]
    remark = Message(
        "data_quality.missingness_gap",
        column=worst_column,
        max_share=shares.max(),
        max_group=[missingness.group_names[compared_indices[shares.argmax()]]],
        min_share=shares.min(),
        min_group=[missingness.group_names[compared_indices[shares.argmin()]]],
    )
    return MeasureResult(value=gaps[worst_column], remark=remark, parts=parts)


def _iter_group_results(missingness: GroupMissingness, column: str) -> Iterator[GroupResult]:
    """Yield each group with its share of missing cells in `column`. A small group's share is suppressed."""
    sizes, missing_counts = missingness.group_sizes.tolist(), missingness.missing_counts[column].tolist()
    for name, size, missing_count in zip(missingness.group_names, sizes, missing_counts, strict=True):
        if size >= missingness.min_group_size:
            rate = GroupRate(name="missing", events=missing_count, over=size, value=missing_count / size, interval=None)
            yield GroupResult(group=(name,), n=size, rates=(rate,))
        else:
            yield GroupResult(group=(name,), n=size, withheld="small" if size else None)


@measure(
    "completeness.by_group",
    title="Missing more for one group",
    needs=ColumnMissingness,
    better="lower",
    statement="remark",
    revision=2,
)
def differential_missingness(missingness: ColumnMissingness) -> MeasureResult:
    """How much more often one group lacks a column's value than everybody else, where chance does not explain it.
    Dropping or filling in such rows changes that group most.

    Formula: the largest, over the groups of each sensitive attribute, of the group's share of missing cells minus the
    other groups' share. It counts where the group lacks at least 5 cells and Yates's chi-squared test has p < 0.001 /
    the number of groups, and is otherwise 0. In a tie, the group with more missing cells is named.
    """
    (column,) = missingness.attributes
    test_count = sum(len(by_group.group_names) for by_group in missingness.by_attribute)
    corrected_level = _SIGNIFICANCE_LEVEL / max(test_count, 1)
    excesses: list[_MissingnessExcess] = []
    for by_group in missingness.by_attribute:
        excesses += _iter_significant_excesses(by_group, column, corrected_level)
    if not excesses:
        return MeasureResult(value=0)
    # A further tie goes to the first attribute under `sensitive`, and its first group.
    largest = max(excesses, key=lambda excess: (round(excess.value, FLOAT_DECIMAL_COUNT), excess.missing_count))
    return MeasureResult(value=largest.value, remark=largest.remark)


def _iter_significant_excesses(
    missingness: GroupMissingness, column: str, significance_level: float
) -> Iterator[_MissingnessExcess]:
    """Yield the excess of each group in which `column` is missing significantly more often than in the others.

    Groups below the minimum size are neither tested nor counted among the others.
    """
    compared_indices = np.flatnonzero(missingness.group_sizes >= missingness.min_group_size)
    total_row_count = int(missingness.group_sizes[compared_indices].sum())
    total_missing_count = int(missingness.missing_counts[column][compared_indices].sum())
    for group_index in compared_indices:
        row_count = int(missingness.group_sizes[group_index])
        missing_count = int(missingness.missing_counts[column][group_index])
        if missing_count < _MIN_MISSING_COUNT:
            continue
        other_row_count = total_row_count - row_count
        other_missing_count = total_missing_count - missing_count
        p_value = compute_yates_p_value(
            event_count=missing_count,
            row_count=row_count,
            other_event_count=other_missing_count,
            other_row_count=other_row_count,
        )
        if p_value >= significance_level:
            continue
        missing_share, other_missing_share = missing_count / row_count, other_missing_count / other_row_count
        if missing_share > other_missing_share:
            remark = Message(
                "data_quality.differential_missingness",
                column=column,
                attribute=missingness.attributes[0],
                group=[missingness.group_names[group_index]],
                missing_count=missing_count,
                row_count=row_count,
                missing_share=missing_share,
                other_missing_count=other_missing_count,
                other_row_count=other_row_count,
                other_missing_share=other_missing_share,
            )
            yield _MissingnessExcess(missing_share - other_missing_share, missing_count, remark)
