"""The divergence between the class distributions of the labels and of the predictions."""

import numpy as np
from scipy.special import rel_entr

from square_ai.measures.correctness.confusion_estimates import OBSERVED_INDEX, ConfusionShares, bootstrap_metric
from square_ai.measures.measure_registry import measure
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.summaries import Confusion, FloatArray


@measure(
    "correctness.kl_divergence", title="Kullback-Leibler divergence", needs=Confusion, range=(0, None), better="lower"
)
def kl_divergence(confusion: Confusion) -> MeasureResult:
    """How far the mix of the predicted classes is from that of the labels, in nats.

    Formula: Σ p ln(p / q), over the classes' shares p of the labels and q of the predictions, with a Jeffreys interval.
    For many classes its lower limit allows for the upward bias of chance.

    Undefined when a class that occurs is never predicted.
    """
    undefined_reason = Message("correctness.infinite_divergence")
    if len(confusion.classes) > 2:
        return _estimate_multiclass_divergence(confusion, undefined_reason)
    return _estimate_binary_divergence(confusion, undefined_reason)


def _estimate_binary_divergence(confusion: Confusion, undefined_reason: Message) -> MeasureResult:
    """Return the divergence, with the interval of the absolute value of the signed divergence."""
    signed = bootstrap_metric(confusion, _compute_signed_divergence, undefined_reason)
    if signed.value is None or signed.interval is None:
        return signed
    value = abs(signed.value)
    lower_bound, upper_bound = signed.interval
    interval = max(lower_bound, -upper_bound, 0), max(upper_bound, -lower_bound, value)
    return MeasureResult(value=value, interval=interval)


def _estimate_multiclass_divergence(confusion: Confusion, undefined_reason: Message) -> MeasureResult:
    """Return the divergence, with an interval whose lower bound is corrected for sampling bias."""
    result = bootstrap_metric(confusion, _compute_divergence, undefined_reason)
    debiased = bootstrap_metric(confusion, _compute_debiased_divergence, undefined_reason)
    if result.interval is None or debiased.interval is None:
        return result
    lower_bound, upper_bound = result.interval
    debiased_lower_bound, _ = debiased.interval
    return MeasureResult(value=result.value, interval=(min(debiased_lower_bound, lower_bound), upper_bound))


def _compute_divergence(shares: ConfusionShares) -> FloatArray:
    """Return KL(labels ‖ predictions) in nats, for each row of `shares`."""
    return np.asarray(np.maximum(rel_entr(shares.label_share, shares.prediction_share).sum(axis=1), 0))


def _compute_signed_divergence(shares: ConfusionShares) -> FloatArray:
    """Return the divergence, negated for the draws whose predictions deviate opposite to the observed direction.

    The unsigned divergence is positive in every draw, so its interval could never contain 0.
    """
    shifts = shares.prediction_share - shares.label_share
    observed_shift = shifts[OBSERVED_INDEX]
    signs = np.where(shifts @ observed_shift > 0, 1, -1) if observed_shift.any() else np.sign(shifts[:, 0])
    return np.asarray(signs * _compute_divergence(shares))


def _compute_debiased_divergence(shares: ConfusionShares) -> FloatArray:
    """Return the observed divergence less the sampling noise that each draw represents.

    Sampling noise adds to the divergence in every class. The square root of the divergence is approximately a distance,
    so noise can have raised it by at most the distance between the observed shift and a drawn one.
    """
    shifts = shares.prediction_share - shares.label_share
    mean_shares = (shares.prediction_share[OBSERVED_INDEX] + shares.label_share[OBSERVED_INDEX]) / 2
    is_present = mean_shares > 0
    deviations = (shifts - shifts[OBSERVED_INDEX])[:, is_present]
    noise_distances = np.sqrt((deviations**2 / mean_shares[is_present]).sum(axis=1) / 2)
    observed_distance = np.sqrt(_compute_divergence(shares)[OBSERVED_INDEX])
    return np.asarray(np.maximum(observed_distance - noise_distances, 0) ** 2)
