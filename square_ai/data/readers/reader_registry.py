"""The reader of each file format, and the resolution of a path to its files."""

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from square_ai.data.backends.physical_table import PhysicalTable, drop_pandas_index_columns
from square_ai.data.backends.protocol import Engine, UnreadableSourceError
from square_ai.data.readers.input_limits import MAX_LINE_LENGTH
from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.settings import SourceSettings

UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".ods", ".zip", ".bz2", ".xz", ".zst", ".feather", ".arrow", ".pkl", ".pickle")


@dataclass(frozen=True)
class ReadRequest:
    """The arguments of a reader."""

    files: Sequence[Path]
    source: SourceSettings
    base_directory: Path
    """The directory that `source.path` is relative to."""
    expected_columns: Sequence[str]
    """The column names in the settings. A line that contains one is a header."""


@dataclass(frozen=True)
class Reader:
    """How the files of one format are read into the engine."""

    read: Callable[[Engine, ReadRequest], PhysicalTable]
    supports_multiple_files: bool = True


def locate_files(path: str, base_directory: Path) -> list[Path]:
    """Return the files that `path` denotes: one file, the Parquet files in a directory, or the matches of a glob.

    The result is sorted and not empty. A relative `path` is resolved against `base_directory`.
    """
    resolved_path = base_directory / path
    if resolved_path.is_file():
        return [resolved_path]
    if resolved_path.is_dir():
        return _list_parquet_files(path, resolved_path)
    return _expand_glob(path, base_directory)


def _list_parquet_files(path: str, directory: Path) -> list[Path]:
    """Return the Parquet data files under `directory`, which error messages refer to as `path`."""
    if (directory / "_delta_log").exists():
        raise InputError(Message("readers.delta_table", path=path))
    files = []
    for file in directory.rglob("*"):
        # Spark stores its metadata and temporary files under names that start with these characters.
        is_hidden = any(part.startswith((".", "_")) for part in file.relative_to(directory).parts)
        if _get_reader(file) is _PARQUET_READER and not is_hidden:
            files.append(file)
    if not files:
        raise InputError(Message("readers.no_parquet_files", path=path))
    return sorted(files)


def _expand_glob(pattern: str, base_directory: Path) -> list[Path]:
    """Return the files that match `pattern`. Raise `InputError` if there are none or they cannot form one table."""
    # Unlike `Path.glob`, `glob.glob` accepts an absolute pattern.
    matches = glob.glob(pattern, root_dir=base_directory, recursive=True)  # noqa: PTH207
    files = sorted(base_directory / match for match in matches if (base_directory / match).is_file())
    if not files:
        missing_file = base_directory / pattern
        suggestion = format_suggestion(missing_file.name, [sibling.name for sibling in missing_file.parent.glob("*")])
        raise InputError(Message("readers.file_not_found", path=pattern, suggestion=suggestion))
    # Parquet has several suffixes. In the other formats, a different suffix may mean a different dialect.
    formats = {".parquet" if _get_reader(file) is _PARQUET_READER else _get_format_suffix(file) for file in files}
    can_concatenate = len(formats) == 1 and _get_reader(files[0]).supports_multiple_files
    if len(files) > 1 and not can_concatenate:
        raise InputError(Message("readers.incompatible_formats", path=pattern, file_count=len(files)))
    return files


def read_files(engine: Engine, request: ReadRequest) -> PhysicalTable:
    """Open `request.files` in `engine` as one table, with the reader for their suffix."""
    return _get_reader(request.files[0]).read(engine, request)


def read_dataframe(engine: Engine, frame: Any, table_name: Message) -> PhysicalTable:
    """Open the in-memory table `frame` in `engine`. Error messages refer to it as `table_name`."""
    from square_ai.data.readers.dataframe_reader import to_arrow_table

    arrow_table, column_names = to_arrow_table(frame, table_name)
    try:
        return engine.register_arrow_table(arrow_table, column_names)
    except UnreadableSourceError:
        raise InputError(Message("readers.unsupported_column_type", table=table_name)) from None


