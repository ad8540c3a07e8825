"""The check plan, the outcome of each planned check, and which outcomes become findings."""

import datetime

import pandas as pd
import pytest
from support.audit_builders import MODEL_COLUMN_SETTINGS, audit_table, make_confusion_table

from square_ai import evaluator
from square_ai.dataset_analysis import analyze_datasets
from square_ai.evaluator.check_outcomes import JudgedCheck, NonFailingIntersection, SkipCause, SkippedCheck
from square_ai.evaluator.reporting_policy import select_reported_checks
from square_ai.measures import select_measures
from square_ai.settings import Settings, load_request
from square_ai.summaries.missing_input import InputKind, MissingInput

PARITY = "fairness.statistical_parity"
GROUP_SIZE = "diversity.category_size"
AVERAGE_PRECISION = "correctness.average_precision"
CELLS = (800, 200, 200, 800)
TABLE = pd.concat(make_confusion_table(a=CELLS, b=CELLS).assign(h=level) for level in ("left", "right"))


def build_plan(settings):
    return evaluator.build_check_plan(select_measures(settings.only), evaluator.CriteriaResolver(settings), settings)


def list_planned_scopes(**settings):
    """Return the (data set, attributes) of each check that `settings` plan for the data sets `train` and `test`."""
    plan = build_plan(Settings(data={"train": {}, "test": {}}, **MODEL_COLUMN_SETTINGS | settings))
    return [(check.dataset, check.attributes) for check in plan]


def run_plan(data, **overrides):
    """Return the plan of an audit of `data` and its outcomes."""
    request = load_request(data, MODEL_COLUMN_SETTINGS | overrides, evaluator.find_settings_issues)
    settings = request.settings
    measures = select_measures(settings.only)
    analysis = analyze_datasets(request, measures, date=datetime.date(2027, 1, 10), model=None, on_step=lambda _: None)
    contexts = list(evaluator.compute_measurements(measures, analysis.summaries, settings.parameters))
    plan = build_plan(settings)
    criteria = evaluator.CriteriaResolver(settings)
    return plan, evaluator.run_checks(plan, contexts, analysis.summaries, criteria, settings)


def test_plan_has_check_for_each_dataset_and_sensitive_attribute():
    scopes = list_planned_scopes(only=GROUP_SIZE, sensitive=["g", "h"])
    assert scopes == [("train", ("g",)), ("train", ("h",)), ("test", ("g",)), ("test", ("h",))]


def test_plan_restricts_custom_criterion_to_its_dataset_and_attributes():
    criteria = {AVERAGE_PRECISION: {"min": 0.7, "dataset": "test", "attributes": []}}
    assert list_planned_scopes(only=AVERAGE_PRECISION, criteria=criteria) == [("test", ())]


@pytest.mark.parametrize(
    "settings",
    [{"only": PARITY, "criteria": {PARITY: None}}, {"only": "fairness.equal_opportunity"}, {"only": AVERAGE_PRECISION}],
    ids=["disabled", "not selected by judge_by", "no default"],
)
def test_plan_omits_measure_without_criterion_in_force(settings):
    assert list_planned_scopes(**settings) == []


@pytest.mark.parametrize("dropped_columns", [[], ["y"], ["r"], ["y", "r"]], ids=str)
def test_every_planned_check_has_outcome(dropped_columns):
    data = {"train": TABLE, "test": TABLE, "live": TABLE.drop(columns=dropped_columns)}
    plan, outcomes = run_plan(data, sensitive=["g", "h"])
    assert {outcome.check for outcome in outcomes} == set(plan)


def test_check_on_missing_column_is_skipped_with_missing_input():
    data = {"first": TABLE.assign(s=0.2 + 0.6 * TABLE.r), "second": TABLE}
    _, (judged, skipped) = run_plan(data, score="s", only=AVERAGE_PRECISION, criteria={AVERAGE_PRECISION: {"min": 0.7}})
    assert (judged.check.dataset, judged.result.verdict) == ("first", "pass")
    assert (skipped.check.dataset, skipped.cause) == ("second", SkipCause.NOT_MEASURED)
    assert skipped.missing_inputs == (MissingInput(InputKind.COLUMN, ("s",)),)


def test_outcomes_distinguish_attribute_intersection_and_training_set():
    _, outcomes = run_plan({"train": TABLE, "test": TABLE}, sensitive=["g", "h"], only=PARITY)
    assert [type(outcome) for outcome in outcomes] == [JudgedCheck, JudgedCheck, NonFailingIntersection, SkippedCheck]
    assert outcomes[-1].cause is SkipCause.TRAINING_DATASET
    reported_checks = select_reported_checks(outcomes, requested_criteria=[])
    assert [reported.measurement.attributes for reported in reported_checks] == [("g",), ("h",)]


def test_default_replaced_by_custom_criterion_is_superseded():
    _, (judged, skipped) = run_plan(TABLE, only=PARITY, criteria={PARITY: {"max": 0.2}})
    assert judged.check.criterion.origin == "user"
    assert (skipped.check.criterion.origin, skipped.cause) == ("default", SkipCause.SUPERSEDED)


@pytest.mark.parametrize(
    ("dataset_names", "settings", "reason_code"),
    [
        (["first", "second"], {"prediction": None}, "findings.requires_inputs"),
        (["train"], {}, "findings.requires_test_dataset"),
    ],
)
def test_requested_criterion_skipped_everywhere_gives_one_finding_on_last_dataset(dataset_names, settings, reason_code):
    data = dict.fromkeys(dataset_names, TABLE)
    (finding,) = audit_table(data, only=PARITY, judge_by={"measures": [PARITY]}, **settings).findings
    assert (finding.verdict, finding.dataset) == ("not_assessed", dataset_names[-1])
    assert finding.statement.find_all(reason_code)
