"""AIF360's bias scan with its defaults: the subgroup selected furthest below the mean rate. No significance test."""

from aif360.detectors import bias_scan
from peer_io import PREDICTION_COLUMN, SENSITIVE_COLUMNS, read_table, write_metrics

table = read_table()
print(bias_scan(table[SENSITIVE_COLUMNS].astype(object), table[PREDICTION_COLUMN], favorable_value=1))
write_metrics({})
