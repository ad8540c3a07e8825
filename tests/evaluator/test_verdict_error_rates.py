"""Seeded simulations of the error rates of the fairness verdict."""

from collections import Counter

import numpy as np
import pytest

from square_ai import evaluator
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.evaluator.fairness_verdict import judge_group_fairness
from square_ai.measures import select_measures
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.settings import Settings
from square_ai.summaries import GroupedCounts
from square_ai.tasks import TASKS_BY_NAME

COMPAS_GROUP_SIZES = [3175, 2103, 509, 343, 31, 11]
PARITY = "fairness.statistical_parity"
DEFAULT_NOTIONS = (PARITY, "fairness.equalized_odds", "fairness.conditional_use_accuracy")
SETTINGS = Settings(data={"test": {}}, label="y", prediction="r", sensitive=["g"])


def simulate_verdicts(group_sizes, cell_probabilities, notions, draw_count):
    """Yield the verdicts on `notions` for each draw. `cell_probabilities` has each group's (TN, FP, FN, TP)."""
    rng = np.random.default_rng(3)
    criteria = evaluator.CriteriaResolver(SETTINGS)
    measures = select_measures(notions)
    group_codes, label_codes, prediction_codes = np.indices((len(group_sizes), 2, 2)).reshape(3, -1)
    for _ in range(draw_count):
        counts = GroupedCounts(
            attributes=("g",),
            levels=(tuple("abcdef"[: len(group_sizes)]),),
            classes=("0", "1"),
            task=TASKS_BY_NAME["binary"],
            group_codes=group_codes[:, np.newaxis],
            label_codes=label_codes,
            prediction_codes=prediction_codes,
            row_counts=rng.multinomial(group_sizes, cell_probabilities).ravel(),
        )
        summaries = SummaryBuilder(counts, "y", 5).group_outcomes
        dataset = evaluator.DatasetSummaries("test", summaries, evaluator.ValidityWarnings())
        yield [
            judge_group_fairness(context, criteria.resolve_criterion(context), SETTINGS).verdict
            for context in evaluator.compute_measurements(measures, [dataset], SETTINGS.parameters)
            if context.measurement.method == JUDGED_METHOD
        ]


def simulate_parity_frequencies(group_size, selection_rates, draw_count):
    """Return the relative frequency of each verdict on statistical parity, for groups with `selection_rates`."""
    cell_probabilities = [[1 - rate, 0, 0, rate] for rate in selection_rates]
    draws = simulate_verdicts([group_size] * len(selection_rates), cell_probabilities, (PARITY,), draw_count)
    verdict_counts = Counter(verdict for (verdict,) in draws)
    return Counter({verdict: count / draw_count for verdict, count in verdict_counts.items()})


@pytest.mark.parametrize(
    "cell_probabilities", [[0.38, 0.17, 0.17, 0.28], [0.965, 0.015, 0.008, 0.012]], ids=["common", "rare"]
)
def test_fair_classifier_with_uneven_groups_rarely_fails_any_notion(cell_probabilities):
    draws = simulate_verdicts(COMPAS_GROUP_SIZES, [cell_probabilities] * 6, DEFAULT_NOTIONS, draw_count=300)
    assert np.mean(["fail" in verdicts for verdicts in draws]) <= 0.02


@pytest.mark.parametrize(("group_size", "selection_rates"), [(500, [0.4, 0.6]), (2000, [0.11, 0.035])])
def test_true_violation_fails_with_high_power(group_size, selection_rates):
    assert simulate_parity_frequencies(group_size, selection_rates, draw_count=1500)["fail"] >= 0.85


@pytest.mark.parametrize("selection_rates", [[0.45, 0.55], [0.06, 0.09], [0.94, 0.91]])
def test_true_gap_on_limit_rarely_passes_or_fails(selection_rates):
    frequencies = simulate_parity_frequencies(3000, selection_rates, draw_count=600)
    assert frequencies["fail"] <= 0.05
    assert frequencies["pass"] <= 0.07


def test_equal_rates_in_large_groups_always_pass():
    assert simulate_parity_frequencies(3000, [0.3, 0.3], draw_count=100)["pass"] == 1
