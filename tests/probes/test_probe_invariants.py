"""Invariants that hold for all probes."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.causal_simulation import simulate_hiring

import square_ai
from square_ai.measures import MEASURES
from square_ai.summaries.probe_summary import ProbeSummary

PROBE_MEASURE_IDS = [measure.id for measure in MEASURES.values() if issubclass(measure.summary_type, ProbeSummary)]


def predict_hiring(features):
    return (features.x + (features.c == "High") + features.n > 1).astype(int)


def run_all_probes(table, **overrides):
    settings = {
        "label": "y",
        "prediction": "r",
        "sensitive": ["g"],
        "features": ["x", "c", "n"],
        "feature_weights": {"x": 1, "c": 0.5},
        "causal_graph": {"z": ["g", "x"], "g": ["x", "c"], "n": []},
        "parameters": {"probe_rows": 1000},
        "only": PROBE_MEASURE_IDS,
    }
    return square_ai.evaluate(table, model=predict_hiring, **settings | overrides)


def list_values(evaluation):
    return [measurement.value for measurement in evaluation.measurements]


def assert_value_or_reason(evaluation):
    """Assert that each measurement has either a value or a reason why it is undefined."""
    for measurement in evaluation.measurements:
        assert (measurement.value is None) == bool(measurement.reason), measurement.measure


@pytest.fixture(scope="module")
def table():
    table, _ = simulate_hiring(3000)
    return table.assign(y=(table.x > 0).astype(int), r=predict_hiring)


@pytest.fixture(scope="module")
def evaluation(table):
    return run_all_probes(table)


def test_every_probe_estimate_lies_in_its_interval_and_records_sample_and_assumptions(evaluation):
    assert {skipped.measure for skipped in evaluation.unmeasured} == {"fairness.process", "robustness.added_error"}
    for measurement in evaluation.measurements:
        lower, upper = measurement.interval
        assert lower <= measurement.value <= upper, measurement.measure
        assert (measurement.sample.rows, measurement.sample.seed) == (1000, 0), measurement.measure
        assert measurement.assumptions, measurement.measure
    assert "High" not in evaluation.to_json()


def test_probe_results_depend_on_seed_but_not_on_row_order_or_selected_measures(table, evaluation):
    assert run_all_probes(table.sample(frac=1, random_state=0)).to_json() == evaluation.to_json()
    assert set(run_all_probes(table, only=["robustness"]).measurements) < set(evaluation.measurements)
    reseeded = run_all_probes(table, parameters={"probe_rows": 1000, "probe_seed": 1})
    assert list_values(reseeded) != list_values(evaluation)


def test_probe_results_do_not_depend_on_outcomes_of_suppressed_group(table):
    def measure_with_small_group(outcome):
        small_group = table.head(3).assign(g="c", y=outcome, r=outcome)
        return run_all_probes(pd.concat([table.head(400), small_group])).measurements

    assert measure_with_small_group(0) == measure_with_small_group(1)


@pytest.mark.parametrize("column_name", ["g", "y", "r", "x", "c", "z"])
def test_probes_with_one_value_in_column_give_values_or_reasons(table, column_name):
    assert_value_or_reason(run_all_probes(table.head(200).assign(**{column_name: table[column_name].head(1)})))


def test_probes_with_missing_feature_values_give_values(table):
    rows = table.head(500)
    is_missing = np.random.default_rng(0).random((500, 3)) < 0.1
    incomplete_rows = rows.assign(**rows[["x", "c", "z"]].mask(is_missing)).assign(r=predict_hiring)
    assert None not in list_values(run_all_probes(incomplete_rows))


def test_probes_with_two_rows_give_values_or_reasons(table):
    assert_value_or_reason(run_all_probes(table.head(2)))


def test_unweighted_probes_with_weight_column_state_that_they_ignore_it(table):
    measurements = run_all_probes(table.assign(w=2), weight="w").measurements
    unweighted_ids = {
        measurement.measure
        for measurement in measurements
        if measurement.assumptions[-1].code == "probes.weights_ignored"
    }
    assert unweighted_ids == {"fairness.awareness", "fairness.unawareness"}


@pytest.mark.filterwarnings("error")
def test_probes_with_extreme_values_do_not_overflow(table):
    rows = table.head(300).copy()
    rows.loc[0, "z"] = rows.loc[1, "n"] = 1e300
    assert_value_or_reason(run_all_probes(rows))


def test_unknown_feature_raises_error(table):
    with pytest.raises(square_ai.InputError) as error:
        run_all_probes(table, features=["xx"])
    arguments = error.value.message.arguments
    assert error.value.code == "preprocessing_errors.missing_column"
    assert (arguments["column"], arguments["setting"]) == ("xx", "features")


def test_importing_probes_loads_no_slow_library():
    slow_modules = {"pandas", "sklearn", "scipy.optimize", "scipy.stats"}
    script = f"import sys, square_ai.probes; print({slow_modules} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_probes_example_prints_counterfactual_result(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "probes.py"))
    assert "fairness.counterfactual" in capsys.readouterr().out
