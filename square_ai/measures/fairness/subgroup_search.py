"""The search for subgroups that are significantly worse off than the other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from square_ai.measures.disparity import describe_estimate
from square_ai.measures.fairness.one_vs_rest_tests import OneVsRestTest, run_one_vs_rest_tests
from square_ai.measures.measure_registry import measure
from square_ai.measures.measurement_parts import convert_to_part
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.confidence_intervals import ALPHA, Bound
from square_ai.summaries import FloatArray
from square_ai.summaries.group_outcomes import SubgroupOutcomes

_MAX_LISTED_SUBGROUP_COUNT = 10


@dataclass(frozen=True)
class _Discovery:
    """A subgroup whose disparity in one test is significant, with the confidence bounds of that disparity."""

    conditions: dict[str, str]
    """The value of each attribute that defines the subgroup."""
    test: OneVsRestTest
    test_group_index: int
    """The subgroup's index into the arrays of `test`."""
    lower_bound: float
    upper_bound: float

    @property
    def is_publishable(self) -> bool:
        return bool(self.test.outcomes.shown[self.test.group_indices[self.test_group_index]])

    def is_nested_with(self, other: "_Discovery") -> bool:
        """Return True if either subgroup contains the other."""
        conditions, other_conditions = self.conditions.items(), other.conditions.items()
        return conditions <= other_conditions or conditions >= other_conditions


@measure(
    "fairness.subgroups",
    is_in_label_units=True,
    title="Worst-treated subgroups",
    needs=SubgroupOutcomes,
    better="lower",
    section=DossierSection.FAIRNESS_DETAILS,
    statement="worst_subgroup",
    bias="preserves",
    scope="subgroup",
)
def subgroups(summary: SubgroupOutcomes) -> MeasureResult:
    """The conjunctions of up to three sensitive attributes that fare worse than everyone else, in the selection rate,
    the true or false positive rate, or accuracy. Without `favorable`, a difference either way counts. For regression
    they are the mean prediction and the mean absolute error.

    Formula: each is tested against the pooled rate by an exact binomial test, or a mean by Student's, and the
    Benjamini-Yekutieli procedure keeps false discoveries to 5%. Discoveries rank by the lower limit of their gap to the
    other rows. The value is the first one's gap, and 0 when there is none. The interval is for the widest gap of all,
    found or not.

    Undefined when no subgroup can be compared with other rows.
    """
    tests: list[OneVsRestTest] = []
    has_suppressed_groups = False
    for outcomes in summary.outcomes_factory():
        has_suppressed_groups |= outcomes.has_suppressed_groups
        tests += run_one_vs_rest_tests(outcomes, summary.outcomes)
    comparison_count = sum(len(test.p_values) for test in tests)
    if not comparison_count:
        return undefined(Message("fairness.no_comparable_subgroup"))

    sorted_p_values = np.sort(np.concatenate([test.p_values for test in tests]))
    discovery_count = _count_discoveries(sorted_p_values)
    result = MeasureResult(value=0, numerator=discovery_count, denominator=comparison_count)
    upper_bound = _compute_overall_upper_bound(tests, has_suppressed_groups=has_suppressed_groups)
    if not discovery_count:
        remark = Message("fairness.no_significant_subgroup", comparison_count=comparison_count)
        return result.with_changes(interval=(0.0, upper_bound), remark=remark)

    max_p_value = sorted_p_values[discovery_count - 1]
    tail = ALPHA / 2 / comparison_count
    discoveries = [discovery for test in tests for discovery in _iter_discoveries(test, max_p_value, tail)]
    listed_discoveries = _select_distinct_discoveries(discoveries)
    parts = tuple(map(_build_discovery_part, listed_discoveries))
    worst_part = parts[0]
    return result.with_changes(
        value=worst_part.value,
        interval=(worst_part.interval[0], upper_bound) if worst_part.interval else None,
        parts=parts,
        remark=_describe_discovery(listed_discoveries[0]),
    )


def _count_discoveries(sorted_p_values: FloatArray) -> int:
    """Return how many hypotheses the Benjamini-Yekutieli procedure rejects at a false discovery rate of `ALPHA`."""
    ranks = np.arange(1, len(sorted_p_values) + 1)
    critical_values = ALPHA * ranks / len(ranks) / (1 / ranks).sum()
    return int(ranks[sorted_p_values <= critical_values].max(initial=0))


