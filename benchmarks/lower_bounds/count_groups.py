"""Run only the grouped count from which every fairness rate is derived: no preprocessing, hashing or verdicts.

Usage: python count_groups.py TABLE OUTPUT_DIRECTORY
"""

import sys

import duckdb

table_path, _ = sys.argv[1:]
table = duckdb.read_csv(table_path) if table_path.endswith(".csv") else duckdb.read_parquet(table_path)
group_counts = table.aggregate("race, sex, age_cat, y_true, y_pred, COUNT(*)").fetchall()
print(len(group_counts))
