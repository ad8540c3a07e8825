"""Group fairness: each notion requires that certain rates be equal across groups."""

from collections.abc import Sequence
from dataclasses import replace

from square_ai.measures.coverage_warnings import describe_missing_scores
from square_ai.measures.disparity import compute_group_disparity
from square_ai.measures.fairness.applicability import (
    GROUP_CLASSIFICATION_INPUTS,
    GROUP_SCORE_INPUTS,
    has_confusion_matrices,
    has_single_attribute,
    supports_score_measures,
)
from square_ai.measures.measure_registry import measure
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import JUDGED_METHOD, Bias, DisplayOptions, DossierSection
from square_ai.stats.disparity_reducers import DISPARITY_REDUCERS
from square_ai.summaries import NEGATIVE, POSITIVE, GroupedCounts, GroupOutcomes
from square_ai.summaries.rate_definitions import (
    ACCURACY,
    BASE_RATE,
    FALSE_NEGATIVE_SHARE,
    FPR,
    MEAN_SCORE_BY_LABEL,
    NPV,
    PPV,
    SELECTION_RATE,
    TPR,
    RateDefinition,
    get_task_rate,
)
from square_ai.tasks import BINARY, CLASSIFICATION, find_tasks_with_rates

RATES_BY_NOTION: dict[str, tuple[RateDefinition, ...]] = {}
"""The classification rates that each notion compares, by measure ID, for the notions judged by pairwise tests."""


def resolve_rates(rates: Sequence[RateDefinition], counts: GroupedCounts) -> list[RateDefinition]:
    """Return the equivalents of the classification `rates` for the task of `counts`.

    A multiclass task has one equivalent per class, and a regression has means. The list is empty if any of `rates` has
    no equivalent or needs a column that `counts` does not have.
    """
    needs_label = any(rate.needs_label for rate in rates)
    if counts.prediction_codes is None or (needs_label and counts.label_codes is None):
        return []
    task_rates = []
    for rate in rates:
        task_rate = get_task_rate(rate, counts.task)
        if task_rate is None:
            return []
        task_rates += task_rate.expand_by_class(counts)
    return task_rates


def resolve_available_rates(rates: Sequence[RateDefinition], counts: GroupedCounts) -> list[RateDefinition]:
    """Like `resolve_rates`, but skip a rate that cannot be resolved and return the equivalents of the others."""
    return [task_rate for rate in rates for task_rate in resolve_rates([rate], counts)]


def _register_notion(
    measure_id: str,
    *,
    title: str,
    rates: tuple[RateDefinition, ...],
    meaning: str,
    formula: str,
    display: DisplayOptions,
    bias: Bias,
) -> None:
    """Register the measure of the maximum disparity in `rates`. `meaning` and `formula` make up its docstring."""

    def compute_disparity(outcomes: GroupOutcomes, method: str, *, dbscan_eps: float) -> MeasureResult:
        counts = outcomes.grouped_counts
        task_rates = resolve_rates(rates, counts)
        return compute_group_disparity(
            outcomes, task_rates, method, dbscan_eps, is_judged_pairwise=counts.task.supports_pairwise_tests
        )

    compute_disparity.__doc__ = f"{meaning}\n\nFormula: {formula}\n\nUndefined when fewer than two groups have a rate."
    needs_label = any(rate.needs_label for rate in rates)
    supported_tasks = find_tasks_with_rates([rate.kind for rate in rates])
    if supported_tasks <= CLASSIFICATION:
        required_inputs = GROUP_CLASSIFICATION_INPUTS
    elif needs_label:
        required_inputs = GroupOutcomes.required_inputs
    else:
        required_inputs = Message("measure_inputs.group_predictions")

    RATES_BY_NOTION[measure_id] = rates
    measure(
        measure_id,
        title=title,
        needs=GroupOutcomes,
        better="lower",
        methods=tuple(DISPARITY_REDUCERS),
        when=lambda outcomes: bool(resolve_rates(rates, outcomes.grouped_counts)),
        supply=required_inputs,
        tasks=supported_tasks,
        needs_label=needs_label,
        section=DossierSection.RATE_GAPS,
        display=display,
        bias=bias,
        is_in_label_units=not supported_tasks <= CLASSIFICATION,
        revision=2,
    )(compute_disparity)


