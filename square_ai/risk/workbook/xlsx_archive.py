"""The workbook as a zip archive: loading it, saving it reproducibly, and detecting whether a user has saved it."""

import datetime
import io
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import openpyxl
from openpyxl.writer.excel import ExcelWriter

from square_ai.errors import InputError
from square_ai.messages import Message

_MAX_UNCOMPRESSED_MEGABYTES = 50
# The archive's comment starts with one of these tags. No spreadsheet program preserves the comment when it saves.
_CREATED_TAG = b"Made by square-ai"
_UPDATED_TAG = b"Updated by square-ai"
_UNSUPPORTED_PART_PREFIXES = {
    "comment_threads": ("xl/threadedComments/",),
    "drawings": ("xl/drawings/drawing",),
    "embedded_objects": ("xl/embeddings/", "xl/richData/"),
    "controls": ("xl/slicers/", "xl/ctrlProps/"),
}
"""For each kind of content that openpyxl does not write back in full, the prefixes of its member names."""


def deserialize_workbook(path: Path, content: bytes, *, use_cached_results: bool = False) -> Any:
    """Return the openpyxl workbook whose bytes are `content`. `path` is for error messages.

    With `use_cached_results`, a formula's cell holds the result that a spreadsheet program last computed.
    """
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            uncompressed_size = sum(member.file_size for member in archive.infolist())
        if uncompressed_size <= _MAX_UNCOMPRESSED_MEGABYTES * 10**6:
            with warnings.catch_warnings(action="ignore"):
                return openpyxl.load_workbook(io.BytesIO(content), rich_text=True, data_only=use_cached_results)
    except Exception:  # openpyxl propagates whatever its parsers raise.
        raise make_unreadable_error(path, Message("workbook_errors.damaged")) from None
    raise make_unreadable_error(path, Message("workbook_errors.too_large", max_megabytes=_MAX_UNCOMPRESSED_MEGABYTES))


def make_unreadable_error(path: Path, reason: Message) -> InputError:
    """Return the error for the workbook at `path`, with `reason` and the ways to recover."""
    return InputError(Message("workbook_errors.unreadable", path=path, reason=reason))


def serialize_workbook(workbook: Any, date: datetime.date, *, is_new: bool) -> bytes:
    """Return the bytes of `workbook`, with no timestamp but `date`, so that they are reproducible.

    `is_new` is True if the workbook was built from an evaluation alone, and holds nothing that a user added.
    """
    workbook.properties.created = workbook.properties.modified = datetime.datetime.combine(date, datetime.time())
    timestamped_buffer, reproducible_buffer = io.BytesIO(), io.BytesIO()
    ExcelWriter(workbook, ZipFile(timestamped_buffer, "w")).save()
    with ZipFile(timestamped_buffer) as source, ZipFile(reproducible_buffer, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
        target.comment = _build_archive_comment(_CREATED_TAG if is_new else _UPDATED_TAG, target)
    return reproducible_buffer.getvalue()


def is_unmodified(content: bytes) -> bool:
    """Return True if `content` is a new workbook exactly as `serialize_workbook` returned it."""
    with ZipFile(io.BytesIO(content)) as archive:
        return archive.comment == _build_archive_comment(_CREATED_TAG, archive)


def find_unsupported_parts(content: bytes) -> list[Message]:
    """Return the name of each kind of content that a user added and that openpyxl does not write back in full."""
    with ZipFile(io.BytesIO(content)) as archive:
        if archive.comment == _build_archive_comment(_UPDATED_TAG, archive):
            return []
        member_names = [name for name in archive.namelist() if not _is_empty_drawing(archive, name)]
    return [
        Message(f"workbook.part_{kind}")
        for kind, prefixes in _UNSUPPORTED_PART_PREFIXES.items()
        if any(name.startswith(prefixes) for name in member_names)
    ]


def _is_empty_drawing(archive: ZipFile, member_name: str) -> bool:
    """Return True for a drawing without an anchored object, which LibreOffice adds to every sheet with comments."""
    return member_name.startswith("xl/drawings/") and b"Anchor" not in archive.read(member_name)


def _build_archive_comment(tag: bytes, archive: ZipFile) -> bytes:
    """Return `tag` with a checksum of the members, because a script that patches `archive` may preserve its comment."""
    return b"%s %d" % (tag, sum(member.CRC for member in archive.infolist()))
