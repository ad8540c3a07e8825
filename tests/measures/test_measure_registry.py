"""Registering and selecting measures, including user-defined ones."""

import pytest
from support.audit_builders import audit_table, get_finding, get_measurement, make_confusion_table

import square_ai
from square_ai.measures import MEASURES, proportion, select_measures
from square_ai.settings import MeasureParameters
from square_ai.summaries import Confusion, Distribution


@pytest.fixture(autouse=True)
def restored_registry():
    """Remove the measures that a test registers."""
    built_in_measures = dict(MEASURES)
    yield
    MEASURES.clear()
    MEASURES.update(built_in_measures)


def register_constant_measure(measure_id, value=1, docstring="A constant.", title="Constant", **keywords):
    """Register a measure that always returns `value`, and return its entry."""

    def compute_constant(distribution):
        return value

    compute_constant.__doc__ = docstring
    square_ai.measure(measure_id, title=title, needs=Distribution, **keywords)(compute_constant)
    return MEASURES[measure_id]


def test_custom_measures_are_judged_and_cite_custom_map(tmp_path):
    @square_ai.measure("policy.alarms", title="False alarms", needs=Confusion, better="lower")
    def false_alarms(confusion):
        """Formula: FP / rows."""
        return proportion(confusion.fp, confusion.tn + confusion.fp + confusion.fn + confusion.tp)

    @square_ai.measure("policy.smallest", title="Smallest group", needs=Distribution, range=(0, None))
    def smallest_group(distribution):
        """Formula: min n."""
        return distribution.sizes.min()

    map_path = tmp_path / "policy.yaml"
    map_path.write_text(
        "id: Model policy 2026\ntitle: Model policy\nclauses:\n"
        "  - {clause: '4.1', title: Alarms, summary: Few false alarms., measures: [policy.alarms]}\n"
    )
    criteria = {"policy.alarms": {"max": 0.05}, "policy.smallest": {"min": 300, "attributes": ["g"]}}
    table = make_confusion_table(a=(400, 200, 0, 200), b=(100, 50, 0, 50))
    evaluation = audit_table(table, criteria=criteria, maps=[map_path])

    alarm_finding = get_finding(evaluation, "policy.alarms", [])
    size_finding = get_finding(evaluation, "policy.smallest")
    assert get_measurement(evaluation, "policy.alarms").value == 0.25
    assert (alarm_finding.verdict, size_finding.verdict) == ("fail", "fail")
    assert [(citation.standard, citation.clause) for citation in alarm_finding.clauses] == [
        ("Model policy 2026", "4.1")
    ]
    finding_ids_with_risk = {finding_id for risk in evaluation.risks for finding_id in risk.findings}
    assert {alarm_finding.id, size_finding.id} <= finding_ids_with_risk


@pytest.mark.parametrize(
    ("measure_id", "docstring", "expected_code"),
    [
        ("diversity.gini", "A constant.", "measures.duplicate_id"),
        ("Constant", "A constant.", "measures.invalid_id"),
        ("policy.constant", None, "measures.missing_docstring"),
    ],
)
def test_invalid_registration_raises_input_error(measure_id, docstring, expected_code):
    with pytest.raises(square_ai.InputError) as error:
        register_constant_measure(measure_id, docstring=docstring)
    assert error.value.code == expected_code
    assert error.value.message.arguments == {"measure_id": measure_id}


def test_unknown_keyword_only_parameter_raises_input_error():
    def compute_scaled_size(distribution, *, scale):
        """Formula: `scale` × rows."""
        return scale * distribution.sizes.sum()

    with pytest.raises(square_ai.InputError) as error:
        square_ai.measure("policy.scaled", title="Scaled size", needs=Distribution)(compute_scaled_size)
    assert (error.value.code, error.value.message.arguments["name"]) == ("measures.unknown_parameter", "scale")
    assert "policy.scaled" not in MEASURES


def test_module_can_replace_its_measure():
    register_constant_measure("policy.constant", title="First")
    assert register_constant_measure("policy.constant", title="Second").title == "Second"


def test_plain_strings_become_messages():
    measure = register_constant_measure("policy.constant", title="Policy: size", supply="a table", counts="rows pass")
    assert (measure.title, measure.title.code) == ("Policy: size", "measure_titles.policy.constant")
    assert measure.short_title == "Policy"
    assert (measure.required_inputs, measure.required_inputs.is_verbatim) == ("a table", True)
    assert (measure.ratio_description, measure.ratio_description.is_verbatim) == ("rows pass", True)


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_non_finite_formula_value_becomes_undefined_result(value):
    measure = register_constant_measure("policy.constant", value)
    result = measure.compute_result(summary=None, method=None, parameters=MeasureParameters())
    assert (result.value, result.reason.code) == (None, "measures.non_finite_value")


def test_select_measures_returns_registration_order():
    selected_ids = [measure.id for measure in select_measures(("controllability", "correctness.accuracy"))]
    assert selected_ids == ["correctness.accuracy", "controllability.override_rate"]


def test_select_measures_with_unknown_name_suggests_nearest():
    with pytest.raises(square_ai.InputError, match="Did you mean `fairness`") as error:
        select_measures(("fairnes",))
    assert (error.value.code, error.value.message.arguments["name"]) == ("measures.unknown_measure", "fairnes")
