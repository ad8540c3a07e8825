"""Audits on a local Spark session, compared with the same audits on DuckDB, whose results the other tests verify."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet
from support.audit_builders import MODEL_COLUMN_SETTINGS, get_measurement, make_random_table
from typer.testing import CliRunner

import square_ai
from square_ai.cli import app

pytestmark = pytest.mark.xdist_group("spark")

FINGERPRINT_CODE = "backends.row_fingerprint"
TEXT_WITH_SPARK_ESCAPES = "it's ${env:HOME} \\d"
SETTINGS = {
    "id": "id",
    "label": "y",
    "score": "score",
    "cutoff": 0.7,
    "favorable": "yes",
    "weight": "w",
    "sensitive": ["sex", "age"],
    "period": "at",
    "features": ["age", "income", "code"],
    "feature_weights": {"income": 0.001},
    "quasi_identifiers": ["sex", "code"],
    "missing": ["?"],
    "columns": {
        "age": {"bands": [30], "type": "integer", "max": 65},
        "sex": {"recode": {"X": TEXT_WITH_SPARK_ESCAPES}},
        "code": {"format": r"[A-Z]\d+"},
        "day": {"max_age": "2 years"},
        "price": {"decimals": 1},
    },
    "as_of": "2026-01-15",
    "rules": {"ratio": "income / (age - 25) > 20 OR code LIKE 'b%'"},
    "parameters": {"sample_rows": 300, "probe_rows": 300},
}


def make_uncleaned_table(seed, row_count):
    """Return `row_count` random rows and 20 duplicates, with values that the two engines would parse differently."""
    rng = np.random.default_rng(seed)

    def draw_column(*values, arrow_type=None):
        return pa.array([values[index] for index in rng.integers(len(values), size=row_count)], arrow_type)

    month_end = datetime(2024, 1, 31, 20, tzinfo=UTC)  # already February in the session's time zone
    table = pa.table(
        {
            "id": rng.integers(0, 4 * row_count, row_count),
            "sex": draw_column(
                "Zoë", "Zoe\u0308", " ZOË\u00a0", "\uff2dale", "male", "Straße", "STRASSE", "X", "?", None
            ),
            "age": draw_column(18.0, 25.0, 44.5, 70.0, 1e300, float("nan"), float("inf"), None),
            "income": draw_column("1.234,5", "900,25", "2 000", "−3", "0,0", "n/a", "much", ""),
            "code": draw_column("A1", "a1", "B22", "01", "1.0", "1", "a@b.org", "NA"),
            "day": draw_column("31/01/2024", "2024-01-05T10:00:00+02:00", "3 Feb 2024", "02.01.24", "31/02/2024", None),
            "at": draw_column(month_end, month_end + timedelta(hours=5), month_end + timedelta(days=40)),
            "price": draw_column(Decimal("1.50"), Decimal("0.25"), None),
            "a.b `c`": draw_column(True, False, None),
            "tags": draw_column([1], [], None),
            "w": rng.lognormal(size=row_count),
            "y": draw_column("Yes", "yes", "1", "no", "FALSE", None),
            "score": draw_column(*np.linspace(0, 1, 41).round(3), None, arrow_type=pa.float32()),
        }
    )
    return pa.concat_tables([table, table.slice(0, 20)])


def predict_from_age(features):
    return (features["age"].fillna(0) > 30).astype(float)


def assert_json_equal(actual, expected, location="evaluation"):
    """Assert that two JSON values are equal, with a relative tolerance for floats. A failure names its `location`."""
    if isinstance(expected, dict | list):
        assert len(actual) == len(expected), location
        items = expected.items() if isinstance(expected, dict) else enumerate(expected)
        for key, expected_item in items:
            item_name = expected_item.get("measure", key) if isinstance(expected_item, dict) else key
            assert_json_equal(actual[key], expected_item, f"{location}.{item_name}")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-9), location
    else:
        assert actual == expected, location


def to_engine_independent_json(evaluation):
    """Return `evaluation` as JSON values, without the engine's name and the identifiers of the sources."""
    inputs = tuple(
        dataset_info.with_changes(
            path=None,
            sha256=None,
            notices=tuple(notice for notice in dataset_info.notices if notice.code != FINGERPRINT_CODE),
        )
        for dataset_info in evaluation.inputs
    )
    return evaluation.with_changes(inputs=inputs).model_dump(mode="json") | {"settings": None, "versions": None}


