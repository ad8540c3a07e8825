"""`verify --data` on a dossier that release 0.1.0 signed, and on edited copies of a current one."""

import hashlib
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.register_builders import MISSING_DATA_TITLE, DossierDirectory, get_risk

import square_ai
from square_ai import evaluator
from square_ai.measures import MEASURES
from square_ai.messages import Message
from square_ai.output.result_matching import is_same_result
from square_ai.records import MeasureResult

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

RELEASE_DIRECTORY = Path(__file__).parents[1] / "records" / "samples" / "release-0.1.0"
PARITY_ID = "fairness.statistical_parity"
UNEQUAL_TREATMENT_TITLE = "Unequal treatment by group"


def verify_release():
    return square_ai.verify(
        RELEASE_DIRECTORY / "dossier", key=RELEASE_DIRECTORY / "key.pub", data=RELEASE_DIRECTORY / "audit.yaml"
    )


def split_release_measurements():
    """Return the IDs of the release's measures that have a new revision, and the count of its other measurements."""
    release = json.loads((RELEASE_DIRECTORY / "dossier" / "evaluation.json").read_text(encoding="utf-8"))
    measure_ids = [measurement["measure"] for measurement in release["measurements"]]
    revised_ids = {measure_id for measure_id in measure_ids if MEASURES[measure_id].revision > 1}
    return revised_ids, sum(measure_id not in revised_ids for measure_id in measure_ids)


@pytest.fixture(scope="module")
def evaluation():
    return square_ai.evaluate(
        RELEASE_DIRECTORY / "audit.yaml", only=[PARITY_ID, "completeness.feature", "fairness.unawareness"]
    )


@pytest.fixture
def stored(evaluation):
    """The parsed `evaluation.json`, for a test to edit."""
    return json.loads(evaluation.to_json())


@pytest.fixture
def verify_stored(evaluation, stored, tmp_path):
    """Return a function that writes `stored` with a matching manifest, and verifies it against the data."""

    def write_and_verify(data=RELEASE_DIRECTORY):
        paths = square_ai.write_dossier(evaluation, tmp_path / "dossier", ["json"])
        content = json.dumps(stored).encode()
        manifest = json.loads(paths["manifest.json"].read_bytes())
        manifest["outputs"]["evaluation.json"] = hashlib.sha256(content).hexdigest()
        manifest["versions"] = stored["versions"]
        paths["evaluation.json"].write_bytes(content)
        paths["manifest.json"].write_text(json.dumps(manifest))
        assert square_ai.verify(tmp_path / "dossier").faults == ()
        return square_ai.verify(tmp_path / "dossier", data=data)

    return write_and_verify


def get_entry(entries, measure_id=PARITY_ID):
    """Return the first of the stored measurements or findings in `entries` that has `measure_id`."""
    return next(entry for entry in entries if entry["measure"] == measure_id)


def change_value(stored):
    get_entry(stored["measurements"])["value"] += 0.001


def change_group_name(stored):
    get_entry(stored["measurements"])["groups"][0]["group"] = ["z"]


def change_part_name(stored):
    get_entry(stored["measurements"])["parts"][0]["name"] = "other"


def change_verdict(stored):
    get_entry(stored["findings"])["verdict"] = "pass"


def remove_measurement(stored):
    parity_measurements = [entry for entry in stored["measurements"] if entry["measure"] == PARITY_ID]
    stored["measurements"].remove(parity_measurements[-1])


EDITS = [change_value, change_group_name, change_part_name, change_verdict, remove_measurement]


def test_release_dossier_verifies_with_key_and_data(run_command):
    result = verify_release()
    assert (result.faults, result.key_checked, result.signer.name) == ((), True, "Internal audit")
    revised_ids, unrevised_count = split_release_measurements()
    assert (result.recomputation.agreeing, set(result.recomputation.not_redone)) == (unrevised_count, revised_ids)
    assert not result.recomputation.verdicts_checked  # The release has an earlier VERDICT_REVISION.
    status, output = run_command(
        "verify", RELEASE_DIRECTORY / "dossier", "--key", RELEASE_DIRECTORY / "key.pub", "--data", RELEASE_DIRECTORY
    )
    assert status == 0
    assert f"the same {unrevised_count} measurements" in output


