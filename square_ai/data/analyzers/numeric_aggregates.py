"""The SQL that reduces numeric columns in the grouped count: score bands, and the moments behind means."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from square_ai.data.analyzers.quantiles import QuantileCalculator
from square_ai.data.analyzers.weighted_sums import SampleWeights, compute_power_of_two_scale, require_numeric_column
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.messages import Message
from square_ai.summaries import NEGATIVE, POSITIVE, UNKNOWN
from square_ai.summaries.grouped_counts import (
    CONSTANT_VARIABLE,
    IDENTITY_SCALING,
    ScoreBands,
    VariableScaling,
    list_moments,
)
from square_ai.tasks import DerivedVariable, get_declared_task

_BAND_COUNT = 10
_MAX_DISCRETE_SCORES = 20
"""With at most this many distinct scores, each score is a band."""
# The minimum number of significant digits in the name of a band.
_BAND_EDGE_DIGIT_COUNT = 3
_DISCRETE_SCORE_DIGIT_COUNT = 6


class RowCondition(NamedTuple):
    """An SQL condition on the cleaned values of `columns`."""

    sql: str
    columns: Sequence[ColumnExpressions]


class NumericAggregates:
    """The grouping keys and sums that the score, or a numeric label and prediction, add to the grouped count.

    The constructor makes up to two passes for the quantiles of each such column. If `retained_rows` is given, no
    other row affects a band edge, a median, a scaling or a moment.

    Attributes:
        relation: That of `SampleWeights`, plus `score`, or `label` and `prediction`, which are NULL outside `where`.
        grouping_expressions: The SQL of additional codes to group by: "band", "above_median", "label", "prediction".
        non_numeric_conditions: By column name, the SQL condition that a cell is present and not a number.
        variable_scales: The scaling of each variable whose moments are summed, by name.
        score_bands: None without a score or without sensitive attributes.
        median: The lower median of the score or numeric prediction, if "above_median" is a grouping expression.
    """

    def __init__(
        self, dataset: OpenDataset, sample_weights: SampleWeights, retained_rows: RowCondition | None = None
    ) -> None:
        self._dataset = dataset
        self._has_unit_weights = sample_weights.has_unit_weights
        self.relation = sample_weights.relation
        self._has_excluded_rows = retained_rows is not None
        if retained_rows is not None:
            cleaned_relation = build_cleaning_query(self.relation, retained_rows.columns)
            self.relation = f"(SELECT *, {retained_rows.sql} AS is_retained FROM {cleaned_relation})"
        self.grouping_expressions: dict[str, str] = {}
        self.non_numeric_conditions: dict[str, str] = {}
        self.variable_scalings = {CONSTANT_VARIABLE: IDENTITY_SCALING}
        self.score_bands: ScoreBands | None = None
        self.median: float | None = None
        self._variable_sql: dict[str, str] = {}

        settings = dataset.settings
        task = get_declared_task(settings)
        if numeric_columns := task.get_numeric_columns(settings):
            self._add_numeric_outcomes(numeric_columns, task.derived_variables)
        elif dataset.has_column(settings.score):
            self._add_score()

    @property
    def sum_terms(self) -> dict[str, str]:
        """The SQL term of each column of `GroupedCounts.weighted_sums`, by alias. Empty if every term would be 1."""
        if self._has_unit_weights and not self._variable_sql:
            return {}
        # Factors that are 1 are omitted, so that the engine recognizes equal sums and computes each once.
        terms = ["1" if self._has_unit_weights else "person_share"]
        for moment in list_moments(self.variable_scalings):
            factors = [self._variable_sql[name] for name in moment if name != CONSTANT_VARIABLE]
            if not self._has_unit_weights:
                factors.insert(0, "weight" if len(moment) == 1 else "weight * person_weight")
            terms.append(" * ".join(factors) or "1")
        return {f"moment_{index}": term for index, term in enumerate(terms)}

    def _add_score(self) -> None:
        """Add the score and the prediction that `cutoff` implies. With sensitive attributes, add its statistics."""
        settings = self._dataset.settings
        self._select_number(str(settings.score), "score")
        if settings.cutoff is not None and not self._dataset.has_column(settings.prediction):
            self.grouping_expressions["prediction"] = _build_binary_code(f"score >= {settings.cutoff:.17e}")
        if not settings.sensitive:
            return
        calculator = self._make_quantile_calculator("score")
        deciles = calculator.compute_quantiles([Fraction(index, _BAND_COUNT) for index in range(_BAND_COUNT + 1)])
        if not deciles:
            return
        minimum, median, maximum = deciles[0], deciles[_BAND_COUNT // 2], deciles[-1]
        self._add_score_bands(deciles, calculator.find_distinct_values(_MAX_DISCRETE_SCORES))
        self._add_median_split("score", median)
        self._add_scaled_variable("score", VariableScaling(median, compute_power_of_two_scale(maximum - minimum)))

    def _add_score_bands(self, deciles: Sequence[float], discrete_scores: Sequence[float] | None) -> None:
        """Group by each of `discrete_scores` if given, and else by `deciles`, which include the minimum and maximum."""
        minimum, maximum = deciles[0], deciles[-1]
        if discrete_scores:
            upper_edges = discrete_scores
            digit_count = _count_distinguishing_digits(discrete_scores, _DISCRETE_SCORE_DIGIT_COUNT)
            names = tuple(f"{score:.{digit_count}g}" for score in discrete_scores)
        else:
            upper_edges = sorted(set(deciles[1:]))
            edges = [minimum, *upper_edges]
            digit_count = _count_distinguishing_digits(edges, _BAND_EDGE_DIGIT_COUNT)
            names = tuple(
                Message("analyzers.score_band", lower=lower, upper=upper, digit_count=digit_count)
                for lower, upper in pairwise(edges)
            )
        self.score_bands = ScoreBands(
            names, has_probability_scores=minimum >= 0 and maximum <= 1, is_discrete=bool(discrete_scores)
        )
        cases = " ".join(f"WHEN score <= {edge:.17e} THEN {code}" for code, edge in enumerate(upper_edges))
        # The score of an excluded row can exceed the last edge.
        self.grouping_expressions["band"] = (
            f"CASE {cases} WHEN score IS NOT NULL THEN {len(upper_edges) - 1} ELSE {UNKNOWN} END"
        )

    def _add_numeric_outcomes(
        self, names_by_role: Mapping[str, str | None], derived_variables: Sequence[DerivedVariable]
    ) -> None:
        """Add the label and prediction columns in `names_by_role`, and `derived_variables` if both exist."""
        roles = [role for role, name in names_by_role.items() if self._dataset.has_column(name)]
        for role in roles:
            self._select_number(str(names_by_role[role]), role)
            self.grouping_expressions[role] = f"CASE WHEN {role} IS NULL THEN {UNKNOWN} ELSE 0 END"

        medians, extremes = [], []
        for role in roles:
            calculator = self._make_quantile_calculator(role)
            if quantiles := calculator.compute_quantiles([Fraction(0), Fraction(1, 2), Fraction(1)]):
                minimum, median, maximum = quantiles
                medians.append(median)
                extremes += [minimum, maximum]
                if role == "prediction" and self._dataset.settings.sensitive:
                    self._add_median_split(role, median)

        # Label and prediction share one scaling, under which no absolute error exceeds 1.
        scaling = IDENTITY_SCALING
        if medians:
            scaling = VariableScaling(medians[0], compute_power_of_two_scale(max(extremes) - min(extremes)))
        for role in roles:
            self._add_scaled_variable(role, scaling)
        if "label" in roles and "prediction" in roles:
            error = self._restrict_to_retained_rows(f"((prediction - label) / {scaling.scale:.17e})")
            label = self._variable_sql["label"]
            for variable in derived_variables:
                self._variable_sql[variable.name] = variable.sql_template.format(error=error, label=label)
                self.variable_scalings[variable.name] = VariableScaling(0, scaling.scale**variable.degree)
        elif "prediction" in roles:
            # Without labels, standardized limits are in standard deviations of the prediction.
            prediction = self._variable_sql["prediction"]
            self._variable_sql["squared_prediction"] = f"({prediction} * {prediction})"
            self.variable_scalings["squared_prediction"] = VariableScaling(0, scaling.scale**2)

    def _select_number(self, column_name: str, role: str) -> None:
        """Add the numeric value of `column_name` to `relation`, with `role` as its alias."""
        column = require_numeric_column(self._dataset, column_name, role)
        number = f"CASE WHEN passes_filter THEN {column.number_sql} END"
        self.relation = f"(SELECT *, {number} AS {role} FROM {build_cleaning_query(self.relation, [column])})"
        self.non_numeric_conditions[column_name] = f"{column.cell_sql} IS NOT NULL AND {role} IS NULL"

    def _add_median_split(self, role: str, lower_median: float) -> None:
        # The same rows lie above the lower of two middle values as above their mean.
        self.median = lower_median
        self.grouping_expressions["above_median"] = _build_binary_code(f"{role} > {lower_median:.17e}")

    def _add_scaled_variable(self, role: str, scaling: VariableScaling) -> None:
        self.variable_scalings[role] = scaling
        scaled_value = f"(({role} - ({scaling.offset:.17e})) / {scaling.scale:.17e})"
        self._variable_sql[role] = self._restrict_to_retained_rows(scaled_value)

    def _make_quantile_calculator(self, role: str) -> QuantileCalculator:
        return QuantileCalculator(self._dataset.engine, self._restrict_to_retained_rows(role), self.relation)

    def _restrict_to_retained_rows(self, sql: str) -> str:
        """Return SQL that equals `sql` in the retained rows, and is NULL in the others."""
        return f"(CASE WHEN is_retained THEN {sql} END)" if self._has_excluded_rows else sql


def _count_distinguishing_digits(numbers: Sequence[float], min_digit_count: int) -> int:
    """Return the fewest significant digits, at least `min_digit_count`, with which unequal `numbers` print unequal."""
    digit_count = min_digit_count
    while len({f"{number:.{digit_count}g}" for number in numbers}) < len(set(numbers)):
        digit_count += 1
    return digit_count


def _build_binary_code(condition: str) -> str:
    """Return SQL that is POSITIVE, NEGATIVE or UNKNOWN where `condition` is true, false or NULL."""
    return f"CASE {condition} WHEN TRUE THEN {POSITIVE} WHEN FALSE THEN {NEGATIVE} ELSE {UNKNOWN} END"
