"""Audits that between them reach every section of the dossier."""

import numpy as np
import pandas as pd

import square_ai

APPLICANT_FEATURES = ["hours", "experience", "sector"]
MULTISCRIPT_GROUP_NAMES = ["קבוצה", "مجموعة", "Жители", "Ελληνικά", "汉族", "हिन्दी"]


def make_applicant_table(rows=4000, seed=0):
    """Men work longer hours, which the model rewards. Its errors grow each quarter, and some races are unknown."""
    rng = np.random.default_rng(seed)
    is_male, quarter = rng.random(rows) < 0.5, rng.integers(1, 7, rows)
    table = pd.DataFrame(
        {
            "sex": np.where(is_male, "Male", "Female"),
            "race": rng.choice(["Asian", "Black", "White", "Other", None], rows, p=[0.15, 0.25, 0.555, 0.015, 0.03]),
            "hours": (32 + 8 * is_male + rng.normal(0, 5, rows)).round(),
            "experience": rng.gamma(4, 3, rows).round(1),
            "sector": np.where(rng.random(rows) < 0.3 + 0.4 * is_male, "Industry", "Services"),
            "role": rng.choice(["Clerk", "Engineer", "Manager"], rows),
            "quarter": [f"{2025 + (n - 1) // 4}-Q{(n - 1) % 4 + 1}" for n in quarter],
        }
    )
    table["score"] = predict_hiring_probability(table).round(3)
    has_drifted = rng.random(rows) < 0.05 * quarter
    table["hired"] = (rng.random(rows) < np.where(has_drifted, 0.5, table["score"])).astype(int)
    table["final"] = ((table["score"] >= 0.5) ^ (rng.random(rows) < np.where(is_male, 0.04, 0.12))).astype(int)
    return table


def predict_hiring_probability(rows):
    logit = 0.1 * (rows["hours"] - 36) + 0.15 * (rows["experience"] - 12) + 0.3 * (rows["sector"] == "Industry")
    return 1 / (1 + np.exp(-logit.fillna(0)))


def audit_all_sections(directory, **settings):
    survey = directory / "survey.csv"
    survey.write_text("hours,experience,sector\n" + "yes,yes,yes\n" * 30 + "no,yes,yes\n" * 15 + "no,yes,no\n" * 5)
    default_settings = {
        "system": {"name": "Applicant screening", "impact": 4},
        "label": "hired",
        "score": "score",
        "cutoff": 0.5,
        "favorable": 1,
        "decision": "final",
        "period": "quarter",
        "strata": ["role"],
        "sensitive": ["sex", "race"],
        "columns": {"race": {"exempt": {"Other": "too few applicants"}}},
        "features": APPLICANT_FEATURES,
        "feature_weights": {"experience": 0.05, "hours": 0.03},
        "feature_survey": str(survey),
        "causal_graph": {"sex": ["hours", "sector"], "experience": []},
        "context": {"labels_trusted": True, "harmful_error": "false_negative", "past_disparity": True},
        "frameworks": ["nyc-ll144"],
        "parameters": {"probe_rows": 2000, "probe_seed": 7},
    }
    return square_ai.evaluate(make_applicant_table(), model=predict_hiring_probability, **default_settings | settings)


def make_multiclass_table(classes, rows=6000):
    rng = np.random.default_rng(0)
    group, label = rng.choice(["a", "b", "c"], rows), rng.integers(0, classes, rows)
    is_error = rng.random(rows) < np.where(group == "c", 0.45, 0.15)
    prediction = np.where(is_error, (label + rng.integers(1, 3, rows)) % classes, label)
    return pd.DataFrame({"g": group, "y": [f"kind {n}" for n in label], "r": [f"kind {n}" for n in prediction]})


def make_salary_table(rows=3000):
    rng = np.random.default_rng(0)
    group, salary = rng.choice(["a", "b", "c"], rows), rng.normal(52_000, 9000, rows).round()
    predicted = salary + rng.normal(np.where(group == "c", -4000, 0), 3000).round()
    return pd.DataFrame({"g": group, "y": salary, "r": predicted, "year": rng.integers(2020, 2025, rows)})
