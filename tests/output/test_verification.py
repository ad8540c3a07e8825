"""Signing a dossier, and detecting changes to its files, its manifest and its results."""

import hashlib
import json
import random
import shutil

import pytest
from cryptography.hazmat.primitives import serialization
from support.audit_builders import audit_table
from support.register_builders import RELEASE_SETTINGS, audit_release, make_release_table

from square_ai import InputError, sign, verify, write_dossier

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

HASHED_FILENAMES = ("evaluation.json", "dossier.html", "dossier.pdf", "oscal.json")
SIGNER_NAME = "Internal audit"


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """Templates that reduce the dossier to one line, which renders fast."""
    directory = tmp_path_factory.mktemp("templates")
    (directory / "dossier.html").write_text("<p>{{ dossier.signer.name if dossier.signer }}</p>")
    return directory


@pytest.fixture(scope="module")
def shared_draft_directory(tmp_path_factory, template_directory):
    directory = tmp_path_factory.mktemp("draft")
    write_dossier(audit_release("unfair"), directory, ["html", "pdf", "oscal"], template_directory)
    return directory


@pytest.fixture
def draft_directory(shared_draft_directory, tmp_path):
    """An unsigned dossier in every format, which a test may modify."""
    return shutil.copytree(shared_draft_directory, tmp_path / "dossier")


@pytest.fixture
def key_paths(make_key_pair):
    return make_key_pair()


@pytest.fixture
def private_key_path(key_paths):
    return key_paths[0]


@pytest.fixture
def public_key_path(key_paths):
    return key_paths[1]


@pytest.fixture
def signed_directory(draft_directory, private_key_path, template_directory):
    """An HTML dossier that is signed with `private_key_path`."""
    sign(draft_directory, private_key_path, SIGNER_NAME, formats=["html"], templates=template_directory)
    return draft_directory


def list_errors(result):
    """Return the code and the arguments of each error in a verification result."""
    return [(error.code, error.arguments) for error in result.faults]


