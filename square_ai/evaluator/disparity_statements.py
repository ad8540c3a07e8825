"""The sentences on how the two groups of a `GroupPair` differ."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from square_ai.evaluator.group_pair import GroupPair
from square_ai.messages import Message, join_sentences
from square_ai.settings import Settings
from square_ai.summaries import NEGATIVE
from square_ai.summaries.rate_definitions import BASE_RATE

_MIN_REPORTED_RATIO = 1.5
_MIN_GAP_FOR_WHOLE_PERCENTS = 0.115


class _OutcomePhrases(NamedTuple):
    """Verb phrases with a plural subject, such as "were predicted “1”"."""

    positive_label: Message
    negative_label: Message
    positive_prediction: Message
    negative_prediction: Message


class _RatePhrases(NamedTuple):
    """The verb phrases that define a rate."""

    condition: Message | None
    """What the rows of the denominator have in common; None if it is all rows."""
    event: Message
    non_event: Message


def describe_disparity(pair: GroupPair, settings: Settings) -> Message:
    """State both rates of `pair` with their counts and their gap, or only their order if they are suppressed."""
    if not pair.is_publishable:
        return Message(
            "findings.suppressed_disparity",
            rate_title=pair.rate.title,
            higher_group=pair.higher_group,
            lower_group=pair.lower_group,
        )
    return join_sentences([_describe_rates(pair, settings), _describe_gap(pair, settings)])


def describe_label_disparity(pair: GroupPair, settings: Settings) -> Message | None:
    """State how often each group of `pair` has the class of its rate as the label.

    Returns None if the rate concerns no single class, or if these shares are suppressed or undefined.
    """
    rate = pair.rate
    concerns_one_class = pair.outcomes.grouped_counts.task.has_positive_class or rate.target_class_name is not None
    if not (concerns_one_class and pair.is_publishable):
        return None
    base_rate = replace(BASE_RATE, target_class_index=rate.target_class_index, target_class_name=rate.target_class_name)
    label_pair = replace(pair, rate=base_rate)
    if np.isnan(label_pair.estimates.value).any():
        return None
    return Message("findings.label_disparity", rates=_describe_rates(label_pair, settings))


def _describe_rates(pair: GroupPair, settings: Settings) -> Message:
    estimates = pair.estimates
    assert estimates.event_count is not None
    is_weighted = pair.outcomes.grouped_counts.is_weighted
    higher, lower = (
        Message(
            "findings.weighted_group_rate" if is_weighted else "findings.group_rate",
            group=group,
            rate=estimates.value[index],
            decimal_count=_select_decimal_count(pair),
            event_count=estimates.event_count[index],
            row_count=estimates.row_count[index],
        )
        for index, group in enumerate((pair.higher_group, pair.lower_group))
    )
    phrases = _build_rate_phrases(pair, settings)
    return Message(
        "findings.conditional_rates" if phrases.condition else "findings.rates",
        people=settings.wording.people,
        condition=phrases.condition,
        higher=higher,
        lower=lower,
        event=phrases.event,
    )


def _describe_gap(pair: GroupPair, settings: Settings) -> Message:
    """State the gap, and the ratio of the rarer of event and non-event if it is finite and notable."""
    higher_rate, lower_rate = pair.estimates.value.tolist()
    points, decimal_count = 100 * (higher_rate - lower_rate), _select_decimal_count(pair)
    is_event_rarer = higher_rate + lower_rate <= 1
    if is_event_rarer and 0 < lower_rate * _MIN_REPORTED_RATIO < higher_rate:
        ratio = higher_rate / lower_rate
        return Message("findings.gap_with_ratio", points=points, decimal_count=decimal_count, ratio=ratio)
    if not is_event_rarer and 0 < (1 - higher_rate) * _MIN_REPORTED_RATIO < 1 - lower_rate:
        non_event = _build_rate_phrases(pair, settings).non_event
        # Without a separator, "have y = 1 2.8 times as often" would read as one number.
        needs_separator = non_event[-1].isdigit()
        return Message(
            "findings.gap_with_separated_complement_ratio" if needs_separator else "findings.gap_with_complement_ratio",
            points=points,
            decimal_count=decimal_count,
            group=pair.lower_group,
            non_event=non_event,
            ratio=(1 - lower_rate) / (1 - higher_rate),
        )
    return Message("findings.gap", points=points, decimal_count=decimal_count)


def _select_decimal_count(pair: GroupPair) -> int:
    """Return the decimals of the percentages: 0 for a wide gap between rates from 10% to 90%, and otherwise 1."""
    lower_rate, higher_rate = sorted(pair.estimates.value)
    is_mid_range = lower_rate >= 0.1 and higher_rate <= 0.9
    return 0 if is_mid_range and higher_rate - lower_rate > _MIN_GAP_FOR_WHOLE_PERCENTS else 1


def _build_rate_phrases(pair: GroupPair, settings: Settings) -> _RatePhrases:
    positive, negative, predicted_positive, predicted_negative = _build_outcome_phrases(pair, settings)
    correct, incorrect = Message("findings.correct_prediction"), Message("findings.incorrect_prediction")
    phrases_by_rate_kind = {
        "selection": _RatePhrases(None, predicted_positive, predicted_negative),
        "tpr": _RatePhrases(positive, predicted_positive, predicted_negative),
        "fpr": _RatePhrases(negative, predicted_positive, predicted_negative),
        "ppv": _RatePhrases(predicted_positive, positive, negative),
        "npv": _RatePhrases(predicted_negative, negative, positive),
        "accuracy": _RatePhrases(None, correct, incorrect),
        "misses": _RatePhrases(incorrect, positive, negative),
        "base_rate": _RatePhrases(None, positive, negative),
    }
    return phrases_by_rate_kind[pair.rate.kind]


def _build_outcome_phrases(pair: GroupPair, settings: Settings) -> _OutcomePhrases:
    """Return the phrases for the target class of the rate and for the rest. `wording` applies to binary tasks only."""
    counts, label = pair.outcomes.grouped_counts, settings.label
    target_class = counts.classes[min(pair.rate.target_class_index, len(counts.classes) - 1)]
    has_target = Message("findings.has_label", label=label, class_name=target_class)
    predicted_target = Message("findings.predicted_class", class_name=target_class)
    if not counts.task.has_positive_class:
        return _OutcomePhrases(
            positive_label=has_target,
            negative_label=Message("findings.has_other_label", label=label, class_name=target_class),
            positive_prediction=predicted_target,
            negative_prediction=Message("findings.predicted_other_class", class_name=target_class),
        )
    wording, negative_class = settings.wording, counts.classes[NEGATIVE]
    has_negative = Message("findings.has_label", label=label, class_name=negative_class)
    predicted_negative = Message("findings.predicted_class", class_name=negative_class)
    return _OutcomePhrases(
        positive_label=_select_phrase(wording.positive, default=has_target),
        negative_label=_select_phrase(wording.negative, default=has_negative),
        positive_prediction=_select_phrase(wording.predicted_positive, default=predicted_target),
        negative_prediction=_select_phrase(wording.predicted_negative, default=predicted_negative),
    )


def _select_phrase(custom_phrase: str | None, *, default: Message) -> Message:
    return Message.from_text(custom_phrase) if custom_phrase else default
