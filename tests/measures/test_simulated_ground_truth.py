"""Seeded simulations on in-memory counts: the power and size of the subgroup search, and interval coverage."""

from collections import Counter
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import pytest

from square_ai import evaluator
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.measures import select_measures
from square_ai.settings import MeasureParameters
from square_ai.summaries import GroupedCounts
from square_ai.summaries.grouped_counts import CONSTANT_VARIABLE, CategoricalFactor, ScoreBands, VariableScaling
from square_ai.tasks import TASKS_BY_NAME

SIMULATION_COUNT = 200
MIN_COVERAGE = 0.905
"""95%, minus three standard errors at `SIMULATION_COUNT` simulations."""
MIN_GROUP_SIZE = 5


def compute_measurements(counts, measure_names):
    """Return the measurements of `counts` by each measure's first method, keyed by (measure ID, attributes)."""
    summaries = list(SummaryBuilder(counts, "y", MIN_GROUP_SIZE).iter_summaries())
    dataset = evaluator.DatasetSummaries("test", summaries, evaluator.ValidityWarnings())
    contexts = evaluator.compute_measurements(select_measures(measure_names), [dataset], MeasureParameters())
    return {
        (context.measure.id, context.summary.attributes): context.measurement
        for context in contexts
        if context.measurement.method in (None, *context.measure.methods[:1])
    }


def simulate_subgroup_search(rng, effect_size):
    """Return the search's measurement on data whose selection rate is `effect_size` lower where p = q and r = a.

    The neighbouring cells offset that deficit, so no single attribute or pair of attributes shows it.
    """
    attributes, level_counts = tuple("pqrs"), (2, 2, 3, 2)
    group_codes = np.indices(level_counts).reshape(len(attributes), -1).T
    p_codes, q_codes, r_codes, _ = group_codes.T
    group_count = len(group_codes)
    group_sizes = rng.multinomial(6000, np.full(group_count, 1 / group_count))
    interaction = np.where(p_codes == q_codes, -1, 1) * np.choose(r_codes, [1, -0.5, -0.5])
    selected_counts = rng.binomial(group_sizes, 0.5 + effect_size * interaction)
    counts = GroupedCounts(
        attributes=attributes,
        levels=tuple(tuple("abc"[:level_count]) for level_count in level_counts),
        classes=("0", "1"),
        task=TASKS_BY_NAME["binary"],
        favorable_class_index=1,
        group_codes=np.vstack([group_codes, group_codes]),
        label_codes=None,
        prediction_codes=np.repeat([1, 0], group_count),
        row_counts=np.concatenate([selected_counts, group_sizes - selected_counts]),
    )
    return compute_measurements(counts, ("fairness.subgroups",))["fairness.subgroups", attributes]


def test_subgroup_search_detects_three_way_interaction():
    rng = np.random.default_rng(0)
    expected_names = ("p = a and q = a and r = a", "p = b and q = b and r = a")
    measurements = [simulate_subgroup_search(rng, effect_size=0.12) for _ in range(100)]
    is_detected = [bool(result.parts) and result.parts[0].name in expected_names for result in measurements]
    assert np.mean(is_detected) >= 0.9


def test_subgroup_search_on_fair_data_keeps_false_discovery_rate():
    rng = np.random.default_rng(1)
    has_discovery = [bool(simulate_subgroup_search(rng, effect_size=0).parts) for _ in range(SIMULATION_COUNT)]
    assert np.mean(has_discovery) <= 0.05


def build_row_level_counts(group_codes, weights, person_weights, variables, **fields):
    """Return counts with one entry per row. `person_weights` is the total weight of each row's person."""
    row_count = len(group_codes)
    columns = [np.ones(row_count), *variables.values()]
    person_shares = weights / person_weights
    first_moments = [weights * column for column in columns]
    second_moments = [
        weights * person_weights * left * right for left, right in combinations_with_replacement(columns, 2)
    ]
    return GroupedCounts(
        attributes=("g",),
        levels=(("a", "b"),),
        group_codes=group_codes[:, np.newaxis],
        row_counts=np.ones(row_count, dtype=int),
        variable_scalings=dict.fromkeys([CONSTANT_VARIABLE, *variables], VariableScaling(0, 1)),
        weighted_sums=np.array([person_shares, *first_moments, *second_moments]).T,
        **fields,
    )


