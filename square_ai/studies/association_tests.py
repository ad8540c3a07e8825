"""Testing which balance index predicts which gap, with a correction for the number of pairs that are tested."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import norm, rankdata

from square_ai.messages import Message
from square_ai.records import Interval
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.records.study_result import (
    AssociationKind,
    DisparityKey,
    IndexAssociation,
    SkewSensitivity,
    TrainingDraw,
)
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.monotone_fit import IsotonicCurve, compute_holdout_residuals
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT, FLOAT_TOLERANCE
from square_ai.studies.study_measures import STORED_DECIMALS, collect_gaps, collect_indices, round_interval
from square_ai.summaries import FloatArray

MIN_ERROR_REDUCTION = 0.1
"""The share of the cross-validated error that a predictive index must remove."""
MIN_ABSOLUTE_INCREASE = 0.02
"""The required difference between the fitted gaps in the two extreme quarters of the draws."""
MIN_RELATIVE_INCREASE = 0.25
"""The same difference, as a share of the larger of the two gaps."""
MAX_TRADEOFF_RATIO = 0.5
"""How much balance may widen one gap, as a share of how much it narrows another."""
_MIN_DEFINED_RATIO = 0.8
_ERROR_DECIMALS = STORED_DECIMALS + 2


class _PairedValues(NamedTuple):
    """The values of one index and one gap, in the draws in which that gap is defined."""

    indices: FloatArray
    gaps: FloatArray
    judged_gaps: FloatArray
    """The gap of the same notion by `JUDGED_METHOD`."""


def compute_associations(
    draws: Sequence[TrainingDraw], series_count: int, rng: np.random.Generator
) -> list[IndexAssociation]:
    """Return the association of every gap with every index, ordered by gap and then by index.

    `draws` run from balanced to skewed. The study's `series_count` series share one significance level.
    """
    values_by_index, values_by_gap = collect_indices(draws), collect_gaps(draws)
    p_values = compute_corrected_p_values(list(values_by_index.values()), list(values_by_gap.values()), rng)
    p_values = np.minimum(series_count * p_values, 1)

    associations = []
    for (key, gaps), gap_p_values in zip(values_by_gap.items(), p_values.T.tolist(), strict=True):
        is_defined = ~np.isnan(gaps)
        judged_gaps = values_by_gap[key.with_changes(method=JUDGED_METHOD)]
        for (index_id, indices), p_value in zip(values_by_index.items(), gap_p_values, strict=True):
            association = IndexAssociation(
                measure=key.measure,
                part=key.part,
                method=key.method,
                index=index_id,
                link="undefined",
                reason=_find_undefined_reason(indices, gaps),
            )
            if association.reason is None:
                values = _PairedValues(indices[is_defined], gaps[is_defined], judged_gaps[is_defined])
                association = _add_statistics(association, values, p_value)
            associations.append(association)

    if not _has_tradeoff(associations, compute_sensitivities(draws)):
        return associations
    return [
        association.with_changes(link="trades", curve=()) if association.link == "predicts" else association
        for association in associations
    ]


def select_best_predictors(associations: Sequence[IndexAssociation]) -> list[IndexAssociation]:
    """Return the best association of each gap by `JUDGED_METHOD` that an index predicts, the strongest first.

    The best has the lowest relative error, to two decimals. A tie goes to the first of `associations`.
    """

    def compute_relative_error(association: IndexAssociation) -> float:
        return round((association.error or 0) / (association.error_without_index or 1), 2)

    best_by_notion: dict[tuple[str, str | None], IndexAssociation] = {}
    for association in sorted(associations, key=compute_relative_error):
        if association.method == JUDGED_METHOD and association.link == "predicts":
            best_by_notion.setdefault((association.measure, association.part), association)
    return list(best_by_notion.values())


def compute_sensitivities(draws: Sequence[TrainingDraw]) -> list[SkewSensitivity]:
    """Return for each gap its means in the first and the last quarter of `draws`, and their standardized difference."""
    return [_compute_sensitivity(key, gaps) for key, gaps in collect_gaps(draws).items()]


def compute_correlation_interval(correlation: float, draw_count: int) -> Interval:
    """Return the 95% confidence interval of Spearman's `correlation`: Fisher's z with Bonett and Wright's variance."""
    z = np.arctanh(np.clip(correlation, -1 + FLOAT_TOLERANCE, 1 - FLOAT_TOLERANCE))
    margin_of_error = norm.isf(ALPHA / 2) * np.sqrt((1 + correlation**2 / 2) / (draw_count - 3))
    return round_interval(float(np.tanh(z - margin_of_error)), float(np.tanh(z + margin_of_error)))


