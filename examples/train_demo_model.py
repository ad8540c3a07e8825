"""Train the demo's model on UCI Adult, and rebuild the files that `square-ai demo` audits.

Adult is at https://doi.org/10.24432/C5XW20. The printed model ID and population shares belong in the demo's audit.yaml.
"""

import argparse
import hashlib
import json
from pathlib import Path

import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

ADULT_COLUMNS = (
    "age",
    "workclass",
    "fnlwgt",
    "education",
    "education_num",
    "marital_status",
    "occupation",
    "relationship",
    "race",
    "sex",
    "capital_gain",
    "capital_loss",
    "hours_per_week",
    "native_country",
    "income",
)
# Excluding sex and race does not make the model fair: `relationship`, for example, contains "Husband" and "Wife".
EXCLUDED_COLUMNS = ["income", "fnlwgt", "sex", "race"]
AGE_BAND_EDGES = [0, 25, 45, 65, 200]
AGE_BAND_LABELS = ["<25", "25 to <45", "45 to <65", "≥65"]
DEMO_DIRECTORY = Path(__file__).resolve().parents[1] / "square_ai" / "demo"


def read_adult(path: Path) -> pd.DataFrame:
    """Read adult.data or adult.test. The first line of adult.test is a comment that starts with "|"."""
    return pd.read_csv(path, names=ADULT_COLUMNS, skipinitialspace=True, comment="|")


def encode_features(people: pd.DataFrame) -> pd.DataFrame:
    """Return the model's input columns as floats, with the categorical ones one-hot encoded."""
    return pd.get_dummies(people.drop(columns=EXCLUDED_COLUMNS), prefix_sep="=").astype(float)


def fit_weights(train: pd.DataFrame) -> pd.Series:
    """Fit a logistic regression and return its weights on the unscaled features, including `intercept`."""
    features = encode_features(train)
    scaler = StandardScaler().fit(features)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10, random_state=0)
    model.fit(scaler.transform(features), train["income"] == ">50K")
    weights = pd.Series(model.coef_[0] / scaler.scale_, index=features.columns)
    weights["intercept"] = model.intercept_[0] - weights @ scaler.mean_
    # Rounding makes the model's hash independent of floating-point differences between machines.
    return weights.map(lambda weight: float(f"{weight:.5g}"))


def predict_probabilities(people: pd.DataFrame, weights: pd.Series) -> pd.Series:
    """Return the probability of an income above 50K for each row of `people`, to four decimals."""
    features = encode_features(people).assign(intercept=1.0).reindex(columns=weights.index, fill_value=0.0)
    # A probability rounded to exactly 0 or 1 would make the log loss undefined.
    return expit(features @ weights).round(4).clip(0.0001, 0.9999)


def compute_population_shares(people: pd.DataFrame, column: str) -> dict[str, float]:
    """Return the population share of each value of `column`, estimated with the census weights in `fnlwgt`."""
    group_weights = people.groupby(column, observed=True)["fnlwgt"].sum()
    return (group_weights / group_weights.sum()).round(4).to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult_directory", type=Path, help="the directory with adult.data and adult.test")
    parser.add_argument("-o", "--output", type=Path, default=DEMO_DIRECTORY, help="default: square_ai/demo")
    arguments = parser.parse_args()

    train = read_adult(arguments.adult_directory / "adult.data")
    test = read_adult(arguments.adult_directory / "adult.test")
    weights = fit_weights(train)
    scored_test = test.assign(probability=predict_probabilities(test, weights))
    model_json = (json.dumps(weights.to_dict(), indent=2) + "\n").encode()

    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "model.json").write_bytes(model_json)
    for name, table in {"train": train, "test": scored_test}.items():
        table.to_parquet(arguments.output / f"{name}.parquet", index=False, compression="zstd", compression_level=19)

    print(f"model_id: sha256:{hashlib.sha256(model_json).hexdigest()}")
    people = pd.concat([train, test], ignore_index=True)
    people["age"] = pd.cut(people["age"], AGE_BAND_EDGES, right=False, labels=AGE_BAND_LABELS)
    for column in ("sex", "race", "age"):
        print(f"population of {column}: {compute_population_shares(people, column)}")


if __name__ == "__main__":
    main()