@pytest.mark.parametrize("workbook_only", [False, True])
def test_release_workbook_entries_survive_a_new_audit(tmp_path, workbook_only):
    dossier = DossierDirectory(shutil.copytree(RELEASE_DIRECTORY / "dossier", tmp_path / "dossier"))
    for path in list(dossier.path.iterdir()):
        if workbook_only and path != dossier.workbook_path:
            path.unlink()
    evaluation = dossier.write_evaluation(square_ai.evaluate(RELEASE_DIRECTORY / "audit.yaml"))
    treated_risk, custom_risk = get_risk(evaluation, UNEQUAL_TREATMENT_TITLE), get_risk(evaluation, "Outage")
    assert (treated_risk.id, treated_risk.owner, str(treated_risk.decision.due)) == (
        "R-1BFCA6",
        "Credit risk",
        "2027-05-31",
    )
    assert treated_risk.decision.notes == "Entered after signing"
    assert get_risk(evaluation, MISSING_DATA_TITLE).is_accepted
    assert (custom_risk.likelihood, custom_risk.consequence) == (2, 3)
    assert dossier.load_sheet().get_cell("Plan", UNEQUAL_TREATMENT_TITLE).value == "Retrain the model"


def test_changed_sentences_still_verify(stored, verify_stored):
    for measurement in stored["measurements"]:
        measurement.pop("messages", None)
        measurement.update(remark="Reworded.", reason="reworded", partial="Reworded.", assumptions=["One.", "Two."])
        for part in measurement.get("parts", ()):
            part["title"] = "reworded"
    get_entry(stored["findings"])["statement"] = "Reworded."
    for definition in stored["definitions"]:
        definition["description"] = "Reworded."
    result = verify_stored()
    assert (result.faults, result.recomputation.not_redone) == ((), {})
    assert result.recomputation.agreeing == len(stored["measurements"])


@pytest.mark.parametrize("edit", EDITS)
def test_changed_result_is_attributed_to_the_data(stored, verify_stored, edit):
    edit(stored)
    (error,) = verify_stored().faults
    result_kind = "verdict" if edit is change_verdict else "measurement"
    assert error.code == f"verification.{result_kind}_contradicts_data"
    assert error.arguments["subject"].arguments["measure_id"] == PARITY_ID


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("software", ["square-ai", "duckdb"])
def test_changed_result_of_other_version_is_not_attributed_to_the_data(stored, verify_stored, edit, software):
    stored["versions"][software] = "0.0.1"
    edit(stored)
    notice, error = verify_stored().faults
    assert notice.code == "verification.software_changed"
    assert notice.arguments["stored_versions"] == [f"{software} 0.0.1"]
    result_kind = "verdict" if edit is change_verdict else "measurement"
    assert error.code == f"verification.{result_kind}_differs"
    assert error.arguments["subject"].arguments["measure_id"] == PARITY_ID
    assert "the data" not in notice + error


def test_unchanged_results_of_other_version_verify(stored, verify_stored):
    stored["versions"] = dict.fromkeys(stored["versions"], "0.0.1")
    result = verify_stored()
    assert (result.faults, result.recomputation.not_redone) == ((), {})


def test_data_hash_of_other_version_is_checked(stored, verify_stored, tmp_path):
    stored["versions"]["square-ai"] = "0.0.1"
    (tmp_path / "data.csv").write_bytes((RELEASE_DIRECTORY / "data.csv").read_bytes() + b"a,north,50,0.5,1\n")
    (error,) = verify_stored(tmp_path).faults
    assert error.code == "verification.input_hash_mismatch"


def test_changed_row_count_fails(stored, verify_stored):
    stored["inputs"][0]["rows_read"] = 601
    (error,) = verify_stored().faults
    assert error.code == "verification.row_count_mismatch"
    assert (error.arguments["stored_used_count"], error.arguments["stored_read_count"]) == (600, 601)