def compute_corrected_p_values(
    indices: Sequence[FloatArray], gaps: Sequence[FloatArray], rng: np.random.Generator, permutation_count: int = 4999
) -> FloatArray:
    """Return Westfall and Young's p-values of the rank correlations, with shape (len(indices), len(gaps)).

    Each is the share of the permutations of the draws in which the strongest of all correlations is at least as strong.
    This correction loses little power when the tests are correlated, as these are.
    """
    index_ranks = np.array([_normalize_ranks(values) for values in indices])
    gap_ranks = np.array([_normalize_ranks(values) for values in gaps]).T
    draw_count = len(gap_ranks)
    null_maxima = [np.abs(index_ranks @ gap_ranks[rng.permutation(draw_count)]).max() for _ in range(permutation_count)]
    observed_strengths = np.abs(index_ranks @ gap_ranks) - FLOAT_TOLERANCE
    exceedance_counts = permutation_count - np.searchsorted(np.sort(null_maxima), observed_strengths)
    return np.asarray((exceedance_counts + 1) / (permutation_count + 1))


def _normalize_ranks(values: FloatArray) -> FloatArray:
    """Return the centered ranks with unit norm, so that a dot product is a rank correlation. NaN gets the mid-rank."""
    is_defined = ~np.isnan(values)
    ranks = np.zeros(len(values))
    ranks[is_defined] = rankdata(values[is_defined]) - (is_defined.sum() + 1) / 2
    return np.asarray(ranks / (np.linalg.norm(ranks) or 1))


def _find_undefined_reason(indices: FloatArray, gaps: FloatArray) -> Message | None:
    """Return why `indices` and `gaps` have no correlation, or None if they have one."""
    is_defined = ~np.isnan(gaps)
    if is_defined.mean() < _MIN_DEFINED_RATIO:
        return Message("studies.gap_often_undefined")
    if not np.ptp(indices[is_defined]):
        return Message("studies.index_constant")
    if not np.ptp(gaps[is_defined]):
        return Message("studies.gap_constant")
    return None


def _add_statistics(association: IndexAssociation, values: _PairedValues, p_value: float) -> IndexAssociation:
    """Return `association` with the statistics of `values` and the kind of link that they show."""
    correlation = float(_normalize_ranks(values.indices) @ _normalize_ranks(values.gaps))
    curve = IsotonicCurve.fit(values.indices, values.gaps)
    residuals = compute_holdout_residuals(values.indices, values.gaps)
    error = _compute_root_mean_square(residuals.from_curve)
    baseline_error = _compute_root_mean_square(residuals.from_mean)

    link: AssociationKind
    if p_value > ALPHA:
        link = "none"
    elif error > (1 - MIN_ERROR_REDUCTION) * baseline_error or not _is_effect_large(curve, values):
        link = "slight"
    elif correlation > 0:
        link = "reversed"
    else:
        is_curve_decreasing = curve.y[0] > curve.y[-1]
        link = "predicts" if is_curve_decreasing else "slight"

    breakpoints = curve.breakpoints if link == "predicts" and association.method == JUDGED_METHOD else []
    return association.with_changes(
        link=link,
        correlation=round(correlation, STORED_DECIMALS),
        interval=compute_correlation_interval(correlation, len(values.gaps)),
        p_value=round(p_value, STORED_DECIMALS),
        error=round(error, _ERROR_DECIMALS),
        error_without_index=round(baseline_error, _ERROR_DECIMALS),
        curve=tuple((index, round(gap, STORED_DECIMALS)) for index, gap in breakpoints),
    )


