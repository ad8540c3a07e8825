"""Every published figure is a function of the published counts, whatever the outcomes in the suppressed cells."""

import itertools

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import audit_table, get_measurement

from square_ai.stats.count_bounds import MarginTotals, propagate_count_bounds

PARITY = "fairness.statistical_parity"
OUTCOME_FAMILIES = ["fairness", "correctness", "adaptability"]


def assert_equal_results(first, second):
    """Compare the whole records field by field, because pytest's diff of two long strings takes minutes."""
    for first_field, second_field in zip(first.to_json().split(","), second.to_json().split(","), strict=True):
        assert first_field == second_field


def make_two_way_table(shift):
    """Return a 2 × 2 table with a cell of two rows. `shift` positives move between its cells, with fixed margins."""
    cells = [("F", "East", 2, shift), ("F", "West", 60, 14 - shift), ("M", "East", 70, 35 - shift)]
    cells.append(("M", "West", 300, 268 + shift))
    rows = [(g, h, int(index < positive_count)) for g, h, size, positive_count in cells for index in range(size)]
    return pd.DataFrame(rows, columns=["g", "h", "r"])


def test_intersection_gap_is_least_that_published_counts_allow_and_still_fails():
    evaluations = [audit_table(make_two_way_table(shift), label=None, sensitive=["g", "h"]) for shift in (0, 2)]
    assert_equal_results(*evaluations)

    gap = get_measurement(evaluations[0], PARITY, ["g", "h"], "max_min")
    assert gap.value == pytest.approx(268 / 300 - 14 / 60)
    assert gap.interval[0] < gap.value < 270 / 300 - 12 / 60 < gap.interval[1]
    verdicts = [
        finding.verdict
        for finding in evaluations[0].findings
        if finding.measure == PARITY and finding.attributes == ("g", "h")
    ]
    assert verdicts == ["fail"]


def make_random_table(rng, small_cell_level):
    """Return rows whose cell g = "a", h = `small_cell_level` has two rows. A level of None is the unknown one."""
    sizes = {cell: int(rng.integers(30, 90)) for cell in itertools.product("ab", [small_cell_level, "2", "3"])}
    sizes["a", small_cell_level] = 2
    table = pd.DataFrame([cell for cell, size in sizes.items() for _ in range(size)], columns=["g", "h"])
    positive_rates = np.where(table.g == "a", 0.3, 0.7)
    return table.assign(y=rng.integers(0, 2, len(table)), r=(rng.random(len(table)) < positive_rates).astype(int))


def swap_outcomes(table, small_cell_level, groups):
    """Return two tables that differ in the outcomes of the suppressed cells, and agree in every published count.

    Those are the cells of `groups` at `small_cell_level`, and at the level that has the smallest of their other cells.
    """
    levels, small_cell_level = table.h.fillna("unknown"), small_cell_level or "unknown"
    sizes = table.groupby([table.g, levels]).size().drop(small_cell_level, level="h")
    _, paired_level = sizes.loc[groups].idxmin()
    cells = itertools.product(groups, [small_cell_level, paired_level])
    row_indices = [table.index[(table.g == g) & (levels == h)][0] for g, h in cells]
    variants = []
    for pattern in ([0, 1, 1, 0], [1, 0, 0, 1]):
        variant = table.copy()
        for column in ("y", "r"):
            variant.loc[row_indices, column] = pattern[: len(row_indices)]
        variants.append(variant)
    return variants


@pytest.mark.parametrize(
    "roles",
    [{"sensitive": ["g", "h"]}, {"strata": "h"}, {"period": "h"}],
    ids=["intersection", "strata", "periods"],
)
@pytest.mark.parametrize("small_cell_level", ["1", None])
@pytest.mark.parametrize("seed", range(2))
def test_moving_outcomes_among_suppressed_cells_changes_no_result(roles, small_cell_level, seed):
    table = make_random_table(np.random.default_rng(seed), small_cell_level)
    # A stratum has no published total, so the cells of group "b" need no suppression.
    groups = ["a"] if "strata" in roles else ["a", "b"]
    first, second = (
        audit_table(variant, only=OUTCOME_FAMILIES, **roles)
        for variant in swap_outcomes(table, small_cell_level, groups)
    )
    assert_equal_results(first, second)


def test_single_row_of_unknown_group_is_excluded_from_outcomes():
    def audit_with_unknown_row(outcome):
        table = make_random_table(np.random.default_rng(0), "1")
        table.loc[len(table)] = [None, "2", outcome, outcome]
        return audit_table(table, only=OUTCOME_FAMILIES)

    evaluation = audit_with_unknown_row(0)
    assert evaluation.inputs[0].set_aside == 1
    assert_equal_results(evaluation, audit_with_unknown_row(1))