def replace_bytes(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


def rewrite_manifest(directory, **changes):
    """Update the manifest's hashes to those of the current files, and apply `changes` to its fields."""
    manifest = json.loads((directory / "manifest.json").read_bytes())
    hashes = {name: hashlib.sha256((directory / name).read_bytes()).hexdigest() for name in manifest["outputs"]}
    (directory / "manifest.json").write_text(json.dumps(manifest | {"outputs": hashes} | changes))


def verify_with_flipped_bit(path, offset):
    """Return the result of verifying the directory of `path` while one bit of its byte at `offset` is inverted."""
    original_content = path.read_bytes()
    corrupted_content = bytearray(original_content)
    corrupted_content[offset] ^= 1
    path.write_bytes(corrupted_content)
    result = verify(path.parent)
    path.write_bytes(original_content)
    return result


def test_intact_draft_verifies_and_is_reported_as_unsigned(draft_directory, run_command):
    assert set(json.loads((draft_directory / "manifest.json").read_bytes())["outputs"]) == set(HASHED_FILENAMES)
    status, output = run_command("verify", draft_directory)
    assert status == 0
    assert "not signed" in output


@pytest.mark.parametrize("file_name", HASHED_FILENAMES)
def test_flipped_bit_in_hashed_file_is_reported(draft_directory, file_name):
    path = draft_directory / file_name
    size = path.stat().st_size
    for offset in [0, size - 1, *random.Random(0).sample(range(size), 5)]:
        result = verify_with_flipped_bit(path, offset)
        assert list_errors(result) == [("verification.file_changed", {"file_name": file_name})]
    assert verify(draft_directory)


@pytest.mark.parametrize("file_name", HASHED_FILENAMES)
def test_removed_file_is_reported(draft_directory, run_command, file_name):
    (draft_directory / file_name).unlink()
    status, output = run_command("verify", draft_directory)
    assert status == 1
    assert f"{file_name} was removed" in output


@pytest.mark.parametrize("file_name", ["manifest.json", "manifest.sig"])
def test_flipped_bit_in_signed_manifest_or_signature_fails(signed_directory, file_name):
    path = signed_directory / file_name
    offsets = range(0, path.stat().st_size, 7)
    assert [offset for offset in offsets if verify_with_flipped_bit(path, offset)] == []
    assert verify(signed_directory)


def test_signature_is_raw_ed25519_of_the_manifest(signed_directory, public_key_path):
    key = serialization.load_pem_public_key(public_key_path.read_bytes())
    key.verify((signed_directory / "manifest.sig").read_bytes(), (signed_directory / "manifest.json").read_bytes())
    der_key = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    assert verify(signed_directory, public_key_path).signer.fingerprint == hashlib.sha256(der_key).hexdigest()


def test_signing_renders_the_signer_and_removes_unsigned_documents(signed_directory):
    assert (signed_directory / "dossier.html").read_text() == f"<p>{SIGNER_NAME}</p>"
    assert not (signed_directory / "dossier.pdf").exists()


@pytest.mark.parametrize(
    ("signature_state", "expected_code"),
    [
        ("original", "verification.signature_invalid"),
        ("removed", "verification.not_signed"),
        ("other key", "verification.other_key"),
    ],
)
def test_rewritten_manifest_fails_with_the_public_key(
    signed_directory, public_key_path, template_directory, make_key_pair, run_command, signature_state, expected_code
):
    status, _ = run_command("verify", signed_directory, "--key", public_key_path)
    assert status == 0
    replace_bytes(signed_directory / "evaluation.json", b'"verdict": "fail"', b'"verdict": "pass"')
    rewrite_manifest(signed_directory)
    if signature_state != "original":
        rewrite_manifest(signed_directory, signer=None)
        (signed_directory / "manifest.sig").unlink()
    if signature_state == "other key":
        other_private_key_path, _ = make_key_pair("other")
        sign(signed_directory, other_private_key_path, SIGNER_NAME, templates=template_directory)

    assert bool(verify(signed_directory)) == (signature_state != "original")
    (error,) = verify(signed_directory, public_key_path).faults
    assert error.code == expected_code
    status, output = run_command("verify", signed_directory, "--key", public_key_path)
    assert status == 1
    assert error in output


def test_workbook_and_study_files_are_not_verified(signed_directory, public_key_path):
    for file_name in ("risks.xlsx", "study.json", "study.html"):
        (signed_directory / file_name).write_text("changed")
    assert verify(signed_directory, public_key_path)


def test_document_that_the_manifest_does_not_list_is_reported(signed_directory, public_key_path):
    (signed_directory / "dossier.pdf").write_text("added after signing")
    result = verify(signed_directory, public_key_path)
    assert list_errors(result) == [("verification.file_not_listed", {"file_name": "dossier.pdf"})]


def test_converted_line_endings_are_reported_as_such(draft_directory):
    replace_bytes(draft_directory / "evaluation.json", b"\n", b"\r\n")
    result = verify(draft_directory)
    assert list_errors(result) == [("verification.line_endings_changed", {"file_name": "evaluation.json"})]


def test_render_archives_the_signed_edition_and_preserves_a_study(signed_directory, public_key_path, run_command):
    (signed_directory / "study.json").write_text("{}")
    status, output = run_command("render", signed_directory / "evaluation.json", "--format", "json")
    (archived_directory,) = (signed_directory / "signed").iterdir()
    assert status == 0
    assert f"archived in {archived_directory}" in output
    assert verify(archived_directory, public_key_path)
    file_names = {path.name for path in signed_directory.glob("*.*")}
    assert file_names == {"evaluation.json", "manifest.json", "risks.xlsx", "study.json"}


def test_sign_rejects_a_public_key(draft_directory, public_key_path):
    with pytest.raises(InputError) as error:
        sign(draft_directory, public_key_path, SIGNER_NAME)
    assert error.value.code == "output_errors.invalid_private_key"
    assert not (draft_directory / "manifest.sig").exists()


def test_sign_requires_the_passphrase_of_an_encrypted_key(draft_directory, private_key_path, monkeypatch):
    key = serialization.load_pem_private_key(private_key_path.read_bytes(), None)
    encryption = serialization.BestAvailableEncryption(b"test passphrase")
    private_key_path.write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
    )
    with pytest.raises(InputError) as error:
        sign(draft_directory, private_key_path, SIGNER_NAME)
    assert error.value.code == "output_errors.encrypted_key"
    assert not (draft_directory / "manifest.sig").exists()

    monkeypatch.setenv("SQUARE_AI_KEY_PASSPHRASE", "test passphrase")
    assert "manifest.sig" in sign(draft_directory, private_key_path, SIGNER_NAME, formats=["json"])


