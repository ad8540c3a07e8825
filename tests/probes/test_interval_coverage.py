"""The probes' confidence intervals contain the true values at about the nominal rate.

`PYTHONPATH=tests python -m probes.test_interval_coverage REPETITION_COUNT` prints the rates of a longer simulation.
"""

import sys

import numpy as np
from scipy.special import expit
from scipy.stats import norm
from support.causal_simulation import simulate_hiring

import square_ai
from square_ai.measures.fairness.causal_fairness import total_effect, treatment_on_treated
from square_ai.measures.robustness import lost_accuracy
from square_ai.probes.backdoor_adjustment import DoublyRobustEstimator, PropensityModel
from square_ai.probes.feature_matrix import EncodedColumn, FeatureMatrix
from square_ai.summaries.probe_results import EffectsOnTreated, PerturbationLoss, PerturbationLossSummary, TotalEffects
from square_ai.tasks.loss_functions import ZERO_ONE_LOSS

ROW_COUNT = 1000


def compute_coverage(results, true_value):
    """Return the share of `results` whose interval contains `true_value`."""
    intervals = [result.interval for result in results]
    return np.mean([lower <= true_value <= upper for lower, upper in intervals])


def compute_propensity(z):
    """Return the probability of group b given the confounder `z`."""
    return expit(0.8 * z)


def compute_outcome_probability(is_group_b, z):
    """Return a probability that is nonlinear in `z`. Group b raises it, and yet has the lower unadjusted rate."""
    return expit(0.5 * is_group_b - 1.5 * z + 0.3 * z**2)


def simulate_estimator(rng):
    z = rng.normal(size=ROW_COUNT)
    is_group_b = rng.random(ROW_COUNT) < compute_propensity(z)
    outcomes = rng.random(ROW_COUNT) < compute_outcome_probability(is_group_b, z)
    confounder = EncodedColumn(
        "number", raw_values=z, category_keys=tuple(map(str, z)), codes=np.arange(ROW_COUNT), numeric_values=z
    )
    rows = FeatureMatrix({"z": confounder}, group_codes={}, prediction_codes=None, row_counts=np.ones(ROW_COUNT))
    propensity_model = PropensityModel(rows, [~is_group_b, is_group_b], ["z"])
    return DoublyRobustEstimator(propensity_model, outcomes.astype(float), ["a", "b"])


def simulate_effect_coverage(repetition_count):
    """Return the coverage of both causal effects, after asserting that the adjustment removes the bias."""
    rng = np.random.default_rng(0)
    total_effects, effects_on_b, unadjusted_gaps = [], [], []
    for _ in range(repetition_count):
        estimator = simulate_estimator(rng)
        rate_a, rate_b = estimator.unadjusted_rates
        unadjusted_gaps.append(rate_b - rate_a)
        population_summary = TotalEffects(
            observed_rates=(("a", rate_a), ("b", rate_b)),
            rates_by_population=(("", estimator.estimate_interventional_rates()),),
        )
        total_effects.append(total_effect(population_summary))
        group_summary = EffectsOnTreated(rates_by_population=(("b", estimator.estimate_interventional_rates(1)),))
        effects_on_b.append(treatment_on_treated(group_summary).parts[0])

    z_quantiles = norm.ppf(np.arange(0.5, 100_000) / 100_000)
    true_effects = compute_outcome_probability(1, z_quantiles) - compute_outcome_probability(0, z_quantiles)
    estimated_effects = [result.parts[1].value - result.parts[0].value for result in total_effects]
    assert np.mean(unadjusted_gaps) < 0 < true_effects.mean()
    assert abs(np.mean(estimated_effects) - true_effects.mean()) < 0.006
    true_effect_on_b = np.average(true_effects, weights=compute_propensity(z_quantiles))
    return {
        "total effect": compute_coverage(total_effects, true_effects.mean()),
        "effect on the treated": compute_coverage(effects_on_b, true_effect_on_b),
    }


def simulate_lost_accuracy_coverage(repetition_count):
    """Return the coverage when a perturbation makes 12% of the predictions wrong and 7% right."""
    results = []
    samples = np.random.default_rng(0).multinomial(ROW_COUNT, [0.12, 0.07, 0.81], repetition_count)
    for increase_count, decrease_count, _ in samples.tolist():
        loss = PerturbationLoss(
            "noise", effective_size=ROW_COUNT, error_increase_sum=increase_count, error_decrease_sum=decrease_count
        )
        results.append(lost_accuracy(PerturbationLossSummary(loss_function=ZERO_ONE_LOSS, losses=(loss,))))
    return compute_coverage(results, 0.05)


def predict_hiring(features):
    return (features.x + features.n > 0.5).astype(int)


def compute_true_values(seed, shift):
    """Return the value of each audited measure in a population of a million rows."""
    population, counterfactual_features = simulate_hiring(1_000_000, seed, shift)
    thresholds = np.linspace(-2, 2, 81)
    cdf_a, cdf_b = (np.searchsorted(np.sort(rows.x), thresholds) / len(rows) for _, rows in population.groupby("g"))
    return {
        "fairness.counterfactual": (predict_hiring(population) != predict_hiring(counterfactual_features)).mean(),
        "fairness.awareness": 0.5,  # Neighbors in `n` differ in `c` as often as two random rows do.
        "fairness.unawareness": np.abs(cdf_a - cdf_b).max(),
        "robustness.missing_values": (1 - 0.9**2) * predict_hiring(population).mean(),
    }


def simulate_audit_coverage(repetition_count, shift=1.0):
    """Return the coverage of each measure in complete audits, where the group adds `shift` to `x`."""
    true_values = compute_true_values(seed=repetition_count, shift=shift)
    settings = {
        "prediction": "r",
        "score": "s",
        "sensitive": ["g"],
        "features": ["x", "n"],
        "feature_weights": {"n": 1},
        "causal_graph": {"z": ["g", "x"], "g": ["x"], "n": []},
        "only": list(true_values),
    }
    measurements_by_id = {measure_id: [] for measure_id in true_values}
    for seed in range(repetition_count):
        table, _ = simulate_hiring(ROW_COUNT, seed, shift)
        table = table.assign(r=predict_hiring, s=9.0 * (table.c == "High"))
        for measurement in square_ai.evaluate(table, model=predict_hiring, **settings).measurements:
            measurements_by_id[measurement.measure].append(measurement)
    return {
        measure_id: compute_coverage(measurements, true_values[measure_id])
        for measure_id, measurements in measurements_by_id.items()
    }


def test_effect_intervals_with_nonlinear_confounder_have_nominal_coverage():
    assert all(0.93 <= coverage < 1 for coverage in simulate_effect_coverage(200).values())


def test_lost_accuracy_interval_has_nominal_coverage():
    assert 0.94 <= simulate_lost_accuracy_coverage(1000) <= 0.98


def test_probe_intervals_in_complete_audits_contain_true_values():
    assert all(coverage >= 0.75 for coverage in simulate_audit_coverage(12).values())


if __name__ == "__main__":
    repetition_count = int(sys.argv[1])
    print(simulate_effect_coverage(5 * repetition_count), flush=True)
    print(simulate_lost_accuracy_coverage(20 * repetition_count), flush=True)
    for shift in (1, 0):
        print(f"shift {shift}:", simulate_audit_coverage(repetition_count, shift), flush=True)
