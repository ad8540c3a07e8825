"""The two readings of equal opportunity and of predictive equality when `favorable` is the negative class.

The formulas refer to the positive class, but the literature defines both notions by the favorable outcome. If those
classes differ, the formula of each notion is the other's definition.
"""

from square_ai.messages import Message
from square_ai.records import BinaryClasses, measure_ids
from square_ai.settings import Settings
from square_ai.tasks import get_declared_task

_COUNTERPARTS = {
    measure_ids.EQUAL_OPPORTUNITY: measure_ids.PREDICTIVE_EQUALITY,
    measure_ids.PREDICTIVE_EQUALITY: measure_ids.EQUAL_OPPORTUNITY,
}


def resolve_notion_readings(settings: Settings, classes: BinaryClasses | None) -> Settings:
    """Return `settings` with the readings to be judged in `judge_by`, `criteria` and `only`.

    An ambiguous notion gets its counterpart beside it, with the same limits. If `context.harmful_error` names one kind
    of error, only the reading that compares that error is selected.
    """
    if settings.judge_by is None or classes is None or classes.favorable in (None, classes.positive):
        return settings
    notions = list(settings.judge_by.measures)
    ambiguous_notions = [notion for notion in notions if notion in _COUNTERPARTS]
    if len(ambiguous_notions) != 1:
        return settings
    (notion,) = ambiguous_notions
    counterpart = _COUNTERPARTS[notion]
    harm_notion = None
    if settings.context:
        harm_notion = get_declared_task(settings).recommend_notion(settings.context.harmful_error).measure_id
    is_counterpart_disabled = settings.criteria.get(counterpart, ()) is None
    if harm_notion == notion or is_counterpart_disabled:
        return settings

    notions.append(counterpart)
    criteria = dict(settings.criteria)
    if notion in criteria:
        criteria.setdefault(counterpart, criteria[notion])
    if harm_notion == counterpart:
        notions.remove(notion)
        criteria.pop(notion, None)
    only = (*settings.only, counterpart) if notion in settings.only else settings.only
    judge_by = settings.judge_by.with_changes(measures=tuple(notions))
    return settings.with_changes(judge_by=judge_by, criteria=criteria, only=only)


def describe_added_reading(measure_id: str, selected_notions: tuple[str, ...], settings: Settings) -> list[Message]:
    """Return a note if `measure_id` is among `selected_notions` although `settings.judge_by` does not name it."""
    if settings.judge_by is None or measure_id in settings.judge_by.measures or measure_id not in selected_notions:
        return []
    is_settled = _COUNTERPARTS[measure_id] not in selected_notions
    return [Message("guidance.reading_from_harmful_error" if is_settled else "guidance.both_readings_judged")]
