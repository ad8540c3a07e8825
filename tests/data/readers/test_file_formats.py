"""Every file format and in-memory table gives the same results, and invalid sources are rejected."""

import subprocess
import sys
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet


def make_mixed_type_table(seed):
    """Return 170 random rows, with missing values, variants of one category and duplicate rows."""
    rng = np.random.default_rng(seed)

    def draw_column(*values):
        return [values[index] for index in rng.integers(len(values), size=150)]

    table = pd.DataFrame(
        {
            "row": 1,
            "sex": draw_column("Female", "Female", "Female", "FEMALE", "Male", "Male", None),
            "age": draw_column(18, 25, 44.5, 70, None),
            "code": draw_column("01", "001", "1", 'x,"y"\nz', "y", "z", "NA"),
            "day": draw_column(*(date(2024, 1, 30) + timedelta(days) for days in range(4))),
            "y": draw_column(True, False),
            "score": draw_column(0.1, 0.3, 0.7, 0.9, None),
        }
    )
    return pd.concat([table, table.sample(20, random_state=seed)], ignore_index=True)


def write_all_formats(table, directory):
    """Write `table` in every file format, and return the path or glob pattern of each copy."""
    json_table = table.astype({"day": str})
    table.to_csv(directory / "t.csv", index=False)
    table.to_csv(directory / "t.tsv.gz", sep="\t", index=False)
    table.to_csv(directory / "de.csv", sep=";", decimal=",", index=False)
    table.to_excel(directory / "t.xlsx", index=False)
    json_table.to_json(directory / "t.jsonl", orient="records", lines=True)
    json_table.to_json(directory / "t.json", orient="records")
    table.astype({"score": "float32"}).sample(frac=1, random_state=0).to_parquet(directory / "t [1].parquet")
    table.to_parquet(directory / "parts", partition_cols=["y"], index=False)
    for index, rows in enumerate((slice(100), slice(100, None))):
        table[rows].to_csv(directory / f"part{index}.csv", index=False)
        json_table[rows].to_json(directory / f"part{index}.jsonl", orient="records", lines=True)
    single_files = ["t.csv", "t.tsv.gz", "de.csv", "t.xlsx", "t.jsonl", "t.json", "t [1].parquet"]
    multiple_files = ["part*.csv", "part*.jsonl", "parts", "parts/*/*.parquet"]
    return [directory / name for name in single_files + multiple_files]


def count_rows_with_pandas(table):
    """Return the row count by (sex, age band, label, prediction at a cutoff of 0.7), with None for missing."""
    age_bands = pd.cut(table["age"], [0, 25, 65, 99], right=False, labels=["<25", "25 to <65", "≥65"])
    labels = table["y"].astype(str).str.lower()
    predictions = table["score"].map(lambda score: str(score >= 0.7).lower(), na_action="ignore")
    rows = zip(table["sex"].str.title(), age_bands, labels, predictions, strict=True)
    return Counter(tuple(None if pd.isna(cell) else cell for cell in row) for row in rows)


@pytest.mark.parametrize("seed", range(2))
def test_every_format_matches_pandas_counts(read, tmp_path, seed):
    table = make_mixed_type_table(seed)
    frames = [table, table.astype({"sex": "category"}), pl.from_pandas(table), pa.Table.from_pandas(table)]
    used_rows = table[table["day"] >= date(2024, 1, 31)]
    expected_row_counts = count_rows_with_pandas(used_rows)
    expected_histogram = pd.crosstab(used_rows["score"], used_rows["y"]).reindex(columns=[True, False])
    expected_types = ["number", "text", "number", "text", "date", "boolean", "number"]
    for source in [*write_all_formats(table, tmp_path), *frames]:
        result = read(
            source,
            options={"where": "day >= '2024-01-31'"},
            profile=True,
            sensitive=["sex", "age"],
            label="y",
            score="score",
            cutoff=0.7,
            columns={"age": {"bands": [25, 65]}},
        )
        assert result.row_counts == expected_row_counts, source
        assert result.score_histogram == list(expected_histogram.itertuples(name=None))
        assert result.profile.complete_rows == len(used_rows.dropna())
        assert [result.columns[name].kind for name in table] == expected_types
        assert [result.columns[name].missing for name in table] == used_rows.isna().sum().tolist()
        assert result.columns["sex"].respelled == (used_rows["sex"] == "FEMALE").sum()
        assert result.columns["code"].placeholders == (used_rows["code"] == "NA").sum()


def test_every_pandas_dtype_is_profiled(read):
    table = pd.DataFrame(
        {
            "decimal": [Decimal("1.50"), Decimal("2.25"), None],
            "time": pd.to_datetime(["2024-01-01", "2024-01-02", None]).tz_localize("Europe/Oslo"),
            "flag": pd.array([True, False, pd.NA]),
            "list": [[1], [], None],
            "none": [None, None, None],
            "nan": [np.nan] * 3,
            "mixed": [1, 2.5, "word"],
            "interval": pd.cut([1, 7, np.nan], [0.5, 5.5, 9.5]),
            "float16": np.array([1, np.inf, np.nan], "float16"),
            7: pd.to_timedelta([1, 2, None], "D"),
        },
        index=pd.Index(["a", "b", "b"], name="site"),
    )
    result = read(table, profile=True, sensitive=["site", "interval", "decimal"])
    assert {name: (column.kind, column.missing, column.invalid) for name, column in result.columns.items()} == {
        "site": ("text", 0, None),
        "decimal": ("number", 1, 0),
        "time": ("date", 1, 0),
        "flag": ("boolean", 1, 0),
        "list": ("nested", 1, None),
        "none": ("empty", 3, None),
        "nan": ("empty", 3, None),
        "mixed": ("number", 0, 1),
        "interval": ("text", 1, None),
        "float16": ("number", 1, 1),
        "7": ("text", 1, None),
    }
    assert result.row_counts == {("a", "(0.5, 5.5]", "1.5"): 1, ("b", "(5.5, 9.5]", "2.25"): 1, ("b", None, None): 1}
    assert result.dataset_info.sha256 is None


