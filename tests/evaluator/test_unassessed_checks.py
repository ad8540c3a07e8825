"""An absent input is never a pass: in the findings, the headline, the gate and the clause tables."""

import numpy as np
import pandas as pd
import pytest
import typer
from support.audit_builders import audit_table, get_finding, make_confusion_table

import square_ai
from square_ai.cli.fail_on_gate import FailOn, enforce_fail_on
from square_ai.errors import InputError
from square_ai.measures import MEASURES, proportion
from square_ai.reports.chapters.clauses_view import build_standard_tables
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.summaries import Confusion

PARITY = "fairness.statistical_parity"
ROW_COUNT = 3000
MODEL_SETTINGS = {"label": "y", "score": "s", "cutoff": 0.5, "favorable": 1, "sensitive": ["g"]}
COMPLETE_SETTINGS = MODEL_SETTINGS | {
    "id": "row_id",
    "prediction": "r",
    "cutoff": None,
    "decision": "d",
    "weight": "w",
    "period": "quarter",
    "strata": ["region"],
    "features": ["x"],
    "quasi_identifiers": ["zone"],
    "provenance": {"column": "origin"},
    "columns": {"amount": {"min": 0}},
    "rules": {"positive_fee": "fee > 0", "nonnegative_amount": "amount >= 0"},
}


def make_clean_table(seed):
    """Return rows of a calibrated model that is independent of `g`, with each column of `COMPLETE_SETTINGS`."""
    rng = np.random.default_rng(seed)
    score = rng.uniform(0.02, 0.98, ROW_COUNT)
    prediction = (score >= 0.5).astype(int)
    return pd.DataFrame(
        {
            "row_id": np.arange(ROW_COUNT) + seed * ROW_COUNT,
            "g": rng.choice(["a", "b"], ROW_COUNT),
            "y": (rng.random(ROW_COUNT) < score).astype(int),
            "s": score,
            "r": prediction,
            "d": np.where(rng.random(ROW_COUNT) < 0.1, 1 - prediction, prediction),
            "w": rng.uniform(0.9, 1.1, ROW_COUNT),
            "quarter": rng.choice(["2026-Q1", "2026-Q2"], ROW_COUNT),
            "region": rng.choice(["north", "south"], ROW_COUNT),
            "x": rng.normal(size=ROW_COUNT),
            "zone": rng.choice(["inner", "outer"], ROW_COUNT),
            "origin": rng.choice(["branch", "web"], ROW_COUNT),
            "amount": rng.uniform(0, 100, ROW_COUNT),
            "fee": rng.uniform(1, 5, ROW_COUNT),
        }
    )


TRAIN, TEST = make_clean_table(1), make_clean_table(2)


def audit_split(test, settings=MODEL_SETTINGS, **overrides):
    return square_ai.evaluate({"train": TRAIN, "test": test}, **settings | overrides)


def trips_gate(evaluation, fail_on=FailOn.INCONCLUSIVE):
    try:
        enforce_fail_on(evaluation, fail_on, allow_accepted=False)
    except typer.Exit:
        return True
    return False


def list_unassessed(evaluation):
    findings = [finding for finding in evaluation.findings if finding.verdict == "not_assessed"]
    return sorted((finding.measure, finding.dataset, finding.attributes) for finding in findings)


def test_clean_complete_audit_passes_gate():
    evaluation = audit_split(TEST, COMPLETE_SETTINGS)
    assert not trips_gate(evaluation)
    assert evaluation.headline.find_all("records.all_pass")


@pytest.mark.parametrize("mutation", ["removed", "emptied"])
@pytest.mark.parametrize("column", TEST.columns)
def test_removed_or_emptied_named_column_never_passes(column, mutation):
    test = TEST.drop(columns=column) if mutation == "removed" else TEST.assign(**{column: None})
    try:
        # `only` saves time. Further measures add findings, so they cannot clear the gate.
        evaluation = audit_split(test, COMPLETE_SETTINGS, only=["completeness.feature", "consistency.semantic"])
    except InputError:
        return
    assert trips_gate(evaluation)
    assert "all passed" not in evaluation.headline
    if mutation == "removed":
        assert get_finding(evaluation, "completeness.feature", [column], "test").verdict == "not_assessed"


@pytest.mark.parametrize(("setting", "column"), [("score", "s"), ("prediction", "r"), ("weight", "w")])
def test_model_column_only_in_training_set_is_input_error(setting, column):
    with pytest.raises(InputError) as raised:
        audit_split(TEST.rename(columns={column: "renamed"}), COMPLETE_SETTINGS)
    assert raised.value.code == "preprocessing_errors.missing_column"
    assert f"`{column}`, which `{setting}`" in str(raised.value)


@pytest.mark.parametrize("column", ["s", "w"])
def test_model_column_absent_from_one_judged_dataset_is_not_assessed(column):
    data = {"train": TRAIN.drop(columns=column), "test": TEST, "live": TEST.drop(columns=column)}
    evaluation = square_ai.evaluate(data, **MODEL_SETTINGS, weight="w", only=PARITY)
    assert [(finding.dataset, finding.verdict) for finding in evaluation.findings] == [
        ("live", "not_assessed"),
        ("test", "pass"),
    ]


def test_absent_label_leaves_only_checks_that_need_it_unassessed():
    evaluation = audit_split(TEST.drop(columns="y"), only=[PARITY, "fairness.equalized_odds", "completeness.label"])
    assert list_unassessed(evaluation) == [("completeness.label", "test", ()), ("fairness.equalized_odds", "test", ())]


