"""The tables of selection rates and scoring rates that New York City's Local Law 144 requires."""

from dataclasses import dataclass

from square_ai.records import GroupResult, Measurement
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_TABLES = 6
MAX_CATEGORIES = 32
"""The rule requires every category, so this is well above the 14 intersections of sex with race and ethnicity."""


@dataclass(frozen=True)
class HiringTable:
    measurement: Measurement
    categories: TruncatedList[GroupResult]
    """The `rates` of a category are its selection or scoring rate, and then its impact ratio."""


@dataclass(frozen=True)
class HiringSection:
    """The tables of one measure."""

    is_scoring: bool
    """True for scoring rates, and False for selection rates."""
    tables: TruncatedList[HiringTable]


def build_hiring_sections(index: EvaluationIndex) -> list[HiringSection]:
    """Return a section for each measure that has a measurement, with single attributes before intersections.

    Truncation retains the attributes that come first in `settings.sensitive`, together with their intersections.
    """
    attribute_indices = {name: position for position, name in enumerate(index.evaluation.settings.sensitive)}

    def rank_table(table: HiringTable) -> int:
        return max(attribute_indices[name] for name in table.measurement.attributes)

    sections = []
    for measure_id in index.list_measures(DossierSection.HIRING):
        measurements = sorted(index.list_output_measurements(measure_id), key=lambda result: len(result.attributes))
        if measurements:
            tables = truncate_list(map(_build_table, measurements), MAX_TABLES, rank_table)
            sections.append(HiringSection(is_scoring=measure_id.endswith("scoring"), tables=tables))
    return sections


def _build_table(measurement: Measurement) -> HiringTable:
    """Return the table of `measurement`.

    Truncation prefers the reference category, whose impact ratio is 1, and the category with the lowest ratio, which
    is `measurement.value`. The largest categories follow.
    """

    def rank_category(category: GroupResult) -> tuple[bool, int]:
        has_extreme_ratio = bool(category.rates) and category.rates[-1].value in (1, measurement.value)
        return not has_extreme_ratio, -category.n

    return HiringTable(measurement, truncate_list(measurement.groups, MAX_CATEGORIES, rank_category))
