"""Which outcomes of the check plan become findings. This module alone decides that.

| Outcome                                  | Finding                                                              |
|------------------------------------------|----------------------------------------------------------------------|
| `JudgedCheck` of a criterion             | Its verdict                                                          |
| `JudgedCheck` of a warning level         | "observation" in place of "fail", and otherwise none                 |
| `NonFailingIntersection`                 | None                                                                 |
| `UnassessedCheck`                        | "not_assessed", with its reason                                      |
| `SkippedCheck` of a requested criterion  | One "not_assessed" if no data set has a judgeable measurement        |
| Any other `SkippedCheck`                 | None                                                                 |

A criterion is requested if the user set it under `criteria` or selected its measure under `judge_by`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from square_ai.evaluator.check_outcomes import CheckOutcome, JudgedCheck, SkipCause, SkippedCheck, UnassessedCheck
from square_ai.evaluator.check_plan import PlannedCheck
from square_ai.evaluator.unassessed_checks import describe_required_inputs
from square_ai.evaluator.verdict_result import VerdictResult, make_not_assessed_result
from square_ai.measures import MEASURES
from square_ai.records import Criterion, Measurement

_UNMEASURED_CAUSES = (SkipCause.NOT_MEASURED, SkipCause.TRAINING_DATASET)


@dataclass(frozen=True)
class ReportedCheck:
    """A check that becomes a finding, with the verdict to report."""

    check: PlannedCheck
    result: VerdictResult
    measurement: Measurement | None = None
    """None if the check was skipped."""


def select_reported_checks(
    outcomes: Sequence[CheckOutcome], requested_criteria: Sequence[Criterion]
) -> list[ReportedCheck]:
    """Return the judged `outcomes` to report, in their order, then the unassessed, and the skipped requests."""
    judged_reports = [_report_judged_check(outcome) for outcome in outcomes if isinstance(outcome, JudgedCheck)]
    unassessed_reports = [
        ReportedCheck(outcome.check, make_not_assessed_result(outcome.reason))
        for outcome in outcomes
        if isinstance(outcome, UnassessedCheck)
    ]
    skipped_reports = [_report_skipped_criterion(criterion, outcomes) for criterion in requested_criteria]
    return [report for report in (*judged_reports, *unassessed_reports, *skipped_reports) if report]


def _report_judged_check(outcome: JudgedCheck) -> ReportedCheck | None:
    """Return the report of `outcome`, or None for a warning level that is not shown to be violated.

    An estimate violates a warning level only if its whole confidence interval does.
    """
    result = outcome.result
    if outcome.check.criterion.warning:
        if result.verdict != "fail":
            return None
        result = replace(result, verdict="observation")
    return ReportedCheck(outcome.check, result, outcome.measurement)


def _report_skipped_criterion(criterion: Criterion, outcomes: Sequence[CheckOutcome]) -> ReportedCheck | None:
    """Return "not_assessed" on the last planned data set if `criterion` could be judged on none, and otherwise None.

    What the user asked to have judged must not disappear because an input is missing.
    """
    skipped_checks = []
    for outcome in outcomes:
        if outcome.check.criterion != criterion:
            continue
        if not isinstance(outcome, SkippedCheck) or outcome.cause not in _UNMEASURED_CAUSES:
            return None
        skipped_checks.append(outcome)
    if not skipped_checks:  # The setting `only` excludes the measure.
        return None

    ran_on_training_set = any(skipped.cause is SkipCause.TRAINING_DATASET for skipped in skipped_checks)
    reason = describe_required_inputs(MEASURES[criterion.measure], ran_on_training_set=ran_on_training_set)
    return ReportedCheck(skipped_checks[-1].check, make_not_assessed_result(reason))
