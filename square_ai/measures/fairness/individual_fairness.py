"""Individual fairness (through awareness and through unawareness), and process fairness."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from square_ai.measures.measure_registry import measure
from square_ai.measures.probe_result_builders import attach_probe_caveats, build_event_rate_part
from square_ai.measures.result_builders import proportion
from square_ai.messages import Message, join_sentences
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import ALPHA, Bound, IntervalEstimates, compute_binomial_interval
from square_ai.summaries import FloatArray
from square_ai.summaries.probe_results import (
    FeatureSurveyResults,
    NearestNeighborPairs,
    ProxyClassifierCounts,
    ProxyDetectionResults,
)

_ALL_FEATURES = "(all features)"
"""Stands in for a feature name, for the proxy classifiers that use all features together."""


class _ProxyStrength(NamedTuple):
    """Youden's J, clipped to [0, 1], of the classifier with the highest lower bound in a set of proxy classifiers."""

    value: float
    lower_bound: float
    upper_bound: float
    """The highest upper bound of any classifier in the set."""
    classifier: ProxyClassifierCounts


@measure(
    "fairness.awareness",
    title="Fairness through awareness",
    needs=NearestNeighborPairs,
    better="lower",
    counts=Message("measure_inputs.ratio_dissimilar_pairs"),
    section=DossierSection.INDIVIDUALS,
    display=DisplayOptions(part_heading="Among", value_heading="Too far apart"),
    bias="transforms",
    scope="individual",
)
@attach_probe_caveats
def awareness(neighbors: NearestNeighborPairs) -> MeasureResult:
    """How often similar people get dissimilar outputs. What is similar is declared in `feature_weights`.

    Formula: the share of near pairs with |score₁ − score₂| > Σ weight × |x₁ − x₂|, where two categories are 0 or 1
    apart, as are two predicted classes when there is no score. Each sampled row is paired with the nearest of up to
    2,000 others. The interval allows for pairs that share a row.

    Undefined when no more than `min_group` rows have an output and every weighted feature.
    """
    violation_count, pair_count = neighbors.pair_counts.event_count, neighbors.pair_counts.row_count
    design_effect = neighbors.design_effect
    parts = tuple(
        MeasurementPart(
            name=counts.name,
            title=Message("fairness.cross_group_pairs", attribute=counts.name),
            value=counts.event_count / counts.row_count,
            numerator=counts.event_count,
            denominator=counts.row_count,
        )
        for counts in neighbors.cross_group_counts
    )
    return MeasureResult(
        value=violation_count / pair_count,
        interval=compute_binomial_interval(violation_count / design_effect, pair_count / design_effect),
        numerator=violation_count,
        denominator=pair_count,
        remark=Message("fairness.median_pair_distance", distance=neighbors.median_distance),
        parts=parts,
    )


@measure(
    "fairness.unawareness",
    title="Fairness through unawareness",
    needs=ProxyDetectionResults,
    better="lower",
    section=DossierSection.INDIVIDUALS,
    unit="number",
    display=DisplayOptions(part_heading="Guessed from", value_heading="Strength of the proxy"),
    bias="transforms",
    scope="individual",
)
@attach_probe_caveats
def unawareness(proxies: ProxyDetectionResults) -> MeasureResult:
    """How well the model's features give away a sensitive attribute: 0 is not at all, and 1 is fully, as when the
    attribute is itself a feature. A proxy shows what the model could know, not what it uses.

    Formula: members flagged / members − others flagged / others, for a rule that guesses one group. Rules are
    learned on half of the sample, from each feature (by its bins, and for a number by its best cut) and from the
    features together, and tested on the other half. The value is that of the rule with the highest lower limit,
    corrected for the number of rules.

    Undefined when the attribute is no feature and no group has enough rows to learn and test a rule.
    """
    (attribute,) = proxies.attributes
    classifiers_by_feature = dict(proxies.single_feature_classifiers)
    if proxies.multi_feature_classifiers:
        classifiers_by_feature[_ALL_FEATURES] = proxies.multi_feature_classifiers
    parts = [_build_proxy_part(feature, classifiers) for feature, classifiers in classifiers_by_feature.items()]
    parts.sort(key=lambda part: -(part.value or 0))
    if proxies.is_feature:
        remark = Message("fairness.attribute_is_feature", attribute=attribute)
        return MeasureResult(value=1, interval=(1, 1), remark=remark, parts=tuple(parts))

    all_classifiers = [classifier for classifiers in classifiers_by_feature.values() for classifier in classifiers]
    strength = _estimate_proxy_strength(all_classifiers)
    if strength.lower_bound > 0:
        remark = _describe_proxy(attribute, strength.classifier, classifiers_by_feature, parts)
    else:
        remark = Message("fairness.no_proxy", attribute=attribute)
    interval = strength.lower_bound, strength.upper_bound
    return MeasureResult(value=strength.value, interval=interval, remark=remark, parts=tuple(parts))


