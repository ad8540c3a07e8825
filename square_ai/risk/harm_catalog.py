"""Describing the harms that concern the system or its data as a whole. Their text is in `risks_harms.toml`."""

from dataclasses import dataclass

from square_ai.measures import MEASURES
from square_ai.messages import Message
from square_ai.records import Treatment, TreatmentOption
from square_ai.records.harm_ids import HarmId
from square_ai.risk.identification import RiskEvidence
from square_ai.risk.risk_description import RiskDescription


@dataclass(frozen=True)
class HarmDefinition:
    """Which catalog entries describe a harm, besides its title, cause and effect."""

    treatment_options: tuple[TreatmentOption, ...]
    """In the recommended order."""
    has_column_cause: bool = False
    """True if a variant of the cause names the affected columns."""


_REMOVE_OR_PREVENT: tuple[TreatmentOption, ...] = ("remove the source", "change the likelihood")
_PREVENT_OR_MITIGATE: tuple[TreatmentOption, ...] = ("change the likelihood", "change the consequences")

HARM_CATALOG = {
    HarmId.WRONG_DECISIONS: HarmDefinition((*_PREVENT_OR_MITIGATE, "avoid")),
    HarmId.ARBITRARY_TREATMENT: HarmDefinition(("remove the source", "change the consequences")),
    HarmId.FRAGILE_PREDICTIONS: HarmDefinition(_PREVENT_OR_MITIGATE),
    HarmId.DECLINE: HarmDefinition(_PREVENT_OR_MITIGATE),
    HarmId.WEAK_OVERSIGHT: HarmDefinition(("change the likelihood",)),
    HarmId.MISSING_DATA: HarmDefinition(_REMOVE_OR_PREVENT),
    HarmId.EXPOSURE: HarmDefinition(_REMOVE_OR_PREVENT, has_column_cause=True),
    HarmId.UNREPRESENTATIVE_DATA: HarmDefinition(_REMOVE_OR_PREVENT, has_column_cause=True),
    HarmId.LATE_DATA: HarmDefinition(_REMOVE_OR_PREVENT, has_column_cause=True),
    HarmId.OVERSTATED_RESULTS: HarmDefinition(("remove the source",)),
    HarmId.LEAKED_LABEL: HarmDefinition(("remove the source",)),
    HarmId.REPEATED_RECORDS: HarmDefinition(("remove the source",), has_column_cause=True),
    HarmId.FAULTY_DATA: HarmDefinition(_REMOVE_OR_PREVENT, has_column_cause=True),
    HarmId.LAPSED_ASSURANCE: HarmDefinition(("remove the source",)),
}


def describe_system_harm(evidence: RiskEvidence) -> RiskDescription:
    """Describe the risk of any harm in `HARM_CATALOG`, naming the measures and columns of its findings."""
    definition = HARM_CATALOG[evidence.harm]
    harm_key = evidence.harm.name.lower()
    measures = [MEASURES[finding.measure] for finding in evidence.findings if finding.measure in MEASURES]
    measure_titles = list(dict.fromkeys(measure.short_title.lower() for measure in measures))
    columns = list(dict.fromkeys(finding.attributes for finding in evidence.findings if finding.attributes))
    location = Message("risks_harms.columns", columns=columns) if columns else Message("risks_harms.whole_table")

    if columns and definition.has_column_cause:
        cause = Message(f"risks_harms.column_cause_{harm_key}", measure_titles=measure_titles, location=location)
    else:
        cause = Message(f"risks_harms.cause_{harm_key}", measure_titles=measure_titles, location=location)

    treatments = []
    for option in definition.treatment_options:
        option_key = "_".join(option.split())
        action = Message(f"risks_harms.treatment_{harm_key}_{option_key}", location=location)
        treatments.append(Treatment(option=option, action=action))

    return RiskDescription(
        title=Message(f"risks_harms.title_{harm_key}"),
        cause=cause,
        effect=Message(f"risks_harms.effect_{harm_key}"),
        treatments=tuple(treatments),
    )
