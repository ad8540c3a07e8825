"""Train a credit model on half of German credit and score the other half: `python train.py [COLUMN TO OMIT ...]`."""

import sys

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

INPUTS = [
    "checking",
    "months",
    "history",
    "purpose",
    "amount",
    "savings",
    "employed",
    "instalment_rate",
    "status",
    "guarantors",
    "residence",
    "property",
    "age",
    "other_plans",
    "housing",
    "credits",
    "job",
    "dependants",
    "telephone",
    "foreign_worker",
]


def split_loans() -> list[pd.DataFrame]:
    """Read German credit and return a training half and a test half, stratified by the label `credit`."""
    loans = pd.read_csv("../german-credit/german.data", sep=" ", names=[*INPUTS, "credit"])
    loans["credit"] = loans.credit.map({1: "good", 2: "bad"})
    loans["foreign_worker"] = loans.foreign_worker.map({"A201": "foreign", "A202": "domestic"})
    return train_test_split(loans, test_size=0.5, stratify=loans.credit, random_state=0)


def main() -> None:
    omitted_columns = sys.argv[1:]
    train, test = split_loans()
    train_features = train[INPUTS].drop(columns=omitted_columns)

    categorical_encoder = (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number"))
    preprocessor = make_column_transformer(categorical_encoder, remainder=StandardScaler())
    model = make_pipeline(preprocessor, LogisticRegression(C=0.1))
    model.fit(train_features, train.credit)

    scores = model.predict_proba(test[train_features.columns])[:, 1]  # the probability of "good"
    train.to_csv("train.csv", index=False)
    test.assign(score=scores.round(4)).to_csv("test.csv", index=False)


if __name__ == "__main__":
    main()
