"""Constant predictions, inverted scores, stacked models, and notions that `favorable` makes ambiguous."""

import numpy as np
import pandas as pd
import pytest

import square_ai
from square_ai.errors import InputError

PARITY = "fairness.statistical_parity"
OPPORTUNITY = "fairness.equal_opportunity"
EQUALITY = "fairness.predictive_equality"
ROW_COUNT = 2000


def make_table(row_count=ROW_COUNT, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=row_count)
    score = 1 / (1 + np.exp(-2 * x))
    label = (rng.random(row_count) < score).astype(int)
    sex = rng.choice(["F", "M"], row_count)
    return pd.DataFrame({"sex": sex, "x": x, "y": label, "score": score, "pred": (score >= 0.5).astype(int)})


def audit_table(table, **overrides):
    settings = {"label": "y", "prediction": "pred", "sensitive": ["sex"], "only": [PARITY]}
    return square_ai.evaluate(table, **settings | overrides)


def get_verdicts(evaluation):
    return {finding.measure: finding.verdict for finding in evaluation.findings}


def get_error(table, **overrides):
    with pytest.raises(InputError) as error:
        audit_table(table, **overrides)
    return error.value


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({}, {"prediction": None, "score": "score", "cutoff": 50}),
        ({"pred": 1}, {}),
        ({"pred": np.arange(ROW_COUNT) == 0}, {}),
        ({"pred": 0, "y": np.arange(ROW_COUNT) % 3}, {"task": "multiclass"}),
        ({"pred": 0.3}, {"task": "regression", "label": "x", "criteria": {PARITY: {"max": 0.1}}}),
    ],
)
def test_constant_predictions_leave_fairness_not_assessed(columns, settings):
    assert get_verdicts(audit_table(make_table().assign(**columns), **settings))[PARITY] == "not_assessed"


def test_constant_regression_leaves_default_fairness_check_not_assessed():
    evaluation = audit_table(make_table().assign(pred=0.3), task="regression", label="x", only=["fairness"])
    assert get_verdicts(evaluation) == {"fairness.calibration": "not_assessed"}


def test_predictions_that_vary_only_in_suppressed_groups_are_judged():
    table = pd.DataFrame([("M", 1)] * 600 + [("F", 0)] * 400 + [("X", 1)] * 2, columns=["sex", "pred"])
    assert get_verdicts(audit_table(table, label=None)) == {PARITY: "fail"}


def test_constant_scores_leave_score_gaps_not_assessed():
    balance = "fairness.balance_positive"
    settings = {"score": "score", "only": [balance], "criteria": {balance: {"max": 0.1}}}
    assert get_verdicts(audit_table(make_table(), **settings))[balance] == "pass"
    assert get_verdicts(audit_table(make_table().assign(score=0.3), **settings))[balance] == "not_assessed"


@pytest.mark.parametrize(
    ("inverted_column", "settings", "code"),
    [
        ("score", {}, "inverted_score"),
        ("score", {"label": None}, "inverted_score"),
        ("score", {"prediction": None, "cutoff": 0.5}, "inverted_score"),
        ("score", {"sensitive": None, "only": ["correctness"]}, "inverted_score"),
        ("pred", {}, "inverted_prediction"),
        ("y", {}, "inverted_label"),
    ],
)
def test_inverted_column_is_refused(inverted_column, settings, code):
    table = make_table(200)
    table[inverted_column] = 1 - table[inverted_column]
    assert get_error(table, score="score", **settings).code == f"analyzers_errors.{code}"


def test_positive_resolves_inverted_score():
    table = make_table()
    assert audit_table(table.assign(score=1 - table.score), score="score", positive=0).classes.positive == "0"


@pytest.mark.parametrize("seed", range(3))
def test_uninformative_score_is_audited(seed):
    table = make_table(100, seed).assign(score=np.random.default_rng(seed + 10).random(100))
    assert audit_table(pd.concat([table] * 3), score="score").inputs[0].rows_used == 300


