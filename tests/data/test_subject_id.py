"""`subject_id` declares several rows per person, while `id` identifies a row."""

import pandas as pd
import pytest
from scipy.stats import binomtest
from support.audit_builders import audit_table, get_finding, get_measurement, make_confusion_table

DUPLICATES = "consistency.duplicates"
PARITY = "fairness.statistical_parity"


def make_table():
    """Return three equal rows for each of 202 people, of whom 2 are in the group c. `row` is unique."""
    people = make_confusion_table(a=(40, 10, 10, 40), b=(45, 15, 5, 35), c=(1, 0, 0, 1)).reset_index(names="person")
    return pd.concat([people] * 3, ignore_index=True).reset_index(names="row")


@pytest.mark.parametrize("id_settings", [{}, {"id": "row"}])
def test_intervals_and_min_group_count_each_person_once(id_settings):
    evaluation = audit_table(make_table(), subject_id="person", only=PARITY, **id_settings)
    groups = {group.group: group for group in get_measurement(evaluation, PARITY, ["g"], "max_min").groups}
    assert groups["a",].rates[0].interval == pytest.approx(tuple(binomtest(50, 100).proportion_ci()))
    assert (groups["c",].n, groups["c",].withheld) == (6, "small")
    assert (evaluation.inputs[0].repeated_ids, evaluation.inputs[0].repeated_subjects) == (0, 404)


def test_equal_rows_of_one_person_are_no_duplicates():
    table = make_table().drop(columns="row")
    assert get_measurement(audit_table(table, only=DUPLICATES), DUPLICATES).numerator == 404
    evaluation = audit_table(table, subject_id="person", only=DUPLICATES)
    assert get_measurement(evaluation, DUPLICATES).numerator == 0
    assert not evaluation.findings


def test_repeated_id_still_fails():
    table = make_table()
    evaluation = audit_table(pd.concat([table, table.head(50)]), id="row", subject_id="person", only=DUPLICATES)
    assert get_finding(evaluation, DUPLICATES, ["row"]).verdict == "fail"
    assert get_measurement(evaluation, DUPLICATES).numerator == 50
