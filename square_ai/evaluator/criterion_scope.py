"""Which of a measure's measurements a default criterion applies to."""

from enum import Enum

from square_ai.settings import Settings
from square_ai.summaries import Summary
from square_ai.summaries.feature_statistics import ColumnShift


class CriterionScope(Enum):
    """The values are those of the key `scope` in `standards_map/criteria/`."""

    UNRESTRICTED = None
    EACH_SENSITIVE_ATTRIBUTE = "each sensitive attribute"
    FULL_INTERSECTION = "the full intersection"
    ANY_INTERSECTION = "two or more attributes"
    ID_COLUMN = "the id column"
    STATIONARY_COLUMN = "columns other than identifiers and dates"
    CATEGORICAL_COLUMN = "categorical columns other than identifiers"
    DECLARED = "what is declared"
    SELECTED_NOTION = "choosing it under judge_by"
    """Every measurement, but only if `judge_by` selects the measure."""

    def list_attributes(self, settings: Settings) -> list[tuple[str, ...]] | None:
        """Return the attributes of each measurement in this scope, or None if `settings` do not determine them."""
        match self:
            case CriterionScope.EACH_SENSITIVE_ATTRIBUTE:
                return [(attribute,) for attribute in settings.sensitive]
            case CriterionScope.FULL_INTERSECTION:
                return [settings.sensitive]
            case CriterionScope.ID_COLUMN:
                return [] if settings.id is None else [(settings.id,)]
        return None

    def contains(self, summary: Summary, settings: Settings) -> bool:
        """Return True if a measurement on `summary` is in this scope."""
        if self is CriterionScope.ANY_INTERSECTION:
            return len(summary.attributes) > 1
        if self is CriterionScope.DECLARED:
            return summary.is_declared
        if self is CriterionScope.STATIONARY_COLUMN:
            return isinstance(summary, ColumnShift) and not summary.is_identifier_or_date
        if self is CriterionScope.CATEGORICAL_COLUMN:
            return isinstance(summary, ColumnShift) and bool(summary.categories) and not summary.is_identifier_or_date
        scope_attributes = self.list_attributes(settings)
        return scope_attributes is None or summary.attributes in scope_attributes
