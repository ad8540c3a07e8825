"""A measure's metadata, and the defaults that a new measure inherits."""

import json
from pathlib import Path

import pytest
from support.audit_builders import audit_table, get_finding, make_confusion_table

import square_ai
from square_ai.evaluator.criteria import get_default_max_gap
from square_ai.measures import MEASURES, select_measures, share
from square_ai.measures.measure_families import FAMILIES
from square_ai.records.format_1_definitions import upgrade_definition
from square_ai.records.harm_ids import HarmId
from square_ai.records.measure_metadata import Chapter, DossierSection, ParsedDocstring, parse_docstring
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.summaries import Confusion, TableProfile

FORMAT_1_SAMPLE = Path(__file__).parents[1] / "records" / "samples" / "format-1" / "evaluation.json"


@pytest.fixture
def register_trial_measure():
    """Return a function that registers a measure with the constant value 1/4 until the test ends."""
    measure_ids = []

    def register_measure(measure_id, **keywords):
        @square_ai.measure(measure_id, title="Trial", better="lower", counts="rows are flagged", **keywords)
        def flagged_share(summary):
            """The share of flagged rows."""
            return share(25, 100, "there are no rows")

        measure_ids.append(measure_id)

    yield register_measure
    for measure_id in measure_ids:
        del MEASURES[measure_id]


@pytest.mark.parametrize(
    ("measure_id", "keywords", "expected_chapter", "expected_harm"),
    [
        ("identifiability.trial", {"needs": TableProfile}, Chapter.INPUT_QUALITY, HarmId.EXPOSURE),
        ("correctness.trial", {"needs": Confusion}, Chapter.CORRECTNESS, HarmId.WRONG_DECISIONS),
        ("robustness.trial", {"needs": Confusion}, Chapter.FURTHER, HarmId.FRAGILE_PREDICTIONS),
        ("policy.trial", {"needs": TableProfile}, Chapter.FURTHER, HarmId.FAULTY_DATA),
        ("policy.trial", {"needs": Confusion}, Chapter.FURTHER, HarmId.WRONG_DECISIONS),
        (
            "policy.trial",
            {"needs": TableProfile, "section": DossierSection.TABLE_QUALITY, "harm": HarmId.LATE_DATA},
            Chapter.INPUT_QUALITY,
            HarmId.LATE_DATA,
        ),
    ],
)
def test_new_measure_gets_chapter_harm_and_statement(
    register_trial_measure, measure_id, keywords, expected_chapter, expected_harm
):
    register_trial_measure(measure_id, **keywords)
    evaluation = audit_table(
        make_confusion_table(a=(40, 10, 10, 40)), only=[measure_id], criteria={measure_id: {"max": 0.1}}
    )
    chapter_measurements = EvaluationIndex(evaluation).list_measurements(expected_chapter)
    assert [measurement.measure for measurement in chapter_measurements] == [measure_id]
    assert [risk.harm for risk in evaluation.risks] == [expected_harm]
    assert get_finding(evaluation, measure_id, []).statement == "25 of 100 rows are flagged (25%)."


def test_each_built_in_measure_has_declared_family_and_section():
    assert {measure.family for measure in MEASURES.values()} <= set(FAMILIES)
    assert [measure.id for measure in MEASURES.values() if measure.section is DossierSection.FURTHER] == []


def test_exactly_the_fairness_measures_have_notion_profiles():
    assert [measure for measure in MEASURES.values() if measure.notion_profile] == select_measures(("fairness",))


def test_default_max_gap_is_read_from_default_criteria():
    assert get_default_max_gap() == 0.10


@pytest.mark.parametrize(
    ("docstring", "expected"),
    [
        ("First. Second.\n\nFormula: a /\nb.\n\nUndefined if b is 0.", ParsedDocstring("First.", "a / b.")),
        ("Empty cells.\n\nFormula: such / all.", ParsedDocstring("Empty cells.", "Empty cells. Formula: such / all.")),
        ("No formula\n\nat all", ParsedDocstring("No formula at all", "No formula at all")),
    ],
)
def test_docstring_is_split_into_synopsis_and_formula(docstring, expected):
    assert parse_docstring(docstring) == expected


def test_format_1_definitions_get_the_registered_metadata():
    definitions = square_ai.load(FORMAT_1_SAMPLE).definitions
    assert len(definitions) == len(json.loads(FORMAT_1_SAMPLE.read_bytes())["definitions"]) > 0
    for definition in definitions:
        measure = MEASURES[definition.id]
        expected = (measure.section, measure.unit, measure.display)
        assert (definition.section, definition.unit, definition.display) == expected


@pytest.mark.parametrize(
    ("measure_id", "expected_section"),
    [("balance.custom", DossierSection.GROUP_COVERAGE), ("policy.custom", DossierSection.FURTHER)],
)
def test_format_1_custom_measure_gets_family_defaults(measure_id, expected_section):
    upgraded = upgrade_definition({"id": measure_id, "description": "Formula: a / b.", "range": [0, None]})
    assert (upgraded["section"], upgraded["unit"], upgraded["formula"]) == (expected_section, "number", "a / b.")


@pytest.mark.parametrize("definition", [None, {}, {"id": 1, "description": "Text."}])
def test_malformed_format_1_definition_is_left_for_validation(definition):
    assert upgrade_definition(definition) == definition