@pytest.mark.parametrize(("software", "is_skipped"), [("duckdb", True), ("numpy", True), ("scipy", False)])
def test_sampled_measure_is_skipped_only_if_the_sampler_changed(stored, verify_stored, software, is_skipped):
    stored["versions"][software] = "0.0.1"
    get_entry(stored["measurements"], "fairness.unawareness")["value"] += 0.001
    result = verify_stored()
    assert bool(result) == is_skipped
    assert ("fairness.unawareness" in result.recomputation.not_redone) == is_skipped


@pytest.mark.parametrize(("revision", "is_skipped"), [(1, False), (2, True)])
def test_changed_formula_is_skipped_only_with_a_new_revision(monkeypatch, revision, is_skipped):
    accuracy = replace(MEASURES["correctness.accuracy"], revision=1)
    monkeypatch.setitem(MEASURES, accuracy.id, accuracy)
    _, unrevised_count = split_release_measurements()
    revised = replace(accuracy, formula=lambda summary: accuracy.formula(summary).with_changes(value=0.5))
    monkeypatch.setitem(MEASURES, accuracy.id, replace(revised, revision=revision))
    result = verify_release()
    assert bool(result) == is_skipped
    assert (accuracy.id in result.recomputation.not_redone) == is_skipped
    assert result.recomputation.agreeing == unrevised_count - 1


def test_verdicts_of_other_revision_are_listed_as_not_recomputed(stored, verify_stored, run_command, monkeypatch):
    monkeypatch.setattr(evaluator, "VERDICT_REVISION", evaluator.VERDICT_REVISION + 1)
    change_verdict(stored)
    result = verify_stored()
    assert (result.faults, result.recomputation.verdicts_checked) == ((), False)
    status, output = run_command("verify", "dossier", "--data", RELEASE_DIRECTORY)
    assert status == 0
    assert "Not redone: the verdicts" in output
    assert "their verdicts" not in output


def test_model_measure_is_recognized_by_its_summary_type(tmp_path, monkeypatch):
    noise = replace(MEASURES["robustness.noise"], required_inputs="an estimator")
    monkeypatch.setitem(MEASURES, noise.id, noise)
    evaluation = square_ai.evaluate(
        RELEASE_DIRECTORY / "audit.yaml",
        only=[noise.id, PARITY_ID],
        model=lambda rows: (rows["income"] > 50).astype(int).to_numpy(),
    )
    square_ai.write_dossier(evaluation, tmp_path, ["json"])
    result = square_ai.verify(tmp_path, data=RELEASE_DIRECTORY)
    assert (result.faults, result.recomputation.not_redone) == ((), {noise.id: "an estimator"})


def test_recomputation_keeps_the_working_directory_and_the_date_variable(monkeypatch, tmp_path):
    process_states = []

    def record_state(summary):
        process_states.append((Path.cwd(), os.environ.get("SOURCE_DATE_EPOCH")))
        return accuracy.formula(summary)

    accuracy = MEASURES["correctness.accuracy"]
    monkeypatch.setitem(MEASURES, accuracy.id, replace(accuracy, formula=record_state))
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    monkeypatch.chdir(tmp_path)
    assert verify_release()
    assert set(process_states) == {(tmp_path, None)}


@pytest.mark.parametrize(
    ("stored_codes", "recomputed_codes", "expected"),
    [
        (["a.one"], ["a.one"], True),
        (["a.one"], ["a.two"], False),
        (["a.one"], ["a.one", "a.two"], False),
        ([None], ["a.two"], True),
        (["a.one"], [None, None], True),
        ([], ["a.one"], True),
    ],
)
def test_codes_are_compared_only_if_both_sides_have_them(stored_codes, recomputed_codes, expected):
    def make_result(text, codes):
        return MeasureResult(value=0.5, assumptions=tuple(Message.from_text(text, code) for code in codes))

    assert is_same_result(make_result("Old.", stored_codes), make_result("New.", recomputed_codes)) == expected
