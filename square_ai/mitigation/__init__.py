"""Quantified mitigations: data collection plans, sample weights, and alternative decision thresholds."""

from square_ai.mitigation.target_selection import (
    MitigationInput,
    build_collection_plans,
    build_frontiers,
    build_mitigation_input,
)
from square_ai.mitigation.treatment_proposals import add_threshold_treatments

__all__ = [
    "MitigationInput",
    "add_threshold_treatments",
    "build_collection_plans",
    "build_frontiers",
    "build_mitigation_input",
]
