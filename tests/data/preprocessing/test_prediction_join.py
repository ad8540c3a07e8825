"""The join of a separate table of predictions to the data."""

import pandas as pd
import pytest

MODEL_COLUMNS = {"label": "y", "prediction": "r"}


def test_join_retains_every_data_row_and_reports_mismatches(read):
    data = pd.DataFrame({"id": [1, 2, 2, 3, 4, 5, None], "y": [1, 0, 0, 1, 1, 1, 0]})
    predictions = "r,ID\n0,9\n1,4\n0,4\n0,3\n0,3\n0,2\n1,1\n1,\n"
    result = read(data, predictions=predictions, id="id", profile=True, **MODEL_COLUMNS)
    assert result.row_counts == {("1", "1"): 1, ("0", "0"): 2, ("1", "0"): 1, ("1", None): 2, ("0", None): 1}
    assert (result.dataset_info.rows_read, result.dataset_info.repeated_ids, result.profile.rows) == (7, 1, 7)
    assert len(result.dataset_info.predictions_sha256) == 64
    assert result.notices == [
        ("preprocessing.unmatched_data_rows", {"row_count": 2}),
        ("preprocessing.unmatched_prediction_rows", {"row_count": 2}),
        ("preprocessing.repeated_prediction_ids", {"id_count": 2}),
        ("preprocessing.conflicting_prediction_ids", {"id_count": 1}),
    ]


def test_joined_column_replaces_data_column_of_same_name(read):
    result = read("id,y,r\n1,1,0\n", predictions="id,r\n1,1\n", id="id", **MODEL_COLUMNS)
    assert result.row_counts == {("1", "1"): 1}
    assert result.notices == [("preprocessing.outputs_replaced", {})]


def test_ids_that_differ_in_case_or_notation_remain_distinct(read):
    predictions = pd.DataFrame({"id": ["aB", "ab", "1e1", "10"], "r": [1, 0, 1, 0]})
    result = read("id,y\nab,0\naB,1\n10,0\n1e1,1\n", predictions=predictions, id="id", **MODEL_COLUMNS)
    assert (result.row_counts, result.dataset_info.repeated_ids) == ({("1", "1"): 2, ("0", "0"): 2}, 0)


@pytest.mark.parametrize(
    ("predictions", "id_column", "code"),
    [
        ("id,r\n1,1\n", None, "predictions_without_id"),
        ("id,r\n7,1\n", "id", "no_common_id"),
        ("id,x\n1,1\n", "id", "predictions_without_outputs"),
    ],
)
def test_predictions_that_cannot_be_joined_are_rejected(read_error, predictions, id_column, code):
    message = read_error("id,y\n1,1\n", predictions=predictions, id=id_column, **MODEL_COLUMNS)
    assert (message.code, message.arguments["table"]) == (f"preprocessing_errors.{code}", "predictions.csv")
