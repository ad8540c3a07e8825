import json

import pandas as pd
import pydantic
import pytest
from support.audit_builders import audit_table, make_error_free_table

import square_ai


@pytest.fixture(scope="module")
def evaluation():
    return audit_table(
        make_error_free_table(**{"<script>": (600, 1000), "b": (200, 1000)}), system={"name": "<b>Mine</b>"}
    )


def test_json_has_the_documented_fields(evaluation):
    stored = json.loads(evaluation.to_json())
    documented_fields = {
        "inputs": "dataset sha256 rows_read rows_used",
        "measurements": "measure dataset attributes method value reason interval groups",
        "findings": "id measure dataset attributes verdict clauses",
        "characteristics": "standard name clause status",
        "risks": "id findings likelihood consequence level owner",
    }
    assert stored["format"] == 2
    for section, names in documented_fields.items():
        assert stored[section]
        assert all(entry.keys() >= set(names.split()) for entry in stored[section]), section
    assert all(finding["clauses"] for finding in stored["findings"])


def test_records_are_immutable(evaluation):
    with pytest.raises(pydantic.ValidationError):
        evaluation.findings[0].verdict = "pass"


def test_frame_has_a_row_for_each_measurement(evaluation):
    frame = evaluation.to_frame()
    parity = frame[frame.measure == "fairness.statistical_parity"].set_index("method")
    assert len(frame) == len(evaluation.measurements)
    assert parity.verdict.dropna().to_dict() == {"max_min": "fail"}
    assert parity.value["max_min"] == pytest.approx(0.4)


def test_notebook_view_escapes_text(evaluation):
    view = evaluation._repr_html_()
    assert "&lt;script&gt;" in view
    assert "<script>" not in view
    assert "<b>Mine" not in view


def test_frame_has_the_verdict_of_a_measure_whose_judged_method_is_not_max_min():
    tables = {"train": pd.DataFrame({"x": range(1000)}), "test": pd.DataFrame({"x": range(5000, 6000)})}
    criteria = {"similarity.shift": {"max": 0.1, "attributes": "x"}}
    frame = square_ai.evaluate(tables, only="similarity.shift", criteria=criteria).to_frame()
    assert frame.verdict.dropna().tolist() == ["fail"]


def test_with_changes_rejects_an_unknown_field(evaluation):
    finding = evaluation.findings[0]
    assert finding.with_changes(id="F99").id == "F99"
    with pytest.raises(TypeError, match="'identifier'"):
        finding.with_changes(identifier="F99")


def test_message_codes_survive_a_round_trip(evaluation, tmp_path):
    (tmp_path / "evaluation.json").write_text(evaluation.to_json(), encoding="utf-8")
    loaded = square_ai.load(tmp_path / "evaluation.json")
    assert loaded.to_json() == evaluation.to_json()
    assert [finding.statement.code for finding in loaded.findings] == [
        finding.statement.code for finding in evaluation.findings
    ]


@pytest.mark.parametrize(
    ("text", "expected_code", "expected_arguments"),
    [
        ('{"format": 3}', "record_errors.newer_format", {"version": 3}),
        ('{"format": 1}', "record_errors.invalid", {"location": "date"}),
        ("[]", "record_errors.invalid", {"location": "the top level"}),
        ("[" * 10**5, "record_errors.invalid_json", {}),
    ],
    ids=["newer", "incomplete", "list", "deep"],
)
def test_load_reports_the_cause_of_an_invalid_file(tmp_path, text, expected_code, expected_arguments):
    (tmp_path / "evaluation.json").write_text(text)
    with pytest.raises(square_ai.InputError) as raised:
        square_ai.load(tmp_path / "evaluation.json")
    assert raised.value.code == expected_code
    assert raised.value.message.arguments.items() >= expected_arguments.items()
