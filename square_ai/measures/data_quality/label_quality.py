"""Measures of the label's class distribution, and of its suitability for training."""

import numpy as np

from square_ai.measures.data_quality.quality_result_builders import add_remark, build_ratio_part
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share, undefined
from square_ai.messages import Message
from square_ai.messages.formatting import format_intersection
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DisplayOptions
from square_ai.stats.divergence import compute_jensen_shannon_divergence
from square_ai.summaries import ColumnProfile, Distribution
from square_ai.summaries.duplicate_counts import LabelConflictCounts

_NEEDS_CLASS_LABEL = Message("data_quality_inputs.needs_class_label")


def _is_label_summary(summary: Distribution | ColumnProfile) -> bool:
    return summary.role == "label"


@measure(
    "balance.label_distribution",
    title="Unevenness of the labels",
    needs=Distribution,
    better="lower",
    when=_is_label_summary,
    supply=_NEEDS_CLASS_LABEL,
)
def label_imbalance(distribution: Distribution) -> MeasureResult:
    """How far the labels are from being equally common.

    Formula: the Jensen-Shannon divergence, in bits, between the labels' shares and equal shares.

    Undefined for a single class, and when no row has a label.
    """
    sizes = distribution.sizes
    if not sizes.any():
        return undefined(Message("data_quality.no_labels"))
    if len(sizes) < 2:
        return undefined(Message("data_quality.single_class"))
    uniform_shares = np.full(len(sizes), 1 / len(sizes))
    return MeasureResult(value=compute_jensen_shannon_divergence(sizes / sizes.sum(), uniform_shares))


@measure(
    "diversity.label_richness",
    title="Distinct labels",
    needs=Distribution,
    range=(0, None),
    better=None,
    when=_is_label_summary,
    supply=_NEEDS_CLASS_LABEL,
    unit="count",
)
def label_richness(distribution: Distribution) -> MeasureResult:
    """How many different labels occur.

    Formula: the number of classes with at least one row.
    """
    return MeasureResult(value=int(np.count_nonzero(distribution.sizes)))


@measure(
    "diversity.label_abundance",
    title="Share of the rarest label",
    needs=Distribution,
    when=_is_label_summary,
    supply=_NEEDS_CLASS_LABEL,
    counts=Message("data_quality_inputs.rarest_class_rows"),
)
def label_abundance(distribution: Distribution) -> MeasureResult:
    """Each label's share of the rows, as a part. The value is that of the rarest.

    Formula: rows with the label / labelled rows.

    Undefined when no row has a label.
    """
    row_count = int(distribution.sizes.sum())
    if_empty = Message("data_quality.no_labels")
    parts = tuple(
        build_ratio_part(format_intersection(name), size, row_count, if_empty=if_empty)
        for name, size in distribution.listed_sizes.items()
    )
    min_class_size = min(distribution.listed_sizes.values(), default=0)
    return share(min_class_size, row_count, if_empty).with_changes(parts=parts)


@measure(
    "effectiveness.category_size",
    title="Classes with enough rows",
    needs=Distribution,
    when=_is_label_summary,
    supply=_NEEDS_CLASS_LABEL,
    counts=Message("data_quality_inputs.usable_classes"),
)
def usable_class_ratio(distribution: Distribution, *, category_size: int) -> MeasureResult:
    """The share of the label's classes that have enough rows to learn from.

    Formula: classes with at least `category_size` rows / classes.

    Undefined when no row has a label.
    """
    class_count = distribution.possible_class_count
    undersized_classes = [name for name, size in distribution.listed_sizes.items() if size < category_size]
    result = share(class_count - len(undersized_classes), class_count, Message("data_quality.no_labels"))
    if undersized_classes:
        remark = Message("data_quality.undersized_classes", min_row_count=category_size, classes=undersized_classes)
        return add_remark(result, remark)
    return result


@measure(
    "effectiveness.label",
    title="Usable labels",
    needs=ColumnProfile,
    when=_is_label_summary,
    supply=Message("data_quality_inputs.needs_label"),
    counts=Message("data_quality_inputs.usable_labels"),
)
def usable_label_ratio(column: ColumnProfile) -> MeasureResult:
    """The share of the rows whose label is there and has no fault.

    Formula: labels that are no placeholder and meet the declared values, type, range and format / rows.
    """
    return share(column.sound, column.rows, Message("data_quality.no_rows"))


@measure(
    "consistency.label_conflicts",
    title="Conflicting labels",
    needs=LabelConflictCounts,
    better="lower",
    counts=Message("data_quality_inputs.conflicting_rows"),
    display=DisplayOptions(always_shown=True),
)
def label_conflict_ratio(counts: LabelConflictCounts) -> MeasureResult:
    """The share of the rows that no model could tell from a row with another label. With few or coarse features it
    is high even when every label is right.

    Formula: rows in sets with equal features and more than one label / labelled rows.

    Undefined when no row has a label.
    """
    return share(counts.conflicting_count, counts.labeled_count, Message("data_quality.no_labels"))
