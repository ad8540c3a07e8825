"""Compares a data set with the baseline: the distribution of each column, and the groups that each one has."""

from collections.abc import Iterator

import numpy as np

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import Notice, register_analyzer
from square_ai.data.analyzers.baseline_dataset import check_baseline, get_baseline
from square_ai.data.analyzers.feature_binning import (
    RARE_BIN,
    SampledValues,
    assign_bins,
    build_contingency_table,
    is_numeric,
)
from square_ai.data.analyzers.feature_sample import FeatureSample, get_baseline_sample, get_feature_sample
from square_ai.data.analyzers.nonstationary_columns import is_identifier_or_date
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.messages import Message
from square_ai.stats.array_types import IntArray
from square_ai.summaries import Distribution
from square_ai.summaries.feature_statistics import CategoryCounts, ColumnShift, GroupPresence


@register_analyzer(produces=[GroupPresence, ColumnShift], preconditions=[check_baseline], order=140)
def analyze_shift(context: AnalysisContext) -> Iterator[GroupPresence | ColumnShift | Notice]:
    """Yield how the groups, the labels and each column differ from those of the baseline."""
    baseline_name = get_baseline(context).name
    context.on_progress(Message("analyzers.comparing_datasets", dataset=context.dataset_name, baseline=baseline_name))
    yield from _compare_groups_and_labels(context, baseline_name)
    if ColumnShift in context.required_summary_types:
        yield from _compare_input_columns(get_feature_sample(context), get_baseline_sample(context))


def _compare_groups_and_labels(context: AnalysisContext, baseline_name: str) -> Iterator[GroupPresence | ColumnShift]:
    """Yield the class sizes of each sensitive attribute and of the label in both data sets, and the label's shift.

    Only published counts are used, so that the comparison cannot disclose the labels of a small group.
    """
    distributions = _collect_marginal_distributions(context.summary_builder)
    baseline_distributions = _collect_marginal_distributions(context.summary_builders[baseline_name])
    for attributes, distribution in distributions.items():
        if attributes not in baseline_distributions:
            continue
        sizes, baseline_sizes = distribution.listed_sizes, baseline_distributions[attributes].listed_sizes
        if distribution.role == "label":
            if not (any(sizes.values()) and any(baseline_sizes.values())):
                continue
            class_names = list(sizes | baseline_sizes)
            bin_counts = np.array(
                [[baseline_sizes.get(name, 0) for name in class_names], [sizes.get(name, 0) for name in class_names]]
            )
            is_occupied = bin_counts.any(axis=0)
            yield ColumnShift(attributes=attributes, baseline_name=baseline_name, bin_counts=bin_counts[:, is_occupied])
        yield GroupPresence(
            attributes=attributes, baseline_name=baseline_name, group_sizes=sizes, baseline_group_sizes=baseline_sizes
        )


def _collect_marginal_distributions(builder: SummaryBuilder) -> dict[tuple[str, ...], Distribution]:
    """Return the distribution of each sensitive attribute and of the label, by its `attributes`."""
    return {
        summary.attributes: summary
        for summary in builder.iter_summaries()
        if isinstance(summary, Distribution) and summary.role != "intersection"
    }


def _compare_input_columns(sample: FeatureSample, baseline_sample: FeatureSample) -> Iterator[ColumnShift | Notice]:
    """Yield the shift of each input column that has values in both samples, or a notice if its types differ."""
    baseline_name = baseline_sample.columns.dataset.name
    for column in sample.columns.input_columns:
        values = sample.column_values.get(column.name)
        baseline_values = baseline_sample.column_values.get(column.name)
        if values is None or baseline_values is None:
            continue
        if is_numeric(values) != is_numeric(baseline_values):
            yield Notice(Message("analyzers.type_differs_from_baseline", column=column.name, baseline=baseline_name))
            continue
        bin_indices = np.concatenate(assign_bins(baseline_values, values))
        categories = None if is_numeric(values) else _count_categories(baseline_values, values, bin_indices)
        # Names and free text are mostly unique, so neither their bins nor their new values can show a shift.
        if categories and categories.are_all_rare and categories.baseline_singleton_count > baseline_values.count() / 2:
            continue
        dataset_indices = np.repeat([0, 1], [len(baseline_values), len(values)])
        yield ColumnShift(
            attributes=(column.name,),
            sampling=sample.sampling or baseline_sample.sampling,
            baseline_name=baseline_name,
            bin_counts=build_contingency_table(dataset_indices, bin_indices),
            ks_statistic=compute_ks_statistic(baseline_values, values) if is_numeric(values) else None,
            categories=categories,
            is_identifier_or_date=is_identifier_or_date(column, sample.columns.dataset, baseline_values, values),
        )


def _count_categories(baseline_values: SampledValues, values: SampledValues, bin_indices: IntArray) -> CategoryCounts:
    """Compare the categories of two samples, whose values have the bins `bin_indices`. Missing is no category."""
    baseline_categories, baseline_counts = np.unique(baseline_values.compressed(), return_counts=True)
    return CategoryCounts(
        unseen_count=int(np.isin(values.compressed(), baseline_categories, invert=True).sum()),
        baseline_singleton_count=int((baseline_counts == 1).sum()),
        are_all_rare=bool((bin_indices <= RARE_BIN).all()),
    )


def compute_ks_statistic(left: SampledValues, right: SampledValues) -> float:
    """Return the maximum distance between the empirical distribution functions of two samples, without nulls."""
    sorted_left, sorted_right = np.sort(left.compressed()), np.sort(right.compressed())
    points = np.concatenate([sorted_left, sorted_right])
    left_cdf = np.searchsorted(sorted_left, points, side="right") / len(sorted_left)
    right_cdf = np.searchsorted(sorted_right, points, side="right") / len(sorted_right)
    return float(np.abs(left_cdf - right_cdf).max())
