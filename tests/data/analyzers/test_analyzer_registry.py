"""Registration, selection and execution of analyzers."""

import datetime
import json
import shutil
import subprocess
import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest

import square_ai
from square_ai.data import select_analyzers
from square_ai.data.analyzers import column_profiler, column_roles, duplicate_rows, feature_sample
from square_ai.data.analyzers.analyzer_registry import ANALYZERS, register_analyzer
from square_ai.dataset_analysis import analyze_datasets
from square_ai.measures import MEASURES, select_measures
from square_ai.settings import load_request
from square_ai.summaries import Scores, TableProfile
from square_ai.summaries.duplicate_counts import KAnonymityCounts, LabelConflictCounts, TrainingSetLeakage
from square_ai.summaries.feature_statistics import ColumnShift
from square_ai.summaries.missing_input import InputKind, MissingInput
from square_ai.summaries.probe_results import NearestNeighborPairs, PerturbationResults

TABLE = pd.DataFrame({"g": ["a", "b"] * 20, "x": range(40), "y": [0, 0, 1, 1] * 10, "r": [0, 1, 1, 1] * 10})
ANALYZER_PACKAGE = register_analyzer.__module__.rpartition(".")[0]

TRIAL_FORMULA = '''
from dataclasses import dataclass

from square_ai.measures import measure, share
from square_ai.summaries import Summary


@dataclass(frozen=True, kw_only=True)
class ZeroWeightCount(Summary):
    required_inputs = "`weight`"

    row_count: int
    zero_count: int


@measure("trial.zero_weights", title="Zero weights", needs=ZeroWeightCount, better="lower")
def zero_weights(summary):
    """The share of the rows whose weight is 0."""
    return share(summary.zero_count, summary.row_count, "there are no rows")
'''
TRIAL_ANALYZER = f"""
from {ANALYZER_PACKAGE}.analyzer_registry import register_analyzer
from {ANALYZER_PACKAGE}.column_roles import get_columns
from {ANALYZER_PACKAGE}.preconditions import require_columns
from square_ai.measures.trial import ZeroWeightCount


@register_analyzer(produces=[ZeroWeightCount], preconditions=[require_columns("weight")])
def analyze_zero_weights(context):
    columns = get_columns(context)
    weight = columns.by_name[context.collection.settings.weight]
    query = f"SELECT COUNT(*), COUNT_IF({{weight.number_sql}} = 0) FROM {{columns.select_rows([weight])}}"
    ((row_count, zero_count),) = context.dataset.engine.fetch_rows(query)
    yield ZeroWeightCount(row_count=row_count, zero_count=zero_count)
"""