def simulate_classification(rng, person_count, *, is_weighted=False, has_repeated_rows=False):
    """Return the counts of a binary classifier whose errors grow over time in one group."""
    groups = rng.integers(0, 2, person_count)
    periods = rng.integers(0, 4, person_count)
    bands = rng.binomial(4, 0.45 + 0.1 * groups)
    scores = (bands + 0.5) / 5
    labels = (rng.random(person_count) < scores + 0.05 * groups).astype(int)
    is_flipped = rng.random(person_count) < 0.05 * (1 + periods * groups)
    predictions = ((bands > 1) ^ is_flipped).astype(int)
    repeat_counts = rng.integers(1, 6, person_count) if has_repeated_rows else np.ones(person_count, dtype=int)
    weights = rng.lognormal(1.0 * labels, 0.5) if is_weighted else np.ones(person_count)

    person_indices = np.repeat(np.arange(person_count), repeat_counts)
    return build_row_level_counts(
        group_codes=groups[person_indices],
        weights=weights[person_indices],
        person_weights=(weights * repeat_counts)[person_indices],
        variables={"score": scores[person_indices]},
        classes=("0", "1"),
        task=TASKS_BY_NAME["binary"],
        favorable_class_index=1,
        label_codes=labels[person_indices],
        prediction_codes=predictions[person_indices],
        score_bands=ScoreBands(tuple("01234"), has_probability_scores=True),
        band_codes=bands[person_indices],
        strata_columns=("k",),
        period_column="t",
        slicing_factors={
            "k": CategoricalFactor(("x", "y"), periods[person_indices] % 2),
            "t": CategoricalFactor(tuple("0123"), periods[person_indices]),
        },
        is_weighted=is_weighted,
    )


def simulate_regression(rng, person_count):
    """Return the weighted counts of a regression whose errors are biased and larger in one group."""
    groups = rng.integers(0, 2, person_count)
    labels = rng.gamma(3, 1, person_count)
    errors = rng.normal(0.2 * groups, 0.3 * (1 + groups) * np.sqrt(labels))
    weights = rng.random(person_count)
    presence_codes = np.zeros(person_count, dtype=int)
    return build_row_level_counts(
        group_codes=groups,
        weights=weights,
        person_weights=weights,
        variables={
            "label": labels,
            "prediction": labels + errors,
            "error": errors,
            "absolute_error": abs(errors),
            "squared_error": errors**2,
            "squared_label": labels**2,
        },
        classes=(),
        task=TASKS_BY_NAME["regression"],
        label_codes=presence_codes,
        prediction_codes=presence_codes,
    )


@pytest.mark.parametrize(
    ("simulate_counts", "population_size", "min_measurement_count"),
    [
        pytest.param(partial(simulate_classification, is_weighted=True), 1_000_000, 25, id="weighted"),
        pytest.param(partial(simulate_classification, has_repeated_rows=True), 400_000, 25, id="repeated"),
        pytest.param(simulate_regression, 1_000_000, 7, id="regression"),
    ],
)
def test_intervals_cover_population_value(simulate_counts, population_size, min_measurement_count):
    """The reference is each measure's value on a large population. Other tests check the formulas themselves."""
    rng = np.random.default_rng(2)
    families = ("correctness", "fairness", "adaptability")
    references = compute_measurements(simulate_counts(rng, population_size), families)
    measure_ids = tuple(
        reference.measure
        for reference in references.values()
        if reference.interval and reference.measure != "fairness.subgroups"
    )

    covered_counts = Counter()
    for _ in range(SIMULATION_COUNT):
        for key, measurement in compute_measurements(simulate_counts(rng, 1500), measure_ids).items():
            lower_bound, upper_bound = measurement.interval
            covered_counts[key] += lower_bound <= references[key].value <= upper_bound

    coverages = {key: count / SIMULATION_COUNT for key, count in covered_counts.items()}
    assert len(coverages) >= min_measurement_count
    assert {key: coverage for key, coverage in coverages.items() if coverage < MIN_COVERAGE} == {}
