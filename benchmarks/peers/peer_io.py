"""Input and output of the peer scripts. Each is run as: python run_PEER.py TABLE METRICS.json"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

TABLE_PATH, METRICS_PATH = map(Path, sys.argv[1:])
LABEL_COLUMN = "y_true"
PREDICTION_COLUMN = "y_pred"
SENSITIVE_COLUMNS = ["race", "sex", "age_cat"]


def read_table() -> "pd.DataFrame":
    """Read the table with the defaults of pandas or, if `tuned` is set, only the required columns with pyarrow."""
    import pandas as pd  # Imported here, because the tuned Pointblank run uses Polars and must not pay for pandas.

    is_csv = TABLE_PATH.suffix == ".csv"
    if not read_settings().get("tuned"):
        return pd.read_csv(TABLE_PATH) if is_csv else pd.read_parquet(TABLE_PATH)
    columns = [LABEL_COLUMN, PREDICTION_COLUMN, *SENSITIVE_COLUMNS]
    if is_csv:
        return pd.read_csv(TABLE_PATH, usecols=columns, engine="pyarrow")
    return pd.read_parquet(TABLE_PATH, columns=columns, engine="pyarrow")


def read_settings() -> dict[str, Any]:
    """Return the settings in `audit.yaml` beside the metrics file, or an empty dict if it does not exist."""
    settings_path = METRICS_PATH.with_name("audit.yaml")
    return json.loads(settings_path.read_text(encoding="utf-8")) if settings_path.exists() else {}


def write_metrics(metrics: dict[str, float]) -> None:
    """Write the values that the benchmark runner compares with those of square-ai."""
    METRICS_PATH.write_text(json.dumps(metrics), encoding="utf-8")


def write_false_positive_rates(rates_by_attribute: dict[str, dict[str, float]]) -> None:
    """Write `rates_by_attribute[attribute][group]` as the metric "ATTRIBUTE GROUP"."""
    metrics = {}
    for attribute, rates_by_group in rates_by_attribute.items():
        metrics |= {f"{attribute} {group}": rate for group, rate in rates_by_group.items()}
    write_metrics(metrics)
