"""The causal effects of a sensitive attribute on the recorded predictions, under the declared graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from square_ai.messages import EMPTY_MESSAGE, Message
from square_ai.probes.backdoor_adjustment import DoublyRobustEstimator, PropensityModel
from square_ai.probes.causal_graph import PREDICTION_NODE, CausalGraph, UnidentifiableEffectError
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.probe_context import MAX_COMPARED_GROUPS, ProbeContext
from square_ai.probes.probe_coverage import build_missing_row_warnings, build_omitted_group_warnings
from square_ai.probes.probe_sampling import aggregate_feature_matrix, find_column_name
from square_ai.summaries import POSITIVE, UNKNOWN, FloatArray
from square_ai.summaries.grouped_counts import VariableScaling
from square_ai.summaries.probe_results import CausalEffects, EffectsOnTreated, InterventionalRates, TotalEffects

_MAX_COMBINATIONS = 50_000
"""With more combinations of groups, covariates and predictions, the estimate uses the sample instead of all rows."""


def estimate_causal_effects(context: ProbeContext, attribute: str) -> list[CausalEffects]:
    """Return those of the `TotalEffects` and the `EffectsOnTreated` of `attribute` that a selected measure needs."""
    estimate_by_type = {
        TotalEffects: _EffectEstimator.estimate_total_effects,
        EffectsOnTreated: _EffectEstimator.estimate_effects_on_treated,
    }
    summary_types = [summary_type for summary_type in estimate_by_type if context.needs_summary(summary_type)]
    try:
        estimator = _EffectEstimator(context, attribute)
    except UnidentifiableEffectError as error:
        return [summary_type(attributes=(attribute,), undefined_reason=error.reason) for summary_type in summary_types]
    return [estimate_by_type[summary_type](estimator) for summary_type in summary_types]


class _OutcomeVariable(NamedTuple):
    """The recorded predictions as the outcome variable of the adjustment."""

    values: FloatArray
    """From 0 to 1, and NaN for a row without a prediction."""
    event_description: Message
    """What a value of 1 means. Empty in regression."""
    scaling: VariableScaling | None
    """In regression, the map from `values` back to the predictions."""


class _EffectEstimator:
    """The adjustment for one attribute. The constructor raises `UnidentifiableEffectError` if there can be none."""

    def __init__(self, context: ProbeContext, attribute: str) -> None:
        if context.task.is_one_vs_rest and context.grouped_counts.favorable_class_index is None:
            raise UnidentifiableEffectError(Message("probes.effect_needs_favorable_class"))
        graph = CausalGraph(context.settings)
        covariate_names = graph.find_adjustment_set(attribute)
        if not context.has_columns(covariate_names):
            raise UnidentifiableEffectError(Message("probes.effect_covariates_missing", columns=covariate_names))

        aggregated_rows = _aggregate_all_rows(context, covariate_names)
        source_rows = context.sampled_rows if aggregated_rows is None else aggregated_rows
        outcomes = _encode_outcomes(context, source_rows)
        is_usable = (source_rows.group_codes[attribute] != UNKNOWN) & ~np.isnan(outcomes.values)
        rows = source_rows.select_rows(is_usable)
        groups, omission_reason = _select_groups(context, rows, attribute, covariate_names)

        group_masks = [rows.group_codes[attribute] == group for group in groups]
        group_names = [context.get_group_names(attribute)[group] for group in groups]
        propensity_model = PropensityModel(rows, group_masks, covariate_names)
        self._estimator = DoublyRobustEstimator(propensity_model, outcomes.values[is_usable], group_names)
        self._attribute = attribute
        self._covariate_names = covariate_names
        self._outcomes = outcomes
        self._sampling = context.make_sampling_record(len(rows)) if aggregated_rows is None else None
        self._assumptions = _list_assumptions(graph, attribute, covariate_names, propensity_model)
        missing_input = Message("probes.input_attribute_or_prediction", attribute=attribute)
        self._coverage_warnings = [
            *build_omitted_group_warnings(context.list_omitted_group_names(attribute, groups), omission_reason),
            *build_missing_row_warnings(source_rows, is_usable, missing_input),
        ]

    def estimate_total_effects(self) -> CausalEffects:
        """Estimate the rate of all rows if they were of each group in turn."""
        rates = self._estimator.estimate_interventional_rates()
        return self._build_summary(
            TotalEffects,
            rates_by_population={"": rates},
            incomplete_group_names=[name for name in self._estimator.group_names if name not in rates.group_names],
            has_comparison=len(rates.group_names) > 1,
        )

    def estimate_effects_on_treated(self) -> CausalEffects:
        """Estimate the rate of each group's rows if they were of each group in turn."""
        group_names = self._estimator.group_names
        rates_by_population = {}
        incomplete_group_names = []
        for population_index, name in enumerate(group_names):
            rates = self._estimator.estimate_interventional_rates(population_index)
            if name in rates.group_names and len(rates.group_names) > 1:
                rates_by_population[name] = rates
            if len(rates.group_names) < len(group_names):
                incomplete_group_names.append(name)
        return self._build_summary(
            EffectsOnTreated, rates_by_population, incomplete_group_names, has_comparison=bool(rates_by_population)
        )

    def _build_summary(
        self,
        summary_type: type[CausalEffects],
        rates_by_population: dict[str, InterventionalRates],
        incomplete_group_names: Sequence[str],
        has_comparison: bool,
    ) -> CausalEffects:
        """Return the summary: undefined unless `has_comparison`, and else warning of `incomplete_group_names`."""
        no_overlap = Message("probes.no_overlap", columns=self._covariate_names)
        coverage_warnings = list(self._coverage_warnings)
        if has_comparison and incomplete_group_names:
            groups = [(name,) for name in incomplete_group_names]
            coverage_warnings.append(Message("probes.effect_comparison_missing", groups=groups, reason=no_overlap))
        return summary_type(
            attributes=(self._attribute,),
            undefined_reason=None if has_comparison else no_overlap,
            event_description=self._outcomes.event_description,
            prediction_scaling=self._outcomes.scaling,
            observed_rates=tuple(zip(self._estimator.group_names, self._estimator.unadjusted_rates, strict=True)),
            rates_by_population=tuple(rates_by_population.items()),
            sampling=self._sampling,
            assumptions=tuple(self._assumptions),
            coverage_warnings=tuple(coverage_warnings),
        )


