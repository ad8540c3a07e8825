"""Robustness: how the model's predictions and errors change when its features are perturbed."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from square_ai.messages import Message
from square_ai.probes.dataframe_conversion import apply_bounded_shifts, is_continuous_numeric
from square_ai.probes.feature_matrix import EncodedColumn
from square_ai.probes.model_invocation import ModelPredictionError
from square_ai.probes.probe_context import ProbeContext
from square_ai.settings.probe_settings import ProbeParameters
from square_ai.summaries import UNKNOWN, FloatArray
from square_ai.summaries.probe_results import (
    MissingInputFailures,
    PerturbationKind,
    PerturbationLoss,
    PerturbationLossSummary,
    PerturbationResults,
)
from square_ai.summaries.probe_summary import EventCounts

if TYPE_CHECKING:
    import pandas as pd

_Series: TypeAlias = "pd.Series[Any]"
_MAX_SINGLE_FEATURE_ROWS = 2000
"""Perturbing one feature at a time calls the model once per feature, so it uses only this many rows."""


class _Perturbation(NamedTuple):
    kind: PerturbationKind
    perturb_feature: Callable[[_Series, EncodedColumn, float, np.random.Generator], "_Series | None"]
    """Takes a feature in both its forms and `magnitude`. Returns None for a feature to which it does not apply."""
    magnitude: float
    description: Message


def probe_perturbations(context: ProbeContext) -> Iterator[PerturbationResults | PerturbationLossSummary]:
    """Yield the changed predictions under each perturbation and, if there are labels, a summary of the added errors."""
    needs_changes = context.needs_summary(PerturbationResults)
    needs_losses = context.needs_summary(PerturbationLossSummary) and context.has_columns([context.settings.label])
    if not (needs_changes or needs_losses) or not context.has_model:
        return

    model = context.model
    losses: list[PerturbationLoss] = []
    descriptions: list[Message] = []
    for perturbation in _list_perturbations(context.parameters):
        kind = perturbation.kind
        perturbed_features = _perturb_features(context, perturbation)
        if not perturbed_features:
            reason = Message("probes.no_numeric_feature" if kind == "noise" else "probes.no_categorical_feature")
            yield PerturbationResults(kind=kind, undefined_reason=reason)
            continue
        try:
            predictions = model.predict(model.feature_frame.assign(**perturbed_features))
            counts_by_feature = tuple(_count_changes_by_feature(context, perturbed_features)) if needs_changes else ()
        except ModelPredictionError as error:
            reason = _describe_model_failure(kind, error.failure)
            losses.append(PerturbationLoss(kind, reason))
            yield PerturbationResults(kind=kind, undefined_reason=reason)
            continue
        descriptions.append(perturbation.description)
        if needs_losses:
            losses.append(_compute_loss_change(context, kind, predictions))
        is_changed = model.detect_changes(model.baseline_predictions, predictions)
        yield PerturbationResults(
            kind=kind,
            overall_counts=context.sampled_rows.count_events(kind, is_changed),
            counts_by_feature=counts_by_feature,
            sampling=context.make_sampling_record(len(predictions)),
            assumptions=(perturbation.description, *model.assumptions),
            model_mismatch_warning=model.mismatch_warning,
        )

    if needs_losses:
        yield PerturbationLossSummary(
            loss_function=context.task.loss_function,
            losses=tuple(losses),
            sampling=context.make_sampling_record(max(loss.row_count for loss in losses)),
            assumptions=(*descriptions, *model.assumptions),
            model_mismatch_warning=model.mismatch_warning,
        )


def probe_missing_input_failures(context: ProbeContext) -> Iterator[MissingInputFailures]:
    """Yield the number of rows that get no prediction if one feature is missing, for each feature in turn."""
    if not context.has_model:
        return
    model = context.model
    row_indices = np.flatnonzero(~np.isnan(model.baseline_predictions))[:_MAX_SINGLE_FEATURE_ROWS]
    frame = model.feature_frame.iloc[row_indices].reset_index(drop=True)
    rows = context.sampled_rows.select_rows(row_indices)
    # An unchanged copy of the rows follows, so that a model that imputes from its batch has values to use.
    doubled_frame = frame.iloc[np.tile(np.arange(len(frame)), 2)].reset_index(drop=True)
    is_first_copy = np.arange(len(doubled_frame)) < len(frame)
    has_any_failure = np.zeros(len(frame), bool)
    counts_by_feature, failures = [], []
    for name in frame.columns:
        masked_frame = doubled_frame.assign(**{name: doubled_frame[name].mask(is_first_copy)})
        try:
            has_failure = np.isnan(model.predict(masked_frame)[is_first_copy])
        except ModelPredictionError as error:
            has_failure = np.ones(len(frame), bool)
            failures.append(error.failure)
        has_any_failure |= has_failure
        counts_by_feature.append(rows.count_events(name, has_failure))
    yield MissingInputFailures(
        overall_counts=rows.count_events("", has_any_failure),
        counts_by_feature=tuple(counts_by_feature),
        failure=failures[0] if failures else None,
        sampling=context.make_sampling_record(len(frame)),
        assumptions=model.assumptions,
        model_mismatch_warning=model.mismatch_warning,
    )


def _list_perturbations(parameters: ProbeParameters) -> list[_Perturbation]:
    return [
        _Perturbation(
            kind="noise",
            perturb_feature=_add_noise,
            magnitude=parameters.noise_scale,
            description=Message("probes.noise_added", scale=parameters.noise_scale),
        ),
        _Perturbation(
            kind="missing_values",
            perturb_feature=_mask_values,
            magnitude=parameters.missing_share,
            description=Message("probes.values_masked", ratio=parameters.missing_share),
        ),
        _Perturbation(
            kind="swapped_categories",
            perturb_feature=_swap_categories,
            magnitude=parameters.swapped_share,
            description=Message("probes.categories_swapped", ratio=parameters.swapped_share),
        ),
    ]


def _add_noise(series: _Series, column: EncodedColumn, scale: float, rng: np.random.Generator) -> "_Series | None":
    """Add normal noise of `scale` standard deviations to a continuous feature."""
    if not is_continuous_numeric(series, column):
        return None
    noise = rng.normal(0, scale * column.standard_deviation, len(series))
    return apply_bounded_shifts(series, column, noise, rounding_draws=rng.random(len(series)))


def _mask_values(series: _Series, column: EncodedColumn, probability: float, rng: np.random.Generator) -> _Series:
    """Replace each value with a missing one, with `probability`."""
    return series.mask(rng.random(len(series)) < probability)


def _swap_categories(
    series: _Series, column: EncodedColumn, probability: float, rng: np.random.Generator
) -> "_Series | None":
    """Replace each value of a categorical feature, with `probability`, by that of a random row of another category."""
    codes = column.codes
    category_sizes = np.bincount(codes[codes != UNKNOWN], minlength=len(column.category_keys))
    is_categorical = not is_continuous_numeric(series, column) and column.column_type not in ("date", "nested")
    if not is_categorical or np.count_nonzero(category_sizes) < 2:
        return None

    # Among the rows sorted by category, draw a position that skips the range of the row's category.
    present_count = category_sizes.sum()
    sorted_indices = np.argsort(codes, kind="stable")[-present_count:]
    category_starts = category_sizes.cumsum() - category_sizes
    positions = rng.integers(present_count - category_sizes[codes])
    positions += np.where(positions >= category_starts[codes], category_sizes[codes], 0)

    is_swapped = (rng.random(len(series)) < probability) & (codes != UNKNOWN)
    source_indices = np.where(is_swapped, sorted_indices[positions], np.arange(len(series)))
    return series.iloc[source_indices].reset_index(drop=True)


def _perturb_features(context: ProbeContext, perturbation: _Perturbation) -> dict[str, _Series]:
    """Return the perturbed values of each feature to which `perturbation` applies, by name."""
    perturbed_features = {}
    for name in context.feature_names:
        rng = context.make_random_generator(perturbation.kind, name)
        series = context.model.feature_frame[name]
        perturbed = perturbation.perturb_feature(series, context.sampled_rows[name], perturbation.magnitude, rng)
        if perturbed is not None:
            perturbed_features[name] = perturbed
    return perturbed_features


def _count_changes_by_feature(
    context: ProbeContext, perturbed_features: Mapping[str, _Series]
) -> Iterator[EventCounts]:
    """Yield, for each of `perturbed_features`, the predictions that change when only that feature is perturbed."""
    model = context.model
    frame = model.feature_frame.iloc[:_MAX_SINGLE_FEATURE_ROWS]
    baseline_predictions = model.baseline_predictions[:_MAX_SINGLE_FEATURE_ROWS]
    rows = context.sampled_rows.select_rows(np.arange(len(frame)))
    for name, series in perturbed_features.items():
        predictions = model.predict(frame.assign(**{name: series}))
        yield rows.count_events(name, model.detect_changes(baseline_predictions, predictions))


def _describe_model_failure(kind: PerturbationKind, failure: Message) -> Message:
    return Message(f"probes.model_failed_on_{kind}", failure=failure)


def _encode_labels(context: ProbeContext) -> FloatArray:
    """Return the labels of the sampled rows encoded like the model's predictions, with NaN for a missing label."""
    label_name = str(context.settings.label)
    labels = context.sampled_rows[label_name]
    if not context.task.has_classes:
        return labels.numeric_values_or_nan
    class_codes = labels.map_codes(context.analysis_context.collection.label_encoder.get_class_codes(label_name))
    return np.where(class_codes == UNKNOWN, np.nan, class_codes)


