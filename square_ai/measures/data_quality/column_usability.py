"""Measures of undocumented, redundant and unusable columns."""

from square_ai.measures.data_quality.quality_result_builders import add_remark
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share
from square_ai.messages import Message, join_sentences
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DisplayOptions
from square_ai.summaries.column_profiles import DataDictionaryCoverage, TableRedundancy

_MIN_USABLE_VALUE_RATIO = 0.5


@measure(
    "understandability.dictionary",
    title="Described columns",
    needs=DataDictionaryCoverage,
    counts=Message("data_quality_inputs.described_columns"),
)
def data_dictionary_coverage(coverage: DataDictionaryCoverage) -> MeasureResult:
    """The share of the columns whose meaning is written down in the settings.

    Formula: columns with a `description` / columns.
    """
    described_count = coverage.column_count - len(coverage.undescribed_columns)
    result = share(described_count, coverage.column_count, Message("data_quality.no_columns"))
    if coverage.undescribed_columns:
        return add_remark(result, Message("data_quality.undescribed_columns", columns=coverage.undescribed_columns))
    return result


@measure(
    "efficiency.wasted_space",
    title="Wasted cells",
    needs=TableRedundancy,
    better="lower",
    counts=Message("data_quality_inputs.redundant_cells"),
    display=DisplayOptions(always_shown=True),
)
def redundant_cell_ratio(redundancy: TableRedundancy) -> MeasureResult:
    """The share of the cells that could go without any loss.

    Formula: cells in empty, constant or copied columns, or in rows that repeat an earlier one / cells.
    """
    row_count, column_count = redundancy.table_profile.rows, len(redundancy.table_profile.columns)
    redundant_columns = (*redundancy.empty_columns, *redundancy.constant_columns, *redundancy.duplicate_columns)
    cell_count = row_count * column_count
    informative_cell_count = (row_count - redundancy.duplicate_row_count) * (column_count - len(redundant_columns))
    result = share(cell_count - informative_cell_count, cell_count, Message("data_quality.no_rows"))
    if redundant_columns:
        return add_remark(result, _describe_redundancy(redundancy))
    return result


def _describe_redundancy(redundancy: TableRedundancy) -> Message:
    sentences = []
    if redundancy.empty_columns:
        sentences.append(Message("data_quality.empty_columns", columns=redundancy.empty_columns))
    if redundancy.constant_columns:
        sentences.append(Message("data_quality.constant_columns", columns=redundancy.constant_columns))
    if redundancy.duplicate_columns:
        sentences.append(Message("data_quality.duplicate_columns", columns=redundancy.duplicate_columns))
    if redundancy.duplicate_row_count:
        sentences.append(Message("data_quality.duplicate_rows", row_count=redundancy.duplicate_row_count))
    return join_sentences(sentences)


def _has_features(redundancy: TableRedundancy) -> bool:
    return any(column.role == "feature" for column in redundancy.table_profile.columns)


@measure(
    "effectiveness.feature",
    title="Usable features",
    needs=TableRedundancy,
    when=_has_features,
    supply=Message("data_quality_inputs.needs_feature"),
    counts=Message("data_quality_inputs.usable_features"),
)
def usable_feature_ratio(redundancy: TableRedundancy) -> MeasureResult:
    """The share of the features that a model could learn from.

    Formula: features that are neither constant nor a copy, and have a faultless value in at least half of the rows /
    features.
    """
    features = [column for column in redundancy.table_profile.columns if column.role == "feature"]
    redundant_names = {*redundancy.constant_columns, *redundancy.duplicate_columns}
    unusable_names = [
        feature.name
        for feature in features
        if feature.name in redundant_names or feature.sound < _MIN_USABLE_VALUE_RATIO * feature.rows
    ]
    result = share(len(features) - len(unusable_names), len(features), Message("data_quality.no_features"))
    if unusable_names:
        return add_remark(result, Message("data_quality.unusable_features", columns=unusable_names))
    return result