def get_session_state(spark):
    """Return everything that an audit changes in the session and must restore."""
    return {
        "config": spark.conf.getAll,
        "views": spark.sql("SHOW VIEWS").collect(),
        "functions": spark.sql("SHOW USER FUNCTIONS").collect(),
        "cached_rdd_count": len(spark.sparkContext._jsc.getPersistentRDDs()),
        "interpreter": spark.sparkContext.pythonExec,
    }


def test_full_audit_matches_duckdb_and_restores_session(spark):
    def run_audit(train, test):
        data = {"train": train, "test": {"path": test, "where": "id % 10 <> 3 AND at >= '2024-01-31 20:00'"}}
        return square_ai.evaluate(data, model=predict_from_age, **SETTINGS)

    tables = [
        make_uncleaned_table(seed=0, row_count=300).select(["id", "sex", "age", "y"]),
        make_uncleaned_table(seed=1, row_count=600),
    ]
    frames = [spark.createDataFrame(table).repartition(2).cache() for table in tables]
    assert [frame.count() for frame in frames] == [320, 620]
    frames[1].createOrReplaceTempView("t1")  # also the name of one of the engine's relations
    initial_state = get_session_state(spark)

    evaluation = run_audit(*frames)

    assert get_session_state(spark) == initial_state
    assert all(frame.storageLevel.useMemory for frame in frames)
    assert evaluation.settings.engine == "spark"
    assert TEXT_WITH_SPARK_ESCAPES in {account.group for account in evaluation.inputs[1].accounts}
    assert any(measurement.sample for measurement in evaluation.measurements)
    assert_json_equal(to_engine_independent_json(evaluation), to_engine_independent_json(run_audit(*tables)))


def test_only_aggregates_are_collected_to_driver(spark, monkeypatch):
    frame = spark.range(8000, numPartitions=3).selectExpr(
        "id", "IF(id % 4 = 0, 'a', 'b') AS g", "id % 100 / 7 AS y", "id % 100 / 7 + IF(id % 4 = 0, 2, 0) AS r"
    )
    original_to_arrow = type(frame).toArrow
    collected_row_counts = []

    def record_to_arrow(result_frame):
        table = original_to_arrow(result_frame)
        collected_row_counts.append(len(table))
        return table

    monkeypatch.setattr(type(frame), "toArrow", record_to_arrow)
    evaluation = square_ai.evaluate(frame, task="regression", only=["correctness"], **MODEL_COLUMN_SETTINGS)
    assert get_measurement(evaluation, "correctness.mae").value == pytest.approx(2 / 4)
    assert 0 < max(collected_row_counts) <= 100


