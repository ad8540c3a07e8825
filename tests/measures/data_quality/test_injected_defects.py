"""Every counting measure finds exactly the defects that were injected, and none in the clean table."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import get_finding, get_measurement

import square_ai
from square_ai.measures.measure_families import FAMILIES
from square_ai.records.measure_metadata import Chapter

INPUT_FAMILIES = tuple(name for name, family in FAMILIES.items() if family.section.chapter is Chapter.INPUT_QUALITY)
ROW_COUNT = 1000
SETTINGS = {
    "id": "id",
    "label": "y",
    "sensitive": ["g"],
    "as_of": "2026-01-31",
    "columns": {
        "age": {"type": "integer", "min": 18, "max": 90},
        "amount": {"decimals": 2},
        "code": {"format": r"[A-Z]{2}\d{3}"},
        "colour": {"values": ["red", "green"]},
        "happened": {"format": "%Y-%m-%d", "max_age": "30 days"},
        "recorded": {"after": "happened", "max_delay": "2 days"},
        "y": {"values": ["0", "1"]},
    },
    "rules": {
        "ordered": "low <= high",
        "capped": {"check": "high < 5000", "when": "g = 'a'", "regulatory": True},
    },
    "provenance": {"column": "origin", "trusted": ["branch", "web"]},
    "quasi_identifiers": ["g", "district"],
    "only": INPUT_FAMILIES,
}


class InjectedDefect(NamedTuple):
    measure: str
    column: str | None
    defect_count: int
    denominator: int
    verdict: str | None
    """None if the measure has no finding."""

    @property
    def attributes(self):
        return (self.column,) if self.column else ()


INJECTED_DEFECTS = [
    InjectedDefect("completeness.value", None, 120 + 13 + 3, 18 * ROW_COUNT, "pass"),
    InjectedDefect("completeness.feature", "nullable", 120, ROW_COUNT, "fail"),
    InjectedDefect("completeness.record", None, 120 + 13 + 3, ROW_COUNT, None),
    InjectedDefect("completeness.label", None, 13, ROW_COUNT, "fail"),
    InjectedDefect("effectiveness.label", "y", 13, ROW_COUNT, None),
    InjectedDefect("completeness.placeholders", "town", 7, ROW_COUNT, "observation"),
    InjectedDefect("completeness.placeholders", "count", 4, ROW_COUNT, "observation"),
    InjectedDefect("accuracy.syntactic", "count", 4 + 2, ROW_COUNT, "observation"),
    InjectedDefect("accuracy.syntactic", "age", 5, ROW_COUNT, "fail"),
    InjectedDefect("accuracy.syntactic", "colour", 6, ROW_COUNT, "fail"),
    InjectedDefect("accuracy.range", "age", 8, ROW_COUNT, "fail"),
    InjectedDefect("accuracy.outliers", "low", 9, ROW_COUNT, None),
    InjectedDefect("accuracy.semantic", None, 10, 100, "fail"),
    InjectedDefect("accuracy.label", None, 11, 100, "fail"),
    InjectedDefect("precision.values", "amount", 12, ROW_COUNT, "fail"),
    InjectedDefect("consistency.format", "code", 14, ROW_COUNT, "fail"),
    InjectedDefect("consistency.format", "town", 15, ROW_COUNT, "observation"),
    InjectedDefect("consistency.format", "happened", 2, ROW_COUNT, "fail"),
    InjectedDefect("consistency.duplicates", "id", 16, ROW_COUNT, "fail"),
    InjectedDefect("consistency.semantic", None, 9, ROW_COUNT, "fail"),
    InjectedDefect("consistency.referential", None, 17, ROW_COUNT, "fail"),
    InjectedDefect("compliance.items", None, 10, ROW_COUNT // 2, "fail"),
    InjectedDefect("currentness.feature", "happened", 18, ROW_COUNT, "fail"),
    InjectedDefect("currentness.record", None, 18, ROW_COUNT, None),
    InjectedDefect("timeliness.items", "recorded", 19, ROW_COUNT, "fail"),
    InjectedDefect("traceability.values", "origin", 3, ROW_COUNT, "fail"),
    InjectedDefect("credibility.source", "origin", 3 + 21, ROW_COUNT, "fail"),
    InjectedDefect("identifiability.ratio", None, 4 + 1, ROW_COUNT, None),
    InjectedDefect("confidentiality.identifiers", None, 1, 18, "observation"),
]


def make_clean_table():
    row_index = np.arange(ROW_COUNT)
    columns = {
        "id": row_index,
        "g": np.where(row_index % 2, "b", "a"),
        "y": row_index // 2 % 2,
        "age": 18 + row_index % 73,
        "amount": row_index * 7 / 100,
        "code": [f"AB{index:03}" for index in row_index],
        "colour": np.where(row_index % 3, "red", "green"),
        "town": np.where(row_index % 5, "Old Town", "Harbour"),
        "count": row_index % 11,
        "nullable": row_index % 13,
        "low": row_index % 100,
        "high": 100 + row_index % 97,
        "happened": "2026-01-01",
        "recorded": "2026-01-03",
        "origin": np.where(row_index % 7, "web", "branch"),
        "district": row_index // 100,
        "branch": row_index % 17,
        "contact": [f"TX2024010{index:07}" for index in row_index],
    }
    return pd.DataFrame(columns).astype(object)


def make_defective_table():
    table = make_clean_table()
    injections = [
        ("nullable", 200, [None] * 120),
        ("y", 400, [None] * 13),
        ("town", 0, ["?"] * 4 + ["N/A"] * 3 + ["old town"] * 10 + ["Old  Town "] * 5),
        ("count", 0, ["?"] * 4 + ["many"] * 2),
        ("age", 0, [30.5] * 5 + [17] * 5 + [91] * 3),
        ("colour", 0, ["blue"] * 6),
        ("low", 0, [1000] * 9),
        ("high", 500, [5000] * 20),  # The rule applies to every second row.
        ("amount", 200, [1.005] * 12),
        ("amount", 0, [99.99] * 10),
        ("y", 20, 1 - table.y[20:31]),
        ("code", 0, ["AB1234"] * 7 + ["ab123"] * 7),
        ("id", 600, table.id[700:716]),
        ("branch", 0, [99] * 17),
        (["happened", "recorded"], 0, [["2025-12-31", "2026-01-01"]] * 18),
        ("happened", 50, ["2026/01/01"] * 2),
        ("recorded", 100, ["2026-01-04"] * 19),
        ("origin", 800, [None] * 3 + ["hearsay"] * 21),
        ("district", 0, [50] * 9 + [51]),  # Equivalence classes of 5 (group a), 4 (group b) and 1.
        ("contact", 0, [f"person{index}@example.org" for index in range(300)]),
    ]
    for columns, first_row_index, values in injections:
        table.loc[first_row_index : first_row_index + len(values) - 1, columns] = list(values)
    return table


@pytest.fixture(scope="module", params=["csv", "parquet"])
def audit_as_file(request, tmp_path_factory):
    """A function that writes a table in the file format `request.param`, and audits it with two reference tables."""
    directory = tmp_path_factory.mktemp("injected_defects")
    make_clean_table().head(100).to_csv(directory / "verified.csv", index=False)
    pd.DataFrame({"number": range(17)}).to_csv(directory / "branches.csv", index=False)
    references = {
        "verified": {"path": directory / "verified.csv", "keys": ["id"], "verifies": ["amount", "y"]},
        "branches": {"path": directory / "branches.csv", "keys": {"branch": "number"}},
    }

    def write_and_audit(table, name):
        path = directory / f"{name}.csv"
        table.to_csv(path, index=False)
        if request.param == "parquet":
            typed_table = pd.read_csv(path, keep_default_na=False, na_values=[""])
            path = path.with_suffix(".parquet")
            typed_table.to_parquet(path)
        return square_ai.evaluate(path, references=references, **SETTINGS)

    return write_and_audit


@pytest.fixture(scope="module")
def defective_evaluation(audit_as_file):
    return audit_as_file(make_defective_table(), "defective")


def count_defects(evaluation, measurement):
    (definition,) = (definition for definition in evaluation.definitions if definition.id == measurement.measure)
    return measurement.numerator if definition.better == "lower" else measurement.denominator - measurement.numerator


@pytest.mark.parametrize("defect", INJECTED_DEFECTS, ids=lambda defect: f"{defect.measure}-{defect.column}")
def test_measure_counts_exactly_injected_defects(defective_evaluation, defect):
    measurement = get_measurement(defective_evaluation, defect.measure, defect.attributes)
    finding = get_finding(defective_evaluation, defect.measure, defect.attributes)
    assert count_defects(defective_evaluation, measurement) == defect.defect_count
    assert measurement.denominator == defect.denominator
    assert measurement.value == measurement.numerator / defect.denominator
    assert (finding.verdict if finding else None) == defect.verdict


def test_clean_table_has_no_defects_and_no_risks(audit_as_file):
    evaluation = audit_as_file(make_clean_table(), "clean")
    measure_ids = {defect.measure for defect in INJECTED_DEFECTS}
    measurements = [measurement for measurement in evaluation.measurements if measurement.measure in measure_ids]
    assert {measurement.measure for measurement in measurements} == measure_ids
    assert [measurement for measurement in measurements if count_defects(evaluation, measurement)] == []
    assert {finding.verdict for finding in evaluation.findings} == {"pass"}
    assert evaluation.risks == ()


def list_adverse_findings(evaluation):
    return [finding for finding in evaluation.findings if finding.verdict != "pass"]


def test_only_defective_columns_have_adverse_findings(defective_evaluation):
    actual_keys = {(finding.measure, finding.attributes) for finding in list_adverse_findings(defective_evaluation)}
    expected_keys = {
        (defect.measure, defect.attributes) for defect in INJECTED_DEFECTS if defect.verdict in ("fail", "observation")
    }
    expected_keys.add(("completeness.codes", ("branch",)))  # The dangling key 99 also looks like a sentinel value.
    assert actual_keys == expected_keys


@pytest.mark.parametrize(
    ("measure", "attributes", "code", "expected_arguments"),
    [
        ("accuracy.range", ["age"], "values_out_of_range", {"value_count": 8, "minimum": 18, "maximum": 90}),
        ("accuracy.syntactic", ["age"], "invalid_values", {"value_count": 5, "valid_value": "a whole number"}),
        ("consistency.semantic", [], "constraint_row_count", {"constraint": "ordered", "row_count": 9}),
        ("confidentiality.identifiers", [], "identifier_columns", {"columns": ["contact"]}),
    ],
)
def test_finding_statement_describes_defect(defective_evaluation, measure, attributes, code, expected_arguments):
    statement = get_finding(defective_evaluation, measure, attributes).statement
    (message,) = statement.find_all(f"data_quality.{code}")
    assert message.arguments == expected_arguments


def test_every_adverse_finding_belongs_to_risk(defective_evaluation):
    adverse_ids = {finding.id for finding in list_adverse_findings(defective_evaluation)}
    assert adverse_ids == {finding_id for risk in defective_evaluation.risks for finding_id in risk.findings}


def test_evaluation_contains_no_cell_values(defective_evaluation):
    json_text = defective_evaluation.to_json()
    assert [value for value in ("example.org", "hearsay", "old town", "AB1234") if value in json_text] == []