@pytest.mark.parametrize("role", ["strata", "period"])
def test_slice_below_minimum_size_is_not_named(role):
    rng = np.random.default_rng(0)
    names = [f"Person {index // 2}" for index in range(400)]
    table = pd.DataFrame({"g": rng.choice(["a", "b"], 400), "y": rng.integers(0, 2, 400), "name": names})
    evaluation = audit_table(table.assign(r=table.y), **{role: "name"})
    assert "Person " not in evaluation.to_json()


def test_propagated_bounds_of_two_way_table_are_as_wide_as_its_small_cell():
    sizes = np.array([2.0, 60, 70, 300])
    rows = MarginTotals(np.array([0, 0, 1, 1]), np.array([[14.0, 303], [48, 67]]))
    columns = MarginTotals(np.array([0, 1, 0, 1]), np.array([[35.0, 282], [37, 78]]))
    lower, upper = propagate_count_bounds(sizes, [rows, columns], category_count=2)
    assert (lower[0].tolist(), upper[0].tolist()) == ([0, 12, 33, 268], [2, 14, 35, 270])


def make_scored_table(scores):
    """Return 40 rows of groups "a" and "b" at each of `scores`, with only two rows of "a" at the last."""
    sizes = dict.fromkeys(itertools.product("ab", scores), 40) | {("a", scores[-1]): 2}
    rows = [(*cell, index % 2) for cell, size in sizes.items() for index in range(size)]
    return pd.DataFrame(rows, columns=["g", "s", "y"])


def test_positives_of_suppressed_score_band_do_not_follow_by_subtraction():
    table = make_scored_table([0.125, 0.25, 0.625, 0.75])
    cells = itertools.product("ab", [0.625, 0.75])
    row_indices = [table.index[(table.g == group) & (table.s == score)][0] for group, score in cells]

    def audit_with_labels(labels):
        table.loc[row_indices, "y"] = labels
        return audit_table(table, score="s", cutoff=0.5, prediction=None, only="fairness.calibration")

    evaluation = audit_with_labels([0, 1, 1, 0])
    parts = get_measurement(evaluation, "fairness.calibration", ["g"]).parts
    # The pair of the small band is on its side of the cutoff, or else the confusion matrix would give it away.
    assert [[group.withheld for group in part.groups] for part in parts] == [
        [None, None],
        [None, None],
        ["protective", "protective"],
        ["small", "protective"],
    ]
    assert_equal_results(evaluation, audit_with_labels([1, 0, 0, 1]))


def test_miscalibrated_large_cell_beside_small_band_keeps_its_gap():
    table = make_scored_table([0.25, 0.75])
    table.loc[(table.g == "a") & (table.s == 0.25), "y"] = [1] * 38 + [0] * 2
    evaluation = audit_table(table, score="s", prediction=None, only="fairness.calibration")
    # Group a has 39 positives, of which the small cell has at most 2. The band has 58, so group b has at most 21.
    assert get_measurement(evaluation, "fairness.calibration", ["g"]).value == pytest.approx(37 / 40 - 21 / 40)


@pytest.mark.parametrize("roles", [{"score": "s", "cutoff": 0.5, "prediction": None}, {"task": "regression"}])
def test_excluded_row_affects_no_band_edge_median_or_scaling(roles):
    def audit_with_excluded_value(value):
        rng = np.random.default_rng(0)
        values = [*rng.random(400), value]
        table = pd.DataFrame({"g": [*"ab" * 200, "c"], "y": rng.integers(0, 2, 401), "s": values, "r": values})
        return audit_table(table, frameworks=["nyc-ll144"], only=OUTCOME_FAMILIES, **roles)

    assert_equal_results(audit_with_excluded_value(0.05), audit_with_excluded_value(1e6))


def test_period_that_is_suppressed_for_one_undated_row_stays_in_trend():
    rows = [(period, 1, int(index < count)) for period, count in ((1, 180), (2, 140), (3, 100)) for index in range(200)]
    table = pd.DataFrame([*rows, (None, 1, 0)], columns=["period", "y", "r"])
    evaluation = audit_table(table, sensitive=[], period="period", only="adaptability.correctness")
    trend = get_measurement(evaluation, "adaptability.correctness")
    assert [part.value for part in trend.parts] == [0.9, 0.7, None]
    # The last period has 99 or 100 correct predictions.
    assert trend.value == pytest.approx((99.5 / 200 - 0.9) / 2)
