"""Causal fairness: the effect of a sensitive attribute on the prediction, under the user's causal graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from square_ai.measures.measure_registry import measure
from square_ai.measures.probe_result_builders import attach_probe_caveats
from square_ai.messages import Message
from square_ai.records import Interval, MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import ALPHA, Bound, IntervalEstimates
from square_ai.summaries import FloatArray
from square_ai.summaries.probe_results import CausalEffects, EffectsOnTreated, InterventionalRates, TotalEffects


@dataclass(frozen=True)
class _Contrast:
    """The rate of `population` if it belonged to the treatment group, minus its rate in the control group."""

    population: InterventionalRates
    treatment_index: int
    control_index: int

    @property
    def effect(self) -> float:
        return float(self.population.rates[self.treatment_index] - self.population.rates[self.control_index])

    @property
    def treatment_group(self) -> str:
        return self.population.group_names[self.treatment_index]

    @property
    def control_group(self) -> str:
        return self.population.group_names[self.control_index]

    def compute_interval(self, tail: float) -> Interval:
        """Return the confidence interval of `effect`, at error probability `tail` per bound."""
        coefficients = np.zeros(len(self.population.group_names))
        coefficients[self.treatment_index] = 1
        coefficients[self.control_index] = -1
        return _compute_combination_interval(self.population, coefficients, tail)

    def compute_min_effect_size(self, tail: float) -> float:
        """Return the lower confidence bound on |effect|. It is negative if the interval contains both signs."""
        lower_bound, upper_bound = self.compute_interval(tail)
        return max(lower_bound, -upper_bound)


@measure(
    "fairness.total_effect",
    is_in_label_units=True,
    title="Total effect",
    needs=TotalEffects,
    better="lower",
    section=DossierSection.CAUSES,
    unit="prediction",
    display=DisplayOptions(part_heading="Intervention", part_priority="extremes"),
    bias="transforms",
    revision=2,
)
@attach_probe_caveats
def total_effect(effects: TotalEffects) -> MeasureResult:
    """How much belonging to one group and not another changes the chance of a positive prediction, along every path
    of the declared causal graph. It is statistical parity with the common causes taken out.

    Formula: the highest minus the lowest P(R=1 | do(A=a)) = Σ P(R=1 | a, z) P(z), where z blocks every back-door path
    from the attribute A to the prediction R. Of many classes R=1 is the `favorable` one, and for regression the chance
    is the mean prediction.

    Undefined when the graph has a cycle or lacks the attribute, when no observed columns block those paths, and when
    the groups do not overlap in z.
    """
    ((_, population),) = effects.rates_by_population
    group_count = len(population.group_names)
    contrasts = [
        _Contrast(population, treatment_index, control_index)
        for treatment_index in range(group_count)
        for control_index in range(treatment_index)
    ]
    return _estimate_max_effect(contrasts, effects).with_changes(
        remark=_describe_total_effect(_find_strongest_contrast(contrasts), effects),
        parts=tuple(_build_intervention_part(population, index, effects) for index in range(group_count)),
    )


@measure(
    "fairness.treatment_on_treated",
    is_in_label_units=True,
    title="Effect of treatment on the treated",
    needs=EffectsOnTreated,
    better="lower",
    section=DossierSection.CAUSES,
    unit="number",
    display=DisplayOptions(part_heading="Group", value_heading="Effect"),
    bias="transforms",
    revision=2,
)
@attach_probe_caveats
def treatment_on_treated(effects: EffectsOnTreated) -> MeasureResult:
    """How much the members of a group gain or lose, in their chance of a positive prediction, by being of that group
    and not another. It is the total effect among that group's own members.

    Formula: the largest |P(R=1 | a) − Σ P(R=1 | b, z) P(z | a)| over the groups a and b, where z blocks every
    back-door path from the attribute to the prediction R.

    Undefined when the graph has a cycle or lacks the attribute, when no observed columns block those paths, and when
    no group's members have people like them in another.
    """
    contrasts = []
    parts = []
    for group_name, population in effects.rates_by_population:
        treatment_index = population.group_names.index(group_name)
        group_contrasts = [
            _Contrast(population, treatment_index, control_index)
            for control_index, control_group in enumerate(population.group_names)
            if control_group != group_name
        ]
        contrasts += group_contrasts
        parts.append(_build_treated_group_part(group_contrasts, effects))
    remark = _describe_effect_on_treated(_find_strongest_contrast(contrasts), effects)
    return _estimate_max_effect(contrasts, effects).with_changes(remark=remark, parts=tuple(parts))


def _compute_combination_interval(population: InterventionalRates, coefficients: FloatArray, tail: float) -> Interval:
    """Return the confidence interval of `coefficients @ population.rates`. Each coefficient is 1, 0 or -1.

    It squares and adds the rates' margins of error and that of the population's composition. It is then widened by the
    shares of the population that have no comparable rows in a group, since those could have any outcome there.
    """
    sizes = population.effective_sizes
    rates = IntervalEstimates.from_counts(population.rates * sizes, sizes, tail)
    squared_composition_margin = ndtri(tail) ** 2 * max(coefficients @ population.covariance @ coefficients, 0)
    magnitudes = np.abs(coefficients)

    def compute_margin(bound: Bound) -> float:
        margins = np.where(
            coefficients > 0, rates.get_margin_of_error(bound), rates.get_margin_of_error(bound.opposite)
        )
        sampling_margin = np.sqrt(magnitudes @ margins**2 + squared_composition_margin)
        return float(sampling_margin + magnitudes @ population.unsupported_shares)

    estimate = float(coefficients @ population.rates)
    min_value = min(float(coefficients.min()), 0.0)
    lower_bound = max(estimate - compute_margin(Bound.LOWER), min_value)
    upper_bound = min(estimate + compute_margin(Bound.UPPER), 1.0)
    return lower_bound, upper_bound


def _compute_corrected_tail(contrasts: Sequence[_Contrast]) -> float:
    """Return the error probability per bound, Bonferroni-corrected for the number of `contrasts`."""
    return ALPHA / 2 / len(contrasts)


def _find_strongest_contrast(contrasts: Sequence[_Contrast]) -> _Contrast:
    """Return the contrast with the highest corrected lower bound on |effect|."""
    tail = _compute_corrected_tail(contrasts)
    return max(contrasts, key=lambda contrast: contrast.compute_min_effect_size(tail))


def _estimate_max_effect(contrasts: Sequence[_Contrast], effects: CausalEffects) -> MeasureResult:
    """Return the largest |effect| among `contrasts`, in the prediction's units.

    Any contrast can raise the lower bound of the maximum, so only that bound is Bonferroni-corrected.
    """
    tail = _compute_corrected_tail(contrasts)
    value = max(abs(contrast.effect) for contrast in contrasts)
    lower_bound = max(max(contrast.compute_min_effect_size(tail) for contrast in contrasts), 0)
    upper_bound = max(abs(bound) for contrast in contrasts for bound in contrast.compute_interval(ALPHA / 2))
    scale = effects.max_value
    return MeasureResult(value=value * scale, interval=(lower_bound * scale, upper_bound * scale))


def _to_prediction_units(rate: float, effects: CausalEffects) -> float:
    """Return the mean prediction that `rate` encodes in a regression, and otherwise `rate` itself."""
    scaling = effects.prediction_scaling
    return float(rate if scaling is None else rate * scaling.scale + scaling.offset)


def _build_intervention_part(
    population: InterventionalRates, group_index: int, effects: CausalEffects
) -> MeasurementPart:
    """Return the rate of `population` if all of it belonged to the group at `group_index`."""
    coefficients = np.zeros(len(population.group_names))
    coefficients[group_index] = 1
    lower_bound, upper_bound = _compute_combination_interval(population, coefficients, ALPHA / 2)
    group_name = population.group_names[group_index]
    return MeasurementPart(
        name=group_name,
        title=Message("fairness.intervention_title", group=group_name),
        value=_to_prediction_units(population.rates[group_index], effects),
        interval=(_to_prediction_units(lower_bound, effects), _to_prediction_units(upper_bound, effects)),
    )


def _build_treated_group_part(contrasts: Sequence[_Contrast], effects: CausalEffects) -> MeasurementPart:
    """Return the signed effect of the strongest of `contrasts`, which share one treatment group."""
    strongest = _find_strongest_contrast(contrasts)
    lower_bound, upper_bound = strongest.compute_interval(_compute_corrected_tail(contrasts))
    scale = effects.max_value
    return MeasurementPart(
        name=strongest.treatment_group,
        title=Message("fairness.contrast_title", group=strongest.treatment_group, other_group=strongest.control_group),
        value=strongest.effect * scale,
        interval=(lower_bound * scale, upper_bound * scale),
    )


def _describe_total_effect(contrast: _Contrast, effects: CausalEffects) -> Message:
    """Return the remark that compares the two groups of `contrast`, under intervention and as observed."""
    higher_group, lower_group = contrast.treatment_group, contrast.control_group
    if contrast.effect < 0:
        higher_group, lower_group = lower_group, higher_group
    interventional_rates = dict(zip(contrast.population.group_names, contrast.population.rates, strict=True))
    observed_rates = dict(effects.observed_rates)
    return Message(
        "fairness.total_effect_on_mean" if effects.prediction_scaling else "fairness.total_effect_on_rate",
        event=effects.event_description,
        higher_group=(higher_group,),
        lower_group=(lower_group,),
        higher_value=_to_prediction_units(interventional_rates[higher_group], effects),
        lower_value=_to_prediction_units(interventional_rates[lower_group], effects),
        higher_observed_value=_to_prediction_units(observed_rates[higher_group], effects),
        lower_observed_value=_to_prediction_units(observed_rates[lower_group], effects),
    )


def _describe_effect_on_treated(contrast: _Contrast, effects: CausalEffects) -> Message:
    """Return the remark that compares the treatment group's actual rate with its rate in the control group."""
    rates = contrast.population.rates
    return Message(
        "fairness.treated_effect_on_mean" if effects.prediction_scaling else "fairness.treated_effect_on_rate",
        event=effects.event_description,
        group=(contrast.treatment_group,),
        other_group=(contrast.control_group,),
        actual_value=_to_prediction_units(rates[contrast.treatment_index], effects),
        counterfactual_value=_to_prediction_units(rates[contrast.control_index], effects),
    )
