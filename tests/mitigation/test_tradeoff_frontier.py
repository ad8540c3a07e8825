"""Trade-off frontiers of whole audits: their options, their proposals, and the reasons why they are skipped."""

import itertools

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from scipy.special import expit

import square_ai
from square_ai.mitigation.threshold_options import GROUP_THRESHOLDS, SHARED_THRESHOLD
from square_ai.reports.renderers.html_renderer import render_html

COLUMN_SETTINGS = {"label": "y", "score": "s", "cutoff": 0.5, "favorable": 1, "sensitive": ["g"]}
JUDGE_BY_PARITY = {"measures": ["fairness.statistical_parity"]}


def make_scored_table(row_count=40_000, seed=0, logit_shift=0, decimals=4):
    """Return a table with a calibrated score s for the label y. Group a scores higher than group b."""
    rng = np.random.default_rng(seed)
    groups = rng.choice(["a", "b"], row_count)
    scores = expit(rng.normal(np.where(groups == "a", 0.7, -0.7) + logit_shift, 1.5))
    labels = (rng.random(row_count) < scores).astype(int)
    return pd.DataFrame({"g": groups, "y": labels, "s": scores.round(decimals)})


def audit_scores(table, **settings):
    return square_ai.evaluate(table, **COLUMN_SETTINGS | settings)


def compute_frontier(table, **settings):
    (frontier,) = audit_scores(table, **settings).remedies.frontiers
    return frontier


def list_proposed_options(frontier):
    return [option for option in frontier.options if option.proposed]


def get_optimal_threshold(frontier):
    """Return the shared threshold that maximizes the objective, whatever its gap."""
    (threshold,) = frontier.options[0].cutoffs
    return threshold


def predict_with_option(table, option, groups):
    threshold_by_group = dict(zip(groups, itertools.cycle(option.cutoffs), strict=False))
    return (table["s"] >= table["g"].map(threshold_by_group)).astype(int)


def test_options_without_holdout_match_exhaustive_search(monkeypatch):
    monkeypatch.setattr(
        "square_ai.mitigation.tradeoff_frontier.split_tuning_holdout", lambda sums: (sums.sum(axis=0),) * 2
    )
    table = make_scored_table(600, decimals=1)
    frontier = compute_frontier(table, judge_by={"measures": ["fairness.equalized_odds"]})

    rows = []
    for threshold_a, threshold_b in itertools.product(np.unique(table["s"])[1:], repeat=2):
        predictions = table["s"] >= np.where(table["g"] == "a", threshold_a, threshold_b)
        rates = predictions.groupby([table["y"], table["g"]]).mean().unstack()
        gap = (rates["a"] - rates["b"]).abs().max()
        rows.append((threshold_a == threshold_b, gap, (predictions == table["y"]).mean()))
    candidates = pd.DataFrame(rows, columns=["is_shared", "gap", "accuracy"])

    assert len(frontier.options) > 5
    for option in frontier.options:
        is_feasible = candidates.gap <= (option.limit or 1)
        if option.kind == SHARED_THRESHOLD:
            is_feasible &= candidates.is_shared
        assert option.merit == round(candidates.accuracy[is_feasible].max(), 3)


@pytest.mark.parametrize(
    ("notion", "compute_gap"),
    [
        ("fairness.statistical_parity", demographic_parity_difference),
        ("fairness.equalized_odds", equalized_odds_difference),
    ],
)
def test_option_gaps_and_costs_generalize_to_new_rows(notion, compute_gap):
    frontier = compute_frontier(make_scored_table(), judge_by={"measures": [notion]})
    new_table = make_scored_table(20_000, seed=1)
    labels = new_table["y"]
    baseline_accuracy = ((new_table["s"] >= 0.5) == labels).mean()

    assert {option.kind for option in frontier.options} == {SHARED_THRESHOLD, GROUP_THRESHOLDS}
    for option in frontier.options:
        predictions = predict_with_option(new_table, option, frontier.groups)
        gap = compute_gap(labels, predictions, sensitive_features=new_table["g"])
        assert gap == pytest.approx(option.gap, abs=0.025)
        assert baseline_accuracy - (predictions == labels).mean() == pytest.approx(option.cost, abs=0.015)


