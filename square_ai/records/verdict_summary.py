"""The sentences of the headline that count the verdicts, and say what was not judged."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from square_ai.messages import Message
from square_ai.records.finding import JUDGED_VERDICTS, Finding, Verdict
from square_ai.records.measurement import MeasureDefinition

_HEADLINE_ORDER: tuple[Verdict, ...] = ("fail", "inconclusive", "not_assessed", "observation", "pass")


def summarize_findings(findings: Sequence[Finding], definitions: Sequence[MeasureDefinition]) -> list[Message | None]:
    """Return the counts of the model's verdicts, those of the data's, and whether the model was not judged.

    The model and the data are counted separately, since the checks of each column far outnumber the model's.
    """
    model_measure_ids = {definition.id for definition in definitions if definition.of_model}
    model_findings = [finding for finding in findings if finding.measure in model_measure_ids]
    data_findings = [finding for finding in findings if finding.measure not in model_measure_ids]
    omission = _describe_omission(model_findings)
    is_clean = omission is None and all(finding.verdict == "pass" for finding in findings)
    return [
        _count_verdicts(model_findings, "model", is_clean=is_clean),
        _count_verdicts(data_findings, "data", is_clean=is_clean),
        omission,
    ]


def _describe_omission(model_findings: Sequence[Finding]) -> Message | None:
    judged_measure_ids = {finding.measure for finding in model_findings if finding.verdict in JUDGED_VERDICTS}
    if not judged_measure_ids:
        return Message("records.model_not_judged")
    if not any(measure_id.startswith("fairness.") for measure_id in judged_measure_ids):
        return Message("records.fairness_not_judged")
    return None


def _count_verdicts(
    findings: Sequence[Finding], subject: Literal["model", "data"], *, is_clean: bool
) -> Message | None:
    """Return the count of each verdict, or None without `findings`. "All passed" needs an audit that `is_clean`."""
    if not findings:
        return None
    counts = Counter(finding.verdict for finding in findings)
    verdicts = [verdict for verdict in _HEADLINE_ORDER if verdict in counts]
    if is_clean and len(findings) > 1:
        outcomes = [Message("records.all_pass")]
    else:
        outcomes = [Message(f"records.some_{verdict}", count=counts[verdict]) for verdict in verdicts]
    return Message(f"records.checks_of_{subject}", check_count=len(findings), outcomes=outcomes)
