"""Resolving each planned check to its outcome."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from square_ai.errors import InputError
from square_ai.evaluator.check_outcomes import (
    CheckOutcome,
    JudgedCheck,
    NonFailingIntersection,
    SkipCause,
    SkippedCheck,
)
from square_ai.evaluator.check_plan import PlannedCheck
from square_ai.evaluator.constant_predictions import discard_vacuous_verdict
from square_ai.evaluator.criteria import CriteriaResolver
from square_ai.evaluator.fairness_verdict import judge_group_fairness
from square_ai.evaluator.measure_runner import DatasetSummaries, MeasurementContext
from square_ai.evaluator.notion_readings import describe_added_reading
from square_ai.evaluator.standardized_limits import judge_standardized
from square_ai.evaluator.threshold_verdict import judge_measurement
from square_ai.measures import MEASURES
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION
from square_ai.messages import Message
from square_ai.records import Criterion
from square_ai.settings import Settings
from square_ai.summaries import Distribution, GroupOutcomes
from square_ai.summaries.group_missingness import GroupMissingness
from square_ai.tasks import get_declared_task


def run_checks(
    plan: Sequence[PlannedCheck],
    contexts: Sequence[MeasurementContext],
    datasets: Sequence[DatasetSummaries],
    criteria: CriteriaResolver,
    settings: Settings,
) -> list[CheckOutcome]:
    """Return at least one outcome for each check of `plan`, given the measurements `contexts` of `datasets`.

    The checks that ran come first, in the order of `contexts`, and then the skipped ones, in the order of `plan`.
    Raises `InputError` if a custom criterion matches none of the measurements of its measure.
    """
    outcomes = [
        _qualify_outcome(_run_check(check, context, settings), context, criteria, settings)
        for check, context in _match_checks(plan, contexts, criteria)
    ]
    executed_checks = {outcome.check for outcome in outcomes}

    datasets_by_name = {dataset.name: dataset for dataset in datasets}
    contexts_by_measure_and_dataset = defaultdict(list)
    for context in contexts:
        contexts_by_measure_and_dataset[context.measure.id, context.dataset.name].append(context)
    for check in plan:
        if check not in executed_checks:
            measure_contexts = contexts_by_measure_and_dataset[check.criterion.measure, check.dataset]
            outcomes.append(_explain_skipped_check(check, measure_contexts, datasets_by_name[check.dataset], criteria))

    for criterion in criteria.custom_criteria:
        _validate_criterion_scope(criterion, [outcome for outcome in outcomes if outcome.check.criterion == criterion])
    return outcomes


def _match_checks(
    plan: Sequence[PlannedCheck], contexts: Sequence[MeasurementContext], criteria: CriteriaResolver
) -> Iterator[tuple[PlannedCheck, MeasurementContext]]:
    """Yield each of `contexts` that a criterion applies to, with the check of `plan` that covers it."""
    checks_by_criterion_and_dataset = defaultdict(list)
    for check in plan:
        checks_by_criterion_and_dataset[check.criterion, check.dataset].append(check)
    for context in contexts:
        criterion = criteria.resolve_criterion(context) if context.is_judgeable else None
        if criterion is None:
            continue
        candidates = checks_by_criterion_and_dataset[criterion, context.dataset.name]
        covering_checks = [check for check in candidates if check.matches_attributes(context.summary.attributes)]
        assert covering_checks, f"The plan has no check of {criterion.measure} for {context.summary.attributes}."
        yield covering_checks[0], context


def _run_check(check: PlannedCheck, context: MeasurementContext, settings: Settings) -> CheckOutcome:
    """Judge `context`: by pairwise tests if it compares groups' proportions, and otherwise by its value."""
    compares_rates = context.measure.id in RATES_BY_NOTION
    if compares_rates and get_declared_task(settings).supports_pairwise_tests:
        result = judge_group_fairness(context, check.criterion, settings)
        if result is None:
            return NonFailingIntersection(check, context.measurement)
        return JudgedCheck(check, context.measurement, result)

    context = context.exclude_exempt_groups(settings.parameters)
    judge = judge_standardized if check.criterion.standardized else judge_measurement
    result = judge(context, check.criterion, settings)
    if compares_rates and len(context.summary.attributes) > 1 and result.verdict != "fail":
        return NonFailingIntersection(check, context.measurement)
    notes = (*result.notes, *_describe_exemptions(context, settings))
    return JudgedCheck(check, context.measurement, replace(result, notes=notes))


def _qualify_outcome(
    outcome: CheckOutcome, context: MeasurementContext, criteria: CriteriaResolver, settings: Settings
) -> CheckOutcome:
    """Return `outcome` without a verdict that rests on constant outputs, and with a note if it is an added reading."""
    if not isinstance(outcome, JudgedCheck):
        return outcome
    result = discard_vacuous_verdict(outcome.result, context, settings)
    reading_notes = describe_added_reading(context.measure.id, criteria.selected_notions, settings)
    return replace(outcome, result=replace(result, notes=(*result.notes, *reading_notes)))


def _describe_exemptions(context: MeasurementContext, settings: Settings) -> list[Message]:
    """Return a note on each exempt group, if the measurement is broken down by group."""
    summary = context.summary
    if not (context.measure.of_model or isinstance(summary, Distribution | GroupMissingness | GroupOutcomes)):
        return []
    return [
        Message("findings.exempt_group", group=(level,), reason=reason)
        for attribute in summary.attributes
        for level, reason in settings.get_column_settings(attribute).exempt.items()
    ]


def _explain_skipped_check(
    check: PlannedCheck, contexts: Sequence[MeasurementContext], dataset: DatasetSummaries, criteria: CriteriaResolver
) -> SkippedCheck:
    """Return why `check` was applied to none of `contexts`, the measurements of its measure on `dataset`."""
    if not contexts:
        summary_type = MEASURES[check.criterion.measure].summary_type
        return SkippedCheck(check, SkipCause.NOT_MEASURED, missing_inputs=dataset.missing_inputs.get(summary_type, ()))
    judgeable_contexts = [context for context in contexts if context.is_judgeable]
    if not judgeable_contexts:
        return SkippedCheck(check, SkipCause.TRAINING_DATASET)
    for context in judgeable_contexts:
        if check.matches_attributes(context.summary.attributes) and criteria.resolve_criterion(context):
            return SkippedCheck(check, SkipCause.SUPERSEDED)
    measured_attributes = tuple(context.summary.attributes for context in judgeable_contexts)
    return SkippedCheck(check, SkipCause.NO_MATCHING_MEASUREMENT, measured_attributes=measured_attributes)


def _validate_criterion_scope(criterion: Criterion, outcomes: Sequence[CheckOutcome]) -> None:
    """Raise `InputError` if the `outcomes` of `criterion` show that its measure was judgeable only out of its scope."""
    measured_attributes: list[tuple[str, ...]] = []
    for outcome in outcomes:
        if not isinstance(outcome, SkippedCheck) or outcome.cause is SkipCause.SUPERSEDED:
            return
        measured_attributes += outcome.measured_attributes
    if measured_attributes:
        options = [
            Message("criteria_errors.attributes_option", attributes=attributes)
            for attributes in dict.fromkeys(measured_attributes)
        ]
        raise InputError(Message("criteria_errors.no_matching_measurement", measure=criterion.measure, options=options))
