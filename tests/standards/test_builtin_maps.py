"""The built-in maps are complete, cite only confirmed clause numbers, and agree with the measures and settings."""

import re
from collections import Counter
from pathlib import Path

import pytest

from square_ai.errors import InputError
from square_ai.measures import MEASURES
from square_ai.settings import Settings
from square_ai.settings.validation_errors import iter_section_keys
from square_ai.settings.yaml_loader import read_yaml_document
from square_ai.standards import QualityModel, list_frameworks
from square_ai.standards.builtin_maps import CORE_MAP_NAMES, load_core_maps, load_crosswalk_maps

MAP_DIRECTORY = Path(__file__).parents[2] / "standards_map"
FULL_MODEL = QualityModel.from_maps(list_frameworks())
BUILTIN_MEASURES = [measure for measure in MEASURES.values() if measure.formula.__module__.startswith("square_ai.")]

# Add a clause number only after checking it against a source for that edition of the standard.
RISK_CLAUSES = "6.3 6.3.4 6.4.2 6.4.3 6.4.4 6.5.2 6.5.3 6.6 6.7"
CONFIRMED_CLAUSES = {
    "ISO/IEC 25012:2008": "5.3.1 " * 5 + "5.3.2 " * 7 + "5.3.3 5.3.3 5.3.3",
    "ISO/IEC 25024:2015": "8.2 8.3 8.4 8.5 8.6 8.7 8.8 8.9 8.10 8.11 8.12 8.13 8.14 8.15 8.16",
    "ISO/IEC 5259-2:2024": "6.2.1 6.2.2 6.2.3 6.2.4 6.2.5 6.3.1 6.3.2 6.3.3 6.3.4 6.3.5 6.3.6 6.4.1 6.4.2 6.4.3 "
    "6.5.1 6.5.2 6.5.3 6.5.4 6.5.5 6.5.6 6.5.7 6.5.8 6.5.9",
    "ISO/IEC 25059:2023": "5.2 5.3 5.4 5.5 5.6 5.7 6.2 6.3",
    "ISO/IEC 25010:2011": "4.1.3 4.1.4 4.2.1 4.2.4 4.2.5 4.2.6",
    "ISO/IEC TS 4213:2022": "5.3.2 5.3.7 5.3.9 5.3.13 6 6.2.2 6.2.3 6.2.4 6.2.5 6.2.6 6.2.7 6.3.6",
    "ISO/IEC TR 24027:2021": "6.3 6.3.3 6.3.4 6.3.5 6.3.7 6.4.2 7.3 7.4 7.5 7.6",
    "ISO/IEC TS 12791:2024": "5.1.5 5.1.6 5.2.4 5.3.2 5.3.3 6.2 6.3",
    "ISO 31000:2018": RISK_CLAUSES,
    "ISO/IEC 23894:2023": RISK_CLAUSES,
    "ISO/IEC 27002:2022": "5.12 5.33 5.34 8.11 8.12 8.13 8.16 8.33",
}


def list_clauses(standard_id):
    return [clause for clause in FULL_MODEL.clauses if standard_id in clause.standard]


def get_cited_titles(measure_id):
    return {citation.title for citation in FULL_MODEL.get_citations(measure_id)}


def test_core_maps_contain_only_confirmed_clauses():
    clause_numbers = {
        standard.id: " ".join(clause.clause for clause in list_clauses(standard.id))
        for standard in QualityModel.from_maps().standards
    }
    assert clause_numbers == CONFIRMED_CLAUSES


def test_core_map_names_include_every_map_file():
    assert {path.stem for path in MAP_DIRECTORY.glob("*.yaml")} == set(CORE_MAP_NAMES)


def test_libyaml_and_pure_parser_give_equal_documents():
    path = MAP_DIRECTORY / "iso-25024.yaml"
    assert read_yaml_document(path, is_builtin=True) == read_yaml_document(path)


def test_quality_models_have_expected_characteristics():
    characteristics = {(clause.standard, clause.title) for clause in FULL_MODEL.clauses if clause.is_characteristic}
    assert Counter(standard_id for standard_id, _ in characteristics) == {
        "ISO/IEC 25012:2008": 15,
        "ISO/IEC 5259-2:2024": 23,
        "ISO/IEC 25059:2023": 8,
    }
    assert all(title.islower() for _, title in characteristics)
    assert [clause.title for clause in list_clauses("25024")] == [clause.title for clause in list_clauses("25012")]
    assert ("ISO/IEC 5259-2:2024", "confidentiality") not in characteristics


def test_every_clause_has_summary_and_source():
    assert [clause for clause in FULL_MODEL.clauses if not clause.summary or clause.source == "user"] == []
    ai_act_sources = {(clause.clause.split()[0], clause.source) for clause in list_clauses("2024/1689")}
    assert ai_act_sources == {("Art.", "primary"), ("Annex", "secondary")}


def test_required_inputs_name_only_existing_settings():
    settings_keys = {key for section in iter_section_keys(Settings) for key in section.keys}
    for clause in FULL_MODEL.clauses:
        assert bool(clause.required_inputs) == clause.is_characteristic
        assert set(re.findall("`(.*?)`", clause.required_inputs or "")) <= settings_keys


def test_every_measure_pattern_matches_builtin_measure():
    maps = (load_core_maps() | load_crosswalk_maps(list_frameworks())).values()
    entries = [entry for standard_map in maps for entry in standard_map.clauses]
    patterns = {pattern for entry in entries for pattern in entry.measures}
    valid_patterns = {pattern for measure in BUILTIN_MEASURES for pattern in (measure.id, f"{measure.family}.*")}
    assert patterns - valid_patterns == set()


def test_every_builtin_measure_is_linked_to_characteristic():
    characteristics = [clause for clause in FULL_MODEL.clauses if clause.is_characteristic]
    linked_ids = {measure_id for clause in characteristics for measure_id in clause.measure_ids}
    assert {measure.id for measure in BUILTIN_MEASURES} - linked_ids == set()


def test_citations_are_sorted_by_specificity():
    citations = QualityModel.from_maps().get_citations("completeness.feature")
    assert [(citation.standard, citation.clause, citation.relation, citation.measure_id) for citation in citations] == [
        ("ISO/IEC 5259-2:2024", "6.2.2", "implements", "Com-ML-3"),
        ("ISO/IEC 25024:2015", "8.3", "implements", "Com-I-2"),
        ("ISO/IEC 25012:2008", "5.3.1", "supports", None),
        ("ISO/IEC TR 24027:2021", "6.3.5", "supports", None),
    ]


def test_correctness_is_linked_to_equalized_odds_but_not_statistical_parity():
    assert {"functional correctness", "functional suitability"} <= get_cited_titles("fairness.equalized_odds")
    assert "freedom from risk" in get_cited_titles("fairness.statistical_parity")
    assert "functional correctness" not in get_cited_titles("fairness.statistical_parity")


def test_crosswalk_is_loaded_once_and_only_when_named():
    standards = QualityModel.from_maps(["nist-ai-rmf", "nist-ai-rmf"]).standards
    assert [standard.id for standard in standards] == [*CONFIRMED_CLAUSES, "NIST AI RMF 1.0"]


def test_unknown_framework_raises_error_with_suggestion():
    with pytest.raises(InputError) as error:
        QualityModel.from_maps(["eu-act"])
    (cause,) = error.value.message.find_all("standards.unknown_framework")
    assert cause.arguments["name"] == "eu-act"
    assert cause.arguments["suggestion"].arguments == {"name": "eu-ai-act"}