_register_notion(
    "fairness.statistical_parity",
    title="Statistical parity",
    rates=(SELECTION_RATE,),
    meaning="Whether every group is predicted positive equally often, whatever its labels. Also called independence.",
    formula=(
        "the gap between groups in predicted positives / rows with a prediction; "
        "for regression, in the mean prediction."
    ),
    display=DisplayOptions(always_shown=True, note="selection rate", numeric_label_note="mean prediction"),
    bias="transforms",
)
_register_notion(
    "fairness.equalized_odds",
    title="Equalized odds",
    rates=(TPR, FPR),
    meaning=(
        "Whether people with the same label have the same chance of a positive prediction. Also called separation."
    ),
    formula="the larger of the gaps between groups in TP / (TP + FN) and in FP / (FP + TN).",
    display=DisplayOptions(always_shown=True, note="TPR and FPR"),
    bias="preserves",
)
_register_notion(
    "fairness.conditional_use_accuracy",
    title="Conditional use accuracy",
    rates=(PPV, NPV),
    meaning=(
        "Whether a prediction, positive or negative, is right equally often in every group. Also called sufficiency."
    ),
    formula="the larger of the gaps between groups in TP / (TP + FP) and in TN / (TN + FN).",
    display=DisplayOptions(always_shown=True, note="PPV and NPV"),
    bias="preserves",
)
_register_notion(
    "fairness.overall_accuracy",
    title="Overall accuracy equality",
    rates=(ACCURACY,),
    meaning="Whether the system is right equally often in every group.",
    formula="the gap between groups in (TP + TN) / (TP + FP + FN + TN); for regression, in the mean absolute error.",
    display=DisplayOptions(numeric_label_note="mean absolute error"),
    bias="preserves",
)
_register_notion(
    "fairness.equal_opportunity",
    title="Equal opportunity",
    rates=(TPR,),
    meaning="Whether people with a positive label are found equally often in every group.",
    formula="the gap between groups in TP / (TP + FN).",
    display=DisplayOptions(note="TPR"),
    bias="preserves",
)
_register_notion(
    "fairness.predictive_equality",
    title="Predictive equality",
    rates=(FPR,),
    meaning="Whether people with a negative label are wrongly predicted positive equally often in every group.",
    formula="the gap between groups in FP / (FP + TN).",
    display=DisplayOptions(note="FPR"),
    bias="preserves",
)
_register_notion(
    "fairness.predictive_parity",
    title="Predictive parity",
    rates=(PPV,),
    meaning="Whether a positive prediction is right equally often in every group.",
    formula="the gap between groups in TP / (TP + FP).",
    display=DisplayOptions(note="PPV"),
    bias="preserves",
)

RATES_BY_NOTION["fairness.total"] = (SELECTION_RATE, TPR, FPR, PPV, NPV, FALSE_NEGATIVE_SHARE)


@measure(
    "fairness.total",
    title="Total fairness",
    needs=GroupOutcomes,
    better="lower",
    methods=(JUDGED_METHOD,),
    when=has_confusion_matrices,
    supply=GROUP_CLASSIFICATION_INPUTS,
    tasks=CLASSIFICATION,
    section=DossierSection.RATE_GAPS,
    display=DisplayOptions(note="the widest of six gaps"),
    bias="preserves",
    revision=2,
)
def total(outcomes: GroupOutcomes, method: str) -> MeasureResult:
    """Whether statistical parity, equalized odds, conditional use accuracy and treatment equality all hold at once.

    Formula: the largest of the gaps in their rates. Treatment equality enters as FN / (FN + FP), which is equal across
    groups just when FN / FP is.

    Undefined when fewer than two groups have a rate.
    """
    rates = resolve_rates(RATES_BY_NOTION["fairness.total"], outcomes.grouped_counts)
    result = compute_group_disparity(outcomes, rates, method, is_judged_pairwise=True)
    unequal_rates = [
        Message("fairness.unequal_rate", rate=part.title)
        for part in result.parts
        if part.interval and part.interval[0] > 0
    ]
    if not unequal_rates:
        return result
    return result.with_changes(remark=Message("fairness.unequal_rates", rates=unequal_rates))


