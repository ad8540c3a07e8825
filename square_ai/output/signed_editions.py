"""The archive of signed editions, `signed/<date>-<hash>/` in the output directory."""

import shutil
from pathlib import Path

from square_ai.checksums import compute_sha256
from square_ai.output.manifest import EDITION_FILENAMES, MANIFEST_FILENAME, SIGNATURE_FILENAME, read_manifest
from square_ai.output.output_directory import stage_files
from square_ai.records.evaluation import EVALUATION_FILENAME

_ARCHIVE_DIRECTORY_NAME = "signed"
_DATE_LENGTH = len("YYYY-MM-DD")
_HASH_PREFIX_LENGTH = 8


def archive_signed_edition(output_directory: Path) -> Path | None:
    """Copy the edition in `output_directory` to the archive atomically, and return the directory of the copy.

    Return None, and copy nothing, if the edition is not signed.
    """
    manifest_path = output_directory / MANIFEST_FILENAME
    manifest = read_manifest(manifest_path)
    if manifest is None or manifest.signer is None:
        return None
    hash_prefix = compute_sha256(manifest_path.read_bytes())[:_HASH_PREFIX_LENGTH]
    edition_directory = output_directory / _ARCHIVE_DIRECTORY_NAME / f"{manifest.signer.date}-{hash_prefix}"
    if not edition_directory.exists():
        paths = [output_directory / name for name in EDITION_FILENAMES]
        files = {path.name: path.read_bytes() for path in paths if path.exists()}
        staging_directory = stage_files(output_directory, files)
        edition_directory.parent.mkdir(exist_ok=True)
        shutil.copymode(output_directory, staging_directory)
        staging_directory.rename(edition_directory)
    return edition_directory


def list_archived_editions(output_directory: Path) -> list[Path]:
    """Return the directories of the archived editions, ordered by signing date and then by time of archiving."""

    def get_sort_key(signature_path: Path) -> tuple[str, int]:
        return signature_path.parent.name[:_DATE_LENGTH], signature_path.lstat().st_mtime_ns

    signature_paths = output_directory.glob(f"{_ARCHIVE_DIRECTORY_NAME}/*/{SIGNATURE_FILENAME}")
    return [path.parent for path in sorted(signature_paths, key=get_sort_key)]


def find_last_signed_edition(output_directory: Path) -> Path | None:
    """Return `output_directory` if it is signed, or else the directory of its latest archived edition, if any."""
    for directory in (output_directory, *reversed(list_archived_editions(output_directory))):
        if (directory / SIGNATURE_FILENAME).exists() and (directory / EVALUATION_FILENAME).is_file():
            return directory
    return None
