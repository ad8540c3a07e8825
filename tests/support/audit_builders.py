"""Test tables built from counts, and lookups in an evaluation."""

from pathlib import Path

import numpy as np
import pandas as pd

import square_ai

MODEL_COLUMN_SETTINGS = {"label": "y", "prediction": "r", "sensitive": ["g"]}
COMPAS_SETTINGS = {
    "label": "two_year_recid",
    "score": "decile_score",
    "cutoff": 5,
    "favorable": 0,
    "sensitive": ["race", "sex", "age_cat"],
}


def expand_counts(counts):
    """Return the table in which each row of `counts` occurs as often as its column `n` says."""
    return counts.loc[counts.index.repeat(counts["n"])].drop(columns="n").reset_index(drop=True)


def load_compas_table():
    return expand_counts(pd.read_csv(Path(__file__).parents[1] / "end_to_end" / "compas" / "counts.csv"))


def audit_compas(**settings):
    return square_ai.evaluate(
        {"test": {"path": load_compas_table(), "where": "in_window = 1"}}, **COMPAS_SETTINGS | settings
    )


def make_confusion_table(**groups):
    """Return a table with the columns g, y and r. Each keyword is a group with its (TN, FP, FN, TP)."""
    cells = [
        (group, label, prediction, count)
        for group, counts in groups.items()
        for (label, prediction), count in zip([(0, 0), (0, 1), (1, 0), (1, 1)], counts, strict=True)
    ]
    return expand_counts(pd.DataFrame(cells, columns=["g", "y", "r", "n"]))


def make_error_free_table(**groups):
    """Return a table without prediction errors. Each keyword is a group with its (positives, rows)."""
    return make_confusion_table(**{group: (rows - events, 0, 0, events) for group, (events, rows) in groups.items()})


def make_random_table(seed, rows=3000):
    """Return a table with two attributes (g, h), a calibrated score s, its label y and its prediction r."""
    rng = np.random.default_rng(seed)
    group_count = rng.integers(3, 7)
    group = rng.choice(group_count, rows, p=rng.dirichlet(np.full(group_count, 20)))
    logits = rng.normal(rng.normal(0, 0.6, group_count)[group])
    score = (1 / (1 + np.exp(-logits))).round(rng.integers(2, 6)).clip(0.01, 0.99)
    return pd.DataFrame(
        {
            "g": np.array(list("abcdef"))[group],
            "h": rng.choice(["left", "right"], rows),
            "y": (rng.random(rows) < score).astype(int),
            "r": (score >= 0.5).astype(int),
            "s": score,
        }
    )


def audit_table(table, **settings):
    return square_ai.evaluate(table, **MODEL_COLUMN_SETTINGS | settings)


def get_measurement(evaluation, measure, attributes=(), method=None, dataset=None):
    expected_key = (measure, tuple(attributes), method)
    (match,) = (
        measurement
        for measurement in evaluation.measurements
        if (measurement.measure, measurement.attributes, measurement.method) == expected_key
        and dataset in (None, measurement.dataset)
    )
    return match


def get_finding(evaluation, measure, attributes=("g",), dataset=None):
    """Return the only finding on `measure` and `attributes`, or None if there is none."""
    matches = [
        finding
        for finding in evaluation.findings
        if (finding.measure, finding.attributes) == (measure, tuple(attributes)) and dataset in (None, finding.dataset)
    ]
    assert len(matches) <= 1
    return matches[0] if matches else None