def _compute_loss_change(context: ProbeContext, kind: PerturbationKind, predictions: FloatArray) -> PerturbationLoss:
    """Sum the changes in the labeled rows' losses, from the baseline predictions to the perturbed `predictions`."""
    labels = _encode_labels(context)
    compute_losses = context.task.loss_function.compute_losses
    baseline_losses = compute_losses(labels, context.model.baseline_predictions)
    has_loss = ~np.isnan(baseline_losses)
    baseline_losses = baseline_losses[has_loss]
    perturbed_losses = compute_losses(labels, predictions)[has_loss]
    if len(baseline_losses) < max(context.settings.min_group, 2):
        return PerturbationLoss(kind, Message("probes.too_few_labeled_rows"))
    if np.isnan(perturbed_losses).any():
        return PerturbationLoss(kind, _describe_model_failure(kind, Message("probes.failure_missing_outputs")))

    loss_changes = perturbed_losses - baseline_losses
    weights = context.sampled_rows.weights[has_loss]
    effective_size = _compute_effective_size(loss_changes, weights, context.sampled_rows.squared_weights[has_loss])
    scaled_weights = weights * effective_size / weights.sum()
    return PerturbationLoss(
        kind,
        effective_size=effective_size,
        error_increase_sum=float(scaled_weights @ np.maximum(loss_changes, 0)),
        error_decrease_sum=float(scaled_weights @ np.maximum(-loss_changes, 0)),
        squared_change_sum=float(scaled_weights @ loss_changes**2),
        baseline_error=float(scaled_weights @ baseline_losses / effective_size),
        row_count=len(loss_changes),
    )


def _compute_effective_size(values: FloatArray, weights: FloatArray, squared_weights: FloatArray) -> float:
    """Return the effective sample size of the weighted mean of `values`.

    Kish's size is too large when the rows with large weights deviate most, so it is capped by the observed variance.
    """
    kish_size = float(weights.sum() ** 2 / squared_weights.sum())
    squared_deviations = (values - np.average(values, weights=weights)) ** 2
    variance_of_sum = squared_weights @ squared_deviations
    if not variance_of_sum:
        return kish_size
    return min(kish_size, float(weights.sum() * (weights @ squared_deviations) / variance_of_sum))
