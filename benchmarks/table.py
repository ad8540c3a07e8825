"""Generate the benchmark table: 12 base columns, with group sizes close to those of COMPAS, and optional extra ones.

Usage: python -m benchmarks.table ROW_COUNT FILE.parquet|FILE.csv [COLUMN_COUNT]
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy.special import expit

BATCH_ROW_COUNT = 1_000_000
CATEGORY_PROBABILITIES = {
    "race": {
        "African-American": 0.51,
        "Caucasian": 0.34,
        "Hispanic": 0.083,
        "Other": 0.056,
        "Asian": 0.008,
        "Native American": 0.003,
    },
    "sex": {"Male": 0.8, "Female": 0.2},
    "age_cat": {"<25": 0.22, "25-45": 0.57, ">45": 0.21},
    "degree": {"F": 0.65, "M": 0.35},
}
# In the order of CATEGORY_PROBABILITIES["race"]. The means differ so that an audit reports disparities.
MEAN_LOGIT_BY_RACE = np.array([0.3, -0.2, -0.3, -0.4, -0.4, 0.5])
FILLER_NULL_RATE = 0.02
WRITERS_BY_SUFFIX = {".csv": pyarrow.csv.CSVWriter, ".parquet": pyarrow.parquet.ParquetWriter}


def generate_batch(row_ids: range) -> pa.Table:
    """Return the 12 base columns for `row_ids`. The first ID is the random seed."""
    rng = np.random.default_rng(row_ids.start)
    row_count = len(row_ids)
    category_codes, category_columns = {}, {}
    for name, probabilities in CATEGORY_PROBABILITIES.items():
        category_codes[name] = rng.choice(len(probabilities), row_count, p=list(probabilities.values()))
        category_columns[name] = pa.array(list(probabilities)).take(category_codes[name])
    logit = MEAN_LOGIT_BY_RACE[category_codes["race"]] + rng.standard_normal(row_count)
    probability = expit(logit)
    return pa.table(
        {
            "id": np.arange(row_ids.start, row_ids.stop),
            **category_columns,
            "age": rng.integers(18, 80, row_count),
            "priors": rng.poisson(3, row_count),
            "income": np.round(rng.lognormal(10, 1, row_count), 2),
            "x1": np.round(rng.standard_normal(row_count), 4),
            "y_true": rng.binomial(1, probability).astype(np.int8),
            "y_pred": (logit > 0).astype(np.int8),
            "score": np.round(probability, 6),
        }
    )


def append_extra_columns(batch: pa.Table, column_count: int) -> pa.Table:
    """Return `batch` extended to `column_count` columns.

    The six columns that the per-feature benchmarks need come first. The rest are filler columns with nulls, of which
    every fifth is categorical.
    """
    first_row_id = batch["id"][0].as_py()
    rng = np.random.default_rng([first_row_id, 1])
    row_count = len(batch)
    prediction = batch["y_pred"].to_numpy()
    grade = rng.integers(0, 10, row_count)
    feature_columns = {
        "day": np.datetime64("2025-01-01") + rng.integers(0, 365, row_count),
        "decision": np.where(rng.random(row_count) < 0.05, 1 - prediction, prediction),
        "grade": grade,
        "predicted_grade": np.where(rng.random(row_count) < 0.3, rng.integers(0, 10, row_count), grade),
        "predicted_income": (batch["income"].to_numpy() * rng.lognormal(0, 0.2, row_count)).round(2),
        "person": batch["id"].to_numpy() // 3,
    }
    for name, values in feature_columns.items():
        if batch.num_columns < column_count:
            batch = batch.append_column(name, pa.array(values))
    for index in range(batch.num_columns, column_count):
        if index % 5 == 0:
            values = rng.choice(["low", "mid", "high"], row_count)
        else:
            values = rng.standard_normal(row_count).round(3)
        null_mask = rng.random(row_count) < FILLER_NULL_RATE
        batch = batch.append_column(f"x{index}", pa.array(values, mask=null_mask))
    return batch


def write_table(row_count: int, path: Path, column_count: int) -> None:
    """Write the table to `path` one batch at a time, as CSV or Parquet according to the suffix."""
    schema = append_extra_columns(generate_batch(range(1)), column_count).schema
    with WRITERS_BY_SUFFIX[path.suffix](path, schema) as writer:
        for first_row_id in range(0, row_count, BATCH_ROW_COUNT):
            row_ids = range(first_row_id, min(first_row_id + BATCH_ROW_COUNT, row_count))
            writer.write_table(append_extra_columns(generate_batch(row_ids), column_count))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table", description="Generate the benchmark table.")
    parser.add_argument("row_count", type=int)
    parser.add_argument("path", type=Path, help="a .parquet or .csv file")
    parser.add_argument("column_count", type=int, nargs="?", default=12, help="default: %(default)s")
    arguments = parser.parse_args()
    write_table(arguments.row_count, arguments.path, arguments.column_count)


if __name__ == "__main__":
    main()
