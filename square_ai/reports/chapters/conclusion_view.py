"""The conclusion: a summary for the risk owner that must fit on one page."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from square_ai.messages import Message
from square_ai.records import Evaluation, Finding, Risk, Verdict
from square_ai.reports.chapters.fairness_view import FairnessView
from square_ai.reports.compared_rates import ComparedRates
from square_ai.reports.evaluation_index import VERDICTS, EvaluationIndex
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_RISKS = 4
MAX_ACTIONS = 2

# The space on the page is estimated in characters.
_RISK_CHARACTER_BUDGET = 2300
"""With more text on risks, the conclusion would overflow to a second page."""
_HEADING_LENGTH = 200
_OWNER_LINE_LENGTH = 80
_CAVEAT_LENGTH = 200
_MAX_PLAN_LENGTH = 200
"""The length at which `chapters/conclusion.html` truncates a plan."""

_SUBJECT_CODES = {
    "ISO/IEC 25012:2008": "reports.subject_data",
    "ISO/IEC 5259-2:2024": "reports.subject_data",
    "ISO/IEC 25059:2023": "reports.subject_system",
}
"""What each standard's characteristics describe. Names such as "precision" occur for both the data and the system."""


@dataclass(frozen=True)
class RiskSummary:
    risk: Risk
    primary_finding: Finding | None
    """The finding that `risk.event` describes, or None if this audit does not have it."""
    actions: list[Message]
    """The proposed treatments. Empty if a person has entered a plan."""
    compared_rates: ComparedRates
    """The proportions that `risk.event` compares, for the bar chart."""


@dataclass(frozen=True)
class ConclusionView:
    verdict_counts: dict[Verdict, int]
    risks: TruncatedList[RiskSummary]
    failures_without_risk: list[Finding]
    undecided_findings: list[Finding]
    """The inconclusive and unassessed findings that belong to no risk. If omitted, they would seem to have passed."""
    unassessed_characteristics: dict[str, list[str]]
    """The names of the characteristics that have no evidence under any standard, by what they describe."""


def build_conclusion_view(index: EvaluationIndex, fairness: FairnessView) -> ConclusionView:
    evaluation = index.evaluation
    findings_without_risk = [finding for finding in evaluation.findings if not index.get_risks(finding)]
    undecided = [finding for finding in findings_without_risk if finding.verdict in ("inconclusive", "not_assessed")]

    # These caveats are rare, so the budget does not include them.
    diff = evaluation.comparison
    caveats = [diff, diff.changes_with_warnings if diff else None, fairness.paradox_attributes, undecided]
    character_budget = _RISK_CHARACTER_BUDGET - _CAVEAT_LENGTH * sum(map(bool, caveats))

    return ConclusionView(
        verdict_counts=_count_verdicts(evaluation),
        risks=_truncate_to_budget([_summarize_risk(index, risk) for risk in evaluation.open_risks], character_budget),
        failures_without_risk=[finding for finding in findings_without_risk if finding.verdict == "fail"],
        undecided_findings=undecided,
        unassessed_characteristics=_group_unassessed_characteristics(evaluation),
    )


def _count_verdicts(evaluation: Evaluation) -> dict[Verdict, int]:
    """Return the number of findings with each verdict.

    A count of 0 for "not_assessed" is omitted, because it would suggest that the audit assessed everything.
    """
    counts = Counter(finding.verdict for finding in evaluation.findings)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict] or verdict != "not_assessed"}


def _summarize_risk(index: EvaluationIndex, risk: Risk) -> RiskSummary:
    findings = index.get_findings(risk.findings[:1]) if risk.has_current_description else []
    primary_finding = findings[0] if findings else None
    rates = index.get_compared_rates(primary_finding) if primary_finding else []
    return RiskSummary(
        risk=risk,
        primary_finding=primary_finding,
        actions=[] if risk.decision.plan else [treatment.action for treatment in risk.treatments[:MAX_ACTIONS]],
        # A mean has no `events`. It can be negative or far from zero, so a bar would misrepresent it.
        compared_rates=[labeled for labeled in rates if labeled.rate.events is not None],
    )


def _truncate_to_budget(summaries: list[RiskSummary], character_budget: int) -> TruncatedList[RiskSummary]:
    """Select the first `summaries` that fit in `character_budget`: at least one, and at most `MAX_RISKS`."""
    cumulative_lengths = accumulate(map(_estimate_length, summaries[:MAX_RISKS]))
    fitting_count = sum(length <= character_budget for length in cumulative_lengths)
    return truncate_list(summaries, max(1, fitting_count))


def _estimate_length(summary: RiskSummary) -> int:
    """Return the space that `summary` takes on the page, in characters."""
    risk = summary.risk
    plan = (risk.decision.plan or "")[:_MAX_PLAN_LENGTH]
    length = _HEADING_LENGTH + sum(map(len, [risk.event, risk.effect, *summary.actions, plan]))
    if risk.owner or risk.decision.due:
        length += _OWNER_LINE_LENGTH
    return length


def _group_unassessed_characteristics(evaluation: Evaluation) -> dict[str, list[str]]:
    """Return `ConclusionView.unassessed_characteristics`. A standard that is not in `_SUBJECT_CODES` is its own key."""
    assessed_names = {
        characteristic.name.lower()
        for characteristic in evaluation.characteristics
        if characteristic.status != "not_assessed"
    }
    names_by_subject: dict[str, set[str]] = {}
    for characteristic in evaluation.characteristics:
        name, standard_id = characteristic.name.lower(), characteristic.standard
        if name not in assessed_names:
            subject = Message(_SUBJECT_CODES[standard_id]) if standard_id in _SUBJECT_CODES else standard_id
            names_by_subject.setdefault(subject, set()).add(name)
    return {subject: sorted(names) for subject, names in names_by_subject.items()}
