"""Aequitas: group rates, disparities against the largest group, and verdicts. No intervals or intersections."""

from aequitas.bias import Bias
from aequitas.fairness import Fairness
from aequitas.group import Group
from peer_io import LABEL_COLUMN, PREDICTION_COLUMN, SENSITIVE_COLUMNS, read_table, write_false_positive_rates

table = read_table()
crosstabs, _ = Group().get_crosstabs(
    table, attr_cols=SENSITIVE_COLUMNS, score_col=PREDICTION_COLUMN, label_col=LABEL_COLUMN
)
disparities = Bias().get_disparity_major_group(crosstabs, table)
fairness = Fairness()
verdicts = fairness.get_group_value_fairness(disparities)
print(fairness.get_group_attribute_fairness(verdicts))

false_positive_rates = {
    attribute: group_rows.set_index("attribute_value")["fpr"].to_dict()
    for attribute, group_rows in verdicts.groupby("attribute_name")
}
write_false_positive_rates(false_positive_rates)
