"""Changes of the criteria, with a warning on each that was loosened."""

import math
from collections import defaultdict
from typing import NamedTuple

from square_ai.comparison.subject_keys import DatasetRenames, SubjectKey
from square_ai.messages import Message
from square_ai.messages.formatting import format_intersection
from square_ai.records import Criterion, Evaluation
from square_ai.records.audit_diff import InputChange


class _Strictness(NamedTuple):
    """The limits of a criterion, transformed so that a greater value is stricter in every field."""

    lower_limit: tuple[float, bool]
    """The limit, and whether it is exclusive."""
    negated_upper_limit: float
    negated_max_ratio: float
    can_fail: bool


class _CriterionReplacement(NamedTuple):
    measure: str
    old: Criterion | None
    new: Criterion | None


def find_criterion_changes(old: Evaluation, new: Evaluation, renames: DatasetRenames) -> list[InputChange]:
    """Return the changes of the criteria that apply to the measurements of both audits, sorted by measure.

    Criteria are compared per measurement, so that a new, narrower criterion cannot loosen a wider one unnoticed.
    """
    old_criteria, new_criteria = _map_applied_criteria(old, renames), _map_applied_criteria(new, {})
    attributes_by_replacement: dict[_CriterionReplacement, set[tuple[str, ...]]] = defaultdict(set)
    for key in old_criteria.keys() & new_criteria.keys():
        replacement = _CriterionReplacement(key.measure, old_criteria[key], new_criteria[key])
        if _has_other_limits(replacement):
            attributes_by_replacement[replacement].add(key.attributes)
    changes = {_build_change(replacement, scopes) for replacement, scopes in attributes_by_replacement.items()}
    return sorted(changes, key=lambda change: (change.subject, change.old or "", change.new or ""))


def _map_applied_criteria(evaluation: Evaluation, renames: DatasetRenames) -> dict[SubjectKey, Criterion | None]:
    """Return the criterion that was applied to each measurement of `evaluation`, or None where there was none.

    A finding records its criterion. A criterion that was met without a finding is matched by its scope.
    """
    narrowest_first = sorted(evaluation.criteria, key=lambda criterion: criterion.specificity, reverse=True)
    criteria_by_measure = defaultdict(list)
    for criterion in narrowest_first:
        criteria_by_measure[criterion.measure].append(criterion)

    applied_criteria: dict[SubjectKey, Criterion | None] = {}
    for measurement in evaluation.measurements:
        silent_criteria = (
            criterion
            for criterion in criteria_by_measure[measurement.measure]
            if criterion.is_silent_when_met(measurement)
        )
        applied_criteria[SubjectKey.from_record(measurement, renames)] = next(silent_criteria, None)
    for finding in evaluation.findings:
        applied_criteria[SubjectKey.from_record(finding, renames)] = finding.criterion
    return applied_criteria


def _has_other_limits(replacement: _CriterionReplacement) -> bool:
    if replacement.old is None or replacement.new is None:
        return replacement.old is not replacement.new
    has_other_method = replacement.old.method != replacement.new.method
    return has_other_method or _get_strictness(replacement.old) != _get_strictness(replacement.new)


def _get_strictness(criterion: Criterion) -> _Strictness:
    is_exclusive = criterion.above is not None
    lower_limit = criterion.above if is_exclusive else criterion.min
    return _Strictness(
        lower_limit=(-math.inf if lower_limit is None else lower_limit, is_exclusive),
        negated_upper_limit=-math.inf if criterion.max is None else -criterion.max,
        negated_max_ratio=-math.inf if criterion.max_ratio is None else -criterion.max_ratio,
        can_fail=not criterion.warning,
    )


def _build_change(replacement: _CriterionReplacement, scopes: set[tuple[str, ...]]) -> InputChange:
    """Return `replacement` as a change. Its subject names the attributes if only one of `scopes` has any."""
    named_scopes = [attributes for attributes in scopes if attributes]
    subject = replacement.measure
    if len(named_scopes) == 1:
        subject = f"{replacement.measure} ({format_intersection(named_scopes[0])})"
    return InputChange(
        kind="criterion",
        subject=subject,
        measure=replacement.measure,
        old=_describe_criterion(replacement.old),
        new=_describe_criterion(replacement.new),
        warning=_find_loosening(replacement),
    )


def _find_loosening(replacement: _CriterionReplacement) -> Message | None:
    """Return a warning if the old criterion was removed or any of its limits relaxed, and otherwise None."""
    if replacement.old is None:
        return None
    if replacement.new is None or replacement.new.method != replacement.old.method:
        return Message("comparison.criterion_removed")
    old, new = _get_strictness(replacement.old), _get_strictness(replacement.new)
    is_loosened = (
        new.lower_limit < old.lower_limit
        or new.negated_upper_limit < old.negated_upper_limit
        or new.negated_max_ratio < old.negated_max_ratio
        or new.can_fail < old.can_fail
    )
    return Message("comparison.criterion_loosened") if is_loosened else None


def _describe_criterion(criterion: Criterion | None) -> Message | None:
    if criterion is None:
        return None
    return Message("comparison.warning_level", limits=criterion.text) if criterion.warning else criterion.text
