"""Counterfactual fairness: counting the rows whose prediction would be different in another group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.probes.backdoor_adjustment import PropensityModel
from square_ai.probes.causal_graph import CausalGraph, UnidentifiableEffectError
from square_ai.probes.counterfactual_simulation import CounterfactualSimulation
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.model_invocation import ModelPredictionError
from square_ai.probes.prediction_encoding import PredictionEncoder
from square_ai.probes.probe_context import MAX_COMPARED_GROUPS, ProbeContext
from square_ai.probes.probe_coverage import build_missing_row_warnings, build_omitted_group_warnings
from square_ai.probes.probe_sampling import aggregate_feature_matrix, sample_feature_matrix
from square_ai.summaries import UNKNOWN, BoolArray, IntArray
from square_ai.summaries.probe_results import CounterfactualResults

_MAX_COMBINATIONS = 1_000_000
"""With more combinations of groups and supplied predictions, a sample is counted instead of all rows."""
_MAX_VALUES_PER_CLASS = 3
"""A column with more distinct values per class is rejected without encoding each of them."""


def probe_counterfactuals(context: ProbeContext, attribute: str) -> CounterfactualResults | None:
    """Count changed predictions from `counterfactual_predictions`, or else from `causal_graph` and the model.

    Return None if neither source is available for `attribute`.
    """
    column_names = context.settings.counterfactual_predictions.get(attribute)
    try:
        if column_names and context.has_columns(column_names):
            return _compare_supplied_predictions(context, attribute, column_names)
        if context.settings.causal_graph and context.has_model:
            return _simulate_predictions(context, attribute)
    except UnidentifiableEffectError as error:
        return CounterfactualResults(attributes=(attribute,), undefined_reason=error.reason)
    except ModelPredictionError as error:
        reason = Message("probes.counterfactual_model_failed", failure=error.failure)
        return CounterfactualResults(attributes=(attribute,), undefined_reason=reason)
    return None


def _compare_supplied_predictions(
    context: ProbeContext, attribute: str, column_names: Sequence[str]
) -> CounterfactualResults:
    """Count the rows whose recorded prediction differs from the class in any of the columns `column_names`."""
    if not context.task.has_classes:
        raise UnidentifiableEffectError(Message("probes.counterfactual_needs_classes", task=context.task.name))
    aggregated_rows = aggregate_feature_matrix(context.analysis_context, column_names, _MAX_COMBINATIONS)
    rows = sample_feature_matrix(context.analysis_context, column_names) if aggregated_rows is None else aggregated_rows
    if rows.prediction_codes is None:
        raise UnidentifiableEffectError(Message("probes.counterfactual_needs_predictions"))

    supplied_codes = _encode_supplied_predictions(context, rows, attribute, column_names)
    is_supplied = supplied_codes != UNKNOWN
    is_usable = (rows.group_codes[attribute] != UNKNOWN) & (rows.prediction_codes != UNKNOWN) & is_supplied.any(axis=0)
    is_changed = (is_supplied & (supplied_codes != rows.prediction_codes)).any(axis=0)
    usable_rows = rows.select_rows(is_usable)
    groups = sorted(context.list_large_groups(usable_rows, attribute))
    if not groups:
        reason = Message("probes.counterfactual_too_few_rows", min_count=context.settings.min_group)
        raise UnidentifiableEffectError(reason)

    counts = _count_changes(context, attribute, usable_rows, groups, is_changed[is_usable])
    missing_row_warnings = build_missing_row_warnings(rows, is_usable, Message("probes.input_group_or_prediction"))
    return replace(
        counts,
        sampling=context.make_sampling_record(len(rows)) if aggregated_rows is None else None,
        assumptions=(Message("probes.counterfactual_supplied", columns=sorted(column_names), attribute=attribute),),
        coverage_warnings=(*counts.coverage_warnings, *missing_row_warnings),
    )


def _encode_supplied_predictions(
    context: ProbeContext, rows: FeatureMatrix, attribute: str, column_names: Sequence[str]
) -> IntArray:
    """Return class indices of shape (column_count, row_count). Raise `InputError` for a value that is not a class."""
    encoder = PredictionEncoder(context.analysis_context)
    codes_by_column = []
    for name in column_names:
        keys = rows[name].category_keys
        has_too_many_values = len(keys) > _MAX_VALUES_PER_CLASS * encoder.class_count
        class_codes = [] if has_too_many_values else encoder.encode_values(keys)
        if has_too_many_values or any(code >= encoder.class_count for code in class_codes):
            raise InputError(
                Message(
                    "probes_errors.counterfactual_predictions_not_classes",
                    dataset=context.dataset.display_name,
                    attribute=attribute,
                    column=name,
                )
            )
        codes_by_column.append(rows[name].map_codes(dict(zip(keys, class_codes, strict=True))))
    return np.array(codes_by_column)


def _simulate_predictions(context: ProbeContext, attribute: str) -> CounterfactualResults:
    """Count the sampled rows for which the model predicts otherwise on their counterfactual features."""
    graph = CausalGraph(context.settings)
    model = context.model
    mediators = graph.find_mediators(attribute, context.feature_names)
    mediator_causes = {cause for mediator in mediators for cause in graph.get_observed_parents(mediator)}
    covariate_names = sorted(mediator_causes - {attribute, *mediators})
    required_names = sorted([*covariate_names, *mediators])
    if not context.has_columns(required_names):
        raise UnidentifiableEffectError(Message("probes.counterfactual_columns_missing", columns=required_names))

    has_group = context.sampled_rows.group_codes[attribute] != UNKNOWN
    groups = _select_overlapping_groups(
        context, context.sampled_rows.select_rows(has_group), attribute, covariate_names
    )
    simulation = CounterfactualSimulation(context, graph, attribute, mediators, groups)
    refits = simulation.run_bootstrap() if mediators else []

    counts = _count_changes(context, attribute, simulation.rows, groups, simulation.is_changed)
    missing_input = Message("probes.input_attribute", attribute=attribute)
    missing_row_warnings = build_missing_row_warnings(context.sampled_rows, has_group, missing_input)
    return replace(
        counts,
        bootstrap_deviations=tuple(refit.deviations for refit in refits),
        bootstrap_flip_rates=tuple(refit.flip_rates for refit in refits),
        sampling=context.make_sampling_record(len(simulation.rows)),
        assumptions=(
            Message("probes.graph_assumed_correct"),
            *_describe_mechanisms(attribute, mediators, is_feature=attribute in model.feature_frame),
            *model.assumptions,
        ),
        coverage_warnings=(*counts.coverage_warnings, *missing_row_warnings),
        model_mismatch_warning=model.mismatch_warning,
    )


def _select_overlapping_groups(
    context: ProbeContext, rows: FeatureMatrix, attribute: str, covariate_names: Sequence[str]
) -> list[int]:
    """Return the sorted codes of the large groups, at least two, that overlap with all `rows` in the covariates.

    Without that overlap, a group's effect on a mediator cannot be separated from the effects of `covariate_names`.
    """
    large_groups = sorted(context.list_large_groups(rows, attribute)[:MAX_COMPARED_GROUPS])
    if len(large_groups) < 2:
        raise UnidentifiableEffectError(Message("probes.counterfactual_too_few_groups", attribute=attribute))
    group_masks = [rows.group_codes[attribute] == group for group in large_groups]
    propensity_model = PropensityModel(rows, group_masks, covariate_names)
    overlapping_groups = [
        group
        for group_index, group in enumerate(large_groups)
        if propensity_model.compute_inverse_propensity_weights(group_index).has_overlap
    ]
    if len(overlapping_groups) < 2:
        raise UnidentifiableEffectError(Message("probes.no_overlap", columns=covariate_names))
    return overlapping_groups


def _describe_mechanisms(attribute: str, mediators: Sequence[str], is_feature: bool) -> list[Message]:
    """Return the assumptions on what changes with `attribute`, and how."""
    if mediators:
        return [
            Message("probes.counterfactual_mediators", attribute=attribute, mediators=sorted(mediators)),
            Message("probes.counterfactual_noise_model"),
        ]
    if is_feature:
        return [Message("probes.counterfactual_only_attribute_changes", attribute=attribute)]
    return [Message("probes.counterfactual_nothing_changes", attribute=attribute)]


def _count_changes(
    context: ProbeContext, attribute: str, rows: FeatureMatrix, groups: Sequence[int], is_changed: BoolArray
) -> CounterfactualResults:
    """Return the counts of `is_changed` in each of `groups` and in all of them, with a warning on omitted groups."""
    group_names, group_codes = context.get_group_names(attribute), rows.group_codes[attribute]
    omitted_names = context.list_omitted_group_names(attribute, groups)
    omission_reason = Message("probes.counterfactual_group_unsupported")
    return CounterfactualResults(
        attributes=(attribute,),
        overall_counts=rows.count_events("", is_changed, np.isin(group_codes, groups)),
        counts_by_group=tuple(
            rows.count_events(group_names[group], is_changed, group_codes == group) for group in groups
        ),
        coverage_warnings=tuple(build_omitted_group_warnings(omitted_names, omission_reason)),
    )
