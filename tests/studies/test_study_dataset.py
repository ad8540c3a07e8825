"""The training set and the test set of a study, and the form in which an estimator receives them."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support.study_simulation import simulate_people

from square_ai.settings import load_request
from square_ai.studies.estimator import make_learner, run_initial_fit
from square_ai.studies.study_dataset import load_study_dataset


def load_dataset(data, seed=0, **overrides):
    request = load_request(data, {"label": "y", "sensitive": "g"} | overrides)
    return load_study_dataset(request, seed, on_progress=lambda step: None)


def make_encoding_pipeline():
    encoder = make_column_transformer((OneHotEncoder(categories=[["a", "b"]]), ["g"]), ("passthrough", ["x0"]))
    return make_pipeline(encoder, LogisticRegression())


def test_split_depends_on_seed():
    table = simulate_people("group_pattern", 800)
    assert not load_dataset(table, seed=3).test.features.equals(load_dataset(table, seed=4).test.features)


def test_features_exclude_label_id_weight_and_model_outputs():
    table = simulate_people("none", 400)
    table = table.assign(r=table.y, s=0.5, d=table.y, w=2.0, key=range(400))
    roles = {"prediction": "r", "score": "s", "decision": "d", "weight": "w", "id": "key"}
    assert list(load_dataset(table, **roles).train.features) == ["x0", "x1", "g"]
    assert list(load_dataset(table, features=["x0", "Y", "s", "key"], **roles).train.features) == ["x0"]


def test_split_with_repeated_ids_tests_each_id_once_and_excludes_it_from_training():
    person_ids = np.arange(900) // 3
    dataset = load_dataset(simulate_people("none", 900).assign(key=person_ids, person=person_ids), id="key")
    assert len(dataset.test) == dataset.test.features.person.nunique() == 90
    assert len(dataset.train) == 630
    assert set(dataset.train.features.person).isdisjoint(dataset.test.features.person)


def test_separate_train_and_test_sets_share_categories_and_group_codes():
    train = simulate_people("none", 400).assign(job=["Cook", "?"] * 200)
    test = simulate_people("none", 300, seed=1).assign(job=["cook ", "Smith", "?"] * 100)
    test["g"] = test.g.replace("a", "c")
    dataset = load_dataset({"train": train, "test": test}, missing="?")
    assert dataset.test.features.job.value_counts(dropna=False).tolist() == [100] * 3
    assert list(dataset.test.features.job.cat.categories) == ["Cook", "Smith"]
    for examples in (dataset.train, dataset.test):
        is_group_b = (examples.features.g == "b").to_numpy()
        assert set(examples.group_codes[is_group_b, 0]) == {1}


def test_test_set_excludes_rows_of_groups_below_min_group():
    test = simulate_people("none", 300, seed=1)
    test.loc[[0, 1], "g"] = "c"
    test.loc[2, "g"] = None
    dataset = load_dataset({"train": simulate_people("none", 300), "test": test})
    assert sorted(dataset.test.features.x0) == sorted(test.x0[3:])


@pytest.mark.parametrize(("model", "needs_encoding"), [(make_encoding_pipeline(), False), (LogisticRegression, True)])
def test_learner_encodes_features_only_if_needed_and_applies_sample_weights(model, needs_encoding):
    dataset = load_dataset(simulate_people("none", 400).assign(empty=np.nan))
    learner, predictions = run_initial_fit(make_learner(model, seed=0), dataset.train, dataset.test.features)
    assert learner.encodes_features == needs_encoding
    assert np.mean(predictions == dataset.test.labels) > 0.8
    weighted_predictions = learner.fit_predict(dataset.train, dataset.test.features, 1 + 50.0 * dataset.train.labels)
    assert weighted_predictions.mean() > predictions.mean() + 0.1
