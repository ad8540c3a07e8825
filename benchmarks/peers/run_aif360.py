"""AIF360's scikit-learn interface, its faster one: each group against all other rows. No intervals or intersections."""

from aif360.sklearn import metrics
from peer_io import LABEL_COLUMN, PREDICTION_COLUMN, SENSITIVE_COLUMNS, read_table, write_false_positive_rates

DISPARITY_METRICS = (
    metrics.statistical_parity_difference,
    metrics.equal_opportunity_difference,
    metrics.average_odds_difference,
)

table = read_table()
labels, predictions = table[LABEL_COLUMN], table[PREDICTION_COLUMN]
false_positive_rates: dict[str, dict[str, float]] = {attribute: {} for attribute in SENSITIVE_COLUMNS}
for attribute in SENSITIVE_COLUMNS:
    for group in table[attribute].unique():
        group_mask = (table[attribute] == group).to_numpy()
        print([metric(labels, predictions, prot_attr=group_mask, priv_group=True) for metric in DISPARITY_METRICS])
        specificity = metrics.specificity_score(labels[group_mask], predictions[group_mask])
        false_positive_rates[attribute][group] = 1 - specificity

write_false_positive_rates(false_positive_rates)
