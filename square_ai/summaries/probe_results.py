"""The summaries of the probes: similar individuals, proxies, the survey, causal effects and perturbations."""

from dataclasses import dataclass
from typing import Literal

from square_ai.messages import Message
from square_ai.stats.array_types import FloatArray
from square_ai.summaries.grouped_counts import VariableScaling
from square_ai.summaries.probe_summary import EMPTY_EVENT_COUNTS, EventCounts, ProbeSummary
from square_ai.tasks.loss_functions import LossFunction

_POSITIVE_PREDICTION = Message("summaries.positive_prediction")


@dataclass(frozen=True, kw_only=True)
class NearestNeighborPairs(ProbeSummary):
    """Each sampled row paired with its nearest neighbor. An event is a pair whose outputs differ too much."""

    required_inputs = Message("summaries.inputs_nearest_neighbors")

    pair_counts: EventCounts = EMPTY_EVENT_COUNTS
    design_effect: float = 1
    """The factor by which the variance grows because pairs share rows."""
    median_distance: float = 0
    cross_group_counts: tuple[EventCounts, ...] = ()
    """For each attribute, the counts of the pairs whose rows are in different groups."""


@dataclass(frozen=True)
class ProxyClassifierCounts:
    """The holdout results of a classifier that predicts membership in the group `group_name`."""

    group_name: str
    true_positive_count: int
    member_count: int
    false_positive_count: int
    nonmember_count: int


@dataclass(frozen=True, kw_only=True)
class ProxyDetectionResults(ProbeSummary):
    """How well the features predict the groups of one sensitive attribute."""

    required_inputs = Message("summaries.inputs_proxy_detection")

    is_feature: bool = False
    """True if the attribute is itself a feature."""
    single_feature_classifiers: tuple[tuple[str, tuple[ProxyClassifierCounts, ...]], ...] = ()
    """Pairs of a feature's name and the results of the classifiers that use only that feature."""
    multi_feature_classifiers: tuple[ProxyClassifierCounts, ...] = ()
    """The results of the classifiers that use all other features; empty if there is only one."""


@dataclass(frozen=True, kw_only=True)
class FeatureSurveyResults(ProbeSummary):
    """The answers to the feature survey. An event is a respondent who rates the use of a feature as fair."""

    required_inputs = Message("summaries.inputs_feature_survey")

    all_features_counts: EventCounts = EMPTY_EVENT_COUNTS
    counts_by_feature: tuple[EventCounts, ...] = ()
    incomplete_response_count: int = 0
    """The number of respondents who skipped a feature; 0 if they are few enough to ignore."""


@dataclass(frozen=True)
class InterventionalRates:
    """The rate of positive predictions in one population, under the intervention that assigns it to each group."""

    group_names: tuple[str, ...]
    rates: FloatArray
    effective_sizes: FloatArray
    """For each rate, the size of a simple random sample with the same precision."""
    unsupported_shares: FloatArray
    """For each group, the share of the population that has no comparable row in it."""
    covariance: FloatArray
    """Shape (groups, groups): the covariance of `rates` that comes from sampling the population."""


@dataclass(frozen=True, kw_only=True)
class CausalEffects(ProbeSummary):
    """The effect of one sensitive attribute on the prediction, under the declared causal graph."""

    required_inputs = Message("summaries.inputs_causal_effects")

    event_description: Message = _POSITIVE_PREDICTION
    """A noun phrase for the prediction whose rate is estimated."""
    prediction_scaling: VariableScaling | None = None
    """If set, the rates are means of a numeric prediction that is scaled by it."""
    observed_rates: tuple[tuple[str, float], ...] = ()
    """Pairs of a group's name and its rate without intervention."""
    rates_by_population: tuple[tuple[str, InterventionalRates], ...] = ()
    """Pairs of a population's name and its rates."""

    @property
    def max_value(self) -> float:
        return self.prediction_scaling.scale if self.prediction_scaling else 1.0


@dataclass(frozen=True, kw_only=True)
class TotalEffects(CausalEffects):
    """Effects on a single population: all rows."""


@dataclass(frozen=True, kw_only=True)
class EffectsOnTreated(CausalEffects):
    """Effects on one population for each group, named after the group."""


@dataclass(frozen=True, kw_only=True)
class CounterfactualResults(ProbeSummary):
    """Predictions under counterfactual groups. An event is a row whose prediction changes in some other group."""

    required_inputs = Message("summaries.inputs_counterfactuals")
    needs_model = True

    overall_counts: EventCounts = EMPTY_EVENT_COUNTS
    counts_by_group: tuple[EventCounts, ...] = ()
    bootstrap_deviations: tuple[tuple[float, ...], ...] = ()
    """For each bootstrap refit of the structural equations, the change in the event rate: by group, then overall."""
    bootstrap_flip_rates: tuple[tuple[float, ...], ...] = ()
    """In the same layout, the share of rows that gain or lose the event under the refit."""


PerturbationKind = Literal["noise", "missing_values", "swapped_categories"]


@dataclass(frozen=True, kw_only=True)
class PerturbationResults(ProbeSummary):
    """Predictions under one kind of perturbation. An event is a row whose prediction changes."""

    required_inputs = Message("summaries.inputs_perturbations")
    needs_model = True

    kind: PerturbationKind
    overall_counts: EventCounts = EMPTY_EVENT_COUNTS
    counts_by_feature: tuple[EventCounts, ...] = ()
    """The counts when only that feature is perturbed."""


@dataclass(frozen=True, kw_only=True)
class MissingInputFailures(ProbeSummary):
    """Predictions with one feature missing. An event is a row that then gets no prediction."""

    required_inputs = Message("summaries.inputs_perturbations")
    needs_model = True

    overall_counts: EventCounts = EMPTY_EVENT_COUNTS
    """The rows with an event for any feature."""
    counts_by_feature: tuple[EventCounts, ...] = ()
    failure: Message | None = None
    """A clause on the first exception or unusable output of the model, if there was one."""


@dataclass(frozen=True)
class PerturbationLoss:
    """Sums of the change in each labeled row's error under one perturbation. A classification error is 0 or 1."""

    kind: PerturbationKind
    undefined_reason: Message | None = None
    effective_size: float = 0
    """The row count or, with weights or repeated IDs, the effective sample size."""
    error_increase_sum: float = 0
    error_decrease_sum: float = 0
    """The sum of the decreases, as a positive number."""
    squared_change_sum: float = 0
    baseline_error: float = 0
    row_count: int = 0


@dataclass(frozen=True, kw_only=True)
class PerturbationLossSummary(ProbeSummary):
    """The change in error under each kind of perturbation."""

    required_inputs = Message("summaries.inputs_perturbation_loss")
    needs_model = True

    loss_function: LossFunction
    losses: tuple[PerturbationLoss, ...] = ()
