"""SQL for sample weights, and for fixed-point sums that, unlike sums of floats, do not depend on the row order."""

import math
from collections.abc import Iterable, Mapping

from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.errors import InputError
from square_ai.messages import Message

# A term is split into two integers: the high part has its first 30 fractional bits, and the low part the next 50.
_HIGH_SCALE = f"{2.0**30:.17e}"
_LOW_SCALE = f"{2.0**50:.17e}"


def build_partial_sums(terms: Mapping[str, str]) -> list[str]:
    """Return aggregates that sum the high and low parts of the SQL `terms`, as `{name}_high` and `{name}_low`.

    No term may exceed 2³² in magnitude. `build_total_sum` combines the parts.
    """
    aggregates = []
    for name, term in terms.items():
        scaled_term = f"({term}) * {_HIGH_SCALE}"
        high_part = f"FLOOR({scaled_term})"
        low_part = f"({scaled_term} - {high_part}) * {_LOW_SCALE}"
        aggregates.append(f"COALESCE(SUM(CAST({high_part} AS BIGINT)), 0) AS {name}_high")
        aggregates.append(f"COALESCE(SUM(CAST({low_part} AS BIGINT)), 0) AS {name}_low")
    return aggregates


def list_partial_sum_aliases(term_names: Iterable[str]) -> list[str]:
    """Return the aliases that `build_partial_sums` gives the parts of `term_names`."""
    return [alias for name in term_names for alias in (f"{name}_high", f"{name}_low")]


def build_total_sum(term_name: str, condition: str = "TRUE") -> str:
    """Return the aggregate that adds up the partial sums of `term_name` where `condition` holds, as a double."""
    high_sum, low_sum = (
        f"CAST(SUM(CASE WHEN {condition} THEN {alias} ELSE 0 END) AS DOUBLE)"
        for alias in list_partial_sum_aliases([term_name])
    )
    return f"({high_sum} + {low_sum} / {_LOW_SCALE}) / {_HIGH_SCALE}"


def compute_power_of_two_scale(magnitude: float) -> float:
    """Return the smallest power of two above `magnitude`, or 1 for 0. Division by it has no rounding error."""
    _, exponent = math.frexp(magnitude)
    return 2.0**exponent


def require_numeric_column(dataset: OpenDataset, name: str, role: str) -> ColumnExpressions:
    """Return the column `name`. Unless it is numeric or empty, raise an `InputError` that names the setting `role`."""
    (column,) = dataset.get_typed_columns([name])
    if column.parse_options.column_type not in ("number", "empty"):
        source = dataset.display_name
        raise InputError(Message("analyzers_errors.non_numeric_column", source=source, role=role, column=name))
    return column


class SampleWeights:
    """Adds weight columns to the rows of `dataset`. A person is the set of rows with one `subject_id`, or else `id`.

    Beside the raw columns and `passes_filter`, `relation` has:

    - `weight`: the `weight` column scaled to below 1, or 1 without that column. NULL unless the row passes `where`.
    - `person_weight`: the total weight of the row's person.
    - `person_share`: 1 divided by the row count of the row's person.

    A variance with `weight * person_weight` in place of the squared weight is valid however strongly the rows of a
    person are correlated.
    """

    def __init__(self, dataset: OpenDataset, has_repeated_ids: bool) -> None:
        settings = dataset.settings
        self.is_weighted = dataset.has_column(settings.weight)
        self.has_repeated_ids = has_repeated_ids

        relation, weight = dataset.relation_with_filter_flag, "1"
        if self.is_weighted:
            weight_column = require_numeric_column(dataset, str(settings.weight), "weight")
            relation = build_cleaning_query(relation, [weight_column])
            scale = compute_power_of_two_scale(_fetch_max_weight(dataset, weight_column, relation))
            weight = f"{weight_column.number_sql} / {scale:.17e}"
        aliases = ", ".join(column.column_alias for column in dataset.table.columns)
        relation = f"""(
            SELECT {aliases}, passes_filter, CASE WHEN passes_filter THEN CAST({weight} AS DOUBLE) END AS weight
            FROM {relation})"""

        person_weight, person_share = "weight", "1"
        if has_repeated_ids:
            id_column = dataset.get_untyped_column(dataset.columns[str(dataset.subject_column_name)])
            relation = build_cleaning_query(relation, [id_column])
            relation = f"(SELECT *, {id_column.identifier_sql} AS identifier FROM {relation})"
            window = "OVER (PARTITION BY identifier, passes_filter)"
            total_weight = f"CAST(SUM(CAST(weight * {_LOW_SCALE} AS BIGINT)) {window} AS DOUBLE) / {_LOW_SCALE}"
            person_weight = f"CASE WHEN identifier IS NULL THEN weight ELSE {total_weight} END"
            person_share = f"CASE WHEN identifier IS NULL THEN 1 ELSE 1 / CAST(COUNT(*) {window} AS DOUBLE) END"
        self.relation = f"""(
            SELECT {aliases}, passes_filter, weight, {person_weight} AS person_weight, {person_share} AS person_share
            FROM {relation})"""

    @property
    def has_unit_weights(self) -> bool:
        """True if all three weight columns are 1, so that every sum of them equals the row count."""
        return not (self.is_weighted or self.has_repeated_ids)

    @property
    def weight_terms(self) -> dict[str, str]:
        """The SQL terms of `SumColumn.WEIGHT` and `SumColumn.SQUARED_WEIGHT` by name; empty for unit weights."""
        return {} if self.has_unit_weights else {"weight": "weight", "squared_weight": "weight * person_weight"}


def _fetch_max_weight(dataset: OpenDataset, column: ColumnExpressions, relation: str) -> float:
    """Return the maximum of the weight `column` in the rows that pass `where`; 1 if there are none.

    Raises `InputError` if a weight is missing, negative or not a number, or if all weights are 0.
    """
    invalid_count_sql = build_conditional_count(f"NOT COALESCE({column.number_sql} >= 0, FALSE)")
    ((invalid_count, max_weight),) = dataset.engine.fetch_rows(
        f"SELECT {invalid_count_sql}, MAX({column.number_sql}) FROM {relation} WHERE passes_filter"
    )
    source = dataset.display_name
    if invalid_count:
        raise InputError(
            Message("analyzers_errors.invalid_weights", source=source, column=column.name, row_count=invalid_count)
        )
    if max_weight == 0:
        raise InputError(Message("analyzers_errors.all_weights_zero", source=source, column=column.name))
    return float(max_weight or 1)