def test_command_reads_catalog_table_parquet_and_csv_on_executors(spark, tmp_path, monkeypatch):
    def run_command(source, *flags):
        roles = ["--label", "y", "--prediction", "r", "--sensitive", "h", "--only", "fairness.equalized_odds"]
        output = ["--format", "json", "-o", str(tmp_path / "out")]
        result = CliRunner().invoke(app, ["audit", str(source), *roles, *output, *flags], catch_exceptions=False)
        assert result.exit_code == 0
        return square_ai.load(tmp_path / "out" / "evaluation.json")

    table = pa.Table.from_pandas(make_random_table(0, 400).assign(h=["01", "1"] * 200))
    spark.createDataFrame(table).write.mode("overwrite").saveAsTable("scored")
    parquet.write_to_dataset(table, tmp_path / "parts [1]", partition_cols=["h"])
    csv.write_csv(table, tmp_path / "t.csv")
    monkeypatch.delattr(type(spark), "createDataFrame")  # Any upload from the driver fails.

    expected = run_command(tmp_path / "t.csv")
    from_catalog = run_command("scored", "--engine", "spark")
    from_parquet = run_command(tmp_path / "parts [1]", "--engine", "spark")
    from_csv = run_command(tmp_path / "t.csv", "--engine", "spark")

    for evaluation in (from_catalog, from_parquet, from_csv):
        assert (evaluation.measurements, evaluation.inputs[0].rows_read) == (expected.measurements, 400)
    assert (from_catalog.inputs[0].path, from_catalog.inputs[0].sha256) == ("scored", None)
    assert from_csv.inputs[0].sha256 == expected.inputs[0].sha256


def test_predictions_with_types_unsupported_by_spark_are_joined(spark, tmp_path):
    table = pa.Table.from_pandas(make_random_table(1, 300).reset_index(names="id"))
    predictions = pa.concat_tables([table.slice(10), table.slice(5, 10)]).select(["id", "r"])
    predictions = predictions.cast(pa.schema({"id": pa.int64(), "r": pa.uint8()}))
    predictions = predictions.append_column("at", predictions["id"].cast(pa.timestamp("ns")))
    parquet.write_table(predictions, tmp_path / "r.parquet")
    data = table.drop_columns("r")
    settings = {
        "predictions": tmp_path / "r.parquet",
        "id": "id",
        "only": ["fairness.equalized_odds"],
        **MODEL_COLUMN_SETTINGS,
    }

    evaluation = square_ai.evaluate(spark.createDataFrame(data), **settings)

    assert evaluation.inputs[0].no_prediction == 5
    expected = square_ai.evaluate(data, **settings)
    assert_json_equal(to_engine_independent_json(evaluation), to_engine_independent_json(expected))


def test_fingerprint_depends_on_cells_but_not_on_row_order(spark):
    def compute_fingerprint(**columns):
        evaluation = square_ai.evaluate(spark.createDataFrame(pa.table(columns)), only=["fairness.equalized_odds"])
        (notice,) = [notice for notice in evaluation.inputs[0].notices if notice.code == FINGERPRINT_CODE]
        return notice.arguments["fingerprint"]

    fingerprint = compute_fingerprint(a=[1, 3], b=[2, None])
    assert fingerprint == f"{int(fingerprint, 16):016x}"
    assert compute_fingerprint(a=[3, 1], b=[None, 2]) == fingerprint
    assert compute_fingerprint(a=[1, None], b=[2, 3]) != fingerprint


def test_invalid_input_is_rejected_without_quoting_cells_and_restores_session(spark, tmp_path):
    (tmp_path / "short.csv").write_text("g,y\na,1\nSecret\n")
    (tmp_path / "t.parquet").write_text("Secret")
    frame = spark.createDataFrame(pa.table({"g": ["a"], "day": [datetime(2024, 1, 1)]}))
    initial_state = get_session_state(spark)
    for data, settings, code, arguments in [
        ("absent", {}, "backends.table_not_found", {"name": "absent"}),
        (tmp_path / "short.csv", {}, "readers.row_differs_from_header", {"line_number": 3, "field_count": 1}),
        (tmp_path / "t.parquet", {}, "readers.invalid_parquet", {}),
        (frame, {"engine": "duckdb"}, "settings.spark_frame_on_duckdb", {}),
        (frame, {"where": "day > 'Secret'"}, "preprocessing_errors.where_type_mismatch", {}),
    ]:
        with pytest.raises(square_ai.InputError) as error:
            square_ai.evaluate(data, **({"engine": "spark"} | settings))
        (message,) = error.value.message.find_all(code)
        assert arguments.items() <= message.arguments.items()
        assert "Secret" not in str(error.value)
    assert get_session_state(spark) == initial_state
