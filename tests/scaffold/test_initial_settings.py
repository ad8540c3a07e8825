"""The `audit.yaml` that `init` writes, and auditing with it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import get_measurement, load_compas_table, make_random_table
from typer.testing import CliRunner

import square_ai
from square_ai.cli import app
from square_ai.settings import load_request

SETTINGS_PATH = Path("audit.yaml")


@pytest.fixture(autouse=True)
def _temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def loans(tmp_path):
    """The table in `loans.csv`, which has identifiers, placeholders, two scores and classes that YAML must quote."""
    row_count = 600
    random_table = make_random_table(0, row_count)
    loans = pd.DataFrame(
        {
            "Applicant ID": np.arange(row_count) + 7_000_000,
            "email": [f"person{index}@example.org" for index in range(row_count)],
            "Gender": random_table.h,
            "age": np.arange(row_count) % 40 + 18,
            "marital status": random_table.g,
            "job": random_table.g.replace({"a": "?", "b": "unknown"}),
            "credit_score": (random_table.s * 500).round(),
            "modelProbability": random_table.s,
            "outcome": random_table.y.map({0: "bad: lost", 1: "#1 good"}),
        }
    )
    loans.to_csv(tmp_path / "loans.csv", index=False, sep=";")
    return loans


def run_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def run_init(*arguments):
    return run_command("init", *arguments).output


def load_settings():
    return load_request(SETTINGS_PATH, {}).settings


@pytest.mark.usefixtures("loans")
def test_roles_bands_and_missing_markers_are_inferred():
    run_init("loans.csv")
    settings = load_settings()
    assert (settings.id, settings.label, settings.score) == ("Applicant ID", "outcome", "modelProbability")
    assert (settings.cutoff, settings.favorable, settings.prediction) == (None, None, None)
    assert settings.sensitive == ("Gender", "age")
    assert (settings.columns["age"].bands, settings.data["data"].missing) == ((25, 45), ("?",))


@pytest.mark.usefixtures("loans")
def test_comments_suggest_candidates_and_quote_no_identifier():
    run_init("loans.csv")
    text = SETTINGS_PATH.read_text()
    assert 'may be sensitive too: ["marital status"]' in text
    assert "[unknown]" in text
    assert "example.org" not in text
    assert "70000" not in text


def test_audit_runs_once_the_listed_keys_are_filled_in(loans):
    assert "Fill in `cutoff`, `positive` and `favorable`" in run_init("loans.csv")
    text = SETTINGS_PATH.read_text()
    for key, value in {"cutoff": "0.5", "positive": '"#1 good"', "favorable": '"#1 good"'}.items():
        text = text.replace(f"\n{key}:", f"\n{key}: {value}")
    SETTINGS_PATH.write_text(text)
    accuracy = get_measurement(square_ai.evaluate(SETTINGS_PATH), "correctness.accuracy")
    is_correct = (loans.modelProbability >= 0.5) == (loans.outcome == "#1 good")
    assert accuracy.value == pytest.approx(is_correct.mean())


def test_unedited_file_in_another_directory_audits_the_scores():
    load_compas_table().to_parquet("compas.parquet")
    Path("audits").mkdir()
    run_init("compas.parquet", "-o", "audits/first.yaml", "--where", "in_window = 1")
    evaluation = square_ai.evaluate("audits/first.yaml")
    assert evaluation.settings.sensitive == ("sex", "race", "age_cat")
    assert get_measurement(evaluation, "correctness.roc_auc").value == pytest.approx(0.709789, abs=1e-6)


@pytest.mark.usefixtures("loans")
def test_flags_override_inferred_settings():
    flags = ["--score", "credit_score", "--cutoff", "250", "--sensitive", "marital status", "--missing", "unknown"]
    run_init("loans.csv", *flags)
    settings = load_settings()
    assert (settings.score, settings.cutoff, settings.sensitive) == ("credit_score", 250, ("marital status",))
    assert settings.data["data"].missing == ("unknown",)


@pytest.mark.parametrize(("oldest_band_size", "expected_edges"), [(99, (25, 45)), (100, (25, 45, 65))])
def test_edge_of_undersized_age_band_is_omitted(oldest_band_size, expected_edges):
    pd.DataFrame({"age": [20, 30, 50] * 100 + [70] * oldest_band_size}).to_csv("ages.csv", index=False)
    run_init("ages.csv")
    assert load_settings().columns["age"].bands == expected_edges
    assert ("Too few rows lie beyond [65]" in SETTINGS_PATH.read_text()) == (65 not in expected_edges)


def test_column_names_with_yaml_syntax_round_trip():
    names = ["sex: {a}", "null", "label #\x07'\""]
    pd.DataFrame(dict.fromkeys(names, (0, 1) * 10)).to_parquet("a b.parquet")
    run_init("a b.parquet", "--prediction", "null")
    settings = square_ai.evaluate(SETTINGS_PATH).settings
    assert [*settings.sensitive, settings.prediction, settings.label] == names


@pytest.mark.usefixtures("loans")
def test_existing_settings_file_is_not_overwritten():
    SETTINGS_PATH.write_text("user content")
    with pytest.raises(square_ai.InputError) as error:
        run_init("loans.csv")
    assert error.value.code == "scaffold.file_exists"
    assert SETTINGS_PATH.read_text() == "user content"


@pytest.mark.usefixtures("loans")
def test_referenced_schema_is_copied_but_not_overwritten():
    run_init("loans.csv")
    first_line = SETTINGS_PATH.read_text().splitlines()[0]
    schema_path = Path(first_line.partition("$schema=")[2])
    assert "sensitive" in schema_path.read_text(encoding="utf-8")
    schema_path.write_text("user content")
    run_init("loans.csv", "-o", "second.yaml")
    assert schema_path.read_text() == "user content"


@pytest.mark.usefixtures("loans")
def test_every_suggested_attestation_subject_is_valid():
    run_init("loans.csv", "--positive", "#1 good")
    attestation = "{statement: It is so, by: The data team, date: 2020-01-31}"
    question_line = re.compile(r"^#(?P<key>   [\w ()]+):  # .*\?$", re.MULTILINE)
    text, question_count = question_line.subn(rf"\g<key>: {attestation}", SETTINGS_PATH.read_text())
    SETTINGS_PATH.write_text(text.replace("# attestations:", "attestations:"))
    assert len(square_ai.evaluate(SETTINGS_PATH).attestations) == question_count == 16


@pytest.mark.parametrize("row_template", ["A11 {0} A34 {0}169", "Given{0} Family{0},person{0}@example.org,Town{0}"])
def test_table_without_header_is_rejected_without_quoting_its_first_row(row_template):
    Path("people.data").write_text("\n".join(row_template.format(index) for index in range(1, 30)))
    with pytest.raises(square_ai.InputError, match=r"`delimiter|`names`") as error:
        run_init("people.data")
    assert not re.search("A11|Given|example", str(error.value))
    assert not SETTINGS_PATH.exists()


def test_title_and_totals_are_inferred_unless_a_flag_overrides_them():
    title_lines = ["Export,,", ",,"]
    data_lines = [f"{index},{index % 7},{index % 2}" for index in range(30)]
    footer_lines = ["30,Total,15", "Total,85,15", "Total,85,15", "Printed on Monday,,"]
    Path("export.csv").write_text("\n".join([*title_lines, "id,x,label", *data_lines, *footer_lines]))
    assert "skip: 2\n  footer: 4" in run_init("export.csv")
    assert square_ai.evaluate(SETTINGS_PATH).inputs[0].rows_used == 30
    with pytest.raises(square_ai.InputError) as error:
        run_init("export.csv", "--skip", "0", "-o", "second.yaml")
    assert error.value.suggested_settings == {"skip": 2}


@pytest.mark.usefixtures("loans")
def test_audit_lists_every_unfilled_key_on_error_and_on_success():
    run_init("loans.csv")
    audit_arguments = ["audit", "audit.yaml", "--format", "json", "--only", "correctness"]
    with pytest.raises(square_ai.InputError) as error:
        run_command(*audit_arguments)
    entries = error.value.message.find_all("cli.unfilled_key")
    assert [entry.arguments["key"] for entry in entries] == ["cutoff", "positive", "favorable"]

    result = run_command(*audit_arguments, "--positive", "#1 good")
    assert result.exit_code == 0
    assert re.findall(r"line \d+, `(\w+)`", result.output) == ["cutoff", "favorable"]
