"""The default levels on the data: each finds a planted defect, and none on clean data."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import get_measurement

import square_ai
from square_ai.stats.disparity_reducers import DISPARITY_REDUCERS
from square_ai.stats.divergence import compute_psi_lower_bound

SHIFT = "similarity.shift"
DUPLICATES = "consistency.duplicates"


def make_table(seed, row_count=2000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"x": rng.normal(size=row_count), "g": rng.choice(list("abc"), row_count), "y": rng.integers(0, 2, row_count)}
    )


def audit_shift(train, test, **settings):
    return square_ai.evaluate({"train": train, "test": test}, only=[SHIFT], **settings)


def list_verdicts(evaluation):
    return [(*finding.attributes, finding.method, finding.verdict) for finding in evaluation.findings]


def test_changed_unit_gives_an_observation_and_a_risk():
    test = make_table(1)
    evaluation = audit_shift(make_table(0), test.assign(x=100 * test.x))
    assert list_verdicts(evaluation) == [("x", "psi", "observation")]
    assert [risk.findings for risk in evaluation.risks] == [("F1",)]


def test_criterion_judges_and_names_its_method():
    train = pd.DataFrame({"g": ["p"] * 500 + ["q"] * 500})
    test = pd.DataFrame({"g": ["p"] * 800 + ["q"] * 200})
    evaluation = audit_shift(train, test, criteria={SHIFT: [{"max": 0.3, "method": "psi"}, {"max": 0.3}]})
    assert list_verdicts(evaluation) == [("g", "psi", "fail"), ("g", "jensen_shannon", "pass")]
    finding = evaluation.findings[0]
    assert finding.value == pytest.approx(0.3 * np.log(4))
    assert "psi" in finding.statement
    assert "psi" in finding.criterion.text
    verdicts = evaluation.to_frame().set_index("method").verdict.dropna().to_dict()
    assert verdicts == {"psi": "fail", "jensen_shannon": "pass"}


@pytest.mark.parametrize(
    ("measure_id", "method", "expected_text"),
    [
        (SHIFT, "PSI", "Its methods are"),
        (DUPLICATES, "psi", "has no methods"),
        ("fairness.statistical_parity", list(DISPARITY_REDUCERS)[1], "no confidence interval"),
    ],
)
def test_method_that_cannot_be_judged_is_rejected(measure_id, method, expected_text):
    with pytest.raises(square_ai.InputError, match=expected_text):
        square_ai.evaluate(make_table(0), criteria={measure_id: {"max": 0.1, "method": method}})


def test_identifiers_and_dates_give_no_shift_observation():
    table = make_table(0).assign(
        row=range(2000), day=pd.date_range("2020-01-01", periods=2000), customerId=np.arange(2000) // 4
    )
    assert not audit_shift(table[:1000], table[1000:]).findings


@pytest.mark.parametrize("category_count", [3, 300])
@pytest.mark.parametrize(("unseen_count", "is_observed"), [(100, False), (101, True)])
def test_unseen_categories_are_observed_over_five_percent(category_count, unseen_count, is_observed):
    categories = [f"c{index % category_count}" for index in range(2000)]
    unseen_categories = [f"new{index % 20}" for index in range(unseen_count)]
    test = pd.DataFrame({"g": unseen_categories + categories[unseen_count:]})
    evaluation = audit_shift(pd.DataFrame({"g": categories}), test)
    assert (("g", "unseen_categories", "observation") in list_verdicts(evaluation)) == is_observed


def test_long_tail_of_categories_gives_no_observation():
    table = pd.DataFrame({"city": [f"city {rank}" for rank in np.random.default_rng(0).zipf(1.3, 2000)]})
    assert (~table.city[1000:].isin(table.city[:1000])).mean() > 0.1
    assert not audit_shift(table[:1000], table[1000:]).findings


@pytest.mark.parametrize("row_count", [20, 100, 5000])
@pytest.mark.parametrize("tilt", [0, 0.25])
def test_psi_lower_bound_rarely_exceeds_the_true_value(row_count, tilt):
    rng = np.random.default_rng(0)
    baseline, current = np.full(10, 0.1), np.repeat([0.1 - tilt / 5.3, 0.1 + tilt / 5.3], 5)
    true_psi = ((current - baseline) * np.log(current / baseline)).sum()
    bounds = [
        compute_psi_lower_bound(np.array([rng.multinomial(5000, baseline), rng.multinomial(row_count, current)]))
        for _ in range(400)
    ]
    assert np.mean(np.array(bounds) > true_psi) <= 0.05
    if row_count == 5000:
        assert np.median(bounds) >= 0.8 * true_psi


@pytest.mark.parametrize(
    "reduce_precision",
    [
        lambda values: values.round(6),
        lambda values: values.round(3),
        lambda values: values.map(lambda value: float(f"{value:.6g}")),
        lambda values: values.astype("float32"),
        lambda values: values.astype("float32").astype("float64"),
    ],
    ids=["six decimals", "three decimals", "six digits", "single", "widened single"],
)
@pytest.mark.parametrize("rounded_name", ["train", "test"])
def test_leakage_counts_rounded_copies(reduce_precision, rounded_name):
    table = make_table(0, 600).assign(z=make_table(1, 600).x * 1000)
    tables = {"train": table[:400], "test": table[300:]}
    original = tables[rounded_name]
    tables[rounded_name] = original.assign(x=reduce_precision(original.x), z=reduce_precision(original.z))
    (finding,) = square_ai.evaluate(tables, label="y", only=["similarity.leakage"]).findings
    assert (finding.value, finding.verdict) == (pytest.approx(100 / 300), "fail")


def test_coarse_rounding_alone_is_no_leakage():
    tables = {"train": make_table(0), "test": make_table(1).round(2)}
    (finding,) = square_ai.evaluate(tables, label="y", only=["similarity.leakage"]).findings
    assert finding.verdict == "pass"


@pytest.mark.parametrize(("copied_count", "is_observed"), [(4000, True), (500, True), (200, False)])
def test_copied_rows_are_observed_over_ten_percent(copied_count, is_observed):
    table = make_table(0).assign(z=make_table(1).x)
    table["h"] = np.arange(2000) % 10
    evaluation = square_ai.evaluate(table.iloc[np.arange(2000 + copied_count) % 2000], label="y", only=[DUPLICATES])
    assert get_measurement(evaluation, DUPLICATES).numerator == copied_count
    assert list_verdicts(evaluation) == ([(None, "observation")] if is_observed else [])
    assert bool(evaluation.risks) == is_observed


@pytest.mark.parametrize(
    ("level_count", "derived_columns"), [(3, "none"), (20, "none"), (12, "one-hot"), (20, "score"), (20, "correlated")]
)
def test_chance_duplicates_give_no_observation(level_count, derived_columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, level_count, (5000, 3)), columns=list("abc"))
    if derived_columns == "one-hot":
        table = pd.get_dummies(table.astype(str))
    elif derived_columns == "score":
        table["s"] = np.sin(table.a + np.pi * table.b + np.e * table.c)
    elif derived_columns == "correlated":
        table["d"] = table.a + (rng.random(5000) < 0.1)
    assert table.duplicated().mean() > 0.1
    assert not square_ai.evaluate(table, only=[DUPLICATES]).findings


@pytest.mark.parametrize("base_rate", [0.03, 0.1, 0.5])
def test_column_that_equals_the_label_in_97_percent_of_rows_is_observed(base_rate):
    rng = np.random.default_rng(0)
    labels = rng.random(4000) < base_rate
    is_flipped = np.arange(4000) < 120
    table = pd.DataFrame({"y": labels, "later": labels ^ is_flipped, "strong": rng.normal(size=4000) + 2 * labels})
    evaluation = square_ai.evaluate(table, label="y", only=["relevance.label_leak"])
    assert get_measurement(evaluation, "relevance.label_leak").remark.arguments == {"columns": ["later"]}
    assert list_verdicts(evaluation) == [(None, "observation")]
    assert evaluation.risks


def test_dates_after_the_reference_day_are_not_current():
    dates = ["9999-12-31 00:00:00"] * 29 + ["2026-02-01 00:00:00"] + ["2026-01-31 23:59:59"] * 270
    evaluation = square_ai.evaluate(
        pd.DataFrame({"updated": dates}),
        as_of="2026-01-31",
        columns={"updated": {"max_age": "60 days"}},
        only=["currentness"],
    )
    assert [(result.numerator, result.denominator) for result in evaluation.measurements] == [(270, 300)] * 2
    assert list_verdicts(evaluation) == [("updated", None, "fail")]


def test_tie_in_differential_missingness_names_the_group_with_more_missing_cells():
    # `first`: 55/100 - 45/900 = 0.5. `second`: 100/200 - 0/800 = 0.5.
    is_missing = np.arange(1000) < 100
    table = pd.DataFrame(
        {
            "income": np.where(is_missing, np.nan, 1.0),
            "first": np.where((np.arange(1000) >= 45) & (np.arange(1000) < 145), "p", "q"),
            "second": np.where(np.arange(1000) < 200, "p", "q"),
        }
    )
    evaluation = square_ai.evaluate(table, sensitive=["first", "second"], only=["completeness.by_group"])
    measurement = get_measurement(evaluation, "completeness.by_group", ["income"])
    assert measurement.value == pytest.approx(0.5)
    assert measurement.remark.arguments["attribute"] == "second"
