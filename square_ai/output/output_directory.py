"""Replacing the files of an output directory, so that a failure or an interrupt leaves no partial file.

New files are written to a hidden staging directory inside the output directory, and then renamed.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.output.manifest import EDITION_FILENAMES, MANIFEST_FILENAME, WORKBOOK_FILENAME

_STAGING_PREFIX = ".square-ai-staging-"


@contextmanager
def translate_write_errors(output_directory: Path) -> Iterator[None]:
    """Convert an `OSError` in the block to an `InputError` that names `output_directory`."""
    try:
        yield
    except OSError as error:
        message = Message("output_errors.unwritable_directory", path=output_directory, reason=error.strerror)
        raise InputError(message) from None


def check_writable(output_directory: Path) -> None:
    """Raise `OSError` unless a file can be created in `output_directory`, or in its nearest existing parent."""
    existing_path = next(path for path in (output_directory, *output_directory.parents) if os.path.lexists(path))
    tempfile.TemporaryFile(dir=existing_path).close()


def publish_files(output_directory: Path, files: Mapping[str, bytes], stale_names: Sequence[str]) -> None:
    """Write `files`, a mapping of name to content, to `output_directory`, and delete the files in `stale_names`."""
    staging_directory = stage_files(output_directory, files)
    # Ctrl-C interrupts only the main thread, so renames in a worker thread run to completion.
    with ThreadPoolExecutor(max_workers=1) as executor:
        executor.submit(_commit_staged_files, staging_directory, list(files), stale_names).result()


def stage_files(output_directory: Path, files: Mapping[str, bytes]) -> Path:
    """Write and sync `files` to a new staging directory in `output_directory`, and return its path.

    On any exception, including `KeyboardInterrupt`, the staging directory is deleted.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    staging_directory = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=output_directory))
    try:
        for name, content in files.items():
            with (staging_directory / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    except BaseException:
        shutil.rmtree(staging_directory)
        raise
    return staging_directory


def list_staging_directories(output_directory: Path) -> list[Path]:
    """Return the staging directories in `output_directory`, including those that a killed run left behind."""
    return list(output_directory.glob(f"{_STAGING_PREFIX}*"))


def _commit_staged_files(staging_directory: Path, names: Sequence[str], stale_names: Sequence[str]) -> None:
    """Move the files `names` from `staging_directory` to its parent, and delete `stale_names` there."""
    output_directory = staging_directory.parent
    # The workbook moves first: Windows cannot replace it while it is open, and then no other file has changed.
    for name in names:
        if name not in EDITION_FILENAMES:
            _move_lockable_file(staging_directory, name)
    for name in stale_names:
        (output_directory / name).unlink(missing_ok=True)
    # The manifest moves last. If the process is killed earlier, the staged manifest identifies the moved files.
    for name in EDITION_FILENAMES:
        if name in names:
            (staging_directory / name).replace(output_directory / name)

    # Only a new manifest supersedes the staged manifests of killed runs.
    has_manifest = MANIFEST_FILENAME in names
    obsolete_directories = list_staging_directories(output_directory) if has_manifest else [staging_directory]
    for directory in obsolete_directories:
        shutil.rmtree(directory, ignore_errors=True)


def _move_lockable_file(staging_directory: Path, name: str) -> None:
    """Move the file `name` to the parent directory. If its target is locked, delete `staging_directory` and raise."""
    staged_path, target_path = staging_directory / name, staging_directory.parent / name
    if name == WORKBOOK_FILENAME and target_path.exists():
        shutil.copymode(target_path, staged_path)
    try:
        staged_path.replace(target_path)
    except PermissionError:
        shutil.rmtree(staging_directory)
        raise InputError(Message("output_errors.locked_file", path=target_path)) from None
