"""The chapter of findings: those that require a decision in detail, and the others in one line each."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from square_ai.records import Finding, Verdict
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by, group_by_measure
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_DETAILED_FINDINGS = 14
MAX_BRIEF_FINDINGS_PER_MEASURE = 4
MAX_REPEATED_CRITERION_LENGTH = 90
"""In characters."""

_DETAILED_VERDICTS = ("fail", "inconclusive")


@dataclass(frozen=True)
class VerdictSection:
    verdict: Verdict
    detailed_findings: list[Finding]
    brief_findings: list[TruncatedList[Finding]]
    """One list for each measure, since the findings of a measure all cite the same clauses."""


@dataclass(frozen=True)
class FindingsView:
    sections: list[VerdictSection]
    """One for each verdict that occurs, except "pass"."""
    passed_findings: list[list[Finding]]
    """One list for each measure."""
    anchor_ids: frozenset[str]
    """The IDs of the findings that `sections` shows. Only these can be the target of a link."""
    long_criterion_texts: frozenset[str]
    """The criteria that are printed once at the start of the chapter, and not under each finding."""


class _FindingRank(NamedTuple):
    """A sort key for the findings with one verdict. Truncation retains the lowest."""

    is_secondary: bool
    """False if the event of a risk describes the finding."""
    is_intersection: bool
    rank_within_measure: int
    """Interleaves the measures, so that one that fails in 500 columns does not displace all others."""


def build_findings_view(index: EvaluationIndex) -> FindingsView:
    findings_by_verdict = group_by(index.evaluation.findings, lambda finding: finding.verdict)
    passed_findings = findings_by_verdict.pop("pass", [])
    sections = [_build_section(index, verdict, findings) for verdict, findings in findings_by_verdict.items()]
    shown_findings = [
        finding for section in sections for finding in chain(section.detailed_findings, *section.brief_findings)
    ]
    criterion_texts = {finding.criterion.text for finding in shown_findings}
    return FindingsView(
        sections=sections,
        passed_findings=list(group_by_measure(passed_findings).values()),
        anchor_ids=frozenset(finding.id for finding in shown_findings),
        long_criterion_texts=frozenset(text for text in criterion_texts if len(text) > MAX_REPEATED_CRITERION_LENGTH),
    )


def _build_section(index: EvaluationIndex, verdict: Verdict, findings: list[Finding]) -> VerdictSection:
    ranks = _rank_findings(index, findings)

    def get_rank(finding: Finding) -> _FindingRank:
        return ranks[finding.id]

    candidates = [finding for finding in findings if verdict in _DETAILED_VERDICTS and not _is_intersection(finding)]
    detailed_findings = truncate_list(candidates, MAX_DETAILED_FINDINGS, get_rank)
    detailed_ids = {finding.id for finding in detailed_findings}
    remaining_by_measure = group_by_measure(finding for finding in findings if finding.id not in detailed_ids)
    return VerdictSection(
        verdict=verdict,
        detailed_findings=list(detailed_findings),
        brief_findings=[
            truncate_list(remaining, MAX_BRIEF_FINDINGS_PER_MEASURE, get_rank)
            for remaining in remaining_by_measure.values()
        ],
    )


def _rank_findings(index: EvaluationIndex, findings: list[Finding]) -> dict[str, _FindingRank]:
    """Return the sort key of each of `findings`, by finding ID."""
    primary_ids = {risk.findings[0] for risk in index.evaluation.risks if risk.findings}
    worst_first = sorted(findings, key=lambda finding: index.rank_value(finding.measure, finding.value))
    ranks = {}
    for similar_findings in group_by(
        worst_first, lambda finding: (finding.measure, _is_intersection(finding))
    ).values():
        for rank_within_measure, finding in enumerate(similar_findings):
            ranks[finding.id] = _FindingRank(
                is_secondary=finding.id not in primary_ids,
                is_intersection=_is_intersection(finding),
                rank_within_measure=rank_within_measure,
            )
    return ranks


def _is_intersection(finding: Finding) -> bool:
    return len(finding.attributes) > 1