def _compute_overall_upper_bound(tests: Sequence[OneVsRestTest], *, has_suppressed_groups: bool) -> float:
    """Return the upper confidence bound on the largest disparity of any tested subgroup, significant or not.

    A subgroup that is too small to be discovered may still have the largest disparity, and must then prevent a pass.
    """
    max_disparity = float(max(test.max_disparity for test in tests))
    if has_suppressed_groups:
        return max_disparity  # `tests` have only the least disparity of a suppressed subgroup, or omit it.
    upper_bound = max(test.compute_disparity_bounds(Bound.UPPER, ALPHA / 2).max(initial=0) for test in tests)
    return min(float(upper_bound), max_disparity)


def _iter_discoveries(test: OneVsRestTest, max_p_value: float, tail: float) -> Iterator[_Discovery]:
    """Yield the subgroups of `test` with a p-value up to `max_p_value`, by descending lower bound.

    `tail` is the error probability of each bound. At most `_MAX_LISTED_SUBGROUP_COUNT` subgroups are yielded.
    """
    significant_indices = np.flatnonzero(test.p_values <= max_p_value)
    if not len(significant_indices):
        return
    lower_bounds = test.compute_disparity_bounds(Bound.LOWER, tail, significant_indices)
    upper_bounds = test.compute_disparity_bounds(Bound.UPPER, tail, significant_indices)
    for index in np.argsort(-lower_bounds, kind="stable")[:_MAX_LISTED_SUBGROUP_COUNT]:
        test_group_index = int(significant_indices[index])
        group_name = test.outcomes.grouping.get_group_name(test.group_indices[test_group_index])
        yield _Discovery(
            conditions=dict(zip(test.outcomes.attributes, group_name, strict=True)),
            test=test,
            test_group_index=test_group_index,
            lower_bound=float(lower_bounds[index]),
            upper_bound=float(upper_bounds[index]),
        )


def _select_distinct_discoveries(discoveries: Sequence[_Discovery]) -> list[_Discovery]:
    """Return up to `_MAX_LISTED_SUBGROUP_COUNT` of `discoveries`, by descending lower bound.

    A subgroup that is nested with a higher-ranked one is skipped, because it mostly reflects the same disparity.
    """
    selected: list[_Discovery] = []
    for discovery in sorted(discoveries, key=lambda discovery: -discovery.lower_bound):
        if not any(discovery.is_nested_with(other) for other in selected):
            selected.append(discovery)
        if len(selected) == _MAX_LISTED_SUBGROUP_COUNT:
            break
    return selected


def _build_discovery_part(discovery: _Discovery) -> MeasurementPart:
    """Return the subgroup's disparity. That of a suppressed subgroup is the least possible, and has no counts."""
    test, index = discovery.test, discovery.test_group_index
    upper_bound = min(discovery.upper_bound, test.max_disparity) if discovery.is_publishable else test.max_disparity
    disparity = MeasureResult(value=test.disparities[index], interval=(max(discovery.lower_bound, 0), upper_bound))
    estimates = test.group_estimates
    if discovery.is_publishable and estimates.event_count is not None:
        disparity = disparity.with_changes(
            numerator=int(estimates.event_count[index]), denominator=int(estimates.row_count[index])
        )
    # The name identifies the part in the record, so it is not translated.
    name = " and ".join(f"{attribute} = {value}" for attribute, value in discovery.conditions.items())
    return convert_to_part(disparity, name, Message(f"fairness.subgroup_title_{test.direction}", rate=test.rate.title))


def _describe_discovery(discovery: _Discovery) -> Message:
    """Return the sentence that compares the subgroup with the other rows, with values only if they are publishable."""
    test = discovery.test
    subgroup = _describe_conditions(discovery.conditions)
    if not discovery.is_publishable:
        return Message(f"fairness.suppressed_subgroup_{test.direction}", subgroup=subgroup, rate=test.rate.title)
    return Message(
        "fairness.subgroup_estimates",
        subgroup=subgroup,
        rate=test.rate.title,
        estimate=describe_estimate(test.group_estimates, discovery.test_group_index),
        rest_estimate=describe_estimate(test.rest_estimates, discovery.test_group_index),
    )


def _describe_conditions(conditions: dict[str, str]) -> Message:
    """Return the conjunction of `conditions`, such as: sex = “F” and age = “old”."""
    conjunction, *other_terms = (
        Message("fairness.subgroup_condition", attribute=attribute, group=(value,))
        for attribute, value in conditions.items()
    )
    for term in other_terms:
        conjunction = Message("fairness.subgroup_conjunction", left=conjunction, right=term)
    return conjunction
