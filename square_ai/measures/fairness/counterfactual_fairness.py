"""Counterfactual fairness: how often a person's prediction would change in another group."""

import numpy as np
from scipy.special import stdtrit

from square_ai.measures.measure_registry import measure
from square_ai.measures.probe_result_builders import attach_probe_caveats, build_event_rate_part
from square_ai.messages import Message
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.summaries import FloatArray
from square_ai.summaries.probe_results import CounterfactualResults
from square_ai.summaries.probe_summary import EventCounts


@measure(
    "fairness.counterfactual",
    title="Counterfactual fairness",
    needs=CounterfactualResults,
    better="lower",
    counts=Message("measure_inputs.ratio_counterfactual_changes"),
    section=DossierSection.CAUSES,
    display=DisplayOptions(part_heading="Group", value_heading="Would change"),
    bias="transforms",
    scope="individual",
    revision=2,
)
@attach_probe_caveats
def counterfactual(summary: CounterfactualResults) -> MeasureResult:
    """The share of people whose prediction would change if they were of another group, with all that follows from
    the group changing too. Changing the attribute alone would miss what it does through other features.

    Formula: people whose prediction differs in at least one other group / people. The other predictions are supplied,
    or come from the model on rows that are rewritten along the declared graph; the interval then also allows for the
    fitting of the graph's equations, by a bootstrap.

    Undefined when the graph has a cycle or lacks the attribute or a feature, and when an unobserved cause hides what
    the attribute does to a feature.
    """
    all_counts = [*summary.counts_by_group, summary.overall_counts]
    # Shape (refit_count, len(all_counts)). There are no refits if the user supplied the counterfactual predictions.
    deviations = np.reshape(summary.bootstrap_deviations, (-1, len(all_counts)))
    flip_rates = np.reshape(summary.bootstrap_flip_rates, (-1, len(all_counts)))
    *group_parts, overall = (
        _estimate_change_rate(counts, deviations[:, index], flip_rates[:, index])
        for index, counts in enumerate(all_counts)
    )

    worst_part = max(group_parts, key=lambda part: part.interval or ())  # The highest lower bound.
    remark = None
    if worst_part.value:
        remark = Message("fairness.counterfactual_worst_group", group=(worst_part.name,), value=worst_part.value)
    return MeasureResult(
        value=overall.value,
        interval=overall.interval,
        numerator=overall.numerator,
        denominator=overall.denominator,
        remark=remark,
        parts=tuple(group_parts),
    )


def _estimate_change_rate(counts: EventCounts, deviations: FloatArray, flip_rates: FloatArray) -> MeasurementPart:
    """Return the share of changed predictions, with an interval that includes the error of the fitted equations.

    Args:
        deviations: The change in that share under each bootstrap refit. Empty if no equations were fitted.
        flip_rates: The share of the people for whom each refit gives a different answer.
    """
    part = build_event_rate_part(counts)
    if not len(deviations) or part.value is None or part.interval is None:
        return part
    value = part.value
    sampling_lower_bound, sampling_upper_bound = part.interval
    refit_margin = stdtrit(len(deviations), 1 - ALPHA / 2) * np.sqrt(np.mean(deviations**2))
    # Noise in the equations changes predictions even if the true ones change none, so it biases the share upward.
    # The bias is at most the largest flip rate.
    lower_margin = np.hypot(value - sampling_lower_bound, max(refit_margin, flip_rates.max()))
    upper_margin = np.hypot(sampling_upper_bound - value, refit_margin)
    return part.with_changes(interval=(float(max(value - lower_margin, 0)), float(min(value + upper_margin, 1))))
