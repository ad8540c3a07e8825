"""Testing each disparity against chance, with a Bonferroni correction for all the comparisons of the audit.

The significance level is divided equally among the checks that compare groups, and each check's share among its rates
and ordered pairs of groups. Only published figures are read, so a rating discloses nothing that they do not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from square_ai.evaluator.pairwise_tests import find_limit_violations
from square_ai.measures import MEASURES
from square_ai.measures.disparity import MAX_PAIRWISE_GROUP_COUNT
from square_ai.records import Finding, GroupName, Measurement, MeasurementKey
from square_ai.records.measurement import GroupRate
from square_ai.risk.likelihood_scale import Likelihood, grade_disparity
from square_ai.settings import TRAINING_DATASET_NAME, Settings
from square_ai.stats.confidence_intervals import (
    ALPHA,
    Bound,
    IntervalEstimates,
    compute_bonferroni_tail,
    compute_pairwise_difference_bounds,
)
from square_ai.stats.ratio_bounds import compute_pairwise_ratio_lower_bounds


@dataclass(frozen=True)
class PairBounds:
    """The corrected lower confidence bounds on the gap and the ratio of one rate between two groups."""

    rate_title: str
    higher_group: GroupName
    lower_group: GroupName
    gap: float
    ratio: float
    """For the rate or its complement, whichever is larger."""
    has_enough_rows: bool
    """True if the denominators of both rates are at least `min_group`."""

    @property
    def likelihood(self) -> Likelihood:
        return grade_disparity(self.gap, self.ratio) if self.has_enough_rows else Likelihood.POSSIBLE


@dataclass(frozen=True)
class DisparityEvidence:
    """What remains of the disparity of one finding after the correction."""

    is_significant: bool
    pair: PairBounds | None = None
    """The significant pair with the highest likelihood, if the finding compares published rates."""
    gap_lower_bound: float | None = None
    """The corrected lower bound on the finding's value, if that is a gap and `pair` is None."""
    extreme_groups: tuple[GroupName, ...] = ()
    """The groups with the highest and the lowest value, if the finding itself names no pair."""


def is_group_comparison(subject: MeasurementKey, settings: Settings) -> bool:
    """Return True if `subject` compares the model's output between the groups of sensitive attributes."""
    measure = MEASURES.get(subject.measure)
    if measure is None or not (measure.of_model and measure.compares_groups):
        return False
    return bool(subject.attributes) and set(subject.attributes) <= set(settings.sensitive)


def assess_disparities(
    findings: Sequence[Finding], measurements: Sequence[Measurement], settings: Settings
) -> dict[str, DisparityEvidence]:
    """Return the evidence of each of `findings` whose comparison of groups violates its criterion, by finding ID.

    A judged check is corrected for all judged checks, including the intersections that have no finding. A check
    against a warning level cannot give a likelihood above 2, and is corrected for every measured comparison.
    """
    comparison_findings = [finding for finding in findings if is_group_comparison(finding, settings)]
    judged_measures = {finding.measure for finding in comparison_findings if not finding.criterion.warning}
    measurements_by_check = defaultdict(list)
    for measurement in measurements:
        if is_group_comparison(measurement, settings) and measurement.value is not None:
            measurements_by_check[measurement.measure, measurement.dataset, measurement.attributes].append(measurement)
    check_measures = [measure for measure, dataset, _ in measurements_by_check if dataset != TRAINING_DATASET_NAME]
    judged_check_count = sum(measure in judged_measures for measure in check_measures)

    evidence_by_id = {}
    for finding in comparison_findings:
        if finding.beyond:
            check_count = max(len(check_measures) if finding.criterion.warning else judged_check_count, 1)
            check_measurements = measurements_by_check[finding.measure, finding.dataset, finding.attributes]
            evidence_by_id[finding.id] = _assess_finding(finding, check_measurements, check_count, settings)
    return evidence_by_id


def _assess_finding(
    finding: Finding, measurements: Sequence[Measurement], check_count: int, settings: Settings
) -> DisparityEvidence:
    """Test the pairs of published rates in `measurements`, or else the value of `finding`."""
    measurement = next((measurement for measurement in measurements if measurement.groups), None)
    if measurement is None:
        return _assess_value(finding, check_count)
    rates_by_name = _collect_judged_rates(measurement, settings)
    if finding.disparity is None:
        return replace(_assess_value(finding, check_count), extreme_groups=_find_extreme_groups(rates_by_name))
    if any(rate.events is None for rates in rates_by_name.values() for rate in rates.values()):
        return _assess_value(finding, check_count)
    if pairs := list(_iter_significant_pairs(finding, measurement, rates_by_name, check_count, settings.min_group)):
        return DisparityEvidence(True, pair=max(pairs, key=lambda pair: (pair.likelihood, pair.gap)))
    primary_groups = {finding.disparity.higher, finding.disparity.lower}
    if primary_groups <= rates_by_name.get(finding.disparity.rate, {}).keys():
        return DisparityEvidence(is_significant=False)
    return _assess_value(finding, check_count)


