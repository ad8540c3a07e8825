"""The clause-by-clause tables of the standards and of the crosswalks."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records import CharacteristicCoverage, ClauseCoverage, Finding, StandardInfo, Verdict
from square_ai.records.finding import JUDGED_VERDICTS
from square_ai.reports.evaluation_index import VERDICTS, EvaluationIndex
from square_ai.reports.grouping import group_by


@dataclass(frozen=True)
class ClauseRow:
    clause: ClauseCoverage
    characteristic: CharacteristicCoverage | None
    """The quality characteristic that the clause defines, if any."""
    status: str
    """A value of `CharacteristicCoverage.status`, "judged", or "partly_judged" if a check was not assessed."""
    measure_labels: list[str]
    """The title of each measure, with its value if it has exactly one."""
    findings_by_verdict: dict[Verdict, list[Finding]]
    """The most severe verdict first."""
    required_inputs: Message | None
    """For a crosswalk clause without a measurement, the inputs that its first skipped measure requires."""


@dataclass(frozen=True)
class StandardTable:
    standard: StandardInfo
    is_custom: bool
    """True if a clause comes from a user's map."""
    rows: list[ClauseRow]
    clauses_without_evidence: list[ClauseCoverage]
    """The clauses that are listed in a note and have no row."""
    status_counts: Counter[str]
    """The number of characteristics with each status."""

    @property
    def is_crosswalk(self) -> bool:
        """True for a framework that defines no characteristics and requires evidence other than measurements."""
        return not self.status_counts and any(row.clause.needed or row.clause.records for row in self.rows)


def build_standard_tables(index: EvaluationIndex) -> list[StandardTable]:
    """Return a table for each standard: first those with characteristics, and last those without rows."""
    evaluation = index.evaluation
    characteristics = {
        (characteristic.standard, characteristic.clause, characteristic.name.lower()): characteristic
        for characteristic in evaluation.characteristics
    }
    rows = [
        _build_row(index, clause, characteristics.get((clause.standard, clause.clause, clause.title.lower())))
        for clause in evaluation.clauses
    ]
    rows_by_standard = group_by(rows, lambda row: row.clause.standard)
    tables = [_build_table(standard, rows_by_standard.get(standard.id, [])) for standard in evaluation.standards]
    return sorted(tables, key=lambda table: (not table.status_counts, not table.rows))


def _build_table(standard: StandardInfo, rows: list[ClauseRow]) -> StandardTable:
    return StandardTable(
        standard=standard,
        is_custom=any(row.clause.source == "user" for row in rows),
        rows=[row for row in rows if _has_content(row)],
        clauses_without_evidence=[row.clause for row in rows if not _has_content(row)],
        status_counts=Counter(row.status for row in rows if row.characteristic),
    )


def _has_content(row: ClauseRow) -> bool:
    """Return True if the clause is a characteristic, has evidence, requires evidence, or comes from a user's map."""
    clause = row.clause
    has_evidence = bool(row.measure_labels or row.findings_by_verdict)
    requires_evidence = bool(clause.needed or clause.records)
    return row.characteristic is not None or has_evidence or requires_evidence or clause.source == "user"


def _build_row(
    index: EvaluationIndex, clause: ClauseCoverage, characteristic: CharacteristicCoverage | None
) -> ClauseRow:
    findings = group_by(index.get_findings(clause.findings), lambda finding: finding.verdict)
    return ClauseRow(
        clause=clause,
        characteristic=characteristic,
        status=_determine_status(clause, characteristic, findings.keys()),
        measure_labels=[_format_measure_label(index, measure_id) for measure_id in clause.measures],
        findings_by_verdict={verdict: findings[verdict] for verdict in VERDICTS if verdict in findings},
        required_inputs=_find_required_inputs(index, clause) if clause.needed and not clause.measures else None,
    )


def _determine_status(
    clause: ClauseCoverage, characteristic: CharacteristicCoverage | None, verdicts: Collection[Verdict]
) -> str:
    judged_status = "partly_judged" if "not_assessed" in verdicts else "judged"
    if characteristic:
        return judged_status if characteristic.status == "measured" and characteristic.judged else characteristic.status
    if JUDGED_VERDICTS.intersection(verdicts):
        return judged_status
    return "measured" if clause.measures else "not_assessed"


def _format_measure_label(index: EvaluationIndex, measure_id: str) -> str:
    """Return the title of a measure, with its value if its only measurement is defined and has no attributes."""
    title = index.get_title(measure_id)
    measurements = index.list_measurements_of(measure_id)
    if len(measurements) != 1 or measurements[0].value is None or measurements[0].attributes:
        return title
    return Message("reports.measure_with_value", title=title, value=measurements[0].value)


def _find_required_inputs(index: EvaluationIndex, clause: ClauseCoverage) -> Message | None:
    """Return the required inputs of the first skipped measure that cites `clause`, or None if there is none."""
    anchor = index.get_clause_anchor(clause)
    citing_measure_ids = {
        definition.id
        for definition in index.evaluation.definitions
        if anchor in map(index.get_clause_anchor, definition.clauses)
    }
    return next(
        (skipped.supply for skipped in index.evaluation.unmeasured if skipped.measure in citing_measure_ids), None
    )
