# The default criteria for a model's outputs, in the format that `data.yaml` describes.

- {measure: correctness.baseline_gain, above: 0}
- {measure: correctness.r2, above: 0}
- {measure: correctness.roc_auc, min: 0.60, warning: true}
- {measure: correctness.calibration_error, max: 0.10, warning: true}

- {measure: adaptability.correctness_decline, max: &max_change 0.05, warning: true}
- {measure: adaptability.statistical_parity_growth, max: *max_change, warning: true}
- {measure: adaptability.equalized_odds_growth, max: *max_change, warning: true}

# `source` is the suffix of a catalog entry that says where the level comes from.
- {measure: fairness.impact_ratio, min: 0.8, warning: true, source: four_fifths_rule}

# `max_ratio` covers low rates: 11% and 3.5% differ by less than `max`, although one is three times the other.
- {measure: fairness.statistical_parity, max: &max_gap 0.10, max_ratio: 1.5}
- {measure: fairness.equalized_odds, max: *max_gap, max_ratio: 1.5}
- {measure: fairness.conditional_use_accuracy, max: *max_gap, max_ratio: 1.5}
- {measure: fairness.subgroups, max: *max_gap, warning: true, scope: two or more attributes}

- {measure: fairness.overall_accuracy, max: *max_gap, max_ratio: 1.5, scope: choosing it under judge_by}
- {measure: fairness.equal_opportunity, max: *max_gap, max_ratio: 1.5, scope: choosing it under judge_by}
- {measure: fairness.predictive_equality, max: *max_gap, max_ratio: 1.5, scope: choosing it under judge_by}
- {measure: fairness.predictive_parity, max: *max_gap, max_ratio: 1.5, scope: choosing it under judge_by}
- {measure: fairness.total, max: *max_gap, max_ratio: 1.5, scope: choosing it under judge_by}
- {measure: fairness.conditional_statistical_parity, max: *max_gap, scope: choosing it under judge_by}
- {measure: fairness.calibration, max: *max_gap, scope: choosing it under judge_by}
- {measure: fairness.well_calibration, max: *max_gap, scope: choosing it under judge_by}
- {measure: fairness.total_effect, max: *max_gap, scope: choosing it under judge_by}
- {measure: fairness.treatment_on_treated, max: *max_gap, scope: choosing it under judge_by}

# For regression. `standardized` limits are in standard deviations of the label.
- {measure: fairness.calibration, max: &max_deviations 0.2, standardized: true}
- {measure: fairness.statistical_parity, max: *max_deviations, standardized: true, warning: true}
- {measure: adaptability.correctness_decline, max: *max_deviations, standardized: true, warning: true}
- {measure: adaptability.statistical_parity_growth, max: *max_deviations, standardized: true, warning: true}
