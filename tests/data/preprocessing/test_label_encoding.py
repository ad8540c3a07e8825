"""How labels, predictions and scores become classes."""

import pandas as pd
import pytest

MODEL_COLUMNS = {"label": "y", "prediction": "r"}


def make_table(labels, predictions):
    return pd.DataFrame({"y": list(labels), "r": list(predictions), "row": range(len(labels))})


@pytest.mark.parametrize(
    ("labels", "predictions", "negative", "positive"),
    [
        ([1, 1, 0], [1.0, 0.0, 0.0], "0", "1"),
        (["Yes", "Yes", "No"], [True, False, False], "No", "Yes"),
        (["True", "TRUE", "False"], ["1.0", "no", "0"], "false", "true"),
    ],
)
def test_boolean_synonyms_are_one_class(read, labels, predictions, negative, positive):
    result = read(make_table(labels, predictions), favorable="no", **MODEL_COLUMNS)
    assert result.row_counts == {(positive, positive): 1, (positive, negative): 1, (negative, negative): 1}
    assert result.binary_classes.model_dump() == {"negative": negative, "positive": positive, "favorable": negative}


def test_positive_class_is_listed_second(read):
    result = read(make_table([1, 2, 2], [1, 1, 2]), positive=1, **MODEL_COLUMNS)
    assert result.counts.classes == ("2", "1")
    assert result.row_counts == {("1", "1"): 1, ("2", "1"): 1, ("2", "2"): 1}
    assert read(make_table([0, 1], [0, 1]), positive=False, **MODEL_COLUMNS).counts.classes == ("1", "0")


@pytest.mark.parametrize(
    ("labels", "predictions", "settings", "code", "arguments"),
    [
        ([1, 2], [1, 2], {}, "positive_class_required", {"classes": [["1"], ["2"]]}),
        (
            "ab",
            "ab",
            {"positive": "c"},
            "unknown_class",
            {"setting": "positive", "value": "c", "classes": [["a"], ["b"]]},
        ),
        ("ab", "cd", {"positive": "a"}, "disjoint_classes", {"second_classes": [["c"], ["d"]]}),
        ("aa", "bb", {"positive": "a"}, "disjoint_classes", {"first_classes": [["a"]]}),
        ("abc", "abc", {"positive": "a"}, "too_many_classes", {"class_count": 3}),
        ([0, 1, 1], [0.2, 0.6, 0.9], {}, "prediction_is_score", {"column": "r"}),
    ],
)
def test_inconsistent_classes_are_rejected(read_error, labels, predictions, settings, code, arguments):
    message = read_error(make_table(labels, predictions), **MODEL_COLUMNS, **settings)
    assert message.code == f"preprocessing_errors.{code}"
    assert arguments.items() <= message.arguments.items()


def test_unknown_favorable_class_error_suggests_closest_class(read_error):
    table = make_table(["good", "bad"], ["good", "bad"])
    message = read_error(table, positive="bad", favorable="god", **MODEL_COLUMNS)
    assert (message.code, message.arguments["setting"]) == ("preprocessing_errors.unknown_class", "favorable")
    assert message.arguments["suggestion"].arguments == {"name": "good"}


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_multiclass_task_with_positive_class_is_rejected(read_error, classes):
    message = read_error(make_table(classes, classes), task="multiclass", positive="a", **MODEL_COLUMNS)
    assert message.code == "tasks.multiclass_with_binary_settings"


def test_disjoint_labels_between_datasets_require_recode(read, read_error):
    tables = {"train": "y\n>50K\n<=50K\n", "test": "y\n>50K.\n<=50K.\n"}
    assert read_error(tables, label="y").code == "preprocessing_errors.disjoint_classes"
    result = read(tables, label="y", positive=">50k", columns={"y": {"recode": {">50K.": ">50K", "<=50K.": "<=50K"}}})
    assert (result.row_counts, result.binary_classes.positive) == ({">50K": 1, "<=50K": 1}, ">50K")


@pytest.mark.parametrize(
    ("value", "settings", "expected_classes"),
    [(0, {}, ("0", "1")), ("No", {}, ("No", "Yes")), ("a", {"positive": "a"}, ("not a", "a"))],
)
def test_single_observed_class_gives_binary_task(read, value, settings, expected_classes):
    counts = read(make_table([value], [value]), **MODEL_COLUMNS, **settings).counts
    assert (counts.task.has_positive_class, counts.classes) == (True, expected_classes)


def test_label_without_predictions_may_have_many_classes(read):
    result = read(make_table("cabb", "abcd"), label="y")
    assert (result.counts.task.has_positive_class, result.binary_classes) == (False, None)
    assert result.row_counts == {"a": 1, "b": 2, "c": 1}


def test_missing_label_or_prediction_is_unknown_not_negative(read):
    assert read("y,r\n1,\nNA,1\n0,0\n", **MODEL_COLUMNS).row_counts == {("1", None): 1, (None, "1"): 1, ("0", "0"): 1}


@pytest.mark.parametrize(
    ("test_content", "expected_row_counts"), [("r\n1\n", {"1": 1}), ("y,r\nNA,1\n", {(None, "1"): 1})]
)
def test_labels_may_be_in_training_set_only(read, test_content, expected_row_counts):
    result = read({"train": "y\n0\n1\n", "test": test_content}, **MODEL_COLUMNS)
    assert result.row_counts == expected_row_counts
    assert result.counts_by_dataset["train"].prediction_codes is None


def test_classes_are_derived_without_label(read):
    assert read("r\nhire\nreject\n", prediction="r", positive="hire").counts.classes == ("reject", "hire")
    assert read("s\n0.2\n0.5\n0.9\n", score="s", cutoff=0.5, positive="hire").row_counts == {"not hire": 1, "hire": 2}


def test_prediction_column_takes_precedence_over_cutoff(read):
    assert read("r,s\n0,0.9\n,0.9\n", prediction="r", score="s", cutoff=0.5).row_counts == {"0": 1, None: 1}


def test_score_without_cutoff_gives_histogram_and_no_predictions(read):
    result = read("y,s\n1,0.9\n0,0.9\n0,-2\n,0.5\n1,\n1,inf\n0,oops\n", label="y", score="s")
    assert result.counts.prediction_codes is None
    assert result.score_histogram == [(-2, 0, 1), (0.9, 1, 1)]
    assert result.notices == [("analyzers.non_numeric_scores", {"column": "s", "row_count": 2})]


def test_score_with_text_labels_requires_positive_class(read_error):
    message = read_error("y,s\na,0.9\nb,0.1\n", label="y", score="s")
    assert message.code == "preprocessing_errors.positive_class_required"


def test_non_numeric_score_is_rejected(read_error):
    message = read_error("y,s\n1,high\n0,low\n", label="y", score="s")
    assert (message.code, message.arguments["role"]) == ("analyzers_errors.non_numeric_column", "score")


def test_score_histogram_omits_excluded_groups(read):
    result = read(
        "g,age,y,s\na,20,1,1\nA,30,1,2\nb,20,1,3\nb,30,1,4\n,30,1,5\nb,,1,6\n",
        excluded_groups=[{"g": "A"}, {"g": None}, {"g": "b", "age": "<25"}],
        label="y",
        score="s",
        sensitive=["g", "age"],
        columns={"age": {"bands": [25]}},
    )
    assert result.scores.scores.tolist() == [4, 6]