def _compute_root_mean_square(residuals: FloatArray) -> float:
    return float(np.sqrt(np.mean(residuals**2)))


def _is_effect_large(curve: IsotonicCurve, values: _PairedValues) -> bool:
    """Return whether the gap that `curve` fits to `values` changes enough, both relatively and absolutely.

    The absolute change is that of the judged gap, because mutual information, in bits, has no natural threshold.
    """
    low, high = _average_extreme_quarters(curve.predict(values.indices))
    judged_curve = IsotonicCurve.fit(values.indices, values.judged_gaps)
    judged_low, judged_high = _average_extreme_quarters(judged_curve.predict(values.indices))
    return high - low >= MIN_RELATIVE_INCREASE * high and judged_high - judged_low >= MIN_ABSOLUTE_INCREASE


def _average_extreme_quarters(values: FloatArray) -> tuple[float, float]:
    """Return the mean of the lowest quarter of `values`, and that of the highest."""
    sorted_values, quarter_size = np.sort(values), len(values) // 4
    return float(sorted_values[:quarter_size].mean()), float(sorted_values[-quarter_size:].mean())


def _compute_sensitivity(key: DisparityKey, gaps: FloatArray) -> SkewSensitivity:
    """Compare the first and the last quarter of `gaps`. The values are None if over half of either is undefined."""
    sensitivity = SkewSensitivity(
        measure=key.measure, part=key.part, method=key.method, even=None, skewed=None, standardized=None
    )
    quarter_size = len(gaps) // 4
    first_quarter, last_quarter = gaps[:quarter_size], gaps[-quarter_size:]
    balanced_gaps, skewed_gaps = first_quarter[~np.isnan(first_quarter)], last_quarter[~np.isnan(last_quarter)]
    if min(len(balanced_gaps), len(skewed_gaps)) < quarter_size / 2:
        return sensitivity
    balanced_mean, skewed_mean = float(balanced_gaps.mean()), float(skewed_gaps.mean())
    pooled_variance = (balanced_gaps.var(ddof=1) + skewed_gaps.var(ddof=1)) / 2
    # Rounding turns the floating-point noise of constant gaps into 0.
    pooled_deviation = round(float(np.sqrt(pooled_variance)), FLOAT_DECIMAL_COUNT)
    return sensitivity.with_changes(
        even=round(balanced_mean, STORED_DECIMALS),
        skewed=round(skewed_mean, STORED_DECIMALS),
        standardized=round((skewed_mean - balanced_mean) / pooled_deviation, 3) if pooled_deviation else None,
    )


def _has_tradeoff(associations: Sequence[IndexAssociation], sensitivities: Sequence[SkewSensitivity]) -> bool:
    """Return whether balance widens some judged gap by too much, relative to how much it narrows any other.

    This happens when labels differ by group: more rows of a group teach the model that difference, so the gap only
    moves to another notion.
    """
    max_narrowing = max_widening = 0.0
    for sensitivity in sensitivities:
        if sensitivity.method != JUDGED_METHOD:
            continue
        narrowing = (sensitivity.skewed or 0) - (sensitivity.even or 0)
        links = {association.link for association in associations if sensitivity.matches_key(association)}
        if "predicts" in links:
            max_narrowing = max(max_narrowing, narrowing)
        if "slight" in links or "reversed" in links:
            max_widening = max(max_widening, -narrowing)
    return max_widening >= max(MIN_ABSOLUTE_INCREASE, MAX_TRADEOFF_RATIO * max_narrowing)
