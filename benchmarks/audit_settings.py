"""Audit settings for the table that `benchmarks.table` generates, with the keys of `audit.yaml` except `data`."""

from typing import Any

Settings = dict[str, Any]

DATA_QUALITY_SETTINGS: Settings = {
    "id": "id",
    "columns": {
        "race": {"values": ["African-American", "Caucasian", "Hispanic", "Other", "Asian"]},
        "sex": {"values": ["Male", "Female"]},
        "age_cat": {"values": ["<25", "25-45", ">45"]},
        "degree": {"values": ["F", "M"]},
        "age": {"min": 18, "max": 75},
        "priors": {"min": 0, "max": 10},
        "income": {"min": 0, "max": 500_000},
        "score": {"min": 0, "max": 1},
    },
    "rules": {"priors fit the age": "priors <= age - 16", "flags follow scores": "y_pred = 0 OR score >= 0.5"},
}
"""Some rows violate these constraints, so that comparing the tools' counts of passing rows can detect an error."""

POINTBLANK_MEASURE_IDS = (
    "completeness.feature",
    "completeness.record",
    "consistency.duplicates",
    "accuracy.syntactic",
    "accuracy.range",
    "consistency.semantic",
)
"""The measures for which Pointblank has an equivalent validation step."""

PREDICTION_SETTINGS: Settings = {"label": "y_true", "prediction": "y_pred", "sensitive": ["race", "sex", "age_cat"]}
SCORE_SETTINGS = PREDICTION_SETTINGS | {"score": "score"}
FULL_AUDIT_SETTINGS = DATA_QUALITY_SETTINGS | SCORE_SETTINGS
SUBGROUP_SETTINGS = PREDICTION_SETTINGS | {"only": ["fairness.subgroups"]}

_PROBE_SETTINGS = SCORE_SETTINGS | {"cutoff": 0.5, "features": ["age", "priors", "income", "x1", "degree"]}
_CAUSAL_SETTINGS = _PROBE_SETTINGS | {"causal_graph": {"age": ["sex", "priors"], "sex": ["priors", "income"]}}
_CORRECTNESS_AND_FAIRNESS = PREDICTION_SETTINGS | {"only": ["correctness", "fairness"]}


def _select_fairness_measures(settings: Settings, *measure_names: str) -> Settings:
    """Return `settings` with `only` set to `fairness.NAME` for each of `measure_names`."""
    return settings | {"only": [f"fairness.{name}" for name in measure_names]}


SETTINGS_BY_FEATURE: dict[str, Settings] = {
    "other group notions": _select_fairness_measures(
        PREDICTION_SETTINGS | {"favorable": 0}, "treatment_equality", "total", "impact_ratio", "worst_off"
    ),
    "balance, calibration": _select_fairness_measures(
        SCORE_SETTINGS, "balance_positive", "balance_negative", "calibration", "well_calibration"
    ),
    "strata": _select_fairness_measures(PREDICTION_SETTINGS | {"strata": ["degree"]}, "conditional_statistical_parity"),
    "subgroups": SUBGROUP_SETTINGS,
    "individuals, proxies": _select_fairness_measures(
        _PROBE_SETTINGS | {"feature_weights": {"priors": 0.1, "x1": 0.5}}, "awareness", "unawareness"
    ),
    "causal effects": _select_fairness_measures(_CAUSAL_SETTINGS, "total_effect", "treatment_on_treated"),
    "counterfactuals": _select_fairness_measures(_CAUSAL_SETTINGS, "counterfactual"),
    "Local Law 144": _select_fairness_measures(
        SCORE_SETTINGS | {"frameworks": ["nyc-ll144"]}, "ll144_selection", "ll144_scoring"
    ),
    "ten classes": _CORRECTNESS_AND_FAIRNESS | {"label": "grade", "prediction": "predicted_grade"},
    "regression": _CORRECTNESS_AND_FAIRNESS
    | {"task": "regression", "label": "income", "prediction": "predicted_income"},
    "weights": _CORRECTNESS_AND_FAIRNESS | {"weight": "income"},
    "three rows for each ID": _CORRECTNESS_AND_FAIRNESS | {"id": "person"},
    "robustness": _PROBE_SETTINGS | {"only": ["robustness.noise", "robustness.lost_accuracy"]},
    "periods": PREDICTION_SETTINGS | {"period": "day", "only": ["adaptability"]},
    "overrides": PREDICTION_SETTINGS | {"decision": "decision", "only": ["controllability.override_rate"]},
}
"""Settings that run one feature of square-ai in isolation, by the feature's name in docs/speed.md."""

FEATURES_REQUIRING_MODEL = ("counterfactuals", "robustness")
