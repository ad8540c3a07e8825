"""Collection plans add the fewest rows that meet the criteria, and their projections match a new audit."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audit_builders import expand_counts, get_measurement

import square_ai
from square_ai.demo import DEMO_SETTINGS_PATH
from square_ai.mitigation.collection_plan import allocate_to_smallest_groups

ADULT_ATTRIBUTES = ["race", "sex"]
ADULT_ROW_COUNT = 32_561
ADULT_CELL_COUNT = 10
ADULT_MAX_CELL_SIZE = 19_174


@pytest.fixture(scope="module")
def adult_table():
    return pd.read_parquet(DEMO_SETTINGS_PATH.with_name("train.parquet"), columns=ADULT_ATTRIBUTES)


def make_group_table(**sizes):
    """Return a table with the single column g. Each keyword is a group with its row count."""
    return expand_counts(pd.DataFrame({"g": list(sizes), "n": list(sizes.values())}))


def compute_plan(table, **settings):
    (plan,) = square_ai.evaluate(table, **settings).remedies.plans
    return plan


def add_planned_rows(table, plan, goal):
    added_counts = plan.to_frame()[f"add_for_{goal}"].rename("n").reset_index()
    return pd.concat([table[list(plan.attributes)].astype(str), expand_counts(added_counts)])


@pytest.mark.parametrize("goal", ["criteria", "budget", "balance"])
def test_projected_values_match_audit_with_added_rows(adult_table, goal):
    plan = compute_plan(adult_table, sensitive=ADULT_ATTRIBUTES, budget=3000)
    extended_table = add_planned_rows(adult_table, plan, goal)
    evaluation = square_ai.evaluate(extended_table, sensitive=ADULT_ATTRIBUTES)

    projected_values = {
        (projection.measure, projection.attributes): projection.then for projection in plan.get_scenario(goal).promises
    }
    cell_sizes = extended_table.value_counts()
    expected_completeness = cell_sizes.sum() / (ADULT_CELL_COUNT * cell_sizes.max())
    assert projected_values == {key: get_measurement(evaluation, *key).value for key in projected_values}
    assert projected_values["completeness.maximum", tuple(ADULT_ATTRIBUTES)] == expected_completeness


def test_scenarios_add_minimum_row_counts(adult_table):
    plan = compute_plan(adult_table, sensitive=ADULT_ATTRIBUTES, budget=3000)
    balanced_row_count = ADULT_MAX_CELL_SIZE * ADULT_CELL_COUNT
    assert [(scenario.goal, scenario.rows) for scenario in plan.collections] == [
        ("criteria", balanced_row_count // 4 - ADULT_ROW_COUNT),  # By default, `completeness.maximum` needs 0.25.
        ("budget", 3000),
        ("balance", balanced_row_count - ADULT_ROW_COUNT),
    ]


def test_criteria_scenario_uses_custom_criterion(adult_table):
    plan = compute_plan(adult_table, sensitive=ADULT_ATTRIBUTES, criteria={"completeness.maximum": {"min": 0.5}})
    assert plan.get_scenario("criteria").rows == ADULT_MAX_CELL_SIZE * ADULT_CELL_COUNT // 2 - ADULT_ROW_COUNT


@pytest.mark.parametrize("seed", range(6))
def test_criteria_scenario_meets_all_completeness_criteria(seed):
    rng = np.random.default_rng(seed)
    row_count = rng.integers(20, 3000)
    attributes, levels = ["g", "h"], list("abcd")
    table = pd.DataFrame({name: rng.choice(levels, row_count, p=rng.dirichlet([0.4] * 4)) for name in attributes})
    plan = compute_plan(table, sensitive=attributes, columns={name: {"values": levels} for name in attributes})

    extended_table = add_planned_rows(table, plan, "criteria")
    cell_sizes = extended_table.value_counts()
    assert len(cell_sizes) == 16
    assert cell_sizes.sum() >= 0.25 * 16 * cell_sizes.max()
    assert min(extended_table[name].value_counts().min() for name in attributes) >= 100


@pytest.mark.parametrize("seed", range(10))
def test_allocation_matches_brute_force_leximin(seed):
    rng = np.random.default_rng(seed)
    sizes, budget = rng.integers(0, 9, 4), int(rng.integers(0, 12))
    candidates = itertools.product(range(budget + 1), repeat=4)
    expected_sizes = max(sorted(sizes + allocation) for allocation in candidates if sum(allocation) == budget)
    assert sorted(sizes + allocate_to_smallest_groups(sizes, budget)) == expected_sizes


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=30), st.integers(0, 10**7))
def test_allocation_spends_budget_on_smallest_groups_only(sizes, budget):
    added_rows = allocate_to_smallest_groups(np.array(sizes), budget)
    new_sizes = sizes + added_rows
    assert added_rows.sum() == budget
    assert added_rows.min() >= 0
    assert (new_sizes[added_rows > 0] <= new_sizes.min() + 1).all()


def test_sample_weights_equalize_groups_under_cap(adult_table):
    plan = compute_plan(adult_table, sensitive=ADULT_ATTRIBUTES)
    weighted_table = adult_table.astype(str).join(plan.to_frame()["weight"], on=ADULT_ATTRIBUTES)
    weights = weighted_table["weight"]
    cell_weights = weighted_table[weights < 10].groupby(ADULT_ATTRIBUTES)["weight"].sum().to_numpy()
    assert cell_weights == pytest.approx(cell_weights[0])
    assert (weights.max(), weights.sum()) == pytest.approx((10, ADULT_ROW_COUNT))
    assert len(plan.capped_groups) == ADULT_CELL_COUNT - len(cell_weights)
    assert plan.effective_rows == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


@pytest.mark.parametrize(
    ("group_sizes", "expected_weights"),
    [
        ([75, 25], [50 / 75, 2]),
        ([990, 10], [900 / 990, 10]),
        # The group of 35 is under the cap at an equal share, 1000 / 3, and over it once the group of 5 is capped.
        ([960, 35, 5], [600 / 960, 10, 10]),
    ],
)
def test_sample_weights_are_capped_and_keep_their_total(group_sizes, expected_weights):
    groups = np.repeat(list("abc")[: len(group_sizes)], group_sizes)
    plan = compute_plan(pd.DataFrame({"g": groups}), sensitive=["g"])
    assert [planned.weight for planned in plan.groups] == pytest.approx(expected_weights)
    harmonic_mean_size = len(group_sizes) / sum(1 / size for size in group_sizes)
    assert plan.uncapped_effective_rows == pytest.approx(len(group_sizes) * harmonic_mean_size)


def test_balance_scenario_reports_violated_representativeness():
    columns = {"g": {"population": {"a": 0.98, "b": 0.02}}}
    evaluation = square_ai.evaluate(make_group_table(a=980, b=20), sensitive=["g"], columns=columns)
    projections = evaluation.remedies.plans[0].get_scenario("balance").promises
    (ratio,) = (projection for projection in projections if projection.measure == "representativeness.ratio")
    assert (ratio.then, ratio.met) == (pytest.approx(0.5 / 0.98), False)
    (planned_rows,) = evaluation.risks[0].treatments[0].action.find_all("risks.all_planned_rows")
    assert planned_rows.arguments == {"dataset": "data", "total_row_count": 80}


def test_oversized_intersection_gets_one_plan_per_attribute():
    rng = np.random.default_rng(0)
    attributes = list("ghij")
    table = pd.DataFrame({name: rng.choice(list("abcdefg"), 500) for name in attributes})
    plans = square_ai.evaluate(table, sensitive=attributes).remedies.plans
    assert [plan.attributes for plan in plans] == [(name,) for name in attributes]
    assert {plan.get_scenario("criteria").rows for plan in plans} == {200}


def test_completeness_warning_is_ignored_when_it_conflicts_with_population():
    sizes = {"a": 9250} | dict.fromkeys("bcdef", 150)
    table = make_group_table(**sizes)
    population = {group: size / 10_000 for group, size in sizes.items()}
    plan_without_population = compute_plan(table, sensitive=["g"], columns={})
    plan_with_population = compute_plan(table, sensitive=["g"], columns={"g": {"population": population}})
    assert plan_without_population.get_scenario("criteria").rows == 9250 * 6 // 4 - 10_000
    assert plan_with_population.get_scenario("criteria").rows == 0


def test_exempt_group_gets_no_rows():
    plan = compute_plan(make_group_table(a=200, b=70, c=10), sensitive=["g"], columns={"g": {"exempt": {"c": "rare"}}})
    assert plan.get_scenario("criteria").added == (0, 30, 0)
