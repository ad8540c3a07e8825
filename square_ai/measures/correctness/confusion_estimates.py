"""Estimates with confidence intervals from a confusion matrix of any size, weighted or not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from square_ai.measures.measurement_parts import convert_to_part
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message, join_sentences
from square_ai.records import Interval, MeasureResult
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import POSITIVE, BoolArray, Confusion, FloatArray, IntArray
from square_ai.summaries.rate_definitions import ACCURACY

OBSERVED_INDEX = 0
"""The row of a bootstrap array that holds the observed data. The other rows are draws."""
_DRAW_ROWS = slice(OBSERVED_INDEX + 1, None)
_MIN_DRAW_COUNT = 400
_MAX_DRAW_COUNT = 4000
_MAX_DRAWN_CELL_COUNT = 2_000_000
"""Limits draws × cells: a large matrix gets fewer draws, down to `_MIN_DRAW_COUNT`."""
_JEFFREYS_PSEUDO_COUNT = 0.5


@dataclass(frozen=True)
class ConfusionShares:
    """The one-versus-rest confusion cells of each class, as shares of the total weight.

    Each array has shape (1 + draw_count, class_count), with the observed shares at `OBSERVED_INDEX`.
    """

    tp: FloatArray
    fp: FloatArray
    fn: FloatArray

    @property
    def tn(self) -> FloatArray:
        # Rounding removes floating-point residue, so that an empty cell is exactly 0.
        return np.maximum(1 - self.tp - self.fp - self.fn, 0).round(15)

    @property
    def label_share(self) -> FloatArray:
        return self.tp + self.fn

    @property
    def prediction_share(self) -> FloatArray:
        return self.tp + self.fp


ConfusionFormula = Callable[[ConfusionShares], FloatArray]
"""Computes a metric for each row of the shares. It is NaN or infinite where it is undefined."""


def estimate_cell_share(confusion: Confusion, event_cells: BoolArray, non_event_cells: BoolArray) -> GroupEstimates:
    """Return the weight of `event_cells` over that of both sets of cells, as the estimate of a single group.

    Both masks have the shape of the matrix: labels × predictions.
    """

    def sum_cells(mask: BoolArray) -> tuple[FloatArray, ...]:
        matrices = confusion.rows, confusion.weight_sums, confusion.squared_weight_sums
        return tuple(np.array([matrix[mask].sum()], dtype=float) for matrix in matrices)

    return GroupEstimates.from_event_sums(sum_cells(event_cells), sum_cells(non_event_cells))


def compute_confusion_rate(
    confusion: Confusion, event_cells: BoolArray, non_event_cells: BoolArray, undefined_reason: Message
) -> MeasureResult:
    """Return the share that `estimate_cell_share` computes, with its Clopper-Pearson interval.

    The result is undefined if both sets of cells are empty. It has row counts only if `confusion` is unweighted.
    """
    estimate = estimate_cell_share(confusion, event_cells, non_event_cells)
    if np.isnan(estimate.value[0]):
        return undefined(undefined_reason)
    bounds = estimate.compute_intervals(ALPHA / 2)
    result = MeasureResult(value=estimate.value[0], interval=(bounds.lower_bound[0], bounds.upper_bound[0]))
    if not confusion.is_unweighted:
        return result
    return result.with_changes(numerator=int(confusion.rows[event_cells].sum()), denominator=int(estimate.row_count[0]))


def bootstrap_metric(confusion: Confusion, formula: ConfusionFormula, undefined_reason: Message) -> MeasureResult:
    """Return a metric of the whole matrix with its Bayesian bootstrap interval.

    `formula` returns shape (1 + draw_count,). `undefined_reason` applies if its observed value is not finite.
    """
    if not confusion.weight_sums.any():
        return undefined(ACCURACY.undefined_reason)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _summarize_draws(formula(_get_bootstrap_shares(confusion)), undefined_reason)


def bootstrap_per_class_metric(
    confusion: Confusion, formula: ConfusionFormula, undefined_reason: Message
) -> MeasureResult:
    """Return a one-versus-rest metric with its Bayesian bootstrap interval.

    `formula` is elementwise. For a binary matrix, the result is that of the positive class. Otherwise it is the macro
    average over the classes where the metric is defined, and its parts are the macro, weighted and micro averages and
    then each class. The interval of the macro average also contains the jackknife's.
    """
    if confusion.binary or not confusion.weight_sums.any():
        return bootstrap_metric(confusion, lambda shares: formula(shares)[:, POSITIVE], undefined_reason)

    shares = _get_bootstrap_shares(confusion)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = formula(shares)
        is_defined = np.isfinite(values[OBSERVED_INDEX])
        supports = shares.label_share[:, is_defined]
        pooled_shares = ConfusionShares(shares.tp.mean(axis=1), shares.fp.mean(axis=1), shares.fn.mean(axis=1))
        draws_by_average = {
            "macro": values[:, is_defined].sum(axis=1) / is_defined.sum(),
            "weighted": (values[:, is_defined] * supports).sum(axis=1) / supports.sum(axis=1),
            "micro": formula(pooled_shares),
        }
        draws_by_class = formula(_get_bootstrap_shares(confusion, is_per_class=True)).T

    averages = {name: _summarize_average_draws(draws, undefined_reason) for name, draws in draws_by_average.items()}
    if bootstrap_interval := averages["macro"].interval:
        bounds = (*bootstrap_interval, *_compute_jackknife_interval(confusion, formula, values[OBSERVED_INDEX]))
        averages["macro"] = averages["macro"].with_changes(interval=(max(min(bounds), 0), min(max(bounds), 1)))
    parts = [convert_to_part(result, name, Message(f"correctness.average_{name}")) for name, result in averages.items()]
    for class_name, draws in zip(confusion.classes, draws_by_class, strict=True):
        title = Message("correctness.class_name", class_name=class_name)
        parts.append(convert_to_part(_summarize_draws(draws, undefined_reason), f"class:{class_name}", title))

    coverage_warning = None
    if not is_defined.all():
        coverage_warning = Message("correctness.omitted_classes", class_count=int((~is_defined).sum()))
    remark = join_sentences([Message("correctness.mean_over_classes"), coverage_warning])
    return averages["macro"].with_changes(parts=tuple(parts), remark=remark, partial=coverage_warning)


def _compute_jackknife_interval(confusion: Confusion, formula: ConfusionFormula, class_values: FloatArray) -> Interval:
    """Return the bias-corrected, delete-one jackknife interval of the mean of the finite `class_values`.

    The Bayesian bootstrap understates both the bias and the variance that classes of a few rows cause. A weighted cell
    counts as its effective number of equally weighted rows. A class that a deletion leaves undefined keeps its value.
    """
    matrix = confusion.weight_sums
    labels, predictions = np.nonzero(matrix)
    cell_weights = matrix[labels, predictions]
    row_weights = np.minimum(confusion.squared_weight_sums[labels, predictions] / cell_weights, cell_weights)
    row_counts = cell_weights / row_weights
    identity = np.eye(len(matrix), dtype=bool)
    is_defined = np.isfinite(class_values)
    tp = matrix.diagonal()
    observed_cells = tp, matrix.sum(axis=0) - tp, matrix.sum(axis=1) - tp

    def compute_mean_changes(cells: IntArray) -> FloatArray:
        """Return the change in the mean when one row is deleted, for each of the non-empty `cells`."""
        is_label, is_prediction = identity[labels[cells]], identity[predictions[cells]]
        deleted_masks = is_label & is_prediction, is_prediction & ~is_label, is_label & ~is_prediction
        deleted_weights = row_weights[cells, np.newaxis]
        remaining_shares = (
            ((observed - mask * deleted_weights) / (matrix.sum() - deleted_weights)).round(15)
            for observed, mask in zip(observed_cells, deleted_masks, strict=True)
        )
        changes = (formula(ConfusionShares(*remaining_shares)) - class_values)[:, is_defined]
        return np.asarray(np.where(np.isfinite(changes), changes, 0).mean(axis=1))

    batches = np.array_split(np.arange(len(labels)), 1 + len(labels) * len(matrix) // _MAX_DRAWN_CELL_COUNT)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_changes = np.concatenate([compute_mean_changes(cells) for cells in batches])
    corrected_value = class_values[is_defined].mean() - row_counts @ mean_changes
    margin = ndtri(1 - ALPHA / 2) * np.sqrt(row_counts @ mean_changes**2)
    return float(corrected_value - margin), float(corrected_value + margin)


def _get_bootstrap_shares(confusion: Confusion, *, is_per_class: bool = False) -> ConfusionShares:
    """Return the bootstrap of `confusion`, which is drawn once and then cached.

    A metric of one class (`is_per_class`) uses Jeffreys' prior for every class. A metric of all classes spreads a prior
    of two rows over the whole matrix, because a prior that grew with the classes would bias it towards 1/2.
    """
    pseudo_count = _JEFFREYS_PSEUDO_COUNT if is_per_class else 1 / len(confusion.classes)
    if pseudo_count not in confusion.bootstrap_cache:
        confusion.bootstrap_cache[pseudo_count] = _draw_bootstrap_shares(confusion, pseudo_count)
    shares: ConfusionShares = confusion.bootstrap_cache[pseudo_count]
    return shares


def _draw_bootstrap_shares(confusion: Confusion, pseudo_count: float) -> ConfusionShares:
    """Draw a seeded Bayesian bootstrap of `confusion`.

    The prior adds `pseudo_count` rows to each class's correct cell and to one of its wrong cells, so that unobserved
    outcomes remain possible. For an unweighted binary matrix and a `pseudo_count` of 1/2, this is Jeffreys' posterior.
    """
    identity = np.eye(len(confusion.classes), dtype=bool)
    prior = pseudo_count * (identity | np.roll(identity, 1, axis=1))
    labels, predictions = np.nonzero(confusion.weight_sums + prior)
    weights = confusion.weight_sums[labels, predictions]
    squared_weights = confusion.squared_weight_sums[labels, predictions]

    # A cell's gamma distribution has the mean Σw and the variance Σw². An empty cell takes the whole matrix's scale.
    overall_scale = confusion.squared_weight_sums.sum() / confusion.weight_sums.sum()
    scales = np.where(weights > 0, squared_weights / np.where(weights > 0, weights, 1), overall_scale)
    shapes = weights / scales + prior[labels, predictions]
    cell_count = len(weights)
    draw_count = min(max(_MAX_DRAWN_CELL_COUNT // cell_count, _MIN_DRAW_COUNT), _MAX_DRAW_COUNT)
    cell_shares = np.vstack([weights, np.random.default_rng(0).gamma(shapes, scales, (draw_count, cell_count))])
    cell_shares /= cell_shares.sum(axis=1, keepdims=True)

    is_error = (labels != predictions)[:, np.newaxis]
    return ConfusionShares(
        tp=cell_shares @ (identity[labels] & ~is_error),
        fp=cell_shares @ (identity[predictions] & is_error),
        fn=cell_shares @ (identity[labels] & is_error),
    )


def _summarize_draws(values: FloatArray, undefined_reason: Message) -> MeasureResult:
    """Return the observed value with the percentile interval of the draws, widened if necessary to contain it."""
    observed_value, draws = values[OBSERVED_INDEX], values[_DRAW_ROWS]
    if not np.isfinite(observed_value):
        return undefined(undefined_reason)
    # With many classes, a draw can give one of them no weight, which makes the metric undefined in that draw.
    lower_bound, upper_bound = np.quantile(draws[np.isfinite(draws)], [ALPHA / 2, 1 - ALPHA / 2])
    interval = min(lower_bound, observed_value), max(upper_bound, observed_value)
    return MeasureResult(value=observed_value, interval=interval)


def _summarize_average_draws(values: FloatArray, undefined_reason: Message) -> MeasureResult:
    """Like `_summarize_draws` for an average over classes, with the upper bound raised by the bootstrap's bias.

    The F score of a small class is biased low, and its draws are lower still. Averaging reduces the variance but not
    this bias.
    """
    result = _summarize_draws(values, undefined_reason)
    if result.interval is None:
        return result
    lower_bound, upper_bound = result.interval
    bias = float(values[OBSERVED_INDEX] - np.nanmedian(values[_DRAW_ROWS]))
    return MeasureResult(value=result.value, interval=(lower_bound, min(upper_bound + max(bias, 0), 1)))
