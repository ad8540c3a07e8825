"""The root view model, which the templates know as `dossier`."""

from square_ai.records import ClauseCoverage, Evaluation
from square_ai.records.measure_metadata import Chapter
from square_ai.records.signer_identity import Signer
from square_ai.reports.chapters.appendix_view import build_appendix_view
from square_ai.reports.chapters.clause_evidence import ClauseEvidence, collect_clause_evidence
from square_ai.reports.chapters.clauses_view import build_standard_tables
from square_ai.reports.chapters.conclusion_view import build_conclusion_view
from square_ai.reports.chapters.correctness_view import build_correctness_view
from square_ai.reports.chapters.data_quality_view import build_data_quality_view
from square_ai.reports.chapters.fairness_view import build_fairness_view
from square_ai.reports.chapters.findings_view import build_findings_view
from square_ai.reports.chapters.individual_fairness_view import build_individual_fairness_view
from square_ai.reports.chapters.local_law_144_view import build_hiring_sections
from square_ai.reports.chapters.mitigation_view import build_mitigation_view
from square_ai.reports.chapters.operation_view import build_operation_view
from square_ai.reports.chapters.risk_register_view import build_risk_register_view
from square_ai.reports.chapters.row_accounting_view import build_row_accounting_tables
from square_ai.reports.chapters.scope_view import build_scope_view
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.result_tables import build_result_table


class DossierView:
    """The view models of all chapters. That of an optional chapter is falsy if the chapter has no content."""

    def __init__(self, evaluation: Evaluation, evaluation_sha256: str, signer: Signer | None = None) -> None:
        index = EvaluationIndex(evaluation)
        self.index = index
        self.task = index.task
        self.signer = signer
        self.evaluation_sha256 = evaluation_sha256
        self.settings_sha256 = evaluation.settings_sha256
        self.has_multiple_datasets = len(index.datasets) > 1
        # Under weights or repeated IDs, a confidence interval uses the effective sample size instead of the row count.
        has_repeated_ids = any(info.repeated_ids or info.repeated_subjects for info in evaluation.inputs)
        self.has_effective_sample_sizes = bool(evaluation.settings.weight) or has_repeated_ids

        self.scope = build_scope_view(index)
        self.row_accounting = build_row_accounting_tables(index)
        self.data_quality = build_data_quality_view(index)
        self.correctness = build_correctness_view(index)
        self.fairness = build_fairness_view(index)
        self.individual_fairness = build_individual_fairness_view(index)
        self.operation = build_operation_view(index)
        self.hiring = build_hiring_sections(index)
        self.further_results = build_result_table(index, index.list_measurements(Chapter.FURTHER))
        self.findings = build_findings_view(index)
        self.mitigation = build_mitigation_view(index)
        self.risk_register = build_risk_register_view(index)
        self.conclusion = build_conclusion_view(index, self.fairness)
        self.appendix = build_appendix_view(index, self.fairness)

        standard_tables = build_standard_tables(index)
        self.standards = [table for table in standard_tables if not table.is_crosswalk]
        self.crosswalks = [table for table in standard_tables if table.is_crosswalk]
        self._evidence_by_kind = collect_clause_evidence(index, signer)

    def get_clause_evidence(self, clause: ClauseCoverage) -> list[ClauseEvidence]:
        """Return the status of each kind of evidence, other than measurements, that `clause` requires."""
        return [self._evidence_by_kind[kind] for kind in clause.records]
