"""Checking the cross-references within an evaluation, which its schema cannot express."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from square_ai.messages import Message

if TYPE_CHECKING:
    from square_ai.records.evaluation import Evaluation


def find_inconsistencies(evaluation: "Evaluation") -> Iterator[Message]:
    """Yield a message for each duplicate ID and each dangling reference in `evaluation`."""
    finding_id_counts = Counter(finding.id for finding in evaluation.findings)
    risk_id_counts = Counter(risk.id for risk in evaluation.risks)
    for identifier, count in [*finding_id_counts.items(), *risk_id_counts.items()]:
        if count > 1:
            yield Message("record_errors.duplicate_id", identifier=identifier, count=count)
    citations = [(risk.id, risk.findings) for risk in evaluation.risks]
    citations += [(f"{clause.standard} {clause.clause}", clause.findings) for clause in evaluation.clauses]
    for referrer, finding_ids in citations:
        for finding_id in finding_ids:
            if finding_id not in finding_id_counts:
                yield Message("record_errors.unknown_finding", referrer=referrer, finding_id=finding_id)
    if {dataset_info.dataset for dataset_info in evaluation.inputs} != evaluation.settings.data.keys():
        yield Message("record_errors.dataset_mismatch")
