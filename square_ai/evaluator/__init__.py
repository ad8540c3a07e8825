"""From summaries to findings.

1. `compute_measurements` applies the measures to the summaries.
2. `build_check_plan` derives the checks from the settings and criteria, without looking at the data.
3. `run_checks` resolves each planned check to an outcome: judged, or not run with its cause.
4. `mark_unassessed_checks` singles out the checks that the settings imply and that could not run.
5. `build_findings` numbers the outcomes that `reporting_policy` selects.
"""

from square_ai.evaluator.attestation_checks import build_attestations, build_expiry_findings
from square_ai.evaluator.check_plan import build_check_plan
from square_ai.evaluator.check_runner import run_checks
from square_ai.evaluator.clause_coverage import build_characteristic_coverage, build_clause_coverage
from square_ai.evaluator.criteria import CriteriaResolver
from square_ai.evaluator.finding_builder import build_findings, list_applied_criteria
from square_ai.evaluator.measure_runner import DatasetSummaries, MeasurementContext, compute_measurements
from square_ai.evaluator.notion_recommendation import build_fairness_guidance
from square_ai.evaluator.settings_validation import find_settings_issues
from square_ai.evaluator.unassessed_checks import mark_unassessed_checks
from square_ai.evaluator.validity_warnings import ValidityWarnings

VERDICT_REVISION = 2
"""Increment it when a changed rule or default criterion gives the same measurements another verdict.

`verify --data` skips the verdicts of a dossier with another revision.
"""

__all__ = [
    "VERDICT_REVISION",
    "CriteriaResolver",
    "DatasetSummaries",
    "MeasurementContext",
    "ValidityWarnings",
    "build_attestations",
    "build_characteristic_coverage",
    "build_check_plan",
    "build_clause_coverage",
    "build_expiry_findings",
    "build_fairness_guidance",
    "build_findings",
    "compute_measurements",
    "find_settings_issues",
    "list_applied_criteria",
    "mark_unassessed_checks",
    "run_checks",
]
