"""The chapter on the audit's scope: the column settings, the rules and the criteria."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.records import Criterion
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by
from square_ai.reports.truncation import TruncatedList, truncate_list
from square_ai.settings.quality_settings import ColumnSettings, RuleSettings

MAX_COLUMNS = 16
MAX_RULES = 12
_DOCUMENTATION_FIELDS = {"description", "reason", "source", "legal_basis"}
"""The fields of `ColumnSettings` that neither transform nor constrain the values."""


class ConfiguredColumn(NamedTuple):
    name: str
    settings: ColumnSettings


class NamedRule(NamedTuple):
    name: str
    settings: RuleSettings


class CriterionRow(NamedTuple):
    criterion: Criterion
    measure_titles: list[str]
    """The measures that have this criterion."""


@dataclass(frozen=True)
class ScopeView:
    configured_columns: TruncatedList[ConfiguredColumn]
    """The columns whose settings transform or constrain their values. Truncation prefers those with a role."""
    rules: TruncatedList[NamedRule]
    """Truncation prefers the regulatory rules."""
    criterion_rows: list[CriterionRow]
    disabled_measure_titles: list[str]
    """The measures whose default criteria the settings disable."""

    def find_criterion_number(self, criterion: Criterion) -> int | None:
        """Return the number by which findings cite `criterion`: its row, starting at 1, or None if it has no row."""
        key = _to_criterion_key(criterion)
        for number, row in enumerate(self.criterion_rows, start=1):
            if _to_criterion_key(row.criterion) == key:
                return number
        return None


def build_scope_view(index: EvaluationIndex) -> ScopeView:
    settings = index.evaluation.settings
    role_columns = {settings.label, settings.prediction, settings.score, *settings.sensitive}
    configured_columns = [
        ConfiguredColumn(name, column_settings)
        for name, column_settings in settings.columns.items()
        if column_settings.model_dump(exclude_defaults=True, exclude=_DOCUMENTATION_FIELDS)
    ]
    rules = [NamedRule(name, rule_settings) for name, rule_settings in settings.rules.items()]
    criterion_rows = [
        CriterionRow(criteria[0], [index.get_title(criterion.measure) for criterion in criteria])
        for criteria in group_by(index.evaluation.criteria, _to_criterion_key).values()
    ]
    return ScopeView(
        configured_columns=truncate_list(
            configured_columns, MAX_COLUMNS, lambda column: column.name not in role_columns
        ),
        rules=truncate_list(rules, MAX_RULES, lambda rule: not rule.settings.regulatory),
        criterion_rows=criterion_rows,
        disabled_measure_titles=[
            index.get_title(measure_id) for measure_id, criteria in settings.criteria.items() if not criteria
        ],
    )


def _to_criterion_key(criterion: Criterion) -> Criterion:
    """Return `criterion` without its measure, so that the same criterion on different measures compares equal."""
    return criterion.with_changes(measure="")
