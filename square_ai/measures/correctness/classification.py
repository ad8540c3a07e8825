"""Functional correctness of predicted classes. With more than two classes, each in turn is the positive one."""

from functools import partial

import numpy as np

from square_ai.measures.correctness.confusion_estimates import (
    ConfusionShares,
    bootstrap_metric,
    bootstrap_per_class_metric,
    compute_confusion_rate,
    estimate_cell_share,
)
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import ConfusionMatrix, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.records.measurement import MulticlassConfusionMatrix
from square_ai.stats.confidence_intervals import ALPHA, Bound
from square_ai.summaries import Confusion, FloatArray, IntArray
from square_ai.summaries.rate_definitions import ACCURACY, FPR, PPV, TPR
from square_ai.tasks import BINARY

# Masks that select one cell each of a binary matrix of labels × predictions.
_TN, _FP, _FN, _TP = np.eye(4, dtype=bool).reshape(4, 2, 2)


@measure(
    "correctness.accuracy",
    title="Accuracy",
    needs=Confusion,
    counts=Message("measure_inputs.ratio_correct_predictions"),
    display=DisplayOptions(headline=True),
)
def accuracy(confusion: Confusion) -> MeasureResult:
    """The share of the predictions that are right.

    Formula: (TP + TN) / (TP + FP + FN + TN), with a Clopper-Pearson interval.

    Undefined when no row has both a label and a prediction.
    """
    is_correct = np.eye(len(confusion.classes), dtype=bool)
    result = compute_confusion_rate(confusion, is_correct, ~is_correct, ACCURACY.undefined_reason)
    if confusion.binary:
        return result.with_changes(confusion=_build_binary_matrix(confusion))
    class_matrix = MulticlassConfusionMatrix(classes=confusion.classes, rows=confusion.rows.tolist())
    return result.with_changes(class_matrix=class_matrix)


@measure(
    "correctness.majority_accuracy",
    title="Accuracy of the commonest label",
    needs=Confusion,
    better=None,
    counts=Message("measure_inputs.ratio_majority_class_rows"),
)
def majority_accuracy(confusion: Confusion) -> MeasureResult:
    """The accuracy of always predicting the commonest label. A good model of a rare event can be below it.

    Formula: max(TP + FN, TN + FP) / (TP + FP + FN + TN), with a Clopper-Pearson interval.

    Undefined when no row has both a label and a prediction.
    """
    labels_by_weight = np.argsort(confusion.weight_sums.sum(axis=1), kind="stable")
    has_majority_label = np.zeros_like(confusion.rows, dtype=bool)
    has_majority_label[labels_by_weight[-1:]] = True  # A slice, because there may be no classes.
    return compute_confusion_rate(confusion, has_majority_label, ~has_majority_label, ACCURACY.undefined_reason)


@measure(
    "correctness.precision",
    title="Precision",
    needs=Confusion,
    counts=Message("measure_inputs.ratio_correct_positive_predictions"),
    section=DossierSection.CLASS_METRICS,
    revision=2,
)
def precision(confusion: Confusion) -> MeasureResult:
    """The share of the positive predictions that are right.

    Formula: TP / (TP + FP), with a Clopper-Pearson interval.
    For many classes it is the mean over the classes, with an interval that spans a Bayesian bootstrap and a jackknife.

    Undefined when nobody is predicted positive.
    """
    reason = PPV.undefined_reason
    if confusion.binary:
        return compute_confusion_rate(confusion, _TP, _FP, reason)
    return bootstrap_per_class_metric(confusion, lambda shares: shares.tp / shares.prediction_share, reason)


@measure(
    "correctness.recall",
    title="Recall",
    needs=Confusion,
    counts=Message("measure_inputs.ratio_detected_positive_labels"),
    section=DossierSection.CLASS_METRICS,
    revision=2,
)
def recall(confusion: Confusion) -> MeasureResult:
    """The share of the positive labels that are predicted positive.

    Formula: TP / (TP + FN), with a Clopper-Pearson interval.
    For many classes it is the mean over the classes, with an interval that spans a Bayesian bootstrap and a jackknife.

    Undefined when no label is positive.
    """
    reason = TPR.undefined_reason
    if confusion.binary:
        return compute_confusion_rate(confusion, _TP, _FN, reason)
    return bootstrap_per_class_metric(confusion, lambda shares: shares.tp / shares.label_share, reason)


