"""Verifying a dossier: its manifest against the signature, its files against the manifest, and its results."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.output.manifest import (
    HASHED_FILENAMES,
    MANIFEST_FILENAME,
    SIGNATURE_FILENAME,
    Manifest,
    get_input_hashes,
)
from square_ai.output.output_writer import StrPath
from square_ai.output.recomputation import RecomputationResult, recompute_results
from square_ai.output.signing_keys import encode_public_key, is_valid_signature, load_public_key
from square_ai.records import load
from square_ai.records.evaluation import EVALUATION_FILENAME, hash_settings
from square_ai.records.signer_identity import Signer

_MAX_QUOTED_NAME_LENGTH = 80


@dataclass(frozen=True)
class VerificationResult:
    """The result of `verify`. It is truthy if verification found no error."""

    faults: tuple[Message, ...]
    """The verification errors."""
    files: tuple[str, ...] = ()
    """The names of the files that the manifest lists."""
    signer: Signer | None = None
    """None unless the manifest has a valid signature."""
    key_checked: bool = False
    """True if the signature was made with the key passed to `verify`. Otherwise anyone may have used that name."""
    recomputation: RecomputationResult | None = field(default=None, repr=False)
    """None if `verify` had no `data`, or if the files or the signature have an error."""

    def __bool__(self) -> bool:
        return not self.faults


def verify(folder: StrPath, key: StrPath | None = None, data: Any = None, model: Any = None) -> VerificationResult:
    """Check the files in the directory `folder` against its manifest, and the manifest against its signature.

    With `key`, the path of a PEM file, the manifest must be signed with that key. With `data`, the measurements and
    verdicts are recomputed: it is the `audit.yaml`, its directory, the only table, or a mapping of data set name to
    table. The measures that probe a model also need `model`.
    """
    output_directory = Path(folder)
    if not output_directory.is_dir():
        raise InputError(Message("verification.not_a_directory", path=output_directory))
    trusted_key = None if key is None else encode_public_key(load_public_key(Path(key)))
    manifest_content = _read_regular_file(output_directory / MANIFEST_FILENAME)
    if manifest_content is None:
        return VerificationResult(faults=(Message("verification.manifest_missing"),))
    try:
        manifest = Manifest.model_validate_json(manifest_content)
    except ValueError:
        return VerificationResult(faults=(Message("verification.manifest_invalid"),))

    signature_error = _find_signature_error(output_directory, manifest, manifest_content, trusted_key)
    errors = [signature_error] if signature_error else []
    if file_errors := list(_iter_file_errors(output_directory, manifest)):
        errors += file_errors
    elif evaluation_error := _find_evaluation_error(output_directory / EVALUATION_FILENAME, manifest):
        errors.append(evaluation_error)

    recomputation = None
    if data is not None and not errors:
        recomputation = recompute_results(load(output_directory / EVALUATION_FILENAME), data, model)
        errors += recomputation.faults
    return VerificationResult(
        faults=tuple(errors),
        files=tuple(manifest.outputs),
        signer=None if signature_error else manifest.signer,
        key_checked=trusted_key is not None and signature_error is None,
        recomputation=recomputation,
    )


def _find_signature_error(
    output_directory: Path, manifest: Manifest, manifest_content: bytes, trusted_key: str | None
) -> Message | None:
    """Return the error in the signature of `manifest`, if any. An unsigned one is an error only with `trusted_key`."""
    signature_path = output_directory / SIGNATURE_FILENAME
    if manifest.signer is None:
        if os.path.lexists(signature_path):
            return Message("verification.signer_removed")
        return Message("verification.not_signed") if trusted_key else None
    signature = _read_regular_file(signature_path)
    if signature is None:
        return Message("verification.signature_missing")
    if not is_valid_signature(signature, manifest_content, manifest.signer.public_key):
        return Message("verification.signature_invalid")
    if trusted_key not in (None, manifest.signer.public_key):
        return Message("verification.other_key", fingerprint=manifest.signer.fingerprint)
    return None


def _iter_file_errors(output_directory: Path, manifest: Manifest) -> Iterator[Message]:
    """Yield an error for each file that is modified, missing or not listed, and for each unknown name in `manifest`.

    Only the names in `HASHED_FILENAMES` are opened, so a manifest cannot cause a read outside `output_directory`.
    """
    for name in sorted(manifest.outputs.keys() - set(HASHED_FILENAMES)):
        yield Message("verification.unknown_file_listed", file_name=name[:_MAX_QUOTED_NAME_LENGTH])
    for name in HASHED_FILENAMES:
        path = output_directory / name
        if name in manifest.outputs:
            if hash_error := _find_hash_error(path, manifest.outputs[name]):
                yield hash_error
        elif name == EVALUATION_FILENAME or os.path.lexists(path):
            yield Message("verification.file_not_listed", file_name=name)


def _find_hash_error(path: Path, expected_sha256: str) -> Message | None:
    """Return an error unless `path` is a regular file with the hash `expected_sha256`."""
    content = _read_regular_file(path)
    if content is None:
        return Message("verification.file_missing", file_name=path.name)
    if compute_sha256(content) == expected_sha256:
        return None
    if compute_sha256(content.replace(b"\r\n", b"\n")) == expected_sha256:
        return Message("verification.line_endings_changed", file_name=path.name)
    return Message("verification.file_changed", file_name=path.name)


def _find_evaluation_error(evaluation_path: Path, manifest: Manifest) -> Message | None:
    """Return an error if the evaluation is invalid, or if `manifest` has different inputs, settings or versions."""
    try:
        evaluation = load(evaluation_path)
    except InputError as error:
        return error.message
    # The settings are hashed as stored, because loading them in a later release would add its new defaults.
    stored_settings = json.loads(evaluation_path.read_bytes())["settings"]
    is_consistent = (
        manifest.inputs == get_input_hashes(evaluation)
        and manifest.settings_sha256 == hash_settings(stored_settings)
        and evaluation.versions.items() <= manifest.versions.items()
    )
    return None if is_consistent else Message("verification.manifest_inconsistent")


def _read_regular_file(path: Path) -> bytes | None:
    """Return the content of `path`, or None if it is absent, unreadable, a symbolic link or not a regular file."""
    try:
        return path.read_bytes() if path.is_file() and not path.is_symlink() else None
    except OSError:
        return None