def test_sign_rejects_a_modified_dossier(draft_directory, private_key_path):
    (draft_directory / "oscal.json").write_text("{}")
    with pytest.raises(InputError) as error:
        sign(draft_directory, private_key_path, SIGNER_NAME)
    (cause,) = error.value.message.find_all("verification.file_changed")
    assert cause.arguments == {"file_name": "oscal.json"}
    assert not (draft_directory / "manifest.sig").exists()


def test_sign_warns_of_a_private_key_in_the_output_directory(draft_directory, private_key_path, run_command):
    key_path = private_key_path.rename(draft_directory / "key.pem")
    status, output = run_command(
        "sign", draft_directory, "--key", key_path, "--signer", SIGNER_NAME, "--format", "json"
    )
    assert status == 0
    assert f"The private key {key_path} is inside {draft_directory}." in output


@pytest.mark.parametrize(
    ("original_bytes", "forged_bytes", "expected_code", "expected_arguments"),
    [
        (b'"events": 550', b'"events": 551', "verification.measurement_contradicts_data", {}),
        (b'"fail"', b'"pass"', "verification.verdict_contradicts_data", {"recomputed_verdict": "fail"}),
    ],
)
def test_recomputation_detects_forged_count_or_verdict(
    draft_directory, original_bytes, forged_bytes, expected_code, expected_arguments
):
    table = make_release_table("unfair")
    assert verify(draft_directory, data=table).recomputation.agreeing == len(audit_release("unfair").measurements)
    replace_bytes(draft_directory / "evaluation.json", original_bytes, forged_bytes)
    rewrite_manifest(draft_directory)
    assert verify(draft_directory)
    first_error = verify(draft_directory, data=table).faults[0]
    assert first_error.code == expected_code
    assert expected_arguments.items() <= first_error.arguments.items()


def test_model_measures_are_recomputed_only_with_the_model(tmp_path):
    def predict(rows):
        return (rows["x"] > 2000).astype(int).to_numpy()

    table = make_release_table("unfair").fillna(0)
    evaluation = audit_table(table, model=predict, features=["x"], only=["robustness.noise", "correctness.accuracy"])
    write_dossier(evaluation, tmp_path, ["json"])
    without_model, with_model = verify(tmp_path, data=table), verify(tmp_path, data=table, model=predict)
    assert (without_model.faults, list(without_model.recomputation.not_redone)) == ((), ["robustness.noise"])
    assert (with_model.faults, with_model.recomputation.not_redone) == ((), {})


def test_data_file_with_another_hash_fails(tmp_path):
    data_path = tmp_path / "data.csv"
    make_release_table("unfair").to_csv(data_path, index=False)
    write_dossier(audit_table(data_path, **RELEASE_SETTINGS), tmp_path / "dossier", ["json"])
    assert verify(tmp_path / "dossier", data=data_path)
    make_release_table("fair").to_csv(data_path, index=False)
    (error,) = verify(tmp_path / "dossier", data=data_path).faults
    assert error.code == "verification.input_hash_mismatch"
