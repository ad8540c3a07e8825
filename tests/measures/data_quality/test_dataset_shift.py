"""Distribution shift, leakage and unshared groups between a training set and a test set."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import ks_2samp
from support.audit_builders import get_finding, get_measurement

import square_ai


def make_table(row_count, seed, mean=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"x": rng.normal(mean, size=row_count), "y": rng.integers(0, 2, row_count)})


def audit_split(train, test, **settings):
    return square_ai.evaluate({"train": train, "test": test}, only=["similarity"], **settings)


def get_leakage(evaluation, attributes=()):
    """Return the number of leaked rows, the number of rows, and the verdict."""
    measurement = get_measurement(evaluation, "similarity.leakage", attributes)
    finding = get_finding(evaluation, "similarity.leakage", attributes)
    return measurement.numerator, measurement.denominator, finding.verdict


def test_shift_matches_scipy():
    train = make_table(1000, seed=0).assign(category=["p"] * 500 + ["q"] * 500, unshifted=[1, 2] * 500)
    test = make_table(500, seed=1, mean=1).assign(category=["p"] * 400 + ["q"] * 100, unshifted=[1, 2] * 250)
    shifts = {
        (*measurement.attributes, measurement.method): measurement.value
        for measurement in audit_split(train, test).measurements
        if measurement.method
    }
    deciles = pd.qcut(pd.concat([train.x, test.x]), 10, labels=False).to_numpy()
    train_counts, test_counts = np.bincount(deciles[:1000], minlength=10), np.bincount(deciles[1000:], minlength=10)

    assert shifts["x", "kolmogorov_smirnov"] == pytest.approx(ks_2samp(train.x, test.x).statistic)
    assert shifts["x", "jensen_shannon"] == pytest.approx(jensenshannon(train_counts, test_counts, base=2))
    assert shifts["category", "jensen_shannon"] == pytest.approx(jensenshannon([0.5, 0.5], [0.8, 0.2], base=2))
    assert shifts["category", "psi"] == pytest.approx(0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5))
    assert shifts["category", "kolmogorov_smirnov"] is None
    assert [value for (column, _), value in shifts.items() if column == "unshifted"] == [0, 0, 0, None]


@pytest.mark.parametrize(("copied_count", "expected_verdict"), [(0, "pass"), (5, "pass"), (6, "fail")])
def test_leakage_counts_copied_rows_across_file_formats(tmp_path, copied_count, expected_verdict):
    train = make_table(1000, seed=0)
    test_path = tmp_path / "test.csv"
    pd.concat([make_table(500 - copied_count, seed=1), train.head(copied_count)]).to_csv(test_path, index=False)
    assert get_leakage(audit_split(train, test_path, label="y")) == (copied_count, 500, expected_verdict)


def test_leakage_ignores_column_that_names_split():
    train = make_table(1000, seed=0)
    test = pd.concat([make_table(450, seed=1), train.head(50)])
    assert get_leakage(audit_split(train.assign(split="train"), test.assign(split="test"))) == (50, 500, "fail")


def test_leakage_counts_shared_ids_with_different_features():
    train = make_table(1000, seed=0).assign(id=range(1000))
    test = make_table(500, seed=1).assign(id=[str(number) for number in range(970, 1470)])
    assert get_leakage(audit_split(train, test, id="id"), ["id"]) == (30, 500, "fail")


@pytest.mark.parametrize("seed", range(3))
def test_leakage_passes_chance_duplicates_and_fails_copied_rows(seed):
    table = pd.DataFrame(np.random.default_rng(seed).integers(0, 20, (3000, 3)), columns=list("abc"))
    train, test = table[:2000], table[2000:]
    evaluation = audit_split(train, test)
    shared_count = len(test.merge(train.drop_duplicates()))
    assert get_measurement(evaluation, "similarity.leakage").parts[0].numerator == shared_count > 150
    assert get_leakage(evaluation) == (0, 1000, "pass")

    *_, verdict_with_copies = get_leakage(audit_split(train, pd.concat([test, train[:300]])))
    assert verdict_with_copies == "fail"


def test_absent_groups_names_groups_in_only_one_dataset():
    train, test = pd.DataFrame({"g": list("abc") * 20}), pd.DataFrame({"g": list("bcd") * 20})
    finding = get_finding(audit_split(train, test, sensitive=["g"]), "similarity.absent_groups")
    (only_in_baseline,) = finding.statement.find_all("data_quality.groups_only_in_baseline")
    (not_in_baseline,) = finding.statement.find_all("data_quality.groups_not_in_baseline")
    assert (finding.verdict, finding.value) == ("observation", 2 / 4)
    assert only_in_baseline.arguments == {"baseline": "train", "groups": [["a"]]}
    assert not_in_baseline.arguments == {"baseline": "train", "groups": [["d"]]}


def test_absent_groups_of_identical_datasets_is_zero():
    table = pd.DataFrame({"g": list("abc") * 20})
    assert get_measurement(audit_split(table, table, sensitive=["g"]), "similarity.absent_groups", ["g"]).value == 0
