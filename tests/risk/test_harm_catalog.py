"""The descriptions of the harms that concern a whole system, whose catalog codes are built from their names."""

from types import SimpleNamespace

import pytest

from square_ai.records.harm_ids import HarmId
from square_ai.risk.harm_catalog import HARM_CATALOG, describe_system_harm
from square_ai.risk.identification import RiskEvidence


def test_catalog_has_every_harm_except_those_of_fairness():
    assert set(HARM_CATALOG) == set(HarmId) - {HarmId.UNEQUAL_TREATMENT, HarmId.UNDEMONSTRATED_FAIRNESS}


@pytest.mark.parametrize("attributes", [(), ("income",)], ids=["table", "column"])
@pytest.mark.parametrize("harm", HARM_CATALOG)
def test_description_has_text_for_each_treatment_and_names_column(harm, attributes):
    finding = SimpleNamespace(measure="completeness.value", attributes=attributes)
    description = describe_system_harm(RiskEvidence(harm, (), task=None, findings=[finding]))
    definition = HARM_CATALOG[harm]
    assert tuple(treatment.option for treatment in description.treatments) == definition.treatment_options
    if definition.has_column_cause:
        assert bool(description.cause.find_all("risks_harms.columns")) == bool(attributes)
