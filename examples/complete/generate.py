"""Generate the CSV files that audit.yaml refers to. All rows are synthetic and describe no real person or lender."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

NORTH_BRANCHES = ["N01", "N02"]
SOUTH_BRANCHES = ["S01", "S02"]
LATE_RECORD_COUNT = 12
WRONG_LABEL_COUNT = 3


def generate_applications(first_id: int, row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return random loan applications with consecutive IDs. `score` is the true probability of `repaid`."""
    region = rng.choice(["North", "South"], row_count, p=[0.6, 0.4])
    income = rng.lognormal(10.4, 0.3, row_count).round(2)
    amount = 500 * rng.integers(2, 41, row_count)
    repayment_probability = 1 / (1 + np.exp(10 * amount / income - 4))
    application_date = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 360, row_count), "D")
    is_employment_missing = rng.random(row_count) < np.where(region == "South", 0.08, 0.02)
    return pd.DataFrame(
        {
            "id": first_id + np.arange(row_count),
            "sex": rng.choice(["Female", "Male"], row_count),
            "age": rng.integers(18, 76, row_count),
            "region": region,
            "branch": np.where(
                region == "North", rng.choice(NORTH_BRANCHES, row_count), rng.choice(SOUTH_BRANCHES, row_count)
            ),
            "income": income,
            "amount": amount,
            "years_employed": pd.Series(rng.integers(0, 11, row_count), dtype="Int64").mask(is_employment_missing),
            "applied": application_date,
            "recorded": application_date + pd.to_timedelta(rng.integers(0, 4, row_count), "D"),
            "channel": rng.choice(["counter", "website"], row_count),
            "repaid": (rng.random(row_count) < repayment_probability).astype(int),
            "score": repayment_probability.round(4),
        }
    )


def write_tables(output_directory: Path) -> None:
    """Write the two data sets and the two reference tables, with late records and wrong labels in train.csv."""
    rng = np.random.default_rng(0)
    train = generate_applications(first_id=1, row_count=8000, rng=rng).drop(columns="score")
    test = generate_applications(first_id=8001, row_count=6000, rng=rng)

    train.loc[train.index[:LATE_RECORD_COUNT], "recorded"] += pd.Timedelta(days=30)
    # The sample is copied before the labels are flipped, so it has the correct ones.
    verified_sample = train.sample(200, random_state=0)[["id", "income", "repaid"]]
    train.loc[verified_sample.index[:WRONG_LABEL_COUNT], "repaid"] ^= 1

    branches = pd.DataFrame({"code": NORTH_BRANCHES + SOUTH_BRANCHES})
    tables = {"train": train, "test": test, "checked": verified_sample, "branches": branches}
    for name, table in tables.items():
        table.to_csv(output_directory / f"{name}.csv", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "output_directory", type=Path, nargs="?", default=Path(__file__).parent, help="default: this script's directory"
    )
    write_tables(parser.parse_args().output_directory)
