"""The identifiers of the harms that findings indicate."""

from enum import StrEnum, unique


@unique
class HarmId(StrEnum):
    """The identifier of a harm, stored as `Risk.harm`.

    Never change a value: risk IDs are hashes of it, and users' workbooks are keyed by risk ID. The values are not
    display text, which is in `square_ai.risk.harm_catalog`.
    """

    UNEQUAL_TREATMENT = "unequal treatment"
    UNDEMONSTRATED_FAIRNESS = "fairness not demonstrated"
    WRONG_DECISIONS = "wrong decisions"
    ARBITRARY_TREATMENT = "arbitrary treatment"
    FRAGILE_PREDICTIONS = "fragile predictions"
    DECLINE = "decline"
    WEAK_OVERSIGHT = "weak oversight"
    MISSING_DATA = "missing data"
    EXPOSURE = "exposure"
    UNREPRESENTATIVE_DATA = "unrepresentative data"
    LATE_DATA = "late data"
    OVERSTATED_RESULTS = "overstated results"
    LEAKED_LABEL = "leaked label"
    REPEATED_RECORDS = "repeated records"
    FAULTY_DATA = "faulty data"
    LAPSED_ASSURANCE = "lapsed assurance"
