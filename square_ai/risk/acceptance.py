"""Whether a user's acceptance of a risk is in force. It covers the risk as it was then, until its review date."""

import datetime
from collections.abc import Sequence

from square_ai.messages import Message
from square_ai.records import Risk
from square_ai.records.risk_register import RiskAcceptance, RiskAssessment
from square_ai.risk.grade_changes import describe_grade_increase, find_grade_increase

_TIME_ZONE_TOLERANCE = datetime.timedelta(days=1)
"""The user's local date may be ahead of the audit's."""


def evaluate_acceptance(risk: Risk, known_states: Sequence[Risk], today: datetime.date) -> RiskAcceptance | None:
    """Return the status on `today` of the acceptance in `risk.decision`, or None if the user entered none.

    `known_states` has at least one state of the risk from before the decision was applied, and starts with the one
    that the workbook showed.
    """
    decision = risk.decision
    if not (decision.accepted_by or decision.accepted_on):
        return None

    # Only a new date makes a new acceptance: correcting a name must not renew one.
    accepted_states = [
        state for state in known_states if state.acceptance and state.decision.accepted_on == decision.accepted_on
    ]
    previous_acceptances = [state.acceptance for state in accepted_states if state.acceptance]
    reviewed_state = (accepted_states or known_states)[0]
    if previous_acceptances:
        accepted_assessment = previous_acceptances[0].accepted
    elif risk.origin == "person":
        accepted_assessment = risk.assessed
    else:
        accepted_assessment = reviewed_state.assessed

    acceptance = RiskAcceptance(status="in force", accepted=accepted_assessment)
    if not (decision.accepted_by and decision.accepted_on):
        return acceptance.with_changes(status="incomplete", reason=Message("risks_history.acceptance_incomplete"))
    if decision.accepted_on > today + _TIME_ZONE_TOLERANCE:
        return acceptance.with_changes(status="incomplete", reason=Message("risks_history.acceptance_postdated"))
    for previous_acceptance in previous_acceptances:
        if previous_acceptance.outgrown:
            return previous_acceptance
    if cause := _find_deterioration(risk, reviewed_state, accepted_assessment, is_new=not previous_acceptances):
        reason = Message("risks_history.acceptance_exceeded", deterioration=cause)
        return acceptance.with_changes(status="lapsed", reason=reason, outgrown=True)
    if decision.review_date and decision.review_date < today:
        reason = Message("risks_history.review_overdue", review_date=decision.review_date)
        return acceptance.with_changes(status="lapsed", reason=reason)
    return acceptance


def _find_deterioration(
    risk: Risk, reviewed_state: Risk, accepted_assessment: RiskAssessment, *, is_new: bool
) -> Message | None:
    """Return how `risk` became worse after the user accepted `reviewed_state`, or None if it did not.

    If the acceptance `is_new`, the overrides were entered with it and are part of what was accepted.
    """
    increase = find_grade_increase(accepted_assessment, risk.assessed)
    if not increase and not is_new:
        increase = find_grade_increase(_get_effective_grades(reviewed_state), _get_effective_grades(risk))
    if increase:
        return describe_grade_increase(increase)

    statuses = [*(entry.status for entry in risk.history), risk.status]
    statuses_since_review = statuses[len(reviewed_state.history) + 1 :]
    if "worse" not in statuses_since_review:
        return None
    return risk.status_reason if risk.status == "worse" else Message("risks_history.worse_in_intervening_audit")


def _get_effective_grades(risk: Risk) -> RiskAssessment:
    """Return the grades of `risk` after overrides."""
    return RiskAssessment(likelihood=risk.likelihood, consequence=risk.consequence)