def run_script(script, working_directory):
    """Run `script` in a new interpreter, and return the JSON value that it prints."""
    process = subprocess.run([sys.executable, "-c", script], cwd=working_directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def run_analysis(data, **settings):
    request = load_request(data, settings)
    measures = select_measures(request.settings.only)
    return analyze_datasets(request, measures, date=datetime.date(2020, 1, 1), model=None, on_step=lambda step: None)


def test_measure_on_new_summary_needs_only_analyzer_formula_and_map(tmp_path):
    package_directory = tmp_path / "square_ai"
    shutil.copytree(Path(square_ai.__file__).parent, package_directory)
    shutil.copytree(str(files("square_ai.standards_map")), package_directory / "standards_map", dirs_exist_ok=True)
    (package_directory / "measures" / "trial.py").write_text(TRIAL_FORMULA)
    tmp_path.joinpath(*ANALYZER_PACKAGE.split("."), "trial.py").write_text(TRIAL_ANALYZER)
    map_file = package_directory / "standards_map" / "iso-25012.yaml"
    map_text = map_file.read_text(encoding="utf-8").replace("[completeness.*]", "[completeness.*, trial.*]")
    map_file.write_text(map_text, encoding="utf-8")
    (tmp_path / "rows.csv").write_text("w\n0\n1\n2\n3\n")
    script = """
import json, square_ai
weighted = square_ai.evaluate("rows.csv", weight="w", only=["trial"])
unweighted = square_ai.evaluate("rows.csv", only=["trial"])
print(json.dumps({
    "values": [measurement.value for measurement in weighted.measurements],
    "standards": [citation.standard for citation in weighted.definitions[0].clauses],
    "unmeasured": [entry.measure for entry in unweighted.unmeasured],
}))"""
    output = run_script(script, tmp_path)
    assert output["values"] == [0.25]
    assert any("25012" in standard for standard in output["standards"])
    assert output["unmeasured"] == ["trial.zero_weights"]


def test_fairness_audit_imports_no_data_quality_analyzer_or_probe(tmp_path):
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    script = """
import json, sys, square_ai
square_ai.evaluate("rows.csv", label="y", prediction="r", sensitive="g", only=["fairness"])
print(json.dumps(list(sys.modules)))"""
    imported_modules = set(run_script(script, tmp_path))
    analyzers = select_analyzers({measure.summary_type for measure in MEASURES.values()})
    quality_modules = {analyzer.function.__module__ for analyzer in analyzers if analyzer.is_data_quality}
    assert column_profiler.__name__ in quality_modules
    assert imported_modules.isdisjoint({*quality_modules, column_roles.__name__, "square_ai.probes.probe_context"})


def test_every_summary_type_that_a_measure_needs_has_an_analyzer():
    summary_types = {measure.summary_type for measure in MEASURES.values()}
    analyzers = select_analyzers(summary_types)
    assert summary_types <= {summary_type for analyzer in analyzers for summary_type in analyzer.produces}


def test_only_needed_analyzers_are_selected():
    names = [analyzer.function.__name__ for analyzer in select_analyzers({Scores, KAnonymityCounts})]
    assert names == ["analyze_anonymity", "analyze_grouped_counts", "analyze_scores"]


def test_second_analyzer_for_a_summary_type_is_rejected():
    registered_analyzer = ANALYZERS[TableProfile]
    with pytest.raises(ValueError, match="TableProfile already has the analyzer"):
        register_analyzer(produces=[TableProfile])(lambda context: ())
    assert ANALYZERS[TableProfile] is registered_analyzer


def test_shared_results_are_computed_once_per_dataset(monkeypatch):
    call_counts = Counter()

    def count_calls(module, name):
        original = getattr(module, name)

        def record_call(*arguments):
            call_counts[name] += 1
            return original(*arguments)

        monkeypatch.setattr(module, name, record_call)

    count_calls(column_roles, "DatasetColumns")
    count_calls(column_profiler, "profile_columns")
    count_calls(duplicate_rows, "count_duplicate_rows")
    count_calls(feature_sample, "FeatureSample")
    run_analysis(TABLE, label="y", sensitive="g")
    assert call_counts == {"DatasetColumns": 1, "profile_columns": 1, "count_duplicate_rows": 1, "FeatureSample": 1}


def test_skipped_analyzers_report_their_missing_inputs():
    data = {"first": TABLE, "second": TABLE.drop(columns="y")}
    analysis = run_analysis(data, label="y", features=["x"])
    first, second = (summaries.missing_inputs for summaries in analysis.summaries)
    assert first[KAnonymityCounts] == (MissingInput(InputKind.SETTING, ("quasi_identifiers",)),)
    assert first[PerturbationResults] == (MissingInput(InputKind.MODEL),)
    assert first[ColumnShift] == (MissingInput(InputKind.BASELINE_DATASET),)
    assert first[NearestNeighborPairs] == (
        MissingInput(InputKind.SETTING, ("feature_weights",)),
        MissingInput(InputKind.SETTING, ("score", "prediction")),
    )
    assert second[LabelConflictCounts] == (MissingInput(InputKind.COLUMN, ("y",)),)
    assert second[TrainingSetLeakage] == (MissingInput(InputKind.BASELINE_DATASET, ("train",)),)
    assert LabelConflictCounts not in first
    assert ColumnShift not in second


def test_scores_require_a_binary_label():
    (summaries,) = run_analysis(TABLE.assign(y=["p", "q", "r", "s"] * 10), label="y").summaries
    assert summaries.missing_inputs[Scores] == (
        MissingInput(InputKind.SETTING, ("score",)),
        MissingInput(InputKind.BINARY_LABEL, ("y",)),
    )


def test_notices_are_ordered_by_stage(tmp_path):
    (tmp_path / "train.csv").write_text("g,age,x,z\n" + "a,30,1,u\nb,50,2,v\n" * 20)
    (tmp_path / "test.csv").write_text("g,age,x,z,z2,z2\n" + "a,30,p,u,1,1\nb,50,q,v,1,1\n" * 20 + "b,old,q,v,1,1\n")
    column_settings = {"age": {"bands": [40]}, "z": {"population": {"u": 0.5, "v": 0.5}}, "g": {"values": ["a"]}}
    data = {name: str(tmp_path / f"{name}.csv") for name in ("train", "test")}
    notices = run_analysis(data, sensitive=["g", "age"], columns=column_settings).datasets[1].notices
    assert [(notice.code, notice.arguments.get("column")) for notice in notices] == [
        ("readers.duplicate_column", None),
        ("analyzers.non_numeric_banded_values", "age"),
        ("analyzers.unused_population_shares", "z"),
        ("analyzers.type_differs_from_baseline", "x"),
        ("preprocessing.undeclared_groups", "g"),
    ]
    assert notices[0].arguments["column_number"] == 6
    assert notices[-1].arguments["group_count"] == 1
