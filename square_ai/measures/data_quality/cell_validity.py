"""Measures of missing, invalid and duplicate cells. All are exact counts over the whole data set."""

import math

from square_ai.measures.data_quality.quality_result_builders import add_remark
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.harm_ids import HarmId
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.summaries import ColumnProfile, DuplicateRowCounts, LabelCompleteness, TableProfile
from square_ai.summaries.column_profiles import FormatConsistencyCounts
from square_ai.summaries.feature_statistics import OutlierCounts, SentinelValueCounts


def _compute_valid_share(present_count: int, invalid_count: int) -> MeasureResult:
    """Return the share of a column's present values that pass a check which `invalid_count` of them fail."""
    return share(present_count - invalid_count, present_count, Message("data_quality.no_values"))


@measure(
    "completeness.value",
    title="Value completeness",
    needs=TableProfile,
    counts=Message("data_quality_inputs.present_cells"),
)
def value_completeness(table: TableProfile) -> MeasureResult:
    """The share of all the cells that hold a value.

    Formula: present cells / (rows × columns).
    """
    present_count = sum(column.present for column in table.columns)
    return share(present_count, table.rows * len(table.columns), Message("data_quality.no_rows"))


@measure(
    "completeness.feature",
    title="Feature completeness",
    needs=ColumnProfile,
    counts=Message("data_quality_inputs.present_values"),
    section=DossierSection.COLUMN_FAULTS,
    display=DisplayOptions(value_heading="Missing"),
)
def feature_completeness(column: ColumnProfile) -> MeasureResult:
    """The share of one column's cells that hold a value.

    Formula: present cells / rows.
    """
    result = share(column.present, column.rows, Message("data_quality.no_rows"))
    if column.missing:
        return add_remark(result, Message("data_quality.missing_values", row_count=column.missing))
    return result


@measure(
    "completeness.record",
    title="Record completeness",
    needs=TableProfile,
    counts=Message("data_quality_inputs.complete_rows"),
    display=DisplayOptions(always_shown=True),
)
def record_completeness(table: TableProfile) -> MeasureResult:
    """The share of the rows that lack nothing.

    Formula: rows with no missing cell / rows.
    """
    return share(table.complete_rows, table.rows, Message("data_quality.no_rows"))


@measure(
    "completeness.label",
    title="Label completeness",
    needs=LabelCompleteness,
    counts=Message("data_quality_inputs.labeled_rows"),
)
def label_completeness(labels: LabelCompleteness) -> MeasureResult:
    """The share of the rows that have a label.

    Formula: 1 − unlabelled rows / rows.
    """
    return share(labels.row_count - labels.unlabeled_count, labels.row_count, Message("data_quality.no_rows"))


@measure(
    "completeness.placeholders",
    title="Undeclared placeholders",
    needs=ColumnProfile,
    better="lower",
    when=lambda column: column.kind == "text" or column.placeholders > 0,
    supply=Message("data_quality_inputs.needs_text_column"),
    counts=Message("data_quality_inputs.placeholder_cells"),
    section=DossierSection.COLUMN_FAULTS,
    display=DisplayOptions(value_heading="Stand-in"),
)
def placeholder_ratio(column: ColumnProfile) -> MeasureResult:
    """Cells such as "?", "NA" or "unknown" that count as values because nobody declared them missing.

    Formula: such cells / rows.
    """
    return share(column.placeholders, column.rows, Message("data_quality.no_rows"))


@measure(
    "completeness.codes",
    title="Numbers that stand for no value",
    needs=SentinelValueCounts,
    better="lower",
    counts=Message("data_quality_inputs.sentinel_values"),
)
def sentinel_value_ratio(column: SentinelValueCounts) -> MeasureResult:
    """Numbers such as 999 or -99, which often stand for a missing value or a cap. Only columns with some are listed.

    Formula: numbers written as two to nine nines that occur at least 3 times, and lie more than twice as far from 0
    as any other number on their side / numbers.
    """
    result = share(column.sentinel_count, column.numeric_count, Message("data_quality.no_values"))
    return add_remark(result, Message("data_quality.sentinel_advice")).with_changes(sample=column.sampling)


@measure(
    "accuracy.syntactic",
    title="Syntactic accuracy",
    needs=ColumnProfile,
    when=lambda column: column.invalid is not None,
    supply=Message("data_quality_inputs.needs_typed_column"),
    counts=Message("data_quality_inputs.valid_values"),
    section=DossierSection.COLUMN_FAULTS,
    display=DisplayOptions(value_heading="Invalid"),
)
def syntactic_accuracy(column: ColumnProfile) -> MeasureResult:
    """The share of a column's values that are among its declared values or, without any, of its type.

    Formula: allowed values / present values.

    Undefined for a column with no values.
    """
    invalid_count = column.invalid or 0
    result = _compute_valid_share(column.present, invalid_count)
    if invalid_count:
        valid_value = column.valid_value_description
        remark = Message("data_quality.invalid_values", value_count=invalid_count, valid_value=valid_value)
        result = add_remark(result, remark)
    # Invalid values other than placeholders suggest that the column's type was inferred wrongly.
    if not column.is_declared and invalid_count > column.placeholders:
        result = add_remark(result, Message("data_quality.text_type_advice"))
    return result


