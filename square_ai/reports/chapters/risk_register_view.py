"""The risk register and its risk matrix."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.records import Risk
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_DETAILED_RISKS = 12


class MatrixCell(NamedTuple):
    """The two grades of a risk, each None if it is unrated."""

    likelihood: int | None
    consequence: int | None


@dataclass(frozen=True)
class RiskRegisterView:
    detailed_risks: TruncatedList[Risk]
    """The risks that have their own section. Every risk with user input is among them."""
    ranks_by_cell: dict[MatrixCell, list[int]]
    """The ranks of the open risks, starting at 1."""
    has_unrated_risks: bool
    """True if an open risk that the audit identified has no consequence grade."""


def build_risk_register_view(index: EvaluationIndex) -> RiskRegisterView:
    risks, open_risks = index.evaluation.risks, index.evaluation.open_risks
    ranks_by_cell: dict[MatrixCell, list[int]] = {}
    for rank, risk in enumerate(open_risks, start=1):
        ranks_by_cell.setdefault(MatrixCell(risk.likelihood, risk.consequence), []).append(rank)
    detailed_count = max(MAX_DETAILED_RISKS, sum(risk.has_user_input for risk in risks))
    return RiskRegisterView(
        detailed_risks=truncate_list(risks, detailed_count, lambda risk: not risk.has_user_input),
        ranks_by_cell=ranks_by_cell,
        has_unrated_risks=any(risk.consequence is None and risk.origin == "audit" for risk in open_risks),
    )