def _aggregate_all_rows(context: ProbeContext, covariate_names: Sequence[str]) -> FeatureMatrix | None:
    """Return all rows as combinations with their counts, or None if the estimate must use the sample."""
    dataset = context.dataset
    storage_types = {dataset.columns[str(find_column_name(dataset, name))].storage_type for name in covariate_names}
    has_float_covariate = not storage_types.isdisjoint({"double", "single"})
    if has_float_covariate or not context.task.has_classes or context.grouped_counts.has_repeated_ids:
        return None  # The aggregation would be slow, and would find too many combinations.
    return aggregate_feature_matrix(context.analysis_context, covariate_names, _MAX_COMBINATIONS)


def _encode_outcomes(context: ProbeContext, rows: FeatureMatrix) -> _OutcomeVariable:
    """Return an indicator of the positive or favorable class or, in regression, the predictions scaled to [0, 1]."""
    if not context.task.has_classes:
        predictions = rows[str(context.task.get_score_column(context.settings))].numeric_values_or_nan
        present = predictions[~np.isnan(predictions)]
        offset, value_range = (float(present.min()), float(np.ptp(present))) if len(present) else (0.0, 0.0)
        scaling = VariableScaling(offset, value_range or 1)
        return _OutcomeVariable((predictions - scaling.offset) / scaling.scale, EMPTY_MESSAGE, scaling)

    if context.task.has_positive_class:
        class_index = POSITIVE
        description = CausalEffects.event_description
    else:
        favorable_index = context.grouped_counts.favorable_class_index
        class_index = POSITIVE if favorable_index is None else favorable_index
        description = Message("probes.event_predicted_class", class_name=context.grouped_counts.classes[class_index])
    values = np.where(rows.prediction_codes == UNKNOWN, np.nan, rows.prediction_codes == class_index)
    return _OutcomeVariable(values, description, scaling=None)


def _select_groups(
    context: ProbeContext, rows: FeatureMatrix, attribute: str, covariate_names: Sequence[str]
) -> tuple[list[int], Message]:
    """Return the sorted codes of the groups to compare, at least two, and the reason why any others are omitted."""
    suppressed_groups = _find_groups_with_suppressed_cells(context, attribute, covariate_names)
    eligible_groups = [group for group in context.list_large_groups(rows, attribute) if group not in suppressed_groups]
    if suppressed_groups:
        omission_reason = Message("probes.effect_cells_suppressed")
    else:
        omission_reason = Message("probes.effect_largest_groups_only", max_count=MAX_COMPARED_GROUPS)
    if len(eligible_groups) < 2:
        reason = Message("probes.effect_too_few_groups", attribute=attribute, reason=omission_reason)
        raise UnidentifiableEffectError(reason)
    return sorted(eligible_groups[:MAX_COMPARED_GROUPS]), omission_reason


def _find_groups_with_suppressed_cells(
    context: ProbeContext, attribute: str, covariate_names: Sequence[str]
) -> set[int]:
    """Return the codes of the groups whose adjusted rate could disclose a suppressed cell.

    If all covariates are sensitive attributes or strata, that rate is a sum over cells whose sizes are published.
    Together with the group's unadjusted rate, it could determine the outcomes in a suppressed cell.
    """
    if not covariate_names:
        return set()
    tabulation = context.analysis_context.summary_builder
    for grouping in (*tabulation.attribute_groupings, *tabulation.slice_groupings):
        if {attribute, *covariate_names} <= set(grouping.attributes):
            is_publishable = tabulation.get_publishable_mask(grouping)
            is_occupied = grouping.sum_row_counts(tabulation.suppression.retained_row_counts) > 0
            attribute_index = grouping.attributes.index(attribute)
            return set(grouping.level_codes[is_occupied & ~is_publishable, attribute_index].tolist())
    return set()


def _list_assumptions(
    graph: CausalGraph, attribute: str, covariate_names: Sequence[str], propensity_model: PropensityModel
) -> list[Message]:
    assumptions = [Message("probes.graph_assumed_correct")]
    if not covariate_names:
        assumptions.append(Message("probes.effect_unadjusted"))
    elif propensity_model.uses_exact_strata:
        assumptions.append(Message("probes.effect_adjusted_by_strata", columns=covariate_names))
    else:
        assumptions.append(Message("probes.effect_adjusted_by_regression", columns=covariate_names))
    if not all(propensity_model.rows[name].is_present.all() for name in covariate_names):
        assumptions.append(Message("probes.effect_covariate_values_missing"))
    if PREDICTION_NODE not in graph.find_descendants(attribute):
        assumptions.append(Message("probes.effect_has_no_path", attribute=attribute))
    return assumptions
