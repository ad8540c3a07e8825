"""Telling a dossier's unmodified files from a user's, by the manifests in their directory."""

from contextlib import suppress
from pathlib import Path

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.output.manifest import (
    DOCUMENT_FILENAMES,
    MANIFEST_FILENAME,
    SIGNATURE_FILENAME,
    Manifest,
    read_manifest,
)
from square_ai.output.output_directory import list_staging_directories
from square_ai.records import load
from square_ai.records.evaluation import EVALUATION_FILENAME


def is_dossier_file(path: Path) -> bool:
    """Return True if `path` is an unmodified file of a dossier, which a run may replace."""
    if not path.is_file():
        return False
    if path.name == MANIFEST_FILENAME:
        return read_manifest(path) is not None
    if path.name == SIGNATURE_FILENAME:
        return any(manifest.signer for manifest in _read_manifests(path.parent))
    if matches_manifest(path):
        return True
    # A user may have received `evaluation.json` without its manifest, in order to render it.
    if path.name == EVALUATION_FILENAME:
        with suppress(InputError):
            load(path)
            return True
    return False


def matches_manifest(path: Path) -> bool:
    """Return True if a manifest in the directory of `path` lists the file with its current hash."""
    return bool(_find_matching_manifests(path))


def find_reusable_documents(output_directory: Path, evaluation_sha256: str) -> dict[str, str]:
    """Return the hash, by file name, of each unsigned document that was rendered from `evaluation_sha256`."""
    document_hashes = {}
    for name in DOCUMENT_FILENAMES:
        path = output_directory / name
        if not path.exists():
            continue
        for manifest in _find_matching_manifests(path):
            if manifest.outputs.get(EVALUATION_FILENAME) == evaluation_sha256 and not manifest.signer:
                document_hashes[name] = manifest.outputs[name]
    return document_hashes


def _find_matching_manifests(path: Path) -> list[Manifest]:
    """Return the manifests in the directory of `path` that list the file with its current hash."""
    sha256 = compute_sha256(path.read_bytes())
    return [manifest for manifest in _read_manifests(path.parent) if manifest.outputs.get(path.name) == sha256]


def _read_manifests(output_directory: Path) -> list[Manifest]:
    """Return the valid manifests of `output_directory`: the published one, and any that a killed run staged."""
    directories = [output_directory, *list_staging_directories(output_directory)]
    manifests = (read_manifest(directory / MANIFEST_FILENAME) for directory in directories)
    return [manifest for manifest in manifests if manifest is not None]
