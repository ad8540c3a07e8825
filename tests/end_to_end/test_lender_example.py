"""The notebook in examples/lender, and the results that the tutorial quotes. test_samples.py runs its commands."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import recall_score

import square_ai

REPOSITORY_ROOT = Path(__file__).parents[2]
CUTOFF = 0.7


@pytest.fixture(autouse=True)
def _example_working_directory(tmp_path, monkeypatch):
    for name in ("lender", "german-credit"):
        shutil.copytree(REPOSITORY_ROOT / "examples" / name, tmp_path / name, ignore=shutil.ignore_patterns("*dossier"))
    monkeypatch.chdir(tmp_path / "lender")
    monkeypatch.syspath_prepend(tmp_path / "lender")
    yield
    sys.modules.pop("train", None)


def compute_recall_difference(loans, scores):
    """Return the largest difference in recall between the age bands of `loans`, computed with scikit-learn."""
    age_bands = pd.cut(loans.age, [0, 25, 45, 200], right=False)
    recalls = []
    for band in age_bands.unique():
        in_band = age_bands == band
        recalls.append(recall_score(loans.credit[in_band] == "good", scores[in_band] >= CUTOFF))
    return max(recalls) - min(recalls)


def get_age_finding(evaluation):
    """Return the finding on equal opportunity by age."""
    return next(
        finding
        for finding in evaluation.findings
        if finding.measure == "fairness.equal_opportunity" and finding.attributes == ("age",)
    )


def test_notebook_runs_and_has_no_stored_outputs():
    namespace = {}
    for cell in json.loads(Path("notebook.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            exec("".join(cell["source"]), namespace)

    test_loans, evaluation = namespace["test"], namespace["baseline_evaluation"]
    scores = namespace["model"].predict_proba(test_loans)[:, 1]
    assert get_age_finding(evaluation).value == pytest.approx(compute_recall_difference(test_loans, scores))
    assert any(
        measurement.measure == "robustness.noise" and measurement.value is not None
        for measurement in evaluation.measurements
    )
    assert "Changes since the last audit" in Path("notebook-dossier/dossier.html").read_text(encoding="utf-8")


def test_tutorial_quotes_actual_audit_results(monkeypatch):
    tutorial_text = (REPOSITORY_ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    evaluations = []
    for omitted_columns in ([], ["age", "foreign_worker"]):
        monkeypatch.setattr("sys.argv", ["train.py", *omitted_columns])
        runpy.run_path("train.py", run_name="__main__")
        evaluation = square_ai.evaluate("audit.yaml", only=["fairness.equal_opportunity"])
        evaluations.append(evaluation)

        test_loans = pd.read_csv("test.csv")
        finding = get_age_finding(evaluation)
        lower_bound, upper_bound = finding.interval
        assert finding.verdict == "inconclusive"
        assert finding.value == pytest.approx(compute_recall_difference(test_loans, test_loans.score))
        assert f"{finding.value:.3f} ({lower_bound:.3f} to {upper_bound:.3f})" in tutorial_text

    baseline_evaluation, retrained_evaluation = evaluations
    first_sentence, _, _ = get_age_finding(baseline_evaluation).statement.partition(". ")
    assert first_sentence in tutorial_text
    assert square_ai.compare(baseline_evaluation, retrained_evaluation).shifts == ()