@measure(
    "correctness.specificity",
    title="Specificity",
    needs=Confusion,
    counts=Message("measure_inputs.ratio_detected_negative_labels"),
    revision=2,
)
def specificity(confusion: Confusion) -> MeasureResult:
    """The share of the negative labels that are predicted negative.

    Formula: TN / (TN + FP), with a Clopper-Pearson interval.
    For many classes it is the mean over the classes, with an interval that spans a Bayesian bootstrap and a jackknife.

    Undefined when no label is negative.
    """
    reason = FPR.undefined_reason
    if confusion.binary:
        return compute_confusion_rate(confusion, _TN, _FP, reason)
    return bootstrap_per_class_metric(confusion, lambda shares: shares.tn / (shares.tn + shares.fp), reason)


@measure("correctness.f1", title="F1 score", needs=Confusion, section=DossierSection.CLASS_METRICS, revision=2)
def f1(confusion: Confusion) -> MeasureResult:
    """The harmonic mean of precision and recall.

    Formula: 2 TP / (2 TP + FP + FN). This is 2J / (1 + J) for J = TP / (TP + FP + FN), whose Clopper-Pearson limits
    give the interval.
    For many classes it is the mean over the classes, with an interval that spans a Bayesian bootstrap and a jackknife.

    Undefined when no label or prediction is positive.
    """
    if not confusion.binary:
        return f_beta(confusion, beta=1)
    jaccard = compute_confusion_rate(confusion, _TP, _FP | _FN, Message("correctness.no_positives"))
    if jaccard.value is None or jaccard.interval is None:
        return jaccard
    value, lower_bound, upper_bound = (2 * share / (1 + share) for share in (jaccard.value, *jaccard.interval))
    return MeasureResult(value=value, interval=(lower_bound, upper_bound))


@measure("correctness.f_beta", title="F-beta score", needs=Confusion, revision=2)
def f_beta(confusion: Confusion, *, beta: float) -> MeasureResult:
    """A harmonic mean in which recall counts `beta` times as much as precision.

    Formula: (1 + β²) TP / ((1 + β²) TP + β² FN + FP), with a Jeffreys interval.
    For many classes it is the mean over the classes, with an interval that spans a Bayesian bootstrap and a jackknife.

    Undefined when no label or prediction is positive.
    """
    formula = partial(_compute_f_score, beta=beta)
    return bootstrap_per_class_metric(confusion, formula, Message("correctness.no_positives"))


@measure("correctness.balanced_accuracy", title="Balanced accuracy", needs=Confusion)
def balanced_accuracy(confusion: Confusion) -> MeasureResult:
    """The accuracy that the system would have if all labels were equally common.

    Formula: the mean of the labels' recalls: for two, (recall + specificity) / 2. The interval squares and
    adds their Clopper-Pearson limits.

    Undefined unless two labels occur.
    """
    present_labels = _find_present_labels(confusion)
    if len(present_labels) < 2:
        return undefined(Message("correctness.too_few_labels"))
    cell_labels, cell_predictions = np.indices(confusion.rows.shape)
    is_correct = cell_labels == cell_predictions
    recalls = []
    for label in present_labels:
        has_label = cell_labels == label
        estimate = estimate_cell_share(confusion, has_label & is_correct, has_label & ~is_correct)
        recalls.append(estimate.compute_intervals(ALPHA / 2))

    def compute_margin(bound: Bound) -> float:
        return float(np.linalg.norm([estimate.get_margin_of_error(bound) for estimate in recalls]) / len(recalls))

    value = float(np.mean([estimate.value for estimate in recalls]))
    interval = value - compute_margin(Bound.LOWER), value + compute_margin(Bound.UPPER)
    return MeasureResult(value=value, interval=interval)


