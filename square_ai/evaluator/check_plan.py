"""The check plan: what the settings and criteria ask to be judged, whatever the data turns out to contain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from square_ai.evaluator.criteria import CriteriaResolver
from square_ai.measures import Measure
from square_ai.records import Criterion
from square_ai.settings import Settings


@dataclass(frozen=True)
class PlannedCheck:
    """One criterion, to be applied to one data set."""

    criterion: Criterion
    dataset: str
    attributes: tuple[str, ...] | None
    """None if the settings do not enumerate them, as for a criterion on every column. The check then covers each
    measurement that the criterion applies to."""

    def matches_attributes(self, attributes: Sequence[str]) -> bool:
        return self.attributes is None or set(self.attributes) == set(attributes)


def build_check_plan(
    measures: Sequence[Measure], criteria: CriteriaResolver, settings: Settings
) -> tuple[PlannedCheck, ...]:
    """Return a check for each criterion in force on one of `measures`, and each data set and attribute in its scope.

    The checks of one criterion are in the order of the data sets in `settings`.
    """
    measure_ids = {measure.id for measure in measures}
    checks = [*_plan_custom_checks(criteria, settings), *_plan_default_checks(criteria, settings)]
    return tuple(check for check in checks if check.criterion.measure in measure_ids)


def _plan_custom_checks(criteria: CriteriaResolver, settings: Settings) -> Iterator[PlannedCheck]:
    for criterion in criteria.custom_criteria:
        for dataset in settings.data:
            if criterion.dataset in (None, dataset):
                yield PlannedCheck(criterion, dataset, criterion.attributes)


def _plan_default_checks(criteria: CriteriaResolver, settings: Settings) -> Iterator[PlannedCheck]:
    for defaults in criteria.active_defaults.values():
        for criterion, scope in defaults:
            scope_attributes = scope.list_attributes(settings)
            for dataset in settings.data:
                if scope_attributes is None:
                    yield PlannedCheck(criterion, dataset, attributes=None)
                else:
                    yield from (PlannedCheck(criterion, dataset, attributes) for attributes in scope_attributes)
