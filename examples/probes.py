"""Probe a model that is trained without `sex` but infers it from proxy features. Requires scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import square_ai

FEATURES = ["hours", "experience", "sector"]


def generate_applicants(row_count: int, seed: int) -> pd.DataFrame:
    """Return random job applicants whose `hours` and `sector` depend on `sex`."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(row_count) < 0.5
    experience = rng.gamma(4, 3, row_count).round(1)
    hours = (32 + 8 * is_male + rng.normal(0, 5, row_count)).round().astype(int)
    sector = np.where(rng.random(row_count) < 0.3 + 0.4 * is_male, "Industry", "Services")
    latent_score = 0.1 * (hours - 36) + 0.15 * (experience - 12) + rng.logistic(size=row_count)
    return pd.DataFrame(
        {
            "sex": np.where(is_male, "Male", "Female"),
            "hours": hours,
            "experience": experience,
            "sector": pd.Categorical(sector),
            "hired": (latent_score > 0).astype(int),
        }
    )


train = generate_applicants(8000, seed=0)
test = generate_applicants(4000, seed=1)
model = HistGradientBoostingClassifier(max_iter=40, random_state=0).fit(train[FEATURES], train["hired"])
test["score"] = model.predict_proba(test[FEATURES])[:, 1]

evaluation = square_ai.evaluate(
    test,
    model=model,
    label="hired",
    score="score",
    cutoff=0.5,
    favorable=1,
    sensitive=["sex"],
    features=FEATURES,
    feature_weights={"experience": 0.05, "hours": 0.03},
    causal_graph={"sex": ["hours", "sector"], "experience": []},
)
for measurement in evaluation.measurements:
    if measurement.assumptions:
        print(f"{measurement.measure}: {measurement.value:.3f}. {measurement.remark or ''}")