@measure(
    "correctness.baseline_gain",
    title="Gain over chance",
    needs=Confusion,
    range=(-0.5, 1),
    statement="remark",
    risk_grading="zero_is_chance",
)
def baseline_gain(confusion: Confusion) -> MeasureResult:
    """How much better the predictions are than guessing, however rare the positive label is.

    Formula: balanced accuracy − 1 / the number of labels that occur.

    Undefined unless two labels occur.
    """
    balanced = balanced_accuracy(confusion)
    if balanced.value is None or balanced.interval is None:
        return balanced
    lower_bound, upper_bound = balanced.interval
    chance_accuracy = 1 / len(_find_present_labels(confusion))
    return MeasureResult(
        value=balanced.value - chance_accuracy,
        interval=(lower_bound - chance_accuracy, upper_bound - chance_accuracy),
        remark=Message(
            "correctness.gain_over_chance",
            balanced_accuracy=balanced.value,
            lower_bound=lower_bound,
            upper_bound=upper_bound,
            chance_accuracy=chance_accuracy,
        ),
    )


@measure("correctness.mcc", title="Matthews correlation", needs=Confusion, range=(-1, 1))
def mcc(confusion: Confusion) -> MeasureResult:
    """The correlation between labels and predictions.

    Formula: (TP · TN − FP · FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN)), with a Jeffreys interval. For
    many classes, Gorodkin's form of it.

    Undefined when all the labels, or all the predictions, are the same.
    """
    return bootstrap_metric(confusion, _compute_matthews_correlation, Message("correctness.constant_classes"))


@measure(
    "correctness.expected_cost",
    title="Expected cost",
    needs=Confusion,
    range=(0, None),
    better="lower",
    when=lambda confusion: confusion.binary,
    tasks=BINARY,
    supply=Message("measure_inputs.expected_cost"),
)
def expected_cost(confusion: Confusion, *, false_positive_cost: float, false_negative_cost: float) -> MeasureResult:
    """What the errors cost for each decision, in the user's own unit.

    Formula: (`false_positive_cost` · FP + `false_negative_cost` · FN) / (TP + FP + FN + TN), with a Jeffreys interval.

    Undefined when no row has both a label and a prediction.
    """

    def compute_cost(shares: ConfusionShares) -> FloatArray:
        return false_positive_cost * shares.fp + false_negative_cost * shares.fn

    return bootstrap_per_class_metric(confusion, compute_cost, ACCURACY.undefined_reason)


def _find_present_labels(confusion: Confusion) -> IntArray:
    """Return the indices of the classes that occur as a label with a positive weight."""
    return np.flatnonzero(confusion.weight_sums.any(axis=1))


def _build_binary_matrix(confusion: Confusion) -> ConfusionMatrix:
    """Return the record of the row counts and of any weight sums, which are scaled to a mean weight of 1."""
    tn, fp, fn, tp = confusion.rows.ravel().tolist()
    if confusion.is_unweighted or not confusion.weight_sums.any():
        return ConfusionMatrix(tn=tn, fp=fp, fn=fn, tp=tp)
    scaled_weights = confusion.weight_sums.ravel() * confusion.rows.sum() / confusion.weight_sums.sum()
    return ConfusionMatrix(tn=tn, fp=fp, fn=fn, tp=tp, weighted=tuple(scaled_weights.tolist()))


def _compute_f_score(shares: ConfusionShares, beta: float) -> FloatArray:
    return shares.tp / (shares.tp + (beta**2 * shares.fn + shares.fp) / (1 + beta**2))


def _compute_matthews_correlation(shares: ConfusionShares) -> FloatArray:
    """Return Gorodkin's correlation for each row of `shares`. It is NaN if the labels or predictions are constant."""
    # Rounding removes floating-point residue, so that a constant has a variance of exactly 0.
    label_variance = (1 - (shares.label_share**2).sum(axis=1)).round(15)
    prediction_variance = (1 - (shares.prediction_share**2).sum(axis=1)).round(15)
    variance_product = label_variance * prediction_variance
    covariance = (shares.tp - shares.label_share * shares.prediction_share).sum(axis=1)
    return np.where(variance_product > 0, np.clip(covariance / np.sqrt(variance_product), -1, 1), np.nan)