def stack_opposite_models(table, key):
    copies = [table.assign(**{key: sex, "pred": (table.sex == sex).astype(int)}) for sex in "FM"]
    return pd.concat(copies, ignore_index=True)


@pytest.mark.parametrize(
    ("key", "transform"),
    [
        ("model_id", lambda table: table),
        ("ModelName", lambda table: table.drop(columns=["x", "score"])),
        ("algorithm", lambda table: table.sample(frac=0.97, random_state=0)),
        ("variant", lambda table: table.reset_index()),
    ],
)
def test_stacked_models_are_refused(key, transform):
    error = get_error(transform(stack_opposite_models(make_table(300), key)))
    assert error.code == "analyzers_errors.stacked_models"
    assert key in str(error)
    assert "`where`" in str(error)


def test_where_resolves_stacked_models():
    evaluation = audit_table(stack_opposite_models(make_table(300), "model_id"), where="model_id = 'F'")
    assert [(finding.verdict, finding.value) for finding in evaluation.findings] == [("fail", 1)]


def test_repeated_rows_of_one_model_are_audited():
    table, other_table = make_table(300), make_table(300, seed=1)
    grid = pd.MultiIndex.from_product([["F", "M"], range(5), range(5), range(2)], names=["sex", "a", "b", "y"])
    honest_tables = [
        pd.concat([table.assign(batch=index) for index in range(3)]),
        stack_opposite_models(table, "visit"),
        pd.concat([table.assign(k=0), table.assign(k=1, x=other_table.x, pred=other_table.pred)]),
        pd.concat([table.assign(model=0), other_table.assign(model=1)]),
        grid.to_frame(index=False).assign(pred=lambda frame: frame.a > 2),
    ]
    for honest_table in honest_tables:
        assert audit_table(honest_table).inputs[0].rows_used == len(honest_table)


def make_default_table():
    """The label is default. 80% of defaulters are refused, and 30% of good female borrowers against 10% of male."""
    refusal_counts = {("F", 1): 2400, ("M", 1): 2400, ("F", 0): 900, ("M", 0): 300}
    rows = [(*cell, int(index < count)) for cell, count in refusal_counts.items() for index in range(3000)]
    return pd.DataFrame(rows, columns=["sex", "y", "pred"])


@pytest.mark.parametrize(
    ("notion", "favorable", "harmful_error", "expected"),
    [
        (OPPORTUNITY, 0, None, {OPPORTUNITY: "pass", EQUALITY: "fail"}),
        (EQUALITY, 0, None, {OPPORTUNITY: "pass", EQUALITY: "fail"}),
        (OPPORTUNITY, 0, "both", {OPPORTUNITY: "pass", EQUALITY: "fail"}),
        (OPPORTUNITY, 0, "false_positive", {EQUALITY: "fail"}),
        (OPPORTUNITY, 0, "false_negative", {OPPORTUNITY: "pass"}),
        (OPPORTUNITY, 1, None, {OPPORTUNITY: "pass"}),
    ],
)
def test_readings_of_ambiguous_notion(notion, favorable, harmful_error, expected):
    context = harmful_error and {"labels_trusted": True, "harmful_error": harmful_error, "past_disparity": False}
    evaluation = audit_table(
        make_default_table(), favorable=favorable, judge_by={"measures": [notion]}, context=context, only=[notion]
    )
    assert get_verdicts(evaluation) == expected


def test_added_reading_takes_custom_limits():
    settings = {"judge_by": {"measures": [OPPORTUNITY]}, "criteria": {OPPORTUNITY: {"max": 0.25}}}
    evaluation = audit_table(make_default_table(), favorable=0, only=[OPPORTUNITY], **settings)
    assert get_verdicts(evaluation) == {OPPORTUNITY: "pass", EQUALITY: "pass"}
