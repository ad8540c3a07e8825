"""Pointblank: null cells, duplicate rows and IDs, allowed values, ranges and rules. No report is rendered.

The checks are `DATA_QUALITY_SETTINGS` of benchmarks/audit_settings.py. They run on a pandas frame or, if `tuned` is
set, on a Polars frame. Failing rows are not collected, because with 10 million rows that needs more than 24 GB.
"""

from importlib import import_module
from operator import methodcaller

import pointblank as pb
from peer_io import TABLE_PATH, read_settings, write_metrics


def convert_sql_to_pandas(condition: str) -> str:
    """Return the SQL `condition` in the syntax of `DataFrame.eval`. Only `=` and `OR` are translated."""
    return condition.replace(" = ", " == ").replace(" OR ", " or ")


settings = read_settings()
is_tuned = settings.get("tuned", False)
dataframe_library = import_module("polars" if is_tuned else "pandas")
table = dataframe_library.read_parquet(TABLE_PATH)

validation = pb.Validate(table).col_vals_not_null(list(table.columns)).rows_complete().rows_distinct()
validation = validation.rows_distinct(settings["id"])
# Pointblank numbers its steps from 1, so the number of the step added last is the length of `validation_info`.
step_by_metric = {f"completeness.feature {column}": step for step, column in enumerate(table.columns, start=1)}
for column, constraints in settings["columns"].items():
    if "values" in constraints:
        validation = validation.col_vals_in_set(column, constraints["values"])
        step_by_metric[f"accuracy.syntactic {column}"] = len(validation.validation_info)
    else:
        validation = validation.col_vals_between(column, constraints["min"], constraints["max"])
        step_by_metric[f"accuracy.range {column}"] = len(validation.validation_info)
for rule_name, condition in settings["rules"].items():
    if is_tuned:
        expression = dataframe_library.sql_expr(condition)
    else:
        expression = methodcaller("eval", convert_sql_to_pandas(condition))
    validation = validation.col_vals_expr(expression)
    step_by_metric[f"consistency.semantic {rule_name}"] = len(validation.validation_info)

pass_count_by_step = validation.interrogate(collect_extracts=False, collect_tbl_checked=False).n_passed()
write_metrics({metric: pass_count_by_step[step] for metric, step in step_by_metric.items()})
