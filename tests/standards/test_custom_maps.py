"""Loading and validation of custom maps, starting from the example in docs/standards.md."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from square_ai.errors import InputError
from square_ai.measures import MEASURES
from square_ai.standards import QualityModel

DOCUMENTATION = (Path(__file__).parents[2] / "docs" / "standards.md").read_text(encoding="utf-8")
EXAMPLE_MAP = re.findall(r"```yaml\n(.*?)```", DOCUMENTATION, re.DOTALL)[0]
EXAMPLE_ID = "Acme MRP 2025"
SUPPLY_LINE = "supply: Obtain the training table."


def load_maps(directory, *yaml_texts):
    """Write `yaml_texts` to policy0.yaml, policy1.yaml and so on, and return the quality model that includes them."""
    paths = [directory / f"policy{index}.yaml" for index in range(len(yaml_texts))]
    for path, yaml_text in zip(paths, yaml_texts, strict=True):
        path.write_text(yaml_text, encoding="utf-8")
    return QualityModel.from_maps(custom_map_paths=paths)


def get_load_error(directory, *yaml_texts):
    """Return the message of the `InputError` that loading `yaml_texts` raises."""
    with pytest.raises(InputError) as error:
        load_maps(directory, *yaml_texts)
    return error.value.message


def list_issue_locations(message, code):
    """Return the file name, line number and key of each issue with `code` in the validation error `message`."""
    return [
        (Path(issue.arguments["path"]).name, issue.arguments["line_number"], issue.arguments["cause"].arguments["key"])
        for issue in message.find_all("settings.at_line")
        if issue.find_all(code)
    ]


def test_documented_example_adds_clauses_and_citations(tmp_path):
    model = load_maps(tmp_path, EXAMPLE_MAP)
    assert [(clause.clause, clause.source, clause.is_characteristic) for clause in model.clauses[-2:]] == [
        ("4.1", "user", False),
        ("4.10", "user", True),
    ]
    assert {"completeness.value", "consistency.format", "consistency.duplicates"} <= set(model.clauses[-1].measure_ids)
    (citation,) = (
        citation for citation in model.get_citations("completeness.value") if citation.standard == EXAMPLE_ID
    )
    assert (citation.relation, citation.measure_id) == ("implements", "DQ-1")
    assert EXAMPLE_ID not in [standard.id for standard in QualityModel.from_maps().standards]


def test_measure_registered_after_first_load_can_be_cited(tmp_path, monkeypatch):
    QualityModel.from_maps()
    monkeypatch.setitem(MEASURES, "acme.margin", replace(MEASURES["diversity.gini"], id="acme.margin"))
    model = load_maps(tmp_path, EXAMPLE_MAP.replace("fairness.equalized_odds", "acme.margin"))
    assert [citation.clause for citation in model.get_citations("acme.margin")] == ["4.1"]


def test_inherited_measure_has_relation_supports(tmp_path):
    yaml_text = "id: Acme\ntitle: Policy\nfollows: ISO/IEC TS 4213:2022\nclauses: [{clause: 1, title: accuracy}]"
    links = load_maps(tmp_path, yaml_text).clauses[-1].links
    assert {measure_id: link.relation for measure_id, link in links.items()} == {"correctness.accuracy": "supports"}


@pytest.mark.parametrize(
    "map_id", ["ISO/IEC 25012:2008", "iso25012", "ISO/IEC 25059:2026", "EN ISO 5259–2", "EU AI Act", "NIST AI RMF"]
)
def test_id_resembling_builtin_standard_is_rejected(tmp_path, map_id):
    message = get_load_error(tmp_path, EXAMPLE_MAP.replace(EXAMPLE_ID, map_id))
    assert list_issue_locations(message, "standards.reserved_id") == [("policy0.yaml", 1, "id")]


def test_duplicate_map_id_is_rejected(tmp_path):
    message = get_load_error(tmp_path, EXAMPLE_MAP, EXAMPLE_MAP)
    assert list_issue_locations(message, "standards.duplicate_id") == [("policy1.yaml", 1, "id")]


@pytest.mark.parametrize(
    ("original", "replacement", "code", "line_number", "key", "arguments"),
    [
        ("clauses:", "source: primary\nclauses:", "reserved_source", 3, "source", {"source": "primary"}),
        ("characteristic: true", "source: primary", "reserved_source", 10, "clauses.source", {"source": "primary"}),
        ("clauses:", "follows: ISO 25012\nclauses:", "unknown_followed_map", 3, "follows", {"id": "ISO 25012"}),
        (
            "consistency.*",
            "consistent.*",
            "unknown_measure",
            14,
            "clauses.measures.consistent.*",
            {"name": "consistent.*"},
        ),
        ("*: supports", "*: implements", "invalid_family_link", 8, "clauses", {"pattern": "consistency.*"}),
        (SUPPLY_LINE, "", "missing_supply", 10, "clauses.characteristic", {}),
        (SUPPLY_LINE, "includes: [x]", "unknown_included_clause", 11, "clauses.includes", {"title": "x"}),
        (
            "4.10\n    title: fit data",
            "4.1\n    title: equal error rates",
            "duplicate_clause",
            8,
            "clauses",
            {"clause": "4.1", "title": "equal error rates"},
        ),
    ],
)
def test_invalid_entry_is_reported_with_location(tmp_path, original, replacement, code, line_number, key, arguments):
    message = get_load_error(tmp_path, EXAMPLE_MAP.replace(original, replacement))
    assert list_issue_locations(message, f"standards.{code}") == [("policy0.yaml", line_number, key)]
    (cause,) = message.find_all(f"standards.{code}")
    assert {name: cause.arguments[name] for name in arguments} == arguments


def test_misspelled_measure_gets_suggestion(tmp_path):
    message = get_load_error(tmp_path, EXAMPLE_MAP.replace("equalized_odds", "equal_odds"))
    (cause,) = message.find_all("standards.unknown_measure")
    assert cause.arguments["suggestion"].arguments == {"name": "fairness.equalized_odds"}


def test_misspelled_key_gets_suggestion(tmp_path):
    message = get_load_error(tmp_path, EXAMPLE_MAP.replace("summary:", "sumary:"))
    assert list_issue_locations(message, "settings.misspelled_key") == [("policy0.yaml", 6, "clauses.sumary")]
    (suggestion,) = message.find_all("common.suggestion")
    assert suggestion.arguments == {"name": "summary"}


def test_unknown_relation_error_lists_valid_relations(tmp_path):
    message = get_load_error(tmp_path, EXAMPLE_MAP.replace("*: supports", "*: proves"))
    (cause,) = message.find_all("settings.unexpected_value")
    assert cause.arguments["expected"] == "'implements', 'adapts' or 'supports'"
    assert cause.arguments["actual"].arguments == {"value": "proves"}