def test_polars_categorical_column_is_read_as_text(read):
    frame = pl.DataFrame({"g": ["a", "a", None]}, {"g": pl.Categorical})
    assert read(frame, sensitive="g").row_counts == {"a": 2, None: 1}


def test_parquet_columns_that_differ_in_case_remain_distinct(read, tmp_path):
    parquet.write_table(pa.table({"Sex": ["a"], "sex": ["b"]}), tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet", sensitive="sex").row_counts == {"b": 1}


def test_json_key_and_type_in_last_line_are_detected(read):
    content = '{"a": 1}\n' * 30_000 + '{"a": "word", "b/c": [1]}\n'
    columns = read(content, filename="t.jsonl", profile=True).columns
    assert (columns["a"].kind, columns["a"].invalid) == ("number", 1)
    assert (columns["b/c"].kind, columns["b/c"].missing) == ("nested", 30_000)


@pytest.mark.parametrize(
    ("filename", "content", "code"),
    [
        ("t.parquet", "Secret,b\n1,2\n", "readers.invalid_parquet"),
        ("t.jsonl", '{"a": 1}\n{"a": Secret}\n', "readers.invalid_json_lines"),
        ("t.jsonl", '{"a": 1}\n"Secret"\n', "readers.invalid_json_lines"),
        ("t.xlsx", "Secret", "readers.corrupt_workbook"),
        ("t.xls", "Secret", "readers.unsupported_format"),
    ],
)
def test_content_that_does_not_match_suffix_is_rejected_without_quoting_it(read_error, filename, content, code):
    message = read_error(content, filename=filename)
    assert message.code == code
    assert "Secret" not in message


def test_missing_file_error_suggests_closest_name(read_error, tmp_path):
    (tmp_path / "loans.csv").touch()
    message = read_error(tmp_path / "loan.csv")
    assert message.code == "readers.file_not_found"
    assert message.arguments["suggestion"].arguments == {"name": "loans.csv"}


def test_directory_without_parquet_files_is_rejected(read_error, tmp_path):
    (tmp_path / "loans.csv").touch()
    assert read_error(tmp_path).code == "readers.no_parquet_files"


def test_object_that_is_not_a_table_is_rejected(read_error):
    message = read_error(object())
    assert (message.code, message.arguments["type"]) == ("readers.not_a_table", "object")


def test_dataframe_without_rows_is_rejected(read_error):
    assert read_error(pd.DataFrame({"a": []})).code == "analyzers_errors.no_rows"


@pytest.mark.parametrize(
    ("filename", "content", "code", "arguments"),
    [
        ("t2.csv", "h,g\na,1\n", "incompatible_layouts", {"path": "t2.csv", "first_path": "t1.csv"}),
        ("t2.csv", "g,h\na,1\nb\n", "row_differs_from_header", {"path": "t2.csv", "line_number": 3, "field_count": 1}),
        ("t2.jsonl", "{}", "incompatible_formats", {"file_count": 2}),
    ],
)
def test_glob_with_incompatible_file_is_rejected(read_error, tmp_path, filename, content, code, arguments):
    (tmp_path / "t1.csv").write_text("g,h\na,1\n")
    (tmp_path / filename).write_text(content)
    message = read_error(tmp_path / "t*", sensitive="g")
    assert message.code == f"readers.{code}"
    assert arguments.items() <= message.arguments.items()


LIST_IMPORTS_SCRIPT = """
import sys
from square_ai.data import open_datasets
from square_ai.data.analyzers.column_profiler import profile_columns
from square_ai.data.analyzers.column_roles import DatasetColumns
from square_ai.settings import AuditRequest, Settings

request = AuditRequest(Settings(data={"t": {"path": sys.argv[1]}}, label="y", sensitive="g"))
with open_datasets(request, materialize=True) as collection:
    collection.get_grouped_counts()
    profile_columns(DatasetColumns(collection.datasets["t"]))
    collection.describe_datasets()
print(*sys.modules)
"""


@pytest.mark.parametrize(("filename", "unneeded_modules"), [("t.parquet", {"pyarrow"}), ("t.csv", set())])
def test_reading_imports_no_unneeded_library_and_leaves_no_file(tmp_path, filename, unneeded_modules):
    table = pd.DataFrame({"g": ["a", "b"], "y": [0, 1]})
    table.to_parquet(tmp_path / "t.parquet")
    table.to_csv(tmp_path / "t.csv", index=False)
    command = [sys.executable, "-c", LIST_IMPORTS_SCRIPT, filename]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported_modules = set(process.stdout.split())
    assert imported_modules & {"pandas", "sqlglot", "pyspark", *unneeded_modules} == set()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["t.csv", "t.parquet"]
