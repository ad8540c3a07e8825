"""Fairlearn: the six rates of the group fairness notions, with their differences and ratios. No intersections."""

from functools import partial

from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from peer_io import (
    LABEL_COLUMN,
    PREDICTION_COLUMN,
    SENSITIVE_COLUMNS,
    read_settings,
    read_table,
    write_false_positive_rates,
)
from sklearn.metrics import accuracy_score, precision_score

RATE_METRICS = {
    "selection": selection_rate,
    "true_positive": true_positive_rate,
    "false_positive": false_positive_rate,
    "positive_predictive": precision_score,
    "negative_predictive": partial(precision_score, pos_label=0),
    "accuracy": accuracy_score,
}

table = read_table()
resample_count = read_settings().get("resample_count")
bootstrap_options = {}
if resample_count:
    bootstrap_options = {"n_boot": resample_count, "ci_quantiles": [0.025, 0.975], "random_state": 0}

false_positive_rates = {}
# One MetricFrame per attribute: with several sensitive features it reports only their intersection.
for attribute in SENSITIVE_COLUMNS:
    metric_frame = MetricFrame(
        metrics=RATE_METRICS,
        y_true=table[LABEL_COLUMN],
        y_pred=table[PREDICTION_COLUMN],
        sensitive_features=table[attribute],
        **bootstrap_options,
    )
    print(metric_frame.difference(), metric_frame.ratio())
    false_positive_rates[attribute] = metric_frame.by_group["false_positive"].to_dict()

write_false_positive_rates(false_positive_rates)
