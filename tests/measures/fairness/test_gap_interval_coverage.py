"""In seeded simulations at the level of counts, the printed interval of a gap covers the true gap 95% of the time."""

import numpy as np
import pytest
from scipy.stats import norm

from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.measures import MEASURES
from square_ai.summaries import GroupedCounts, GroupOutcomes
from square_ai.tasks import TASKS_BY_NAME

DRAW_COUNT = 600


def compute_gap_interval(notion, confusions):
    """Return the interval of `fairness.<notion>` for `confusions`, which has each group's (TN, FP, FN, TP)."""
    group_codes, label_codes, prediction_codes = np.indices((len(confusions), 2, 2)).reshape(3, -1)
    counts = GroupedCounts(
        attributes=("g",),
        levels=(tuple("abcdef"[: len(confusions)]),),
        classes=("0", "1"),
        task=TASKS_BY_NAME["binary"],
        group_codes=group_codes[:, np.newaxis],
        label_codes=label_codes,
        prediction_codes=prediction_codes,
        row_counts=np.ravel(confusions),
    )
    summaries = SummaryBuilder(counts, "y", 5).group_outcomes
    outcomes = next(summary for summary in summaries if isinstance(summary, GroupOutcomes))
    return MEASURES[f"fairness.{notion}"].formula(outcomes, "max_min", dbscan_eps=0).interval


def simulate_coverage(notion, cell_probabilities, group_size, true_gap, draw_count=DRAW_COUNT):
    """Return the share of `draw_count` seeded samples whose interval contains `true_gap`."""
    shape = (draw_count, len(cell_probabilities))
    draws = np.random.default_rng(6).multinomial(group_size, cell_probabilities, shape)
    intervals = [compute_gap_interval(notion, confusions) for confusions in draws]
    return np.mean([lower_bound <= true_gap <= upper_bound for lower_bound, upper_bound in intervals])


def test_gap_interval_of_two_large_groups_equals_two_sided_wald_interval():
    interval = compute_gap_interval("statistical_parity", [(60_000, 0, 0, 40_000), (40_000, 0, 0, 60_000)])
    margin = norm.ppf(0.975) * np.sqrt(2 * 0.4 * 0.6 / 100_000)
    assert interval == pytest.approx((0.2 - margin, 0.2 + margin), abs=2e-5)


@pytest.mark.parametrize(
    ("notion", "cell_probabilities", "true_gap"),
    [
        ("statistical_parity", [[0.6, 0, 0, 0.4], [0.4, 0, 0, 0.6]], 0.2),
        ("equalized_odds", [[0.35, 0.15, 0.15, 0.35]] * 2, 0),
    ],
    ids=["one rate with a gap", "two rates without a gap"],
)
def test_gap_interval_has_nominal_coverage(notion, cell_probabilities, true_gap):
    coverage = simulate_coverage(notion, cell_probabilities, 20_000, true_gap)
    assert coverage == pytest.approx(0.95, abs=0.018)  # Two standard errors of DRAW_COUNT draws.
