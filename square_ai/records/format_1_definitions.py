"""The measure metadata that format 1 of `evaluation.json` does not store.

The tables describe the measures of version 0.1.0. They are frozen: do not update them when the registry changes.
"""

from typing import Any

from square_ai.records.measure_metadata import parse_docstring

_DEFAULT_SECTION = "further/results"
_SECTIONS_BY_FAMILY = {
    "accuracy": "input_quality/table_quality",
    "balance": "input_quality/group_coverage",
    "completeness": "input_quality/table_quality",
    "compliance": "input_quality/table_quality",
    "confidentiality": "input_quality/table_quality",
    "consistency": "input_quality/table_quality",
    "credibility": "input_quality/table_quality",
    "currentness": "input_quality/table_quality",
    "diversity": "input_quality/group_coverage",
    "effectiveness": "input_quality/table_quality",
    "efficiency": "input_quality/table_quality",
    "identifiability": "input_quality/table_quality",
    "precision": "input_quality/table_quality",
    "relevance": "input_quality/table_quality",
    "representativeness": "input_quality/group_coverage",
    "similarity": "input_quality/table_quality",
    "timeliness": "input_quality/table_quality",
    "traceability": "input_quality/table_quality",
    "understandability": "input_quality/table_quality",
    "correctness": "correctness/results",
}
_OVERRIDES_BY_MEASURE: dict[str, dict[str, Any]] = {
    "completeness.feature": {"section": "input_quality/column_faults", "display": {"value_heading": "Missing"}},
    "completeness.record": {"display": {"always_shown": True}},
    "completeness.placeholders": {"section": "input_quality/column_faults", "display": {"value_heading": "Stand-in"}},
    "accuracy.syntactic": {"section": "input_quality/column_faults", "display": {"value_heading": "Invalid"}},
    "accuracy.range": {"section": "input_quality/column_faults", "display": {"value_heading": "Out of range"}},
    "precision.values": {
        "section": "input_quality/column_faults",
        "display": {"order": 1, "value_heading": "Decimals"},
    },
    "consistency.format": {"section": "input_quality/column_faults", "display": {"value_heading": "Format"}},
    "consistency.duplicates": {"display": {"always_shown": True}},
    "diversity.label_richness": {"unit": "count"},
    "consistency.label_conflicts": {"display": {"always_shown": True}},
    "similarity.shift": {"section": "input_quality/dataset_comparison"},
    "similarity.absent_groups": {"section": "input_quality/dataset_comparison"},
    "similarity.leakage": {"section": "input_quality/dataset_comparison"},
    "diversity.gini": {"section": "input_quality/balance_indices"},
    "diversity.shannon": {"section": "input_quality/balance_indices"},
    "diversity.simpson": {"section": "input_quality/balance_indices"},
    "balance.imbalance_ratio": {"section": "input_quality/balance_indices"},
    "completeness.minimum": {"section": "input_quality/balance_indices"},
    "completeness.maximum": {"section": "input_quality/balance_indices"},
    "consistency.semantic": {"section": "input_quality/declared_checks"},
    "compliance.items": {"section": "input_quality/declared_checks"},
    "consistency.referential": {"section": "input_quality/declared_checks"},
    "accuracy.semantic": {"section": "input_quality/declared_checks"},
    "accuracy.label": {"section": "input_quality/declared_checks"},
    "relevance.label_leak": {"display": {"always_shown": True}},
    "completeness.group_gap": {"section": "input_quality/group_coverage"},
    "completeness.occurrence": {"section": "input_quality/group_coverage"},
    "identifiability.ratio": {"display": {"always_shown": True}},
    "confidentiality.identifiers": {"display": {"always_shown": True}},
    "efficiency.wasted_space": {"display": {"always_shown": True}},
    "correctness.accuracy": {"display": {"headline": True}},
    "correctness.precision": {"section": "correctness/class_metrics"},
    "correctness.recall": {"section": "correctness/class_metrics"},
    "correctness.f1": {"section": "correctness/class_metrics"},
    "correctness.mae": {"display": {"headline": True}},
    "correctness.roc_auc": {"display": {"headline": True}},
    "fairness.statistical_parity": {
        "section": "fairness/rate_gaps",
        "display": {"always_shown": True, "note": "selection rate", "numeric_label_note": "mean prediction"},
    },
    "fairness.equalized_odds": {
        "section": "fairness/rate_gaps",
        "display": {"always_shown": True, "note": "TPR and FPR"},
    },
    "fairness.conditional_use_accuracy": {
        "section": "fairness/rate_gaps",
        "display": {"always_shown": True, "note": "PPV and NPV"},
    },
    "fairness.overall_accuracy": {
        "section": "fairness/rate_gaps",
        "display": {"numeric_label_note": "mean absolute error"},
    },
    "fairness.equal_opportunity": {"section": "fairness/rate_gaps", "display": {"note": "TPR"}},
    "fairness.predictive_equality": {"section": "fairness/rate_gaps", "display": {"note": "FPR"}},
    "fairness.predictive_parity": {"section": "fairness/rate_gaps", "display": {"note": "PPV"}},
    "fairness.total": {"section": "fairness/rate_gaps", "display": {"note": "the widest of six gaps"}},
    "fairness.treatment_equality": {"section": "fairness/other_gaps", "display": {"order": 1, "note": "FN / FP"}},
    "fairness.balance_positive": {"section": "fairness/score_gaps", "display": {"order": 1}},
    "fairness.balance_negative": {"section": "fairness/score_gaps", "display": {"order": 1}},
    "fairness.conditional_statistical_parity": {
        "section": "fairness/other_gaps",
        "display": {"note": "the same, within strata"},
    },
    "fairness.calibration": {"section": "fairness/score_gaps", "display": {"numeric_label_note": "mean error"}},
    "fairness.well_calibration": {"section": "fairness/score_gaps", "display": {"note": "the largest error"}},
    "fairness.impact_ratio": {"section": "fairness/other_gaps", "display": {"note": "lowest / highest; 1 is best"}},
    "fairness.worst_off": {"section": "fairness/other_gaps", "display": {"note": "its favourable rate"}},
    "fairness.subgroups": {"section": "fairness/details"},
    "fairness.unknown_bounds": {"section": "fairness/details"},
    "fairness.treatment_groups": {"section": "fairness/details"},
    "fairness.ll144_selection": {"section": "hiring/tables"},
    "fairness.ll144_scoring": {"section": "hiring/tables"},
    "fairness.total_effect": {
        "section": "individuals/causes",
        "unit": "prediction",
        "display": {"part_priority": "extremes", "part_heading": "Intervention"},
    },
    "fairness.treatment_on_treated": {
        "section": "individuals/causes",
        "unit": "number",
        "display": {"part_heading": "Group", "value_heading": "Effect"},
    },
    "fairness.counterfactual": {
        "section": "individuals/causes",
        "display": {"part_heading": "Group", "value_heading": "Would change"},
    },
    "fairness.awareness": {
        "section": "individuals/individuals",
        "display": {"part_heading": "Among", "value_heading": "Too far apart"},
    },
    "fairness.unawareness": {
        "section": "individuals/individuals",
        "unit": "number",
        "display": {"part_heading": "Guessed from", "value_heading": "Strength of the proxy"},
    },
    "fairness.process": {
        "section": "individuals/individuals",
        "display": {"part_priority": "lowest", "part_heading": "Feature", "value_heading": "Find its use fair"},
    },
    "robustness.noise": {
        "section": "operation/robustness",
        "display": {"part_heading": "Disturbed alone", "value_heading": "Changed"},
    },
    "robustness.missing_values": {
        "section": "operation/robustness",
        "display": {"part_heading": "Disturbed alone", "value_heading": "Changed"},
    },
    "robustness.swapped_categories": {
        "section": "operation/robustness",
        "display": {"part_heading": "Disturbed alone", "value_heading": "Changed"},
    },
    "robustness.lost_accuracy": {
        "section": "operation/robustness",
        "display": {"order": -1, "part_heading": "Disturbance", "value_heading": "Accuracy lost"},
    },
    "robustness.added_error": {
        "section": "operation/robustness",
        "display": {"order": -1, "part_heading": "Disturbance", "value_heading": "Error added"},
    },
    "adaptability.correctness": {"section": "operation/trends"},
    "adaptability.statistical_parity": {"section": "operation/trends"},
    "adaptability.equalized_odds": {"section": "operation/trends"},
    "controllability.override_rate": {"section": "operation/overrides"},
}


def upgrade_definition(definition: Any) -> Any:
    """Return a format 1 `definition`, as parsed JSON, with the fields that format 2 adds.

    A malformed `definition` is returned unchanged, so that validation reports it.
    """
    if not isinstance(definition, dict):
        return definition
    measure_id, description = definition.get("id"), definition.get("description")
    if not (isinstance(measure_id, str) and isinstance(description, str)):
        return definition
    docstring = parse_docstring(description)
    defaults: dict[str, Any] = {
        "synopsis": docstring.synopsis,
        "formula": docstring.formula,
        "section": _SECTIONS_BY_FAMILY.get(measure_id.partition(".")[0], _DEFAULT_SECTION),
        "unit": "share" if definition.get("range") == [0, 1] else "number",
        "display": {},
    }
    return definition | defaults | _OVERRIDES_BY_MEASURE.get(measure_id, {})
