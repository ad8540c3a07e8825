import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from square_ai.errors import InputError
from square_ai.settings import load_request


@pytest.fixture
def audit_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = Path("audits", "audit.yaml")
    file.parent.mkdir()
    file.write_text(
        "data: {train: ./a.csv, test: {path: b.csv, where: x > 1}}\n"
        "label: y\n"
        "system: {name: Loans, version: 1}\n"
        "judge_by: {measures: fairness.equalized_odds, reason: Verified labels}\n"
        "maps: policy.yaml\n"
    )
    return file


@pytest.mark.parametrize(
    ("source", "overrides"), [("a.csv", {}), (Path("a.csv"), {}), ({"path": "a.csv"}, {}), (None, {"data": "a.csv"})]
)
def test_single_dataset_gets_the_default_name(source, overrides):
    request = load_request(source, overrides)
    assert {name: dataset.path for name, dataset in request.settings.data.items()} == {"data": "a.csv"}
    assert (request.base_directory, request.settings_path) == (Path(), None)


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_kept_outside_the_settings(make_frame):
    table, predictions = make_frame({"y": [1]}), make_frame({"p": [0]})
    assert load_request(table, {}).frames["data"] is table
    request = load_request({"train": "a.csv", "test": {"path": table, "predictions": predictions}}, {})
    assert list(request.frames) == list(request.prediction_frames) == ["test"]
    assert request.prediction_frames["test"] is predictions
    assert request.settings.data["test"].path is request.settings.data["test"].predictions.path is None


def test_python_values_are_coerced_to_strings():
    overrides = {
        "positive": np.int64(1),
        "favorable": False,
        "sensitive": pd.Index(["a", "b"]),
        "approval": {"date": date(2025, 3, 1)},
        "maps": Path("policy.yaml"),
    }
    settings = load_request("a.csv", overrides).settings
    assert (settings.positive, settings.favorable, settings.sensitive) == ("1", "false", ("a", "b"))
    assert (settings.approval.date, settings.maps) == ("2025-03-01", ("policy.yaml",))


def test_overrides_win_over_the_file(audit_file):
    overrides = {"label": None, "where": "x > 2", "system": {"version": 2}, "judge_by": {"measures": "fairness.total"}}
    settings = load_request(audit_file, overrides).settings
    assert settings.label == "y"
    assert [dataset.where for dataset in settings.data.values()] == ["x > 2", "x > 2"]
    assert (settings.system.name, settings.system.version) == ("Loans", "2")
    assert settings.judge_by.reason is None


def test_paths_in_the_file_resolve_against_its_directory(audit_file):
    request = load_request(audit_file, {})
    assert (request.base_directory, request.settings_path) == (Path("audits"), audit_file)
    assert (request.settings.data["train"].path, request.settings.maps) == ("./a.csv", ("policy.yaml",))


def test_paths_in_overrides_resolve_against_the_working_directory(audit_file):
    request = load_request(audit_file, {"data": "new.csv"})
    assert request.base_directory / request.settings.data["data"].path == Path("new.csv")
    assert request.base_directory / request.settings.maps[0] == Path("audits/policy.yaml")

    request = load_request(audit_file, {"maps": ["mine.yaml"], "predictions": "p.csv"})
    assert request.base_directory / request.settings.data["test"].path == Path("audits/b.csv")
    assert (request.base_directory / request.settings.maps[0]).resolve() == Path("mine.yaml").resolve()
    predictions_path = request.base_directory / request.settings.data["test"].predictions.path
    assert predictions_path.resolve() == Path("p.csv").resolve()


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"skip": -1}, "`skip`: expected a number of at least 0, but found `-1`."),
        ({"delimeter": ";"}, "`delimeter`: unknown key. Did you mean `delimiter`?"),
        ({"system": {"impact": "high"}}, "`system.impact`: expected a whole number, but found `high`."),
        ({"label": pd.Series([0, 1])}, "`label`: expected text, but found a value of type Series."),
        ({"data": [1, 2]}, "`data`: expected a path or a pandas, Polars or Arrow table, but found a list."),
        ({"data": {}}, "`data`: give at least one entry."),
        (
            {"data": {"test": "a.csv", "missing": "?"}},
            "`data.missing`: this is a setting of a data set, so it cannot name one. Put it beside a `path`.",
        ),
    ],
)
def test_invalid_override_is_reported_without_a_file_location(audit_file, overrides, expected):
    with pytest.raises(InputError) as raised:
        load_request(audit_file, overrides)
    assert str(raised.value) == expected


def test_data_passed_twice_is_an_error():
    with pytest.raises(InputError) as raised:
        load_request("a.csv", {"data": "b.csv"})
    assert raised.value.code == "settings.data_passed_twice"


def test_yaml_parser_is_not_imported_for_a_data_file():
    script = "import sys, square_ai.settings as s; s.load_request('a.csv', {}); sys.exit('ruamel.yaml' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_relative_paths_resolve_against_base_directory(tmp_path):
    (tmp_path / "audits").mkdir()
    (tmp_path / "audits" / "audit.yaml").write_text("data: a.csv\nmaps: [policy.yaml]\n")
    assert load_request("a.csv", {}, base_directory=tmp_path).base_directory == tmp_path
    assert load_request("audits/audit.yaml", {}, base_directory=tmp_path).base_directory == tmp_path / "audits"
    request = load_request("audits/audit.yaml", {"data": "b.csv"}, base_directory=tmp_path)
    assert (request.base_directory, request.settings.maps) == (tmp_path, ("audits/policy.yaml",))
