"""The `--fail-on` gate, which derives the exit status from the verdicts of an audit."""

from enum import StrEnum
from typing import TYPE_CHECKING

import typer

from square_ai.cli.console import ExitStatus, print_line
from square_ai.messages import Message

if TYPE_CHECKING:
    from square_ai.records import Evaluation, Finding

_MAX_PRINTED_FINDINGS = 20


class FailOn(StrEnum):
    """The least severe verdict that fails the gate."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    OBSERVATION = "observation"


_FAILING_VERDICTS = {
    FailOn.FAIL: {"fail"},
    # A check that could not run gives no more assurance than an inconclusive one.
    FailOn.INCONCLUSIVE: {"fail", "inconclusive", "not_assessed"},
    FailOn.OBSERVATION: {"fail", "inconclusive", "not_assessed", "observation"},
}


def enforce_fail_on(evaluation: "Evaluation", fail_on: FailOn, *, allow_accepted: bool) -> None:
    """If a finding has the verdict `fail_on` or a worse one, print such findings and exit with `CHECK_FAILED`.

    With `allow_accepted`, the findings whose risks have a valid acceptance are exempt. An audit that applied no
    criterion counts as "not_assessed".
    """
    if not evaluation.criteria and "not_assessed" in _FAILING_VERDICTS[fail_on]:
        print_line(Message("cli.gate_without_checks", fail_on=fail_on.value), to_stderr=True)
        raise typer.Exit(ExitStatus.CHECK_FAILED)
    findings = [finding for finding in evaluation.findings if finding.verdict in _FAILING_VERDICTS[fail_on]]
    accepted_ids = evaluation.accepted_finding_ids if allow_accepted else ()
    if exempt_ids := [finding.id for finding in findings if finding.id in accepted_ids]:
        print_line(Message("cli.findings_exempted", finding_ids=exempt_ids), to_stderr=True)
    failing_findings = [finding for finding in findings if finding.id not in accepted_ids]
    if not failing_findings:
        return
    failing_ids = [finding.id for finding in failing_findings]
    print_line(Message("cli.gate_failed", fail_on=fail_on.value, finding_ids=failing_ids), to_stderr=True)
    # The findings are printed because in CI the log may be the only output that anyone reads.
    for finding in failing_findings[:_MAX_PRINTED_FINDINGS]:
        print_line(f"  {_describe_finding(finding)}", to_stderr=True)
    raise typer.Exit(ExitStatus.CHECK_FAILED)


def _describe_finding(finding: "Finding") -> Message:
    return Message(
        "cli.finding_in_dataset" if finding.dataset else "cli.finding",
        finding_id=finding.id,
        title=finding.title,
        dataset=finding.dataset,
        statement=finding.statement,
    )
