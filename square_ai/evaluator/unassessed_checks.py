"""Which checks the settings imply on a judged data set, although the audit could not run them there.

The plan has every default criterion, so most skipped checks are merely inapplicable: no `rules` are declared, or the
audit has no model. A check is unassessed if it lacks a column that the settings name, or if it is a pass mark for a
model whose output the settings name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from square_ai.evaluator.check_outcomes import CheckOutcome, JudgedCheck, SkipCause, SkippedCheck, UnassessedCheck
from square_ai.evaluator.check_plan import PlannedCheck
from square_ai.evaluator.criteria import CriteriaResolver
from square_ai.evaluator.measure_runner import DatasetSummaries, MeasurementContext
from square_ai.measures import MEASURES, Measure
from square_ai.messages import Message
from square_ai.settings import TRAINING_DATASET_NAME, Settings
from square_ai.summaries.missing_input import InputKind, NamedColumn
from square_ai.tasks import Task


def mark_unassessed_checks(
    outcomes: Sequence[CheckOutcome],
    contexts: Sequence[MeasurementContext],
    datasets: Sequence[DatasetSummaries],
    criteria: CriteriaResolver,
    settings: Settings,
    task: Task,
) -> list[CheckOutcome]:
    """Return `outcomes` with an `UnassessedCheck` for each implied check that did not run in full.

    There is at most one for each measure, data set and attributes. `task` is the one that the data resolved to.
    """
    judged_datasets = {dataset.name: dataset for dataset in datasets if dataset.name in settings.judged_dataset_names}
    column_checks = [
        outcome for dataset in judged_datasets.values() for outcome in _iter_column_checks(dataset, contexts, criteria)
    ]
    itemized_keys = {(outcome.check.criterion.measure, outcome.check.dataset) for outcome in column_checks}

    expects_label = bool(settings.label) or not any(_needs_no_label(outcome.check, settings) for outcome in outcomes)

    unchanged_outcomes: list[CheckOutcome] = []
    unassessed_checks = []
    for outcome in outcomes:
        check, dataset = outcome.check, judged_datasets.get(outcome.check.dataset)
        unassessed = None
        is_itemized = (check.criterion.measure, check.dataset) in itemized_keys
        if dataset and isinstance(outcome, JudgedCheck):
            unassessed = _explain_partial_pass(outcome, dataset)
        elif dataset and isinstance(outcome, SkippedCheck) and not is_itemized:
            unassessed = _explain_implied_check(outcome, dataset, settings, task, expects_label=expects_label)
        if unassessed:
            unassessed_checks.append(unassessed)
        else:
            unchanged_outcomes.append(outcome)

    # The plan lists a custom criterion before the default that it replaces, so the custom one is retained.
    unique_checks: dict[object, UnassessedCheck] = {}
    for unassessed in (*unassessed_checks, *column_checks):
        check = unassessed.check
        unique_checks.setdefault((check.criterion.measure, check.dataset, check.attributes or ()), unassessed)
    return [*unchanged_outcomes, *unique_checks.values()]


def describe_required_inputs(measure: Measure, *, ran_on_training_set: bool) -> Message:
    """Return the reason of "not_assessed" that names all the inputs of `measure`."""
    return Message(
        "findings.requires_test_dataset" if ran_on_training_set else "findings.requires_inputs",
        required_inputs=measure.required_inputs,
        training_dataset=TRAINING_DATASET_NAME,
    )


def _iter_column_checks(
    dataset: DatasetSummaries, contexts: Sequence[MeasurementContext], criteria: CriteriaResolver
) -> Iterator[UnassessedCheck]:
    """Yield the pass marks on each column that `dataset` lacks, as the data sets that have the column show them."""
    if not dataset.absent_columns:
        return
    for context in contexts:
        attributes = context.summary.attributes
        if context.measure.of_model or not attributes or not context.is_judgeable:
            continue
        columns = [
            column
            for column in dataset.absent_columns
            if attributes == (column.name,) or column.is_input_of(context.measure.summary_type, attributes)
        ]
        if not columns:
            continue
        expected_measurement = context.measurement.with_changes(dataset=dataset.name)
        criterion = criteria.resolve_criterion(replace(context, measurement=expected_measurement))
        if criterion and not criterion.warning:
            yield UnassessedCheck(PlannedCheck(criterion, dataset.name, attributes), _describe_absent_columns(columns))


def _explain_partial_pass(outcome: JudgedCheck, dataset: DatasetSummaries) -> UnassessedCheck | None:
    """Return the replacement of a pass that omits a rule, a reference or the weights, and otherwise None."""
    if outcome.check.criterion.warning or outcome.result.verdict != "pass":
        return None
    measure, attributes = MEASURES[outcome.check.criterion.measure], outcome.measurement.attributes
    columns = [
        column
        for column in dataset.absent_columns
        if column.is_input_of(measure.summary_type, attributes) or (measure.of_model and column.setting == "weight")
    ]
    if not columns:
        return None
    return UnassessedCheck(replace(outcome.check, attributes=attributes), _describe_absent_columns(columns))


def _explain_implied_check(
    outcome: SkippedCheck, dataset: DatasetSummaries, settings: Settings, task: Task, *, expects_label: bool
) -> UnassessedCheck | None:
    """Return the replacement of the skipped `outcome` if `settings` imply its check, and otherwise None.

    `expects_label` is True if `label` is set, or if no pass mark could judge the model without it.
    """
    check = outcome.check
    measure = MEASURES[check.criterion.measure]
    is_unmeasured = outcome.cause in (SkipCause.NOT_MEASURED, SkipCause.TRAINING_DATASET)
    if not is_unmeasured or not task.is_compatible_with(measure.supported_tasks):
        return None
    is_model_check = _is_model_check(measure, settings) and (expects_label or not measure.needs_label)

    columns = []
    if outcome.missing_inputs and all(missing.kind is InputKind.COLUMN for missing in outcome.missing_inputs):
        missing_names = {name.casefold() for missing in outcome.missing_inputs for name in missing.names}
        columns += [column for column in dataset.absent_columns if column.name.casefold() in missing_names]
    if is_model_check or not measure.of_model:
        columns += [column for column in dataset.absent_columns if column.summary_type is measure.summary_type]
    is_model_pass_mark = is_model_check and not check.criterion.warning
    if is_model_pass_mark:
        roles = ("prediction", "score", "label") if measure.needs_label else ("prediction", "score")
        columns += [column for column in dataset.absent_columns if column.setting in roles]

    if columns:
        return UnassessedCheck(check, _describe_absent_columns(columns))
    if is_model_pass_mark:
        ran_on_training_set = outcome.cause is SkipCause.TRAINING_DATASET
        return UnassessedCheck(check, describe_required_inputs(measure, ran_on_training_set=ran_on_training_set))
    return None


def _is_model_check(measure: Measure, settings: Settings) -> bool:
    """Return True if `measure` concerns a model whose output `settings` name, with `sensitive` if it is of fairness."""
    has_groups = measure.family != "fairness" or bool(settings.sensitive)
    return measure.of_model and bool(settings.prediction or settings.score) and has_groups


def _needs_no_label(check: PlannedCheck, settings: Settings) -> bool:
    """Return True if `check` is a pass mark for the model of `settings` that can be judged without labels."""
    measure = MEASURES[check.criterion.measure]
    return _is_model_check(measure, settings) and not measure.needs_label and not check.criterion.warning


def _describe_absent_columns(columns: Sequence[NamedColumn]) -> Message:
    """Return the reason of "not_assessed" that names each of `columns` once, with the first setting that names it."""
    descriptions: dict[str, Message] = {}
    for column in columns:
        description = Message("findings.named_column", column=column.name, setting=column.setting)
        descriptions.setdefault(column.name, description)
    return Message("findings.absent_columns", columns=list(descriptions.values()))