@measure(
    "accuracy.range",
    title="Range accuracy",
    needs=ColumnProfile,
    when=lambda column: column.out_of_range is not None,
    supply=Message("data_quality_inputs.needs_range"),
    counts=Message("data_quality_inputs.values_in_range"),
    section=DossierSection.COLUMN_FAULTS,
    display=DisplayOptions(value_heading="Out of range"),
)
def range_accuracy(column: ColumnProfile) -> MeasureResult:
    """The share of a column's values that lie in its declared range, both ends included.

    Formula: numbers from `min` to `max` / present values.

    Undefined for a column with no values.
    """
    invalid_count = column.out_of_range or 0
    result = _compute_valid_share(column.present, invalid_count)
    if invalid_count:
        return add_remark(result, _describe_range_violations(invalid_count, *column.bounds))
    return result


def _describe_range_violations(value_count: int, minimum: float | None, maximum: float | None) -> Message:
    """State that `value_count` values are out of range. At least one of `minimum` and `maximum` must be set."""
    if maximum is None:
        return Message("data_quality.values_below_minimum", value_count=value_count, minimum=minimum)
    if minimum is None:
        return Message("data_quality.values_above_maximum", value_count=value_count, maximum=maximum)
    return Message("data_quality.values_out_of_range", value_count=value_count, minimum=minimum, maximum=maximum)


@measure(
    "accuracy.outliers",
    title="Outliers",
    needs=OutlierCounts,
    better="lower",
    counts=Message("data_quality_inputs.outliers"),
)
def outlier_ratio(column: OutlierCounts) -> MeasureResult:
    """The share of a column's numbers that lie far from the rest, by Tukey's rule. An outlier need not be an error.

    Formula: numbers more than `outlier_fence` interquartile ranges below the first quartile or above the third /
    numbers.
    """
    result = share(column.outlier_count, column.numeric_count, Message("data_quality.no_values"))
    result = add_remark(result, Message("data_quality.outlier_definition", iqr_multiplier=column.iqr_multiplier))
    if column.sampling:
        result = add_remark(result, Message("data_quality.sampled_quartiles", row_count=column.sampling.rows))
    return result.with_changes(sample=column.sampling)


@measure(
    "precision.values",
    title="Precision of values",
    needs=ColumnProfile,
    when=lambda column: column.imprecise is not None,
    supply=Message("data_quality_inputs.needs_decimals"),
    counts=Message("data_quality_inputs.precise_values"),
    section=DossierSection.COLUMN_FAULTS,
    display=DisplayOptions(value_heading="Decimals", order=1),
)
def value_precision(column: ColumnProfile) -> MeasureResult:
    """The share of a column's values that are recorded to its declared decimal places. A stored number keeps no
    trailing zeros, so 1.5 counts as 1.50.

    Formula: numbers that rounding to `decimals` places leaves unchanged / present values.

    Undefined for a column with no values.
    """
    invalid_count = column.imprecise or 0
    result = _compute_valid_share(column.present, invalid_count)
    if invalid_count:
        return add_remark(result, Message("data_quality.excess_decimals", value_count=invalid_count))
    if not column.is_last_decimal_used:
        return add_remark(result, Message("data_quality.unused_last_decimal"))
    return result


@measure(
    "consistency.format",
    title="Format consistency",
    needs=FormatConsistencyCounts,
    counts=Message("data_quality_inputs.consistent_values"),
    section=DossierSection.COLUMN_FAULTS,
    display=DisplayOptions(value_heading="Format"),
)
def format_consistency(column: FormatConsistencyCounts) -> MeasureResult:
    """The share of a column's values that are in its declared format or, without one, are spelled in the commonest
    way for their category.

    Formula: values that match `format`, or have the usual case and spacing / present values.

    Undefined for a column with no values.
    """
    result = _compute_valid_share(column.present_count, column.inconsistent_count)
    if not column.inconsistent_count:
        return result
    remark = Message(
        "data_quality.format_mismatches" if column.is_declared else "data_quality.spelling_variants",
        value_count=column.inconsistent_count,
    )
    return add_remark(result, remark)


@measure(
    "consistency.duplicates",
    title="Repeated rows",
    needs=DuplicateRowCounts,
    better="lower",
    counts=Message("data_quality_inputs.duplicate_rows"),
    display=DisplayOptions(always_shown=True),
    harm=HarmId.REPEATED_RECORDS,
    revision=2,
)
def duplicate_row_ratio(counts: DuplicateRowCounts) -> MeasureResult:
    """The share of the rows that repeat an earlier one, in every column or in `id`. Rows that are equal in every
    column are often different people, so the warning level applies to the share beyond what the frequencies of the
    columns' values give by chance.

    Formula: (rows − distinct rows) / rows.
    """
    result = share(counts.duplicate_count, counts.row_count, Message("data_quality.no_rows"))
    if result.value is None or counts.chance_share is None:
        return result
    chance_share = math.ceil(counts.chance_share * 100) / 100  # The estimate supports only whole percentages.
    result = result.with_changes(beyond_chance=max(result.value - chance_share, 0))
    return add_remark(result, Message("data_quality.chance_duplicates", chance_share=chance_share))
