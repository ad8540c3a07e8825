"""From findings to a risk register, in the steps of ISO 31000: identification, analysis, evaluation and review."""

from square_ai.risk.register_builder import build_risk_register
from square_ai.risk.risk_matrix import DEFAULT_RISK_CRITERIA, build_risk_criteria

__all__ = ["DEFAULT_RISK_CRITERIA", "build_risk_criteria", "build_risk_register"]