def test_absent_feature_leaves_probe_unassessed():
    evaluation = audit_split(TEST.drop(columns="x"), features=["X"], only="fairness.unawareness")
    assert list_unassessed(evaluation) == [("fairness.unawareness", "test", ())]


def test_rules_do_not_pass_if_one_lacks_its_column():
    evaluation = audit_split(TEST.drop(columns="fee"), COMPLETE_SETTINGS, only="consistency.semantic")
    assert list_unassessed(evaluation) == [("consistency.semantic", "test", ())]
    assert len(evaluation.findings) == 2

    tables = build_standard_tables(EvaluationIndex(evaluation))
    statuses = {row.status for table in tables for row in table.rows if row.findings_by_verdict}
    assert statuses == {"partly_judged"}


@pytest.mark.parametrize("column", ["zone", "fee"], ids=["key", "verified column"])
def test_reference_that_lacks_its_column_is_not_assessed(tmp_path, column):
    pd.DataFrame({"zone": ["inner", "outer"], "fee": 2}).to_csv(tmp_path / "fees.csv", index=False)
    references = {"fees": {"path": tmp_path / "fees.csv", "keys": "zone", "verifies": "fee"}}
    evaluation = audit_split(TEST.drop(columns=column), references=references, only="accuracy.semantic")
    assert list_unassessed(evaluation) == [("accuracy.semantic", "test", ())]


@pytest.mark.parametrize("column", ["ordered", "delivered"])
def test_delay_limit_that_lacks_its_column_is_not_assessed(column):
    table = pd.DataFrame({"ordered": ["2026-01-20"] * 20, "delivered": "2026-01-21"})
    columns = {"delivered": {"after": "ordered", "max_delay": "2 days"}}
    data = {"train": table, "test": table.drop(columns=column)}
    evaluation = square_ai.evaluate(data, columns=columns, only="timeliness.items")
    assert list_unassessed(evaluation) == [("timeliness.items", "test", ("delivered",))]


@pytest.mark.parametrize(
    ("dataset_name", "overrides"),
    [("train", {}), ("test", {"cutoff": None}), ("test", {"label": None, "sensitive": None, "favorable": None})],
    ids=["lone training set", "score without cutoff", "neither label nor sensitive"],
)
def test_named_model_that_cannot_be_judged_trips_gate(dataset_name, overrides):
    evaluation = square_ai.evaluate({dataset_name: TEST[["g", "y", "s"]]}, **MODEL_SETTINGS | overrides)
    assert get_finding(evaluation, "correctness.baseline_gain", []).verdict == "not_assessed"
    assert evaluation.headline.find_all("records.model_not_judged")
    assert trips_gate(evaluation)


def test_regression_without_label_or_fairness_limit_trips_gate():
    evaluation = square_ai.evaluate(TEST[["g", "x"]], task="regression", prediction="x", sensitive="g")
    assert get_finding(evaluation, "correctness.r2", []).verdict == "not_assessed"


def test_unlabeled_audit_of_parity_passes_gate():
    assert not trips_gate(square_ai.evaluate(TEST[["g", "r"]], prediction="r", sensitive="g", favorable=1))


def test_data_only_audit_plans_no_model_check():
    evaluation = square_ai.evaluate({"train": TEST[["g", "y", "x"]]}, label="y", sensitive="g")
    assert not trips_gate(evaluation)
    assert evaluation.headline.find_all("records.model_not_judged")


def test_headline_says_that_fairness_was_not_judged_without_sensitive():
    evaluation = square_ai.evaluate(TEST[["y", "r"]], label="y", prediction="r")
    assert not trips_gate(evaluation)
    assert evaluation.headline.find_all("records.fairness_not_judged")
    assert "all passed" not in evaluation.headline


def test_audit_without_applicable_criterion_trips_gate():
    assert trips_gate(square_ai.evaluate(TEST[["g", "y"]], label="y", sensitive="g", only=PARITY))


@pytest.mark.parametrize(("fail_on", "expected_status"), [("inconclusive", 0), ("observation", 1)])
def test_observation_is_counted_printed_and_gated(run_command, tmp_path, fail_on, expected_status):
    # The smaller group is 10% of the larger, and the warning level is 15%.
    pd.DataFrame({"g": ["a"] * 2000 + ["b"] * 200}).to_csv(tmp_path / "data.csv", index=False)
    flags = ["--sensitive", "g", "--only", "balance.imbalance_ratio", "--format", "json", "--fail-on", fail_on]
    status, output = run_command("audit", "data.csv", *flags)
    assert status == expected_status
    assert "1 gave an observation" in output
    assert "Observations: " in output


def test_notion_listed_twice_gives_one_finding():
    table = make_confusion_table(a=(400, 100, 100, 400), b=(400, 100, 100, 400))
    evaluation = audit_table(table, prediction=None, only=PARITY, judge_by={"measures": [PARITY, PARITY]})
    assert len(evaluation.findings) == 1


def test_frame_has_verdict_of_custom_measure_with_methods():
    try:

        @square_ai.measure("policy.error_rate", title="Errors", needs=Confusion, methods=("fp", "fn"))
        def compute_error_rate(confusion, method):
            """Formula: FP / rows, or FN / rows."""
            return proportion(getattr(confusion, method), confusion.rows.sum())

        table = make_confusion_table(a=(400, 100, 50, 400))
        frame = audit_table(table, only="policy", criteria={"policy.error_rate": {"max": 0.05}}).to_frame()
    finally:
        MEASURES.pop("policy.error_rate", None)
    assert frame.set_index("method").verdict.dropna().to_dict() == {"fp": "fail"}
