"""Calibration by group: whether a score implies the same rate of positive labels in every group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from square_ai.disclosure.published_rates import build_published_groups
from square_ai.measures.correctness.score_estimates import CalibrationBins, estimate_calibration_error
from square_ai.measures.coverage_warnings import describe_missing_scores, describe_uncovered_groups
from square_ai.measures.disparity import (
    compute_group_disparity,
    compute_max_disparity_interval,
    compute_rate_disparity,
    find_comparable_groups,
)
from square_ai.measures.fairness.applicability import GROUP_SCORE_INPUTS, has_single_attribute, supports_score_measures
from square_ai.measures.measure_registry import measure
from square_ai.measures.measurement_parts import combine_parts_by_max
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import POSITIVE, UNKNOWN, GroupOutcomes
from square_ai.summaries.grouped_counts import CONSTANT_VARIABLE, SumColumn
from square_ai.summaries.rate_definitions import BASE_RATE, MEAN_ERROR, estimate_group_means
from square_ai.tasks import BINARY, REGRESSION

_MIN_RELATIVE_VARIATION = 1e-9
"""A sum of squared deviations below this fraction of the sum of squares is rounding error."""


def _has_regression_errors(outcomes: GroupOutcomes) -> bool:
    return has_single_attribute(outcomes) and MEAN_ERROR.event_or_variable in outcomes.grouped_counts.variable_scalings


@measure(
    "fairness.calibration",
    title="Calibration across groups",
    needs=GroupOutcomes,
    better="lower",
    when=lambda outcomes: supports_score_measures(outcomes) or _has_regression_errors(outcomes),
    tasks=BINARY | REGRESSION,
    supply=Message("measure_inputs.group_calibration"),
    section=DossierSection.SCORE_GAPS,
    display=DisplayOptions(numeric_label_note="mean error"),
    is_in_label_units=True,
    bias="preserves",
)
def calibration(outcomes: GroupOutcomes) -> MeasureResult:
    """Whether people with the same score have a positive label equally often in every group. Scores are taken one by
    one where there are at most 20, and else in tenths of the rows.

    Formula: the largest gap between groups in the share of positive labels, at any score. Within a tenth,
    each share is first moved to the tenth's mean score, along the slope of label on score within the groups. For
    regression, the gap in the mean of prediction − label.

    Undefined when no score has enough rows of two groups.
    """
    score_bands = outcomes.grouped_counts.score_bands
    if score_bands is None:
        return compute_group_disparity(outcomes, [MEAN_ERROR])
    bands = outcomes.score_bands
    parts = [
        _compute_band_disparity(band, score_bands.names[band_index], comparison_count=len(bands))
        for band_index, band in bands.items()
    ]
    coverage_warning = _describe_coverage(outcomes) or _describe_uncovered_cells(outcomes)
    result = combine_parts_by_max(parts).with_changes(partial=coverage_warning)
    if result.value is None:
        reason = Message("fairness.no_comparable_band", min_group_size=outcomes.min_group_size)
        return result.with_changes(reason=reason)
    if not result.value:
        return result
    widest_part = max(parts, key=lambda part: part.value or 0)
    return result.with_changes(remark=Message("fairness.widest_band", band=widest_part.name))


@measure(
    "fairness.well_calibration",
    title="Well-calibration",
    needs=GroupOutcomes,
    better="lower",
    when=supports_score_measures,
    tasks=BINARY,
    supply=GROUP_SCORE_INPUTS,
    section=DossierSection.SCORE_GAPS,
    display=DisplayOptions(note="the largest error"),
    bias="preserves",
)
def well_calibration(outcomes: GroupOutcomes) -> MeasureResult:
    """Whether the scores are true as probabilities in every group.

    Formula: the largest of the groups' calibration errors, Σ |positives − sum of scores| / rows over the bands.
    A group's suppressed bands count as one.

    Undefined when a score lies outside 0 to 1.
    """
    score_bands = outcomes.grouped_counts.score_bands
    if score_bands is None or not score_bands.has_probability_scores:
        return undefined(Message("correctness.scores_not_probabilities"))
    bins_by_group = _build_bins_by_group(outcomes, _split_by_band_code(outcomes))
    if not bins_by_group:
        return undefined(Message("fairness.no_scored_group"))

    # Any group can raise the lower bound of the maximum, so only that bound is Bonferroni-corrected.
    corrected_tail = ALPHA / 2 / len(bins_by_group)
    parts = []
    for group_index, bins in bins_by_group.items():
        estimate = estimate_calibration_error(bins)
        interval = estimate_calibration_error(bins, corrected_tail).lower_bound, estimate.upper_bound
        (name,) = outcomes.grouping.get_group_name(group_index)
        title = Message("measures.group_name", group=(name,))
        parts.append(MeasurementPart(name=name, title=title, value=estimate.value, interval=interval))

    worst_part = max(parts, key=lambda part: part.value or 0)
    remark = Message("fairness.worst_calibrated_group", group=(worst_part.name,), error=worst_part.value)
    return combine_parts_by_max(parts).with_changes(remark=remark, partial=_describe_coverage(outcomes))


def _split_by_band_code(outcomes: GroupOutcomes) -> list[GroupOutcomes]:
    """Return the outcomes of the labelled rows for each band code. A group's suppressed bands share one code."""
    band_codes, label_codes = outcomes.entries.codes["band"], outcomes.entries.codes["label"]
    return [
        replace(outcomes, entries=outcomes.entries.select_entries((band_codes == code) & (label_codes != UNKNOWN)))
        for code in np.unique(band_codes[band_codes != UNKNOWN])
    ]