def _find_extreme_groups(rates_by_name: dict[str, dict[GroupName, GroupRate]]) -> tuple[GroupName, ...]:
    """Return the highest and the lowest group in the widest of `rates_by_name`, or nothing if no two groups differ."""
    widest_gap = 0.0
    extreme_groups: tuple[GroupName, ...] = ()
    for rates in rates_by_name.values():
        ranked_values = sorted((rate.value or 0, group) for group, rate in rates.items())
        (lowest_value, lowest_group), (highest_value, highest_group) = ranked_values[0], ranked_values[-1]
        if highest_value - lowest_value > widest_gap:
            widest_gap, extreme_groups = highest_value - lowest_value, (highest_group, lowest_group)
    return extreme_groups


def _collect_judged_rates(measurement: Measurement, settings: Settings) -> dict[str, dict[GroupName, GroupRate]]:
    """Return the published rates or means of the largest groups that are not exempt, by rate name and group."""
    exempt_values = [settings.get_column_settings(attribute).exempt for attribute in measurement.attributes]
    rates_by_name: dict[str, dict[GroupName, GroupRate]] = defaultdict(dict)
    for result in sorted(measurement.groups, key=lambda result: -result.n)[:MAX_PAIRWISE_GROUP_COUNT]:
        if any(value in exempt for value, exempt in zip(result.group, exempt_values, strict=True)):
            continue
        for rate in result.rates:
            if rate.value is not None and rate.over:
                rates_by_name[rate.name][result.group] = rate
    return rates_by_name


def _iter_significant_pairs(
    finding: Finding,
    measurement: Measurement,
    rates_by_name: dict[str, dict[GroupName, GroupRate]],
    check_count: int,
    min_group_size: int,
) -> Iterator[PairBounds]:
    """Yield each pair whose estimates violate the criterion of `finding` and whose gap has a positive lower bound."""
    compared_group_count = sum(result.n > 0 and result.withheld != "small" for result in measurement.groups)
    # Both orders of a pair can be significant by chance, so each rate counts in full.
    tail = compute_bonferroni_tail(compared_group_count) / max(len(rates_by_name), 1) / check_count
    rate_titles = {part.name: part.title for part in measurement.parts}
    for rate_name, rates in rates_by_name.items():
        groups = list(rates)
        row_counts = np.array([rate.over for rate in rates.values()])
        sizes = np.array([rate.effective or rate.over for rate in rates.values()])
        values = np.array([rate.value for rate in rates.values()])
        intervals = IntervalEstimates.from_counts(values * sizes, sizes, tail)
        gap_bounds = compute_pairwise_difference_bounds(intervals, intervals, Bound.LOWER)
        ratio_bounds = np.maximum(
            compute_pairwise_ratio_lower_bounds(intervals), compute_pairwise_ratio_lower_bounds(intervals.complement).T
        )
        is_significant = (gap_bounds > 0) & find_limit_violations(intervals, intervals, None, finding.criterion)
        for higher_index, lower_index in np.argwhere(is_significant):
            yield PairBounds(
                rate_title=rate_titles.get(rate_name, MEASURES[finding.measure].title),
                higher_group=groups[higher_index],
                lower_group=groups[lower_index],
                gap=float(gap_bounds[higher_index, lower_index]),
                ratio=float(ratio_bounds[higher_index, lower_index]),
                has_enough_rows=bool(row_counts[[higher_index, lower_index]].min() >= min_group_size),
            )


def _assess_value(finding: Finding, check_count: int) -> DisparityEvidence:
    """Test the value of `finding` against parity, with its margin of error widened for `check_count` checks.

    Parity is 0 for a gap, and the upper limit of the measure's range for a ratio. Without an interval or such a limit
    there is no test, and the verdict decides.
    """
    is_gap = finding.criterion.max is not None
    parity_value = 0 if is_gap else MEASURES[finding.measure].range[1]
    if finding.value is None or finding.interval is None or parity_value is None:
        return DisparityEvidence(is_significant=finding.verdict != "inconclusive" and not finding.by_chance)
    lower_bound, upper_bound = finding.interval
    margin_factor = float(ndtri(ALPHA / 2 / check_count) / ndtri(ALPHA / 2))
    if is_gap:
        gap_bound = finding.value - margin_factor * (finding.value - lower_bound)
        return DisparityEvidence(gap_bound > parity_value, gap_lower_bound=gap_bound)
    return DisparityEvidence(finding.value + margin_factor * (upper_bound - finding.value) < parity_value)
