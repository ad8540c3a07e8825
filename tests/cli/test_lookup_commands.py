"""The output of `standards`, `measures` and `explain`."""

import re

import pytest
from typer.testing import CliRunner

from square_ai.cli import app
from square_ai.errors import InputError
from square_ai.measures import MEASURES


def run_command(*arguments, terminal_width=200):
    """Return the output of the command, with each run of spaces collapsed to one."""
    result = CliRunner().invoke(app, arguments, env={"COLUMNS": str(terminal_width)}, catch_exceptions=False)
    return re.sub(" +", " ", result.output)


def extract_headings(output):
    """Return the lines of `output` that are neither empty nor indented."""
    return [line for line in output.splitlines() if line and not line.startswith(" ")]


def test_standards_lists_standards_or_the_clauses_of_one():
    assert re.search("ISO/IEC 5259-2:2024 .* 23 characteristics", run_command("standards"))
    assert "6.5.7 representativeness representativeness." in run_command("standards", "5259-2")
    assert "MEASURE 2.11 fairness and bias" in run_command("standards", "nist-ai-rmf")


def test_measures_filters_by_family():
    assert "diversity.gini" not in run_command("measures", "fairness")


def test_measures_wraps_no_id_in_a_narrow_terminal():
    assert set(MEASURES) <= set(run_command("measures", terminal_width=80).split())


def test_explain_measure_prints_definition_properties_and_clauses():
    output = run_command("explain", "Com-ML-1")
    assert output == run_command("explain", "completeness.value")
    for expected in ("Formula:", "Range 0 to 1", "higher is better", "6.2.2 completeness implements Com-ML-1"):
        assert expected in output
    assert re.search(r"Default criterion .*(0\.95|95%)", output)


@pytest.mark.parametrize(
    "arguments",
    [["5259-2 6.5.3"], ["5259-2", "6.5.3"], ["5259-2:6.5.3"], ["ISO/IEC 5259-2:2024, clause 6.5.3"], ["Diversity"]],
)
def test_explain_clause_accepts_each_reference_syntax(arguments):
    output = run_command("explain", *arguments)
    assert extract_headings(output) == ["ISO/IEC 5259-2:2024 6.5.3: diversity"]
    assert "diversity.category_size: implements Div-ML-3" in output


@pytest.mark.parametrize(
    ("reference", "expected_clauses"),
    [
        ("6.5.3", ["ISO/IEC 5259-2:2024 6.5.3", "ISO 31000:2018 6.5.3", "ISO/IEC 23894:2023 6.5.3"]),
        ("transparency", ["ISO/IEC 25059:2023 5.6", "ISO/IEC 25059:2023 6.3", "NIST AI RMF 1.0 MEASURE 2.8"]),
        ("25012 5.3.1 (accuracy)", ["ISO/IEC 25012:2008 5.3.1"]),
        ("eu-ai-act Article 10(3)", ["Regulation (EU) 2024/1689 Art. 10(3)"]),
    ],
)
def test_explain_prints_every_matching_clause(reference, expected_clauses):
    headings = extract_headings(run_command("explain", reference))
    assert [heading.partition(": ")[0] for heading in headings] == expected_clauses


@pytest.mark.parametrize("reference", ["ISO/IEC 25059:2026 5.4", "eu-ai-act Art. 10(5)", ""])
def test_explain_rejects_unknown_reference(reference):
    with pytest.raises(InputError) as error:
        run_command("explain", reference)
    assert error.value.code == "cli_lookup.unknown_reference"


@pytest.mark.parametrize(
    ("command_name", "misspelled_name", "expected_name"),
    [
        ("explain", "diversity.ginni", "diversity.gini"),
        ("standards", "eu-ai", "eu-ai-act"),
        ("measures", "fairnes", "fairness"),
    ],
)
def test_misspelled_name_gets_a_suggestion(command_name, misspelled_name, expected_name):
    with pytest.raises(InputError) as error:
        run_command(command_name, misspelled_name)
    (suggestion,) = error.value.message.find_all("common.suggestion")
    assert suggestion.arguments == {"name": expected_name}


def test_markup_in_custom_map_is_printed_literally(tmp_path):
    map_path = tmp_path / "policy.yaml"
    map_path.write_text(
        "id: Acme [red]\ntitle: ':smile:'\nclauses: [{clause: 1, title: '[/x]', measures: diversity.gini}]"
    )
    map_flags = ["--map", str(map_path)]
    assert "Acme [red] :smile: 1 clause" in run_command("standards", *map_flags)
    assert "Acme [red] 1: [/x]" in run_command("explain", "Acme [red] 1", *map_flags)
    assert "Acme [red] 1 [/x] supports" in run_command("explain", "diversity.gini", *map_flags)