@measure(
    "fairness.process",
    title="Process fairness",
    needs=FeatureSurveyResults,
    counts=Message("measure_inputs.ratio_approving_respondents"),
    section=DossierSection.INDIVIDUALS,
    display=DisplayOptions(part_heading="Feature", value_heading="Find its use fair", part_priority="lowest"),
    bias="transforms",
    scope="individual",
)
@attach_probe_caveats
def process(survey: FeatureSurveyResults) -> MeasureResult:
    """How many of the people asked find it fair to use every one of the model's features, whatever its outputs.

    Formula: respondents who answer yes for every feature / respondents who answer for every feature. Where over
    5% skip one, the interval holds whatever they think.

    Undefined when the survey leaves out a feature, or fewer than `min_group` respondents answer for all.
    """
    approval_count, complete_count = survey.all_features_counts.event_count, survey.all_features_counts.row_count
    incomplete_count = survey.incomplete_response_count
    respondent_count = complete_count + incomplete_count
    # The lower bound assumes that no incomplete response approves, and the upper bound that all do.
    lower_bound, _ = compute_binomial_interval(approval_count, respondent_count)
    _, upper_bound = compute_binomial_interval(approval_count + incomplete_count, respondent_count)

    ranked_counts = sorted(survey.counts_by_feature, key=lambda counts: counts.event_count)
    lowest = ranked_counts[0]
    remark = None
    if lowest.event_count < lowest.row_count:
        approval_rate = lowest.event_count / lowest.row_count
        remark = Message("fairness.lowest_feature_approval", feature=lowest.name, approval_rate=approval_rate)
    return proportion(approval_count, complete_count).with_changes(
        interval=(lower_bound, upper_bound), remark=remark, parts=tuple(map(build_event_rate_part, ranked_counts))
    )


def _estimate_proxy_strength(classifiers: Sequence[ProxyClassifierCounts]) -> _ProxyStrength:
    """Return the true positive rate minus the false positive rate of the best-supported of `classifiers`.

    Any classifier can raise the lower bound of the maximum, so only that bound is Bonferroni-corrected.
    """
    true_positive_counts = np.array([classifier.true_positive_count for classifier in classifiers])
    member_counts = np.array([classifier.member_count for classifier in classifiers])
    false_positive_counts = np.array([classifier.false_positive_count for classifier in classifiers])
    nonmember_counts = np.array([classifier.nonmember_count for classifier in classifiers])
    strengths = true_positive_counts / member_counts - false_positive_counts / nonmember_counts

    def compute_bounds(bound: Bound, tail: float) -> FloatArray:
        tpr = IntervalEstimates.from_counts(true_positive_counts, member_counts, tail)
        fpr = IntervalEstimates.from_counts(false_positive_counts, nonmember_counts, tail)
        margins = np.hypot(tpr.get_margin_of_error(bound), fpr.get_margin_of_error(bound.opposite))
        return bound.apply_margin(strengths, margins)

    lower_bounds = compute_bounds(Bound.LOWER, ALPHA / 2 / len(classifiers))
    upper_bounds = compute_bounds(Bound.UPPER, ALPHA / 2)
    best_index = int(lower_bounds.argmax())
    unclipped = [strengths[best_index], lower_bounds[best_index], upper_bounds.max()]
    value, lower_bound, upper_bound = np.clip(unclipped, 0, 1).tolist()
    return _ProxyStrength(value, lower_bound, upper_bound, classifiers[best_index])


def _build_proxy_part(feature: str, classifiers: Sequence[ProxyClassifierCounts]) -> MeasurementPart:
    """Return the strength of `feature` as a proxy, given the `classifiers` that were trained on it."""
    strength = _estimate_proxy_strength(classifiers)
    title = Message("fairness.all_features_title") if feature == _ALL_FEATURES else Message.from_text(feature)
    interval = strength.lower_bound, strength.upper_bound
    return MeasurementPart(name=feature, title=title, value=strength.value, interval=interval)


def _describe_proxy(
    attribute: str,
    classifier: ProxyClassifierCounts,
    classifiers_by_feature: Mapping[str, Sequence[ProxyClassifierCounts]],
    ranked_parts: Sequence[MeasurementPart],
) -> Message:
    """Return the remark on how well `classifier` infers `attribute`, and from which feature.

    If it uses all features, the remark also names the first single feature in `ranked_parts`.
    """
    # Classifiers of different features can have equal counts, so they are compared by identity.
    feature = next(
        feature
        for feature, candidates in classifiers_by_feature.items()
        if any(candidate is classifier for candidate in candidates)
    )
    remark = Message(
        "fairness.multi_feature_proxy" if feature == _ALL_FEATURES else "fairness.single_feature_proxy",
        attribute=attribute,
        feature=feature,
        group=(classifier.group_name,),
        true_positive_rate=classifier.true_positive_count / classifier.member_count,
        false_positive_rate=classifier.false_positive_count / classifier.nonmember_count,
    )
    if feature != _ALL_FEATURES:
        return remark
    strongest_feature = next(part.name for part in ranked_parts if part.name != _ALL_FEATURES)
    return join_sentences([remark, Message("fairness.strongest_single_proxy", feature=strongest_feature)])