def _compute_band_disparity(band: GroupOutcomes, band_name: str, comparison_count: int) -> MeasurementPart:
    """Return the disparity in the score-adjusted rate of positive labels. The part lists the unadjusted rates."""
    part = compute_rate_disparity(band, BASE_RATE, comparison_count=comparison_count).with_changes(
        name=band_name,
        title=Message("fairness.band_title", band=band_name),
        groups=build_published_groups(band, [BASE_RATE]),
    )
    if part.value is None:
        return part
    estimates = _adjust_rates_to_mean_score(band)[find_comparable_groups(band, BASE_RATE)]
    return part.with_changes(
        value=float(np.ptp(estimates.value)),
        interval=compute_max_disparity_interval(estimates, band.min_group_size, comparison_count),
    )


def _adjust_rates_to_mean_score(band: GroupOutcomes) -> GroupEstimates:
    """Return each group's rate of positive labels, moved along the common within-group slope to the mean score.

    A band can be wide, as the top decile is for a rare event. Without this covariate adjustment, calibrated groups
    would differ within it merely because one has higher scores.
    """
    counts = band.grouped_counts
    rates = BASE_RATE.estimate_by_group(band)
    is_used = np.append(band.shown & band.is_compared, False) & (rates.weight_sum > 0)
    sums = band.sum_entries()[is_used]
    positive_sums = band.sum_entries(band.entries.codes["label"] == POSITIVE)[is_used]

    # The regression of label on score is weighted by w², the only weight for which these moments are available.
    weight_index = SumColumn.SQUARED_WEIGHT
    score_index = counts.get_second_moment_index(CONSTANT_VARIABLE, "score")
    square_index = counts.get_second_moment_index("score", "score")
    weights, score_sums, square_sums = sums[:, weight_index], sums[:, score_index], sums[:, square_index]
    score_variation = (square_sums - score_sums**2 / weights).sum()
    if score_variation <= _MIN_RELATIVE_VARIATION * square_sums.sum():
        return rates
    covariation = (positive_sums[:, score_index] - positive_sums[:, weight_index] * score_sums / weights).sum()
    slope = covariation / score_variation

    mean_scores = sums[:, counts.get_first_moment_index("score")] / sums[:, SumColumn.WEIGHT]
    score_offsets = np.zeros(len(is_used))
    score_offsets[is_used] = mean_scores - np.average(mean_scores, weights=sums[:, SumColumn.WEIGHT])
    # The slope is an estimate too. Its error adds up between two groups on opposite sides of the mean, hence the 2.
    added_variances = 2 * score_offsets**2 * weights.sum() / score_variation / rates.effective_size[is_used].sum()
    return replace(
        rates,
        value=(rates.value - slope * score_offsets).clip(0, 1),
        effective_size=rates.effective_size / (1 + rates.effective_size * added_variances),
    )


def _build_bins_by_group(outcomes: GroupOutcomes, bands: Sequence[GroupOutcomes]) -> dict[int, CalibrationBins]:
    """Return the non-empty `bands` of each compared group that has any, by group index."""
    if not bands:
        return {}
    # Each array has shape (band_count, group_count + 1).
    estimates = [BASE_RATE.estimate_by_group(band) for band in bands]
    positive_rates = np.array([estimate.value for estimate in estimates])
    weight_sums = np.array([estimate.weight_sum for estimate in estimates])
    effective_sizes = np.array([estimate.effective_size for estimate in estimates])
    mean_scores = np.array(
        [estimate_group_means("score", band.sum_entries(), outcomes.grouped_counts).value for band in bands]
    )

    bins_by_group = {}
    for group_index in np.flatnonzero(outcomes.is_compared).tolist():
        is_nonempty = weight_sums[:, group_index] > 0
        if is_nonempty.any():
            bins_by_group[group_index] = CalibrationBins(
                positive_rates=positive_rates[is_nonempty, group_index],
                mean_scores=mean_scores[is_nonempty, group_index],
                weight_sums=weight_sums[is_nonempty, group_index],
                effective_sizes=effective_sizes[is_nonempty, group_index],
            )
    return bins_by_group


def _describe_coverage(outcomes: GroupOutcomes) -> Message | None:
    """Return a warning on groups with too few labels or too many missing scores, or None if there are none."""
    return describe_uncovered_groups(outcomes, [BASE_RATE]) or describe_missing_scores(outcomes)


def _describe_uncovered_cells(outcomes: GroupOutcomes) -> Message | None:
    """Return a warning if one of the groups' cells is suppressed, which means that one is small, and otherwise None."""
    score_bands = outcomes.grouped_counts.score_bands
    assert score_bands is not None
    is_merged = outcomes.entries.codes["band"] == len(score_bands.names)
    has_suppressed_cells = outcomes.sum_entries(is_merged)[:UNKNOWN, SumColumn.ROW_COUNT].any()
    return Message("fairness.undersized_band_cells") if has_suppressed_cells else None
