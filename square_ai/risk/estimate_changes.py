"""Testing whether the estimates behind a risk have changed significantly since the audit that rated it."""

from collections.abc import Sequence
from typing import Literal

from square_ai.measures import MEASURES
from square_ai.records import Evaluation, Finding, Interval, Risk
from square_ai.records.risk_register import FindingKey, RatedEstimate
from square_ai.risk.remeasurement import find_current_findings, is_remeasurement, matches_key
from square_ai.stats.proportion_intervals import compute_proportion_interval

Direction = Literal["better", "worse"]


def list_rated_estimates(risk: Risk, evaluation: Evaluation) -> tuple[RatedEstimate, ...]:
    """Return the intervals that the rating of `risk`, a risk of `evaluation`, rests on.

    A retained rating has those of the audit that set it, so that a drift in insignificant steps is still detected.
    """
    estimates = list(risk.rated_estimates)
    for key in risk.signs:
        if any(matches_key(estimate, key) for estimate in estimates):
            continue
        if interval := find_interval(key, evaluation):
            estimates.append(
                RatedEstimate(measure=key.measure, dataset=key.dataset, attributes=key.attributes, interval=interval)
            )
    return tuple(estimates)


def find_interval(key: FindingKey, evaluation: Evaluation) -> Interval | None:
    """Return the confidence interval of the value that `evaluation` has for the check `key`, if it has one."""
    findings = find_current_findings(key, evaluation)
    for measurement in evaluation.measurements:
        is_judged_value = not findings or measurement.value == findings[0].value
        if is_judged_value and is_remeasurement(measurement, key, evaluation):
            return measurement.interval or compute_proportion_interval(
                measurement.value, measurement.numerator, measurement.denominator
            )
    return None


def find_significant_direction(
    key: FindingKey, rated_estimates: Sequence[RatedEstimate], current: Evaluation
) -> Direction | None:
    """Return how the check `key` changed, if its interval in `current` is disjoint from that in `rated_estimates`."""
    old_interval = next((estimate.interval for estimate in rated_estimates if matches_key(estimate, key)), None)
    new_interval = find_interval(key, current)
    if old_interval is None or new_interval is None or key.measure not in MEASURES:
        return None
    (old_lower, old_upper), (new_lower, new_upper) = old_interval, new_interval
    if old_lower <= new_upper and new_lower <= old_upper:
        return None
    has_increased = new_lower > old_upper
    is_higher_better = _is_higher_better(key, find_current_findings(key, current))
    return "better" if has_increased == is_higher_better else "worse"


def _is_higher_better(key: FindingKey, findings: Sequence[Finding]) -> bool:
    """Return the direction of the measure of `key` or, if it has none, the direction towards its criterion."""
    better = MEASURES[key.measure].better
    if better or not findings:
        return better == "higher"
    criterion, value = findings[0].criterion, findings[0].value or 0
    return criterion.max is None or (criterion.min is not None and value < criterion.min)