def test_holdout_accuracy_of_random_labels_is_unbiased():
    # With random labels, the best of many thresholds beats chance on the tuning rows, but not on the holdout rows.
    accuracies = []
    for seed in range(12):
        random_labels = np.random.default_rng(seed + 99).integers(0, 2, 500)
        frontier = compute_frontier(make_scored_table(500, seed).assign(y=random_labels), judge_by=JUDGE_BY_PARITY)
        assert frontier.rows_chosen_on + frontier.rows_reported_on == 500
        accuracies.append(next(option.merit for option in frontier.options if option.kind == GROUP_THRESHOLDS))
    assert abs(np.mean(accuracies) - 0.5) < 0.025


def test_raising_shared_threshold_levels_down_and_group_thresholds_do_not():
    frontier = compute_frontier(make_scored_table(logit_shift=-1), judge_by=JUDGE_BY_PARITY)
    small_gap_options = [option for option in frontier.options if option.gap < 0.11]
    shared_option = next(option for option in small_gap_options if len(option.cutoffs) == 1)
    group_option = next(option for option in small_gap_options if len(option.cutoffs) == 2)
    assert shared_option.cutoffs[0] > 0.5
    assert (shared_option.levels_down, group_option.levels_down) == (True, False)


def test_leveling_down_without_favorable_outcome_is_unknown():
    frontier = compute_frontier(make_scored_table(), judge_by=JUDGE_BY_PARITY, favorable=None)
    assert {option.levels_down for option in frontier.options} == {None}


def test_group_threshold_proposal_is_last_treatment_with_gap_and_caveat():
    evaluation = audit_scores(make_scored_table(logit_shift=-1), judge_by=JUDGE_BY_PARITY)
    # A shared threshold closes this gap only by rejecting nearly every row, so it is not proposed.
    (option,) = list_proposed_options(evaluation.remedies.frontiers[0])
    *other_actions, last_action = (treatment.action for treatment in evaluation.risks[0].treatments)
    (proposal,) = last_action.find_all("mitigation.proposal")
    assert proposal.arguments["gap_after"] == option.gap
    assert last_action.find_all("mitigation.group_threshold_caveat")
    assert not any("cut-off" in action for action in other_actions)


def test_option_that_levels_down_is_rendered_but_is_no_treatment(monkeypatch):
    monkeypatch.setattr("square_ai.mitigation.threshold_options.MIN_RETAINED_GAIN_RATIO", 0)
    evaluation = audit_scores(make_scored_table(logit_shift=-1), judge_by=JUDGE_BY_PARITY)
    actions = [treatment.action for treatment in evaluation.risks[0].treatments]
    assert [option.levels_down for option in list_proposed_options(evaluation.remedies.frontiers[0])] == [True, False]
    assert "(levels down)" in render_html(evaluation, "", None)
    assert any(action.find_all("mitigation.action_group_thresholds") for action in actions)
    assert not any(action.find_all("mitigation.action_shared_threshold") for action in actions)


def test_gap_within_criterion_gets_no_proposal():
    evaluation = audit_scores(make_scored_table().assign(g=["a", "b"] * 20_000))
    (frontier,) = evaluation.remedies.frontiers
    assert frontier.options
    assert list_proposed_options(frontier) == []
    assert "What a smaller gap would cost" not in render_html(evaluation, "", None)


def test_constant_positive_prediction_is_never_proposed():
    parameters = {"false_positive_cost": 0, "false_negative_cost": 1}
    assert list_proposed_options(compute_frontier(make_scored_table(4000), parameters=parameters)) == []


def test_gap_limit_of_zero_is_not_replaced_by_default():
    criteria = {"fairness.statistical_parity": {"max": 0}}
    frontier = compute_frontier(make_scored_table(4000), judge_by=JUDGE_BY_PARITY, criteria=criteria)
    assert all(option.limit == 0 for option in list_proposed_options(frontier))


def test_frontier_is_invariant_to_row_order():
    table = make_scored_table(3000, decimals=1)
    assert compute_frontier(table) == compute_frontier(table.sample(frac=1, random_state=0))


def test_frontier_without_predictions_starts_at_most_accurate_threshold():
    frontier = compute_frontier(make_scored_table(), cutoff=None)
    assert not frontier.predicted
    # A calibrated score is most accurate at 0.5.
    assert get_optimal_threshold(frontier) == pytest.approx(0.5, abs=0.08)


