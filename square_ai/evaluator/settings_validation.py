"""Validating the settings that name measures, limits, frameworks or characteristics, before any data is read."""

from collections.abc import Iterator, Sequence

from square_ai.errors import InputError, format_suggestion
from square_ai.evaluator.criteria import get_default_criteria
from square_ai.measures import MEASURES, Measure, select_measures
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION
from square_ai.messages import Message
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.settings import TRAINING_DATASET_NAME, AuditRequest, CriterionSettings, Settings
from square_ai.settings.validation_errors import KeyPath
from square_ai.standards import QualityModel
from square_ai.standards.clause_lookup import index_attestable_clauses
from square_ai.tasks import get_declared_task

_Issues = Iterator[tuple[KeyPath, Message]]


def find_settings_issues(request: AuditRequest) -> _Issues:
    """Yield the key path and the error message of each setting that names something unknown or could judge nothing."""
    settings = request.settings
    yield from _check_measure_selection(settings)
    yield from _check_frameworks(settings)
    yield from _check_selected_notions(settings)
    for measure_id, entries in settings.criteria.items():
        for message in _check_criteria(measure_id, entries or (), settings):
            yield ("criteria", measure_id), message
    if settings.not_applicable or settings.attestations:
        quality_model = QualityModel.from_maps((), [request.base_directory / path for path in settings.maps])
        yield from _check_clause_names(settings, quality_model)


def _check_measure_selection(settings: Settings) -> _Issues:
    for index, name in enumerate(settings.only):
        try:
            select_measures((name,))
        except InputError as error:
            yield ("only", index), error.message


def _check_frameworks(settings: Settings) -> _Issues:
    for index, name in enumerate(settings.frameworks):
        try:
            QualityModel.from_maps((name,))
        except InputError as error:
            yield ("frameworks", index), error.message


def _check_selected_notions(settings: Settings) -> _Issues:
    """Check that each measure under `judge_by` is a fairness notion that has a criterion."""
    if not settings.judge_by:
        return
    notion_ids = [measure.id for measure in select_measures(("fairness",))]
    task_defaults = get_declared_task(settings).filter_default_criteria(get_default_criteria())
    ids_with_default = {criterion.measure for criterion in task_defaults}
    for index, measure_id in enumerate(settings.judge_by.measures):
        key_path = ("judge_by", "measures", index)
        custom_entries = settings.criteria.get(measure_id, ())
        if measure_id not in notion_ids:
            suggestion = format_suggestion(measure_id, notion_ids)
            yield key_path, Message("criteria_errors.unknown_notion", measure=measure_id, suggestion=suggestion)
        elif custom_entries is None:
            yield key_path, Message("criteria_errors.selected_notion_disabled", measure=measure_id)
        elif not custom_entries and measure_id not in ids_with_default:
            yield key_path, Message("criteria_errors.selected_notion_without_limit", measure=measure_id)


def _check_criteria(measure_id: str, entries: Sequence[CriterionSettings], settings: Settings) -> Iterator[Message]:
    """Check the `entries` under the key `measure_id` of the setting `criteria`."""
    if measure_id not in MEASURES:
        suggestion = format_suggestion(measure_id, MEASURES)
        yield Message("criteria_errors.unknown_measure", measure=measure_id, suggestion=suggestion)
        return
    scopes = set()
    for entry in entries:
        attributes = None if entry.attributes is None else frozenset(entry.attributes)
        scopes.add((attributes, entry.dataset, MEASURES[measure_id].resolve_method(entry.method)))
    if len(scopes) < len(entries):
        yield Message("criteria_errors.duplicate_scope")
    for entry in entries:
        yield from _check_method(MEASURES[measure_id], entry)
        yield from _check_limits(MEASURES[measure_id], entry, settings)
        yield from _check_dataset(MEASURES[measure_id], entry, settings)


def _check_method(measure: Measure, entry: CriterionSettings) -> Iterator[Message]:
    """Check that the `method` of `entry` is one of `measure` that can get a verdict."""
    if entry.method is None:
        return
    if not measure.methods:
        yield Message("criteria_errors.measure_without_methods", method=entry.method)
    elif entry.method not in measure.methods:
        yield Message("criteria_errors.unknown_method", method=entry.method, methods=measure.methods)
    elif measure.id in RATES_BY_NOTION and entry.method != JUDGED_METHOD:
        yield Message("criteria_errors.method_without_interval", method=entry.method, judged_method=JUDGED_METHOD)


def _check_limits(measure: Measure, entry: CriterionSettings, settings: Settings) -> Iterator[Message]:
    """Check that `entry` has only the kinds of limit that `measure` supports, and within its range."""
    task = get_declared_task(settings)
    compares_rates = measure.id in RATES_BY_NOTION
    if compares_rates and (entry.min is not None or entry.above is not None):
        yield Message("criteria_errors.lower_limit_on_gap")
    if entry.max_ratio is not None and not (compares_rates and task.supports_pairwise_tests):
        yield Message("criteria_errors.unsupported_max_ratio")
    minimum, maximum = task.get_value_range(measure.family, measure.range)
    for limit in (entry.min, entry.above, entry.max):
        if limit is None:
            continue
        if maximum is not None and limit > maximum:
            yield Message("criteria_errors.limit_above_range", limit=limit, maximum=maximum)
        if minimum is not None and limit < minimum:
            yield Message("criteria_errors.limit_below_range", limit=limit, minimum=minimum)


def _check_dataset(measure: Measure, entry: CriterionSettings, settings: Settings) -> Iterator[Message]:
    """Check that `measure` can be judged on the data set that `entry` names."""
    if entry.dataset is not None and entry.dataset not in settings.data:
        suggestion = format_suggestion(entry.dataset, settings.data)
        yield Message("criteria_errors.unknown_dataset", dataset=entry.dataset, suggestion=suggestion)
    if entry.dataset == TRAINING_DATASET_NAME and measure.of_model:
        yield Message("criteria_errors.model_judged_on_training_set", dataset=TRAINING_DATASET_NAME)


def _check_clause_names(settings: Settings, quality_model: QualityModel) -> _Issues:
    """Check the keys under `not_applicable` and `attestations`, ignoring case."""
    characteristics = {clause.title.casefold() for clause in quality_model.clauses if clause.is_characteristic}
    for name in settings.not_applicable:
        if name.casefold() not in characteristics:
            suggestion = format_suggestion(name, characteristics)
            message = Message("criteria_errors.unknown_characteristic", name=name, suggestion=suggestion)
            yield ("not_applicable", name), message
    subjects = index_attestable_clauses(quality_model)
    for name in settings.attestations:
        if name.casefold() not in subjects:
            suggestion = format_suggestion(name, subjects)
            message = Message("criteria_errors.unknown_attestation_subject", name=name, suggestion=suggestion)
            yield ("attestations", name), message
