from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import COMPAS_SETTINGS, audit_compas, get_finding, get_measurement, load_compas_table

import square_ai


@pytest.fixture(scope="module")
def evaluation():
    return audit_compas()


def test_130_reference_values_match(evaluation):
    expected = pd.read_csv(Path(__file__).parent / "expected.csv", keep_default_na=False)
    assert len(expected) == 130
    for row in expected.itertuples():
        measurement = get_measurement(evaluation, row.measure, row.attributes.split(), row.method or None)
        assert measurement.value == pytest.approx(row.value, abs=1e-6), row


def test_table_2_of_simonetta_paoletti_and_nakajima_matches(evaluation):
    parity = get_measurement(evaluation, "fairness.statistical_parity", ["race"], "max_min")
    assert {group.group[0]: round(group.rates[0].value, 2) for group in parity.groups} == {
        "Caucasian": 0.33,
        "Hispanic": 0.28,
        "Other": 0.20,
        "Asian": 0.23,
        "African-American": 0.58,
        "Native American": 0.73,
    }
    for method in ("kmeans", "dbscan"):
        low, high = get_measurement(evaluation, "fairness.statistical_parity", ["race"], method).parts[0].clusters
        assert [round(cluster.centroid[0], 2) for cluster in (low, high)] == [0.26, 0.65]
        assert set(high.groups) == {("African-American",), ("Native American",)}


def test_confusion_matrices_match_propublica():
    odds = get_measurement(
        square_ai.evaluate(load_compas_table(), **COMPAS_SETTINGS), "fairness.equalized_odds", ["race"], "max_min"
    )
    counts = {group.group[0]: [(rate.events, rate.over) for rate in group.rates] for group in odds.groups}
    assert counts["African-American"] == [(1369, 1369 + 532), (805, 805 + 990)]
    assert counts["Caucasian"] == [(505, 505 + 461), (349, 349 + 1139)]


def test_finding_describes_the_pair_with_the_strongest_evidence(evaluation):
    odds = get_finding(evaluation, "fairness.equalized_odds", ["race"])
    assert odds.verdict == "fail"
    assert "42% of “African-American” (641 of 1,514) and 22% of “Caucasian” (282 of 1,281)" in odds.statement
    assert odds.disparity.worse_off == ("African-American",)
    assert odds.screening
    assert any("labels' own gap" in note and "52%" in note and "39%" in note for note in odds.notes)
    assert ("ISO/IEC TR 24027:2021", "7.3") in [(citation.standard, citation.clause) for citation in odds.clauses]


def test_every_row_is_accounted_for(evaluation):
    (dataset_info,) = evaluation.inputs
    assert (dataset_info.rows_read, dataset_info.rows_used, dataset_info.set_aside) == (7214, 6172, 0)
    by_race = {account.group: account for account in dataset_info.accounts if account.attribute == "race"}
    row_counts = load_compas_table()["race"].value_counts().to_dict()
    assert {group: account.used + account.filtered_out for group, account in by_race.items()} == row_counts


def test_decile_scores_are_not_treated_as_probabilities(evaluation):
    brier = get_measurement(evaluation, "correctness.brier")
    assert brier.value is None
    assert "not probabilities" in brier.reason


def test_each_attribute_has_one_risk(evaluation):
    assert sorted(risk.attributes for risk in evaluation.risks) == [("age_cat",), ("race",), ("sex",)]


def test_suppressed_outcomes_are_not_derivable_from_published_ones(evaluation):
    sensitive = COMPAS_SETTINGS["sensitive"]
    cells = load_compas_table().query("in_window == 1")[sensitive].drop_duplicates()

    def make_indicator_vector(attributes, group):
        return (cells[list(attributes)] == list(group)).all(axis=1).to_numpy(float)

    published, large_groups, small_groups = [np.ones(len(cells))], [np.ones(len(cells))], []
    for measurement in evaluation.measurements:
        for group in measurement.groups if measurement.measure.startswith("fairness") else ():
            assert bool(group.rates) == (group.withheld is None)
            (small_groups if group.n < 5 else large_groups).append(
                make_indicator_vector(measurement.attributes, group.group)
            )
            if group.rates:
                assert group.n >= 5
                published.append(make_indicator_vector(measurement.attributes, group.group))

    def count_derivable_small_groups(known):
        known = np.unique(known, axis=0)
        rank = np.linalg.matrix_rank(known)
        return sum(np.linalg.matrix_rank([*known, cell]) == rank for cell in np.unique(small_groups, axis=0))

    assert count_derivable_small_groups(large_groups) >= 6
    assert count_derivable_small_groups(published) == 0


def test_gaps_over_suppressed_cells_state_their_ranges_and_have_no_centroids(evaluation):
    three_way_gaps = [
        measurement
        for measurement in evaluation.measurements
        if measurement.measure.startswith("fairness") and measurement.method and len(measurement.attributes) == 3
    ]
    assert len(three_way_gaps) == 7 * 5
    for measurement in three_way_gaps:
        if measurement.method == "mutual_information":
            assert measurement.reason.code == "measures.suppressed_value"
        else:
            assert "measures.suppressed_cell_bounded" in [assumption.code for assumption in measurement.assumptions]
        assert not any(part.clusters for part in measurement.parts)