def _read_parquet(engine: Engine, request: ReadRequest) -> PhysicalTable:
    """Open Parquet files without their pandas index columns.

    A directory or glob is read as partitioned if the relative path of its first file contains "=".
    """
    path = str(request.source.path)
    names_single_file = request.files == [request.base_directory / path]
    has_partition_directory = "=" in os.path.relpath(request.files[0], request.base_directory)
    try:
        table = engine.open_parquet(request.files, is_partitioned=has_partition_directory and not names_single_file)
    except UnreadableSourceError as error:
        raise InputError(Message("readers.invalid_parquet", location=_describe_location(path, error))) from None
    return drop_pandas_index_columns(table)


def _read_json_lines(engine: Engine, request: ReadRequest) -> PhysicalTable:
    try:
        return engine.open_json_lines(request.files)
    except UnreadableSourceError as error:
        location = _describe_location(str(request.source.path), error)
        raise InputError(Message("readers.invalid_json_lines", location=location, limit=MAX_LINE_LENGTH)) from None


def _describe_location(path: str, error: UnreadableSourceError) -> Message:
    """Return `path`, with the approximate line number if `error` has one."""
    if error.line_number:
        return Message("readers.approximate_location", path=path, line_number=error.line_number)
    return Message.from_text(path)


def _read_excel(engine: Engine, request: ReadRequest) -> PhysicalTable:
    from square_ai.data.readers.excel_reader import read_excel_table

    return read_excel_table(engine, request.files[0], request.source, request.expected_columns)


def _read_delimited(engine: Engine, request: ReadRequest) -> PhysicalTable:
    """Open delimited files, which must all have the same header and delimiter, as a stream that each query parses."""
    from square_ai.data.readers.csv_reader import DelimitedFileReader
    from square_ai.data.readers.text_batches import make_text_schema

    if len(request.files) == 1:
        paths = [request.source.path]
    else:
        paths = [os.path.relpath(file, request.base_directory) for file in request.files]
    file_readers = [
        DelimitedFileReader(file, request.source.with_changes(path=path), request.expected_columns)
        for file, path in zip(request.files, paths, strict=True)
    ]
    layout = file_readers[0].layout
    for path, file_reader in zip(paths, file_readers, strict=True):
        if file_reader.layout.header != layout.header or file_reader.layout.delimiter != layout.delimiter:
            raise InputError(Message("readers.incompatible_layouts", path=path, first_path=paths[0]))

    def iter_batches() -> Iterator[Any]:
        for file_reader in file_readers:
            yield from file_reader.iter_batches()

    table = engine.register_arrow_stream(make_text_schema(len(layout.header)), iter_batches, layout.header)
    return replace(
        table,
        is_decimal_comma_likely=layout.delimiter == ";",
        delimited_source=replace(layout, files=tuple(request.files)),
    )


def _reject_unsupported_format(engine: Engine, request: ReadRequest) -> PhysicalTable:
    suffix = _get_format_suffix(request.files[0])
    raise InputError(Message("readers.unsupported_format", path=request.source.path, suffix=suffix))


_PARQUET_READER = Reader(_read_parquet)
_DELIMITED_READER = Reader(_read_delimited)
READERS: dict[str, Reader] = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), _PARQUET_READER),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Reader(_read_json_lines)),
    **dict.fromkeys((".xlsx", ".xlsm"), Reader(_read_excel, supports_multiple_files=False)),
    **dict.fromkeys(UNSUPPORTED_SUFFIXES, Reader(_reject_unsupported_format)),
}
"""The reader of each suffix. A reader that needs pyarrow imports it when called, so the others start faster."""


def _get_reader(file: Path) -> Reader:
    """Return the reader for the suffix of `file`. A suffix that is not in `READERS` means delimited text."""
    return READERS.get(_get_format_suffix(file), _DELIMITED_READER)


def _get_format_suffix(file: Path) -> str:
    """Return the lower-case suffix of `file`, ignoring a final `.gz`."""
    return Path(file.name.lower().removesuffix(".gz")).suffix
