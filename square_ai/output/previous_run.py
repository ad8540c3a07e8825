"""Reading the evaluation and the workbook that the previous run left in an output directory."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.output.dossier_files import matches_manifest
from square_ai.output.manifest import MANIFEST_FILENAME, WORKBOOK_FILENAME, read_manifest
from square_ai.output.signed_editions import find_last_signed_edition
from square_ai.records import Evaluation, load
from square_ai.records.evaluation import EVALUATION_FILENAME

if TYPE_CHECKING:
    from square_ai.risk.workbook.sheet_layout import RiskSheet

_LOCK_FILENAMES = (f"~${WORKBOOK_FILENAME}", f".~lock.{WORKBOOK_FILENAME}#")
"""The files that Excel and LibreOffice create while the workbook is open."""
_WORKBOOK_COPY_PATTERN = re.compile(r"(?!~\$|risks-[0-9a-f]{8}\.).*risks.*\.(xls[xm]?|ods)", re.IGNORECASE)
"""Matches a name such as `risks (1).xlsx`, but neither a lock file nor one of `PreviousRun.workbook_backups`."""


@dataclass(frozen=True)
class PreviousRun:
    """The state of an output directory before a run replaces its files."""

    fingerprint: tuple[str | None, ...]
    """The hashes of the files from which it was read."""
    evaluation: Evaluation | None
    signed_edition_directory: Path | None
    """The directory of the last signed edition."""
    notices: tuple[Message, ...]
    has_workbook: bool = False
    edited_sheet: "RiskSheet | None" = None
    """None if there is no workbook, or if no user has saved it, so that it can be rebuilt."""
    workbook_backups: dict[str, bytes] = field(default_factory=dict)
    """The workbook as saved, by the name of its backup, if rewriting it may lose detail."""


def read_previous_run(output_directory: Path, evaluation: Evaluation | None = None) -> PreviousRun:
    """Read the previous run in `output_directory`. Pass `evaluation` if its `evaluation.json` is already loaded."""
    fingerprint = _compute_fingerprint(output_directory)
    evaluation_path, workbook_path = output_directory / EVALUATION_FILENAME, output_directory / WORKBOOK_FILENAME
    if evaluation is None and evaluation_path.exists():
        evaluation = load(evaluation_path)
    previous_run = PreviousRun(
        fingerprint=fingerprint,
        evaluation=evaluation,
        signed_edition_directory=find_last_signed_edition(output_directory),
        notices=_collect_modification_notices(evaluation_path) if evaluation else (),
    )
    workbook_content = _read_optional_file(workbook_path)
    return previous_run if workbook_content is None else _add_workbook(previous_run, workbook_path, workbook_content)


def refresh_previous_run(previous_run: PreviousRun, output_directory: Path) -> PreviousRun:
    """Return `previous_run` itself, unless its files in `output_directory` have changed since it was read."""
    is_current = _compute_fingerprint(output_directory) == previous_run.fingerprint
    return previous_run if is_current else read_previous_run(output_directory)


def collect_unread_edit_notices(output_directory: Path) -> list[Message]:
    """Return notices about edits that the workbook in `output_directory` may lack: unsaved, or saved in a copy."""
    workbook_path = output_directory / WORKBOOK_FILENAME
    if not workbook_path.exists():
        return []
    notices = []
    if any((output_directory / name).exists() for name in _LOCK_FILENAMES):
        notices.append(Message("output.workbook_open", file_name=WORKBOOK_FILENAME))
    if copy_names := _find_newer_copies(workbook_path):
        notices.append(Message("output.workbook_copies_ignored", file_name=WORKBOOK_FILENAME, copy_names=copy_names))
    return notices


def _collect_modification_notices(evaluation_path: Path) -> tuple[Message, ...]:
    """Return one notice if the manifest beside `evaluation_path` has a different hash for it, and otherwise none."""
    manifest = read_manifest(evaluation_path.with_name(MANIFEST_FILENAME))
    if manifest is None or matches_manifest(evaluation_path):
        return ()
    notice = Message(
        "output.signed_evaluation_modified" if manifest.signer else "output.evaluation_modified",
        file_name=evaluation_path.name,
    )
    return (notice,)


def _add_workbook(previous_run: PreviousRun, workbook_path: Path, content: bytes) -> PreviousRun:
    """Return `previous_run` with the edits, notices and backups of the workbook whose bytes are `content`."""
    # This import is local so that a directory without a workbook does not load openpyxl.
    from square_ai.risk.workbook import read_workbook, xlsx_archive

    evaluation = previous_run.evaluation
    sheet = read_workbook(workbook_path, content, evaluation)
    can_rebuild = (
        evaluation is not None
        and xlsx_archive.is_unmodified(content)
        and tuple(sheet.edits.snapshot_risks.values()) == evaluation.risks
    )
    notices = [Message("output.workbook_notice", file_name=WORKBOOK_FILENAME, notice=item) for item in sheet.notices]
    backups = {}
    if parts := xlsx_archive.find_unsupported_parts(content):
        backup_name = f"risks-{compute_sha256(content)[:8]}.xlsx"
        backups[backup_name] = content
        notices.append(
            Message("output.workbook_backed_up", file_name=WORKBOOK_FILENAME, parts=parts, backup_name=backup_name)
        )
    return replace(
        previous_run,
        notices=(*previous_run.notices, *notices),
        has_workbook=True,
        edited_sheet=None if can_rebuild else sheet,
        workbook_backups=backups,
    )


def _find_newer_copies(workbook_path: Path) -> list[str]:
    """Return the sorted names of the copies beside `workbook_path` that were modified after it.

    A mail client, a browser or a shared drive saves a returned workbook under a name such as `risks (1).xlsx`.
    """
    workbook_mtime = workbook_path.stat().st_mtime_ns
    copy_paths = [path for path in workbook_path.parent.iterdir() if _WORKBOOK_COPY_PATTERN.fullmatch(path.name)]
    return sorted(path.name for path in copy_paths if path.lstat().st_mtime_ns > workbook_mtime)


def _compute_fingerprint(output_directory: Path) -> tuple[str | None, ...]:
    """Return the SHA-256 of each file that `read_previous_run` parses, or None for an absent file."""
    names = (EVALUATION_FILENAME, MANIFEST_FILENAME, WORKBOOK_FILENAME)
    contents = (_read_optional_file(output_directory / name) for name in names)
    return tuple(None if content is None else compute_sha256(content) for content in contents)


def _read_optional_file(path: Path) -> bytes | None:
    """Return the content of `path`, or None if it is absent. Raises `InputError` if it is unreadable."""
    try:
        return path.read_bytes() if os.path.lexists(path) else None
    except OSError as error:
        raise InputError(Message("output_errors.unreadable_file", path=path, reason=error.strerror)) from None
