"""The verdict on a fairness notion that compares rates, from the tests of every pair of groups."""

from square_ai.evaluator import fairness_notes
from square_ai.evaluator.disparity_statements import describe_disparity
from square_ai.evaluator.group_comparison import GroupComparison
from square_ai.evaluator.group_pair import GroupPair, build_disparity
from square_ai.evaluator.measure_runner import MeasurementContext
from square_ai.evaluator.required_sample_size import estimate_required_sample_size
from square_ai.evaluator.validity_warnings import ValidityWarnings
from square_ai.evaluator.verdict_result import VerdictResult, make_not_assessed_result
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION, resolve_rates
from square_ai.messages import Message, join_sentences
from square_ai.records import Criterion
from square_ai.settings import Settings
from square_ai.summaries import GroupOutcomes


def judge_group_fairness(context: MeasurementContext, criterion: Criterion, settings: Settings) -> VerdictResult | None:
    """Return "fail" if some pair of groups fails, "pass" if all pass and no warning applies, or else "inconclusive".

    The verdict is "not_assessed" if there is no pair to compare. For an intersection that does not fail the result is
    None, because most of its groups are too small ever to pass.
    """
    outcomes, validity = context.summary, context.dataset.validity_warnings
    assert isinstance(outcomes, GroupOutcomes)
    rates = resolve_rates(RATES_BY_NOTION[context.measure.id], outcomes.grouped_counts)
    comparison = GroupComparison(outcomes, rates, criterion)
    if len(outcomes.attributes) > 1 and not comparison.has_failing_pair:
        return None

    primary_pair = comparison.find_primary_pair()
    if primary_pair is None:
        return make_not_assessed_result(context.measurement.reason or Message("findings.too_few_judged_groups"))
    if comparison.has_failing_pair:
        return _build_failing_result(comparison, primary_pair, validity, settings)
    return _build_non_failing_result(comparison, primary_pair, validity, settings)


def _build_failing_result(
    comparison: GroupComparison, primary_pair: GroupPair, validity: ValidityWarnings, settings: Settings
) -> VerdictResult:
    disparity = build_disparity(primary_pair)
    sentences = [describe_disparity(primary_pair, settings)]
    if comparison.violates_criterion and disparity.worse_off:
        sentences.append(Message("findings.worse_off", group=disparity.worse_off))
    return VerdictResult(
        "fail",
        join_sentences(sentences),
        violates_criterion=True,
        notes=(
            *fairness_notes.describe_other_failures(comparison, primary_pair, settings),
            *_list_outcome_warnings(comparison, validity),
            *fairness_notes.describe_background(comparison, primary_pair, settings),
        ),
        affected_groups=comparison.list_disadvantaged_groups(primary_pair),
        disparity=disparity,
        largest_disparities=tuple(map(build_disparity, comparison.find_largest_failing_pairs())),
    )


def _build_non_failing_result(
    comparison: GroupComparison, primary_pair: GroupPair, validity: ValidityWarnings, settings: Settings
) -> VerdictResult:
    """Return "pass" or "inconclusive" for a `comparison` in which no pair fails."""
    warnings = [*_list_outcome_warnings(comparison, validity), *_list_group_warnings(comparison, validity)]
    equivalent_indices = comparison.find_equivalent_groups()
    do_all_pairs_pass = len(equivalent_indices) == comparison.is_judged.sum()

    notes = list(warnings)
    requirement = None
    if not do_all_pairs_pass:
        notes += fairness_notes.describe_group_coverage(comparison, equivalent_indices)
        # More rows of the same kind would not remove the cause of a warning.
        if not warnings:
            requirement = estimate_required_sample_size(comparison)
            notes.append(fairness_notes.describe_sample_size(requirement, comparison.outcomes))
        if significant_pair := comparison.find_undecided_significant_pair():
            notes.append(fairness_notes.describe_significant_difference(significant_pair))
    notes += fairness_notes.describe_background(comparison, primary_pair, settings)

    disparity = build_disparity(primary_pair)
    affected_group = disparity.worse_off if comparison.violates_criterion else None
    sentences = [describe_disparity(primary_pair, settings)]
    if not comparison.violates_criterion:
        sentences.insert(0, Message("findings.no_gap_violates_criterion"))
    if affected_group:
        sentences.append(Message("findings.possibly_worse_off", group=affected_group))
    return VerdictResult(
        "pass" if do_all_pairs_pass and not warnings else "inconclusive",
        join_sentences(sentences),
        violates_criterion=comparison.violates_criterion,
        notes=tuple(notes),
        affected_groups=(affected_group,) if affected_group else (),
        disparity=disparity,
        required_row_count=requirement.additional_row_count if requirement else None,
    )


def _list_outcome_warnings(comparison: GroupComparison, validity: ValidityWarnings) -> list[Message]:
    """Return the warnings on missing labels and predictions that affect the rates of `comparison`."""
    needs_label = any(rate_comparison.rate.needs_label for rate_comparison in comparison.rate_comparisons)
    warnings = (validity.label_warning if needs_label else None, validity.prediction_warning)
    return [warning for warning in warnings if warning]


def _list_group_warnings(comparison: GroupComparison, validity: ValidityWarnings) -> list[Message]:
    """Return the warnings on absent groups and on rows whose group is unknown."""
    outcomes = comparison.outcomes
    warnings = validity.list_group_warnings(outcomes, is_robust_to_unknown_rows=comparison.is_robust_to_unknown_rows())
    # However few those rows are, they may be a whole group whose values were left blank.
    if comparison.has_unknown_group_disparity():
        warnings.append(Message("findings.unknown_group_disparity", attribute=outcomes.attributes[0]))
    return warnings
