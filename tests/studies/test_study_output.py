"""Writing, loading and rendering a study."""

import hashlib
import json
import re

import pytest
from pypdf import PdfReader
from support.study_simulation import simulate_people
from typer.testing import CliRunner

from square_ai import InputError
from square_ai.cli import app
from square_ai.output.study_writer import write_study
from square_ai.records.study_result import IntervalEstimate, load_study
from square_ai.studies.study_renderer import ChangeDirection, get_change_direction


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def dump_with_newer_format(stored):
    return json.dumps(stored | {"format": stored["format"] + 1})


def dump_with_invalid_forecast(stored):
    return json.dumps(stored | {"forecasts": [stored["forecasts"][0] | {"expected": 7}]})


def test_written_study_loads_unchanged_with_message_codes(predictive_study, tmp_path):
    loaded = load_study(write_study(predictive_study, tmp_path, "json")["study.json"])
    assert loaded == predictive_study
    assert loaded.conclusion.code == predictive_study.conclusion.code


@pytest.mark.parametrize(
    ("corrupt_file", "expected_code", "expected_arguments"),
    [
        (lambda stored: "{", "record_errors.invalid_json", {}),
        (lambda stored: "[]", "record_errors.invalid", {"location": "the top level"}),
        (dump_with_newer_format, "record_errors.newer_format", {}),
        (dump_with_invalid_forecast, "record_errors.invalid", {"location": "forecasts.0"}),
    ],
)
def test_loading_corrupt_study_raises_error(
    predictive_study, tmp_path, corrupt_file, expected_code, expected_arguments
):
    path = tmp_path / "study.json"
    path.write_text(corrupt_file(json.loads(predictive_study.to_json())))
    with pytest.raises(InputError) as error:
        load_study(path)
    assert error.value.code == expected_code
    assert expected_arguments.items() <= error.value.message.arguments.items()


def test_second_study_replaces_only_files_of_first(predictive_study, tmp_path):
    (tmp_path / "notes.txt").write_text("user content")
    pdf = PdfReader(write_study(predictive_study, tmp_path, ["html", "pdf"])["study.pdf"])
    assert "usable warning" in pdf.pages[0].extract_text()
    assert pdf.attachments["study.json"] == [predictive_study.to_json().encode()]
    write_study(predictive_study, tmp_path, "json")
    assert sorted(read_directory(tmp_path)) == ["notes.txt", "study.json", "study.sha256"]


@pytest.mark.parametrize("file_name", ["study.json", "study.html", "study.pdf", "study.sha256"])
def test_writing_over_user_file_raises_error_and_changes_nothing(predictive_study, tmp_path, file_name):
    write_study(predictive_study, tmp_path, "json")
    (tmp_path / file_name).write_text("user content")
    original_files = read_directory(tmp_path)
    with pytest.raises(InputError) as error:
        write_study(predictive_study, tmp_path)
    assert error.value.code == "output_errors.unrecognized_file"
    assert error.value.message.arguments["path"] == str(tmp_path / file_name)
    assert read_directory(tmp_path) == original_files


@pytest.mark.parametrize(
    ("interval_after", "expected_direction"),
    [
        ((0.0, 0.1), ChangeDirection.DECREASE),
        ((0.1, 0.2), None),
        ((0.3, 0.4), ChangeDirection.INCREASE),
        (None, None),
    ],
)
def test_change_direction_requires_disjoint_intervals(interval_after, expected_direction):
    before = IntervalEstimate(value=0.2, interval=(0.15, 0.25))
    after = IntervalEstimate(value=0.1, interval=interval_after)
    assert get_change_direction(before, after) is expected_direction


def test_study_command_writes_offline_escaped_report_without_cell_values(tmp_path, monkeypatch):
    table = simulate_people("group_pattern", 1000).rename(columns={"g": "<i>g</i>"})
    table["key"] = [f"person-{index}" for index in table.index]
    table["note"] = [f"secret-{index % 7}" for index in table.index]
    table.to_csv(tmp_path / "people.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    command = "study people.csv --label y --sensitive <i>g</i> --id key --draws 40 --jobs 1 -o out"
    result = CliRunner().invoke(app, [*command.split(), "--model", "sklearn.tree:DecisionTreeClassifier"])
    assert result.exit_code == 0, result.exception

    study = load_study("out/study.json")
    assert study.train.sha256 == hashlib.sha256((tmp_path / "people.csv").read_bytes()).hexdigest()
    assert study.model.arguments == {"class_name": "DecisionTreeClassifier"}
    assert " ".join(result.stdout.split()).startswith(study.conclusion)
    html = (tmp_path / "out" / "study.html").read_text()
    assert "With `<i>g</i>` among" in result.stdout
    assert "Without `<i>g</i>` among" in result.stdout
    assert html.count("<svg") == 12  # Five plots and a legend for each arm.
    assert "<i>" not in html
    assert not re.search(r'(src|href)="(?!#|data:)', html)
    assert not re.search(r"person-\d|secret-\d", html + study.to_json() + result.output)
