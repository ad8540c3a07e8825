"""The metadata by which later stages select measures, so that they need no lists of measure IDs."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from square_ai.settings import FrozenModel

JUDGED_METHOD = "max_min"
"""The disparity method that criteria apply to. The other methods are only reported."""

Unit = Literal["share", "number", "count", "prediction"]
"""How a value is formatted. "prediction" is the unit of the mean prediction, which depends on the task."""
NotionScope = Literal["individual", "group", "subgroup"]
Bias = Literal["preserves", "transforms"]
"""A fairness notion preserves bias if it conditions on the label, or compares the prediction with it (Wachter,
Mittelstadt and Russell)."""

_FORMULA_PREFIX = "Formula: "
_BACK_REFERENCE = re.compile(r"\b(such|each is|their rates|clusters|vectors|a tenth|bins' shares)\b")
"""Matches a formula that depends on the docstring's first paragraph, such as "such cells / rows"."""


class Chapter(StrEnum):
    """A chapter of the dossier that presents measurements."""

    INPUT_QUALITY = "input_quality"
    CORRECTNESS = "correctness"
    FAIRNESS = "fairness"
    INDIVIDUALS = "individuals"
    OPERATION = "operation"
    HIRING = "hiring"
    FURTHER = "further"


class DossierSection(StrEnum):
    """The table or figure that presents a measure, as `chapter/section`.

    `TABLE_QUALITY`, `GROUP_COVERAGE`, `CORRECTNESS`, `PERIOD_CHANGES` and `FURTHER` are result tables that accept any
    measure. The other sections expect the `parts` or `groups` that their built-in measures return.
    `DATASET_COMPARISON` and `FAIRNESS_DETAILS` have a dedicated figure for each of their measures.
    """

    TABLE_QUALITY = "input_quality/table_quality"
    COLUMN_FAULTS = "input_quality/column_faults"
    DECLARED_CHECKS = "input_quality/declared_checks"
    GROUP_COVERAGE = "input_quality/group_coverage"
    BALANCE_INDICES = "input_quality/balance_indices"
    DATASET_COMPARISON = "input_quality/dataset_comparison"
    CORRECTNESS = "correctness/results"
    CLASS_METRICS = "correctness/class_metrics"
    RATE_GAPS = "fairness/rate_gaps"
    OTHER_GAPS = "fairness/other_gaps"
    SCORE_GAPS = "fairness/score_gaps"
    FAIRNESS_DETAILS = "fairness/details"
    INDIVIDUALS = "individuals/individuals"
    CAUSES = "individuals/causes"
    ROBUSTNESS = "operation/robustness"
    TRENDS = "operation/trends"
    PERIOD_CHANGES = "operation/period_changes"
    OVERRIDES = "operation/overrides"
    HIRING = "hiring/tables"
    FURTHER = "further/results"

    @property
    def chapter(self) -> Chapter:
        return Chapter(self.value.partition("/")[0])


class DisplayOptions(FrozenModel):
    """How a measure is presented within its section."""

    order: int = 0
    """The sort key within the section. Measures with equal keys keep their registration order."""
    always_shown: bool = False
    """True if the chapter's main table includes the measure even when it has no finding."""
    headline: bool = False
    """True if a comparison of two audits reports the measure's change even when it is not significant."""
    part_priority: Literal["magnitude", "lowest", "extremes"] = "magnitude"
    """Which parts a truncated figure keeps: the largest absolute values, the lowest, or the lowest and the highest."""
    part_heading: str | None = None
    """The heading of the table column that names the measurement's parts."""
    value_heading: str | None = None
    """The heading of the table column that holds the values."""
    note: str | None = None
    """The compared quantity, printed beside the title in the table of gaps."""
    numeric_label_note: str | None = None
    """Replaces `note` when the label is numeric."""


@dataclass(frozen=True)
class ParsedDocstring:
    """The parts of a measure's docstring that the dossier prints separately."""

    synopsis: str
    """The first sentence."""
    formula: str
    """A self-contained statement of the formula."""


def parse_docstring(docstring: str) -> ParsedDocstring:
    """Split a measure's `docstring` into its synopsis and its formula.

    The formula is the paragraph that starts with "Formula: ", preceded by the first paragraph if it refers to that.
    If there is no such paragraph, the formula is the whole of `docstring`.
    """
    paragraphs = [" ".join(paragraph.split()) for paragraph in docstring.split("\n\n")]
    first_sentence, separator, _ = " ".join(docstring.split()).partition(". ")
    synopsis = (first_sentence + separator).strip()
    formula = next((paragraph for paragraph in paragraphs if paragraph.startswith(_FORMULA_PREFIX)), None)
    if formula is None:
        return ParsedDocstring(synopsis, " ".join(paragraphs))
    if _BACK_REFERENCE.search(formula):
        return ParsedDocstring(synopsis, f"{paragraphs[0]} {formula}")
    return ParsedDocstring(synopsis, formula.removeprefix(_FORMULA_PREFIX))
