"""UCI Adult against reference figures that were computed without this package, and the demo's declarations."""

import pandas as pd
import pytest
from support.audit_builders import get_measurement

import square_ai
from square_ai.demo import DEMO_SETTINGS_PATH

TRAIN_PATH, TEST_PATH = (DEMO_SETTINGS_PATH.parent / f"{name}.parquet" for name in ("train", "test"))
BALANCE_INDEX_IDS = ["diversity.gini", "diversity.shannon", "diversity.simpson", "balance.imbalance_ratio"]


@pytest.fixture(scope="module")
def adult_evaluation():
    return square_ai.evaluate(
        {"train": {"path": TRAIN_PATH, "missing": ["?"]}, "test": {"path": TEST_PATH, "missing": ["?"]}},
        label="income",
        columns={"income": {"recode": {"<=50K.": "<=50K", ">50K.": ">50K"}}},
        sensitive=["race", "sex"],
        quasi_identifiers=["age", "race", "sex", "native_country"],
    )


@pytest.fixture(scope="module")
def demo_evaluation():
    return square_ai.evaluate(DEMO_SETTINGS_PATH)


def get_training_measurement(evaluation, measure, *attributes):
    return get_measurement(evaluation, measure, attributes, dataset="train")


def test_missing_and_duplicate_counts_match_reference(adult_evaluation):
    features = [
        measurement
        for measurement in adult_evaluation.measurements
        if (measurement.measure, measurement.dataset) == ("completeness.feature", "train")
    ]
    missing = {
        measurement.attributes[0]: measurement.denominator - measurement.numerator
        for measurement in features
        if measurement.value < 1
    }
    assert missing == {"workclass": 1836, "occupation": 1843, "native_country": 583}
    assert get_training_measurement(adult_evaluation, "completeness.value").value == pytest.approx(0.991274, abs=1e-6)
    row_measure_ids = [
        "completeness.record",
        "consistency.duplicates",
        "consistency.label_conflicts",
        "identifiability.ratio",
    ]
    assert [get_training_measurement(adult_evaluation, measure).numerator for measure in row_measure_ids] == [
        30_162,
        24,
        2,
        3035,
    ]


def test_train_test_overlap_matches_reference(adult_evaluation):
    shared = {part.name: part.numerator for part in get_measurement(adult_evaluation, "similarity.leakage").parts}
    assert (shared["features_and_label"], shared["features"]) == (23, 26)


def test_diversity_indices_match_reference(adult_evaluation):
    expected = {"sex": [0.885478, 0.915736, 0.794491, 0.494309], "race": [0.324791, 0.343999, 0.087762, 0.009743]}
    for attribute, values in expected.items():
        assert [
            get_training_measurement(adult_evaluation, index, attribute).value for index in BALANCE_INDEX_IDS
        ] == pytest.approx(values, abs=1e-6)
    assert get_training_measurement(adult_evaluation, "completeness.minimum", "race", "sex").value == 1
    max_completeness = get_training_measurement(adult_evaluation, "completeness.maximum", "race", "sex")
    assert (max_completeness.value, max_completeness.denominator - max_completeness.numerator) == (
        pytest.approx(0.169819, abs=1e-6),
        159_179,
    )


def test_overlap_at_chance_level_is_not_leakage():
    tables = {"train": pd.read_parquet(TRAIN_PATH), "test": pd.read_parquet(TEST_PATH).drop(columns="probability")}
    tables = {name: table.assign(income=table.income.str.rstrip(".")) for name, table in tables.items()}
    leakage = get_measurement(
        square_ai.evaluate(tables, weight="fnlwgt", only=["similarity.leakage"]), "similarity.leakage"
    )
    train, test = (table.drop(columns="fnlwgt") for table in tables.values())
    shared, chance = leakage.parts
    assert (shared.numerator, leakage.value) == (len(test.merge(train.drop_duplicates())), 0)
    assert 0.17 < chance.value < 0.19


def test_demo_gives_every_characteristic_a_status(demo_evaluation):
    statuses = pd.DataFrame([dict(entry) for entry in demo_evaluation.characteristics]).groupby("standard").status
    assert [statuses.size()[f"ISO/IEC {name}"] for name in ("25012:2008", "5259-2:2024", "25059:2023")] == [15, 23, 8]
    assert (statuses.get_group("ISO/IEC 5259-2:2024") == "measured").sum() >= 12
    assert len(demo_evaluation.risks) <= 6


def test_demo_settings_match_its_data_and_model(demo_evaluation):
    declared = ("accuracy.", "consistency.", "precision.")
    assert {finding.verdict for finding in demo_evaluation.findings if finding.measure.startswith(declared)} == {"pass"}
    assert {
        measurement.value
        for measurement in demo_evaluation.measurements
        if measurement.measure == "understandability.dictionary"
    } == {1}
    people = pd.concat(map(pd.read_parquet, (TRAIN_PATH, TEST_PATH)), ignore_index=True)
    people["age"] = pd.cut(people.age, [0, 25, 45, 65, 200], right=False)
    for attribute in demo_evaluation.settings.sensitive:
        shares = people.groupby(attribute).fnlwgt.sum() / people.fnlwgt.sum()
        assert list(demo_evaluation.settings.columns[attribute].population.values()) == shares.round(4).tolist()
    weights = pd.read_json(DEMO_SETTINGS_PATH.parent / "model.json", typ="series").drop("intercept")
    assert {name.partition("=")[0] for name in weights.index} == set(demo_evaluation.settings.features)