def test_baseline_uses_recorded_predictions():
    assert compute_frontier(make_scored_table().assign(r=1), prediction="r").present.flagged == 1


def test_rare_label_selects_balanced_accuracy():
    table = make_scored_table(logit_shift=-5)
    frontier = compute_frontier(table, cutoff=0.02)
    assert frontier.merit == "balanced accuracy"
    # A calibrated score has its best balanced accuracy at the base rate.
    assert get_optimal_threshold(frontier) == pytest.approx(table["y"].mean(), rel=0.5)


def test_error_costs_shift_optimal_threshold():
    frontier = compute_frontier(make_scored_table(), parameters={"false_positive_cost": 1, "false_negative_cost": 4})
    assert get_optimal_threshold(frontier) == pytest.approx(1 / (1 + 4), abs=0.05)


def test_sample_weights_shift_optimal_threshold():
    table = make_scored_table()
    table["weight"] = np.where(table["y"] == 1, 3, 1)
    assert get_optimal_threshold(compute_frontier(table, weight="weight")) == pytest.approx(1 / (1 + 3), abs=0.05)


def test_rows_with_equal_id_stay_in_one_split():
    table = make_scored_table(1001).assign(person=range(1001))
    frontier = compute_frontier(pd.concat([table] * 7), id="person")
    assert (frontier.rows_chosen_on % 7, frontier.rows_reported_on % 7) == (0, 0)


def test_exempt_group_is_omitted():
    table = make_scored_table(6000)
    table.loc[:1999, "g"] = "c"
    frontier = compute_frontier(table, columns={"g": {"exempt": {"c": "another product"}}})
    assert (frontier.groups, frontier.left_out) == (("a", "b"), ("c",))


def test_group_with_too_few_rows_is_omitted():
    table = make_scored_table(2000)
    table.loc[:30, "g"] = "c"
    frontier = compute_frontier(table)
    assert (frontier.groups, frontier.left_out) == (("a", "b"), ("c",))
    assert frontier.rows_chosen_on + frontier.rows_reported_on == 2000 - 31


def test_suppressed_rows_are_excluded_from_both_splits():
    table = make_scored_table(2000).assign(h=["rare"] * 2 + ["left", "right"] * 999)
    evaluation = audit_scores(table, sensitive=["g", "h"])
    frontiers = evaluation.remedies.frontiers
    assert evaluation.inputs[0].set_aside == 2
    assert {frontier.rows_chosen_on + frontier.rows_reported_on for frontier in frontiers} == {1998}


def test_frontier_with_missing_scores_is_skipped():
    table = make_scored_table(4000)
    table = table.assign(r=(table["s"] >= 0.5).astype(int), s=table["s"].where(table["s"] > 0.4))
    frontier = compute_frontier(table, prediction="r", cutoff=None)
    assert (frontier.reason.code, frontier.options) == ("mitigation.missing_scores", ())


def test_frontier_with_inverted_scores_that_chance_explains_is_skipped():
    # The AUC is 0.39: 39% of the positives and 61% of the negatives have the higher of two scores. A significant
    # inversion would be an input error. The predictions depend on the group alone.
    cells = [(1, 0.8, 39), (1, 0.2, 61), (0, 0.8, 61), (0, 0.2, 39)]
    rows = [(label, score) for label, score, count in cells for _ in range(count)]
    table = pd.DataFrame(rows, columns=["y", "s"]).assign(g=["a", "b"] * 100, r=[1, 0] * 100)
    frontier = compute_frontier(table, prediction="r", cutoff=None)
    assert (frontier.reason.code, frontier.options) == ("mitigation.inverted_scores", ())


def test_frontier_with_too_few_rows_is_skipped():
    frontier = compute_frontier(make_scored_table(100))
    assert (frontier.reason.code, frontier.options) == ("mitigation.too_few_groups", ())


def test_frontier_with_labels_for_accepted_rows_only_is_skipped():
    table = make_scored_table()
    frontier = compute_frontier(table.assign(y=table["y"].where(table["s"] > 0.5)))
    assert (frontier.reason.code, frontier.options) == ("mitigation.missing_labels", ())
