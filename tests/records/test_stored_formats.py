"""The stored formats: their schemas, and the samples that every later release must open."""

import json
import random
import runpy
import shutil
from pathlib import Path

import openpyxl
import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML
from support.register_builders import (
    MISSING_DATA_TITLE,
    DossierDirectory,
    audit_release,
    get_risk,
    make_release_table,
    to_epoch_string,
)

import square_ai
from square_ai.demo import DEMO_SETTINGS_PATH

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

REPOSITORY_ROOT = Path(__file__).parents[2]
SAMPLE_DIRECTORIES = sorted((Path(__file__).parent / "samples").glob("format-*"))
CURRENT_SAMPLE = SAMPLE_DIRECTORIES[-1]


def list_schema_errors(name, instance):
    schema = json.loads((REPOSITORY_ROOT / "schemas" / f"{name}.schema.json").read_bytes())
    return [error.message for error in Draft202012Validator(schema).iter_errors(instance)]


def parse_yaml_as_json(text):
    return json.loads(json.dumps(YAML(typ="safe").load(text), default=str))


def contains_all(loaded, stored):
    """Return whether `loaded` has every value of `stored`. A later release may add keys."""
    if isinstance(stored, dict):
        return all(key in loaded and contains_all(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(contains_all, loaded, stored))
    return loaded == stored


def test_schemas_are_current_and_printed_by_the_command(run_command):
    generated = runpy.run_path(str(REPOSITORY_ROOT / "scripts" / "write_schemas.py"))["render_schemas"]()
    stored = {path.name: path.read_text(encoding="utf-8") for path in (REPOSITORY_ROOT / "schemas").glob("*.json")}
    assert [name for name in generated | stored if generated.get(name) != stored.get(name)] == [], (
        "run scripts/write_schemas.py"
    )
    for name, text in generated.items():
        assert run_command("schema", name.partition(".")[0]) == (0, " ".join(text.split()))


def test_written_files_match_their_schemas(dossier_directory):
    dossier_directory.set_cells({"Accepted by": "Head of risk", "Accepted on": "2027-01-10"})
    dossier_directory.write_evaluation(audit_release("useless", "2027-02-01"))
    for name, version in [("evaluation", 2), ("manifest", 1)]:
        stored = json.loads((dossier_directory.path / f"{name}.json").read_bytes())
        assert (stored["format"], list_schema_errors(name, stored)) == (version, [])
        assert list_schema_errors(name, stored | {"format": version + 1})
    header, *rows = openpyxl.load_workbook(dossier_directory.workbook_path)["square-ai"].values
    assert header[:2] == ("format", 2)
    assert [list_schema_errors("register", json.loads(row[0])) for row in rows] == [[], [], []]


@pytest.mark.parametrize(
    "text",
    [
        "data: a.csv\nsensitive: sex, race\npositive: 1\nlabel:\nsystem:\n",
        "data: {path: a.csv, missing: '?', predictions: b.csv}\ncriteria: {fairness.equalized_odds: null}",
        "data: {train: a.csv, test: {path: b.csv}}\ncolumns: {age: {bands: 40}}\nrules: [age > 0]",
        "data: a.csv\nrules: {adult: age > 17, old: {check: age < 99}}\nrisk_criteria: {likelihood: [a, b, c, d, e]}",
        *(
            path.read_text(encoding="utf-8")
            for path in [DEMO_SETTINGS_PATH, CURRENT_SAMPLE / "audit.yaml", *REPOSITORY_ROOT.glob("examples/*/*.yaml")]
        ),
    ],
    ids=lambda text: text[:20],
)
def test_settings_schema_accepts_shorthands(text):
    assert list_schema_errors("audit", parse_yaml_as_json(text)) == []


@pytest.mark.parametrize(
    "text",
    ["label: y", "data: a.csv\nlabl: y", "data: a.csv\nsystem: {impact: 6}", "data: a.csv\nrules: {a: {chek: b}}"],
)
def test_settings_schema_rejects_invalid_settings(text):
    assert list_schema_errors("audit", parse_yaml_as_json(text))


@pytest.mark.parametrize("sample", SAMPLE_DIRECTORIES, ids=lambda path: path.name)
def test_stored_sample_loads_without_loss(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", to_epoch_string("2027-02-02"))
    assert square_ai.verify(sample).signer.name == "Internal audit"
    evaluation = square_ai.load(sample / "evaluation.json")
    assert contains_all(
        json.loads(evaluation.to_json()), json.loads((sample / "evaluation.json").read_bytes()) | {"format": 2}
    )

    dossier_directory = DossierDirectory(shutil.copytree(sample, tmp_path / "dossier"))
    make_release_table("unfair").to_parquet(dossier_directory.path / "data.parquet")
    assert get_risk(dossier_directory.write_evaluation(formats=["html", "oscal"])).decision.notes == "Not yet read"
    # From here on, only the stored workbook knows the decisions.
    for name in ("evaluation.json", "manifest.json", "dossier.html", "oscal.json"):
        (dossier_directory.path / name).unlink()
    shutil.copy(sample / "risks.xlsx", dossier_directory.path)
    next_evaluation = dossier_directory.write_evaluation(square_ai.evaluate(dossier_directory.path / "audit.yaml"))
    assert (get_risk(next_evaluation).owner, str(get_risk(next_evaluation).decision.due)) == (
        "Credit risk",
        "2027-05-31",
    )
    assert get_risk(next_evaluation, MISSING_DATA_TITLE).is_accepted
    assert (get_risk(next_evaluation, "Outage").likelihood, get_risk(next_evaluation, "Outage").consequence) == (2, 3)


def corrupt_one_value(stored, rng):
    """Return `stored` with one nested list emptied or truncated, or one nested value nulled or replaced."""
    parent, key = stored, rng.choice(["risks", "findings", "measurements", "definitions", "inputs", "clauses"])
    while isinstance(child := parent[key], dict | list) and child and rng.random() < 0.8:
        parent, key = child, rng.choice(list(child) if isinstance(child, dict) else range(len(child)))
    replacements = {list: [[], child[1:] if isinstance(child, list) else []], str: ["other"], int: [0, -1]}
    parent[key] = rng.choice(replacements.get(type(child), [None]))
    return stored


@pytest.mark.parametrize("seed", range(4))
def test_corrupt_evaluation_renders_or_raises_input_error(run_command, tmp_path, seed):
    stored = corrupt_one_value(json.loads((CURRENT_SAMPLE / "evaluation.json").read_bytes()), random.Random(seed))
    (tmp_path / "evaluation.json").write_text(json.dumps(stored))
    status, output = run_command("render", "evaluation.json", "-o", "out", "--format", "html,oscal")
    assert (status, output.startswith("Error: evaluation.json")) in [(0, False), (2, True)]
    assert (tmp_path / "out").exists() == (status == 0)


def test_renderer_failure_is_attributed_to_the_file_only_if_no_manifest_lists_it(run_command, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "square_ai.reports.renderers.oscal_renderer.render_oscal", lambda evaluation, *rest: evaluation.findings[99]
    )
    shutil.copy(CURRENT_SAMPLE / "evaluation.json", tmp_path)
    status, output = run_command("render", "evaluation.json", "--format", "oscal")
    assert (status, "may not be as an audit wrote it" in output) == (2, True)
    with pytest.raises(IndexError):
        run_command("render", CURRENT_SAMPLE / "evaluation.json", "-o", "out", "--format", "oscal")
