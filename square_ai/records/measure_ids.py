"""The IDs of built-in measures that a theorem, an algorithm or a dedicated figure refers to individually.

To handle a category of measures, select by metadata instead: see `measure_metadata` and
`square_ai.measures.measure_families`.
"""

MINIMUM_COMPLETENESS = "completeness.minimum"
MAXIMUM_COMPLETENESS = "completeness.maximum"
MISSINGNESS_GAP = "completeness.group_gap"
CATEGORY_SIZE = "diversity.category_size"
LABEL_GAP = "balance.label_proportion"
SHIFT = "similarity.shift"
LEAKAGE = "similarity.leakage"
ABSENT_GROUPS = "similarity.absent_groups"

ACCURACY = "correctness.accuracy"
MAJORITY_ACCURACY = "correctness.majority_accuracy"
F_BETA = "correctness.f_beta"
MAE = "correctness.mae"
R2 = "correctness.r2"

STATISTICAL_PARITY = "fairness.statistical_parity"
CONDITIONAL_STATISTICAL_PARITY = "fairness.conditional_statistical_parity"
EQUALIZED_ODDS = "fairness.equalized_odds"
EQUAL_OPPORTUNITY = "fairness.equal_opportunity"
PREDICTIVE_EQUALITY = "fairness.predictive_equality"
CONDITIONAL_USE_ACCURACY = "fairness.conditional_use_accuracy"
OVERALL_ACCURACY = "fairness.overall_accuracy"
CALIBRATION = "fairness.calibration"
WELL_CALIBRATION = "fairness.well_calibration"
BALANCE_POSITIVE = "fairness.balance_positive"
BALANCE_NEGATIVE = "fairness.balance_negative"
SUBGROUPS = "fairness.subgroups"
TREATMENT_GROUPS = "fairness.treatment_groups"
UNKNOWN_BOUNDS = "fairness.unknown_bounds"
