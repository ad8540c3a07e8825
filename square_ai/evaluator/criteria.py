"""The default criteria and the user's, and which of them applies to a measurement."""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from square_ai.evaluator.criterion_scope import CriterionScope
from square_ai.evaluator.criterion_statements import describe_criterion
from square_ai.evaluator.measure_runner import MeasurementContext
from square_ai.measures import MEASURES
from square_ai.messages import Message
from square_ai.records import Criterion, measure_ids
from square_ai.settings import CriterionLimits, CriterionSettings, Settings
from square_ai.tasks import get_declared_task


class ScopedCriterion(NamedTuple):
    """A default criterion with the measurements that it applies to."""

    criterion: Criterion
    scope: CriterionScope


def get_default_criteria() -> tuple[Criterion, ...]:
    """Return the criteria of `standards_map/criteria/`, for every task and scope."""
    return tuple(default.criterion for default in _load_defaults())


def get_default_max_gap() -> float:
    """Return the default limit on the gap between two groups' rates, as the default criteria declare it."""
    max_gap = _get_first_default(measure_ids.EQUALIZED_ODDS).max
    assert max_gap is not None
    return max_gap


class CriteriaResolver:
    """The criteria in force under some settings.

    Attributes:
        selected_notions: The IDs of the measures under `judge_by`.
        custom_criteria: The entries of the `criteria` setting.
        requested_criteria: What the user asked to have judged: `custom_criteria`, followed by the default criterion
            of each selected notion that has no entry there.
        active_defaults: The default criteria in force by measure ID. The first whose scope fits applies.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._task_defaults = _group_task_defaults(settings)
        self.selected_notions = settings.judge_by.measures if settings.judge_by else ()
        self.custom_criteria = _build_custom_criteria(settings)
        self.requested_criteria = self.custom_criteria + [
            self._build_selected_notion_criterion(notion)
            for notion in self.selected_notions
            if not settings.criteria.get(notion)
        ]
        self.active_defaults = {
            measure_id: self._list_active_defaults(measure_id) for measure_id in self._task_defaults
        }

    def resolve_criterion(self, context: MeasurementContext) -> Criterion | None:
        """Return the narrowest custom criterion for `context`, or else the first default in scope, or else None.

        A criterion judges one method. A custom criterion replaces the defaults of every method.
        """
        custom_criteria = [criterion for criterion in self.custom_criteria if self._is_applicable(criterion, context)]
        if custom_criteria:
            candidates = [criterion for criterion in custom_criteria if _judges_method(criterion, context)]
            return max(candidates, key=lambda criterion: criterion.specificity, default=None)
        for default in self.active_defaults.get(context.measure.id, ()):
            if _judges_method(default.criterion, context) and default.scope.contains(context.summary, self._settings):
                return default.criterion
        return None

    def _is_applicable(self, custom_criterion: Criterion, context: MeasurementContext) -> bool:
        """Return True if `custom_criterion` applies to `context`, unless a narrower one does.

        Without `attributes` it keeps the scope of its method's defaults, except for fairness.
        """
        if not custom_criterion.applies_to(context.measurement):
            return False
        defaults = [
            default
            for default in self._task_defaults.get(context.measure.id, ())
            if default.criterion.method == custom_criterion.method
        ]
        if custom_criterion.attributes is not None or not defaults or context.measure.family == "fairness":
            return True
        return any(default.scope.contains(context.summary, self._settings) for default in defaults)

    def _list_active_defaults(self, measure_id: str) -> list[ScopedCriterion]:
        """Return the defaults of `measure_id` as the settings `criteria` and `judge_by` modify them."""
        is_disabled = self._settings.criteria.get(measure_id, ()) is None
        if is_disabled:
            return []
        if measure_id in self.selected_notions:
            return [ScopedCriterion(self._build_selected_notion_criterion(measure_id), CriterionScope.UNRESTRICTED)]
        defaults = [
            default for default in self._task_defaults[measure_id] if default.scope != CriterionScope.SELECTED_NOTION
        ]
        if self.selected_notions and MEASURES[measure_id].family == "fairness":
            # Once the user has selected notions, the others give only observations.
            return [ScopedCriterion(criterion.with_changes(warning=True), scope) for criterion, scope in defaults]
        return defaults

    def _build_selected_notion_criterion(self, measure_id: str) -> Criterion:
        """Return the task's default criterion of a notion under `judge_by`. It can fail even if the default warns."""
        return self._task_defaults[measure_id][0].criterion.with_changes(warning=False)


def _judges_method(criterion: Criterion, context: MeasurementContext) -> bool:
    return context.measure.resolve_method(criterion.method) == context.measurement.method


@cache
def _load_defaults() -> tuple[ScopedCriterion, ...]:
    paths = sorted((files("square_ai.standards_map") / "criteria").iterdir(), key=lambda path: path.name)
    return tuple(_parse_default(entry) for path in paths for entry in YAML(typ="safe").load(path.read_bytes()))


def _parse_default(entry: dict[str, Any]) -> ScopedCriterion:
    scope = CriterionScope(entry.pop("scope", None))
    limits = CriterionLimits(**{name: entry.get(name) for name in CriterionLimits.model_fields})
    text = describe_criterion(entry["measure"], limits, scope, method=entry.get("method"))
    if entry.get("standardized"):
        text = Message("criteria.max_standard_deviations", limit=limits.max)
    if source := entry.pop("source", None):
        text = Message(f"criteria.source_{source}", limits=text)
    return ScopedCriterion(Criterion(**entry, origin="default", text=text), scope)


def _get_first_default(measure_id: str) -> Criterion:
    return next(default.criterion for default in _load_defaults() if default.criterion.measure == measure_id)


def _group_task_defaults(settings: Settings) -> dict[str, list[ScopedCriterion]]:
    """Return the defaults that are meaningful for the task that `settings` declare, by measure ID."""
    task_criteria = set(get_declared_task(settings).filter_default_criteria(get_default_criteria()))
    defaults_by_measure = defaultdict(list)
    for default in _load_defaults():
        if default.criterion in task_criteria:
            defaults_by_measure[default.criterion.measure].append(default)
    return dict(defaults_by_measure)


def _build_custom_criteria(settings: Settings) -> list[Criterion]:
    return [
        _build_custom_criterion(measure_id, entry)
        for measure_id, entries in settings.criteria.items()
        for entry in entries or ()
    ]


def _build_custom_criterion(measure_id: str, entry: CriterionSettings) -> Criterion:
    """Return the criterion of `entry`. Naming the measure's first method is equivalent to naming none."""
    method = None if entry.method in MEASURES[measure_id].methods[:1] else entry.method
    text = describe_criterion(measure_id, entry, method=method)
    return Criterion(
        **entry.model_dump(exclude={"method"}), method=method, measure=measure_id, origin="user", text=text
    )
