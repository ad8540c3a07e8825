"""An exempt group is measured, and does not affect a verdict on the data."""

import pandas as pd
import pytest
from support.audit_builders import get_finding, get_measurement

import square_ai

GROUP_SIZE = "diversity.category_size"
EXEMPTION_REASON = "The product is not sold to them"
EXEMPT_GROUP_C = {"g": {"exempt": {"c": EXEMPTION_REASON}}}


def make_group_table(**group_sizes):
    """Return a table with `group_sizes` rows per group of `g`, and two equal groups of `h`."""
    groups = [group for group, size in group_sizes.items() for _ in range(size)]
    return pd.DataFrame({"g": groups, "h": ["x", "y"] * (len(groups) // 2)})


def get_collection_scenario(evaluation):
    return evaluation.remedies.plans[0].get_scenario("criteria")


def test_exempt_undersized_group_causes_no_failure_and_needs_no_rows():
    table = make_group_table(a=300, b=300, c=2).assign(income=[1.0] * 600 + [None] * 2)
    baseline = square_ai.evaluate(table, sensitive=["g", "h"])
    assert get_finding(baseline, GROUP_SIZE).verdict == "fail"
    assert get_collection_scenario(baseline).rows == 98

    evaluation = square_ai.evaluate(table, sensitive=["g", "h"], columns=EXEMPT_GROUP_C)
    assert get_measurement(evaluation, GROUP_SIZE, ("g",)).value == pytest.approx(1 / 3)
    finding = get_finding(evaluation, GROUP_SIZE)
    assert (finding.verdict, finding.value) == ("pass", 0)
    assert finding.notes[0].code == "findings.exempt_group"
    assert finding.notes[0].arguments == {"group": ["c"], "reason": EXEMPTION_REASON}
    assert get_collection_scenario(evaluation).rows == 0
    assert not evaluation.risks


def test_non_exempt_undersized_group_still_fails():
    evaluation = square_ai.evaluate(make_group_table(a=300, b=40, c=2), sensitive=["g"], columns=EXEMPT_GROUP_C)
    finding = get_finding(evaluation, GROUP_SIZE)
    assert (finding.verdict, finding.value, finding.groups) == ("fail", 0.5, (("b",),))
    assert get_collection_scenario(evaluation).added == (0, 60, 0)


@pytest.mark.parametrize(("population", "ratio"), [({"a": 0.2, "b": 0.3, "c": 0.5}, 0.5 / 0.6), ({"c": 1}, None)])
def test_population_shares_are_rescaled_without_exempt_group(population, ratio):
    columns = {"g": EXEMPT_GROUP_C["g"] | {"population": population}}
    evaluation = square_ai.evaluate(make_group_table(a=300, b=300, c=2), sensitive=["g"], columns=columns)
    assert get_finding(evaluation, "representativeness.ratio").value == pytest.approx(ratio)


def test_missing_values_of_exempt_group_open_no_risk():
    table = make_group_table(a=300, b=300, c=20).assign(income=[1.0] * 600 + [None] * 20)
    assert get_finding(square_ai.evaluate(table, sensitive=["g"]), "completeness.by_group", ("income",)).value == 1
    assert not square_ai.evaluate(table, sensitive=["g"], columns=EXEMPT_GROUP_C).risks
