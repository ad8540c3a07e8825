"""Risk IDs are keys in users' workbooks, so they must never change."""

import pytest
from support.audit_builders import audit_table, make_error_free_table

from square_ai.records.harm_ids import HarmId
from square_ai.risk.identification import RiskEvidence

# The ID of each harm without attributes. All but the last are those of version 0.1.0.
RELEASED_RISK_IDS = {
    HarmId.UNEQUAL_TREATMENT: "R-60732B",
    HarmId.WRONG_DECISIONS: "R-1EBD1F",
    HarmId.ARBITRARY_TREATMENT: "R-15146D",
    HarmId.FRAGILE_PREDICTIONS: "R-C90308",
    HarmId.DECLINE: "R-A7CBC0",
    HarmId.WEAK_OVERSIGHT: "R-30E936",
    HarmId.MISSING_DATA: "R-779640",
    HarmId.EXPOSURE: "R-716082",
    HarmId.UNREPRESENTATIVE_DATA: "R-2F6C3E",
    HarmId.LATE_DATA: "R-682837",
    HarmId.OVERSTATED_RESULTS: "R-252A13",
    HarmId.LEAKED_LABEL: "R-12B04A",
    HarmId.REPEATED_RECORDS: "R-A15909",
    HarmId.FAULTY_DATA: "R-5724FC",
    HarmId.LAPSED_ASSURANCE: "R-1BDC39",
    HarmId.UNDEMONSTRATED_FAIRNESS: "R-CB6735",
}


def test_risk_id_of_each_harm_equals_released_id():
    assert {harm: RiskEvidence(harm, (), task=None).risk_id for harm in HarmId} == RELEASED_RISK_IDS


@pytest.mark.parametrize("attributes", [("race", "sex"), ("sex", "race")])
def test_risk_id_ignores_attribute_order(attributes):
    assert RiskEvidence(HarmId.UNEQUAL_TREATMENT, attributes, task=None).risk_id == "R-51999A"


def test_audit_stores_released_risk_id_and_harm_id():
    (risk,) = audit_table(make_error_free_table(a=(600, 1000), b=(200, 1000)), favorable=1).risks
    assert (risk.id, risk.harm) == ("R-5BF7EA", "unequal treatment")