@measure(
    "fairness.treatment_equality",
    title="Treatment equality",
    needs=GroupOutcomes,
    range=(0, None),
    better="lower",
    when=has_confusion_matrices,
    supply=GROUP_CLASSIFICATION_INPUTS,
    tasks=CLASSIFICATION,
    section=DossierSection.OTHER_GAPS,
    display=DisplayOptions(order=1, note="FN / FP"),
    bias="preserves",
    revision=2,
)
def treatment_equality(outcomes: GroupOutcomes) -> MeasureResult:
    """Whether the errors lean the same way in every group.

    Formula: the highest group's FN / FP minus the lowest's.

    Undefined for a group with no false positive, and when fewer than two groups have the ratio.
    """
    error_ratio = replace(
        FALSE_NEGATIVE_SHARE,
        kind="fn_per_fp",
        title=Message("fairness.error_ratio"),
        undefined_reason=Message("fairness.no_false_positives"),
        is_odds=True,
    )
    return compute_group_disparity(outcomes, error_ratio.expand_by_class(outcomes.grouped_counts))


@measure(
    "fairness.balance_positive",
    title="Balance for the positive class",
    needs=GroupOutcomes,
    range=(0, None),
    better="lower",
    when=supports_score_measures,
    supply=GROUP_SCORE_INPUTS,
    tasks=BINARY,
    section=DossierSection.SCORE_GAPS,
    display=DisplayOptions(order=1),
    bias="preserves",
)
def balance_positive(outcomes: GroupOutcomes) -> MeasureResult:
    """Whether people with a positive label get the same score on average in every group.

    Formula: the highest group's mean score among positive labels minus the lowest's, in the score's own units.

    Undefined when fewer than two groups have such rows.
    """
    return _compute_mean_score_disparity(outcomes, POSITIVE)


@measure(
    "fairness.balance_negative",
    title="Balance for the negative class",
    needs=GroupOutcomes,
    range=(0, None),
    better="lower",
    when=supports_score_measures,
    supply=GROUP_SCORE_INPUTS,
    tasks=BINARY,
    section=DossierSection.SCORE_GAPS,
    display=DisplayOptions(order=1),
    bias="preserves",
)
def balance_negative(outcomes: GroupOutcomes) -> MeasureResult:
    """Whether people with a negative label get the same score on average in every group.

    Formula: the highest group's mean score among negative labels minus the lowest's, in the score's own units.

    Undefined when fewer than two groups have such rows.
    """
    return _compute_mean_score_disparity(outcomes, NEGATIVE)


@measure(
    "balance.label_proportion",
    title="Gap in the labels",
    needs=GroupOutcomes,
    better="lower",
    when=lambda outcomes: (
        has_single_attribute(outcomes) and outcomes.has_labels and bool(outcomes.grouped_counts.classes)
    ),
    supply=Message("measure_inputs.group_labels"),
    of_model=False,
    tasks=CLASSIFICATION,
    revision=2,
)
def label_proportion(outcomes: GroupOutcomes) -> MeasureResult:
    """How far the groups differ in the labels themselves, before any model.

    Formula: the highest group's share of a label minus the lowest's, for the label where that is largest.

    Undefined when fewer than two groups have labels.
    """
    return compute_group_disparity(outcomes, BASE_RATE.expand_by_class(outcomes.grouped_counts))


def _compute_mean_score_disparity(outcomes: GroupOutcomes, label: int) -> MeasureResult:
    """Return the disparity in the mean score of the rows with `label`, which is `POSITIVE` or `NEGATIVE`."""
    result = compute_group_disparity(outcomes, [MEAN_SCORE_BY_LABEL[label]])
    return result.with_changes(partial=result.partial or describe_missing_scores(outcomes))
