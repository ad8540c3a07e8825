"""The measure families, each with the defaults that its measures inherit."""

from dataclasses import dataclass

from square_ai.records.harm_ids import HarmId
from square_ai.records.measure_metadata import DossierSection


@dataclass(frozen=True)
class Family:
    """Defaults for the measures whose IDs share the prefix before the dot."""

    section: DossierSection = DossierSection.FURTHER
    """Where the dossier presents a measure that declares no section."""
    harm: HarmId | None = None
    """The harm that an adverse finding indicates. None selects the generic harm of the model or of the data."""
    compares_groups: bool = False
    """True if an adverse finding on sensitive attributes indicates unequal treatment instead of `harm`."""


FAMILIES = {
    "accuracy": Family(DossierSection.TABLE_QUALITY),
    "balance": Family(DossierSection.GROUP_COVERAGE),
    "completeness": Family(DossierSection.TABLE_QUALITY, HarmId.MISSING_DATA),
    "compliance": Family(DossierSection.TABLE_QUALITY),
    "confidentiality": Family(DossierSection.TABLE_QUALITY, HarmId.EXPOSURE),
    "consistency": Family(DossierSection.TABLE_QUALITY),
    "credibility": Family(DossierSection.TABLE_QUALITY),
    "currentness": Family(DossierSection.TABLE_QUALITY, HarmId.LATE_DATA),
    "diversity": Family(DossierSection.GROUP_COVERAGE),
    "effectiveness": Family(DossierSection.TABLE_QUALITY),
    "efficiency": Family(DossierSection.TABLE_QUALITY),
    "identifiability": Family(DossierSection.TABLE_QUALITY, HarmId.EXPOSURE),
    "precision": Family(DossierSection.TABLE_QUALITY),
    "relevance": Family(DossierSection.TABLE_QUALITY),
    "representativeness": Family(DossierSection.GROUP_COVERAGE, HarmId.UNREPRESENTATIVE_DATA, compares_groups=True),
    "similarity": Family(DossierSection.TABLE_QUALITY, HarmId.UNREPRESENTATIVE_DATA),
    "timeliness": Family(DossierSection.TABLE_QUALITY, HarmId.LATE_DATA),
    "traceability": Family(DossierSection.TABLE_QUALITY),
    "understandability": Family(DossierSection.TABLE_QUALITY),
    "correctness": Family(DossierSection.CORRECTNESS, HarmId.WRONG_DECISIONS),
    # The sections for these four families expect particular parts or groups, so each measure opts in.
    "fairness": Family(harm=HarmId.ARBITRARY_TREATMENT, compares_groups=True),
    "robustness": Family(harm=HarmId.FRAGILE_PREDICTIONS),
    "adaptability": Family(harm=HarmId.DECLINE),
    "controllability": Family(harm=HarmId.WEAK_OVERSIGHT),
    # It has no built-in measure: an expired attestation is a finding without a measurement.
    "attestation": Family(harm=HarmId.LAPSED_ASSURANCE),
}


def get_family(measure_id: str) -> Family:
    """Return the family of `measure_id`, or the generic defaults if `FAMILIES` does not declare it."""
    return FAMILIES.get(measure_id.partition(".")[0], Family())
