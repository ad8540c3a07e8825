"""The reader of delimited text files.

pyarrow parses the rows. The `csv` module parses the first rows and the dialects that pyarrow does not support, and
locates the error in a malformed file.

Neither parser can replace the other. The `csv` module is about 25 times slower. pyarrow cannot skip spaces before a
quoted field or drop a footer, accepts an unclosed quote that consumes the following rows, and does not report the
physical line number of a malformed row.
"""

import codecs
import csv
import gzip
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import pyarrow as pa
from pyarrow import csv as arrow_csv

from square_ai.data.backends.physical_table import DelimitedSource
from square_ai.data.readers.header_detection import (
    MAX_INSPECTED_ROWS,
    NumberedRow,
    check_footer_rows,
    detect_column_names,
    is_blank_row,
)
from square_ai.data.readers.input_limits import MAX_LINE_LENGTH
from square_ai.data.readers.stream_decoding import TranscodingStream, iter_transcoded_batches
from square_ai.data.readers.text_batches import TextRow, drop_blank_and_header_rows, iter_text_batches, make_text_schema
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import SourceSettings

_CANDIDATE_DELIMITERS = ",;\t|"
_MAX_SNIFFED_CHARACTERS = 2_000
_DELIMITER_DIRECTIVE_PATTERN = re.compile(r'"?sep=(.)"?[\r\n]*', re.IGNORECASE)
"""The first line by which Excel declares a delimiter, such as `sep=;`."""
_SPACES_AFTER_FINAL_QUOTE_PATTERN = re.compile(r'" +(?=[\r\n]|$)')

_MAX_ROW_BYTES = 4 * MAX_LINE_LENGTH
_BLOCK_BYTES_PER_COLUMN = 80_000
"""pyarrow reads dozens of blocks ahead, so small blocks save a large amount of memory."""
_MIN_BLOCK_BYTES = 10 * _BLOCK_BYTES_PER_COLUMN

T = TypeVar("T")


class DelimitedFileReader:
    """Detects the dialect and the header of `file` on construction, and parses its rows in `iter_batches`.

    `expected_columns` are the column names in the settings. Error messages refer to the file as `source.path`.
    """

    def __init__(self, file: Path, source: SourceSettings, expected_columns: Sequence[str]) -> None:
        self._file = file
        self._source = source
        self._is_compressed = file.suffix.lower() == ".gz"
        self._encoding = _resolve_encoding(source)
        self._skipped_line_count = source.skip
        """The lines before the first unread row. It grows as the `sep=` directive and the header are consumed."""
        self._is_validated = False
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))

        first_lines = self._read_first_lines()
        directive_delimiter = self._consume_delimiter_directive(first_lines)
        lines = list(first_lines.values())
        self._delimiter = source.delimiter or directive_delimiter or _sniff_delimiter(lines[0] if lines else "")
        if self._delimiter in '"\r\n':
            raise InputError(Message("readers.invalid_delimiter", path=source.path))
        self._is_space_padded = _has_space_padding(lines, self._delimiter)

        header = self._consume_header(expected_columns)
        self._column_count = len(header)
        self.layout = DelimitedSource((file,), self._delimiter, self._encoding, tuple(header))

    def iter_batches(self) -> Iterator[Any]:
        """Yield the data rows as Arrow batches of text. Raise `InputError` at a malformed row or undeclared footer."""
        if self._is_space_padded or self._source.footer or not self._delimiter.isascii():
            batches = iter_text_batches(self._iter_validated_rows(), self._column_count)
        else:
            batches = self._iter_validated_arrow_batches()
        batch_tails: deque[Any] = deque(maxlen=2)  # The last batch may be too short for the footer check.
        for batch in batches:
            if data_batch := drop_blank_and_header_rows(batch, self.layout.header):
                batch_tails.append(data_batch.slice(max(0, len(data_batch) - MAX_INSPECTED_ROWS)))
                yield data_batch
        check_footer_rows([row for tail in batch_tails for row in _to_text_rows(tail)], self._source)

    # The first lines

    def _read_first_lines(self) -> dict[int, str]:
        """Return the first non-blank lines by their one-based number, counted from the end of the skipped lines."""
        lines = islice(self._iter_lines(), MAX_INSPECTED_ROWS)
        return {line_number: line for line_number, line in enumerate(lines, start=1) if line.strip()}

    def _consume_delimiter_directive(self, first_lines: dict[int, str]) -> str | None:
        """If `first_lines` start with a `sep=` directive, remove it, skip it in the file, and return its delimiter."""
        if not first_lines:
            return None
        line_number = min(first_lines)
        directive = _DELIMITER_DIRECTIVE_PATTERN.fullmatch(first_lines[line_number])
        if directive is None:
            return None
        del first_lines[line_number]
        self._skipped_line_count += line_number
        return directive[1]

    def _consume_header(self, expected_columns: Sequence[str]) -> list[str]:
        """Return the column names, and skip the header if the file has one."""
        rows = [NumberedRow(line_number, cells) for line_number, cells in islice(self._iter_rows(), MAX_INSPECTED_ROWS)]
        column_names = detect_column_names(rows, self._source, expected_columns)
        if not self._source.names:
            self._skipped_line_count = rows.pop(0).line_number
        column_names = _align_trailing_delimiter(column_names, rows[0].cells)
        if len(column_names) == 1 and not self._source.delimiter:
            self._check_single_column(column_names[0], [row.cells[0] for row in rows], expected_columns)
        return column_names

    def _check_single_column(self, column_name: str, cells: Sequence[str], expected_columns: Sequence[str]) -> None:
        """Raise `InputError` if the `cells` of the only column suggest that the delimiter was not detected."""
        if all(set(cell) & set(_CANDIDATE_DELIMITERS) for cell in cells[-3:]):
            raise InputError(Message("readers.header_without_delimiter", path=self._source.path))
        word_count = len(column_name.split())
        is_space_delimited = word_count > 2 and all(len(cell.split()) == word_count for cell in cells)
        if is_space_delimited and column_name not in expected_columns:
            raise InputError(Message("readers.space_delimited", path=self._source.path))

    # Parsing with the `csv` module

    def _open_text_file(self) -> IO[str]:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding  # drops a byte-order mark
        open_file = gzip.open if self._is_compressed else open
        return open_file(self._file, "rt", encoding=encoding, newline="")

    def _iter_lines(self) -> Iterator[str]:
        """Yield the lines after the skipped ones. Raise `InputError` if one is too long or cannot be decoded."""
        path = self._source.path
        try:
            with self._open_text_file() as text_file:
                line_number = 0
                while line := text_file.readline(MAX_LINE_LENGTH + 1):
                    line_number += 1
                    if len(line) > MAX_LINE_LENGTH:
                        raise InputError(
                            Message("readers.line_too_long", path=path, line_number=line_number, limit=MAX_LINE_LENGTH)
                        )
                    if line_number == 1 and "\0" in line:  # UTF-16 without a byte-order mark, or binary data
                        raise UnicodeError
                    if line_number > self._skipped_line_count:
                        yield line
        except UnicodeError:
            raise InputError(Message("readers.wrong_encoding", path=path, encoding=self._encoding.upper())) from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(Message("readers.corrupt_gzip", path=path)) from None

    def _iter_rows(self) -> Iterator[tuple[int, TextRow]]:
        """Yield the last line number and the cells of each non-blank row, as a plain tuple for speed."""
        # The strict parser rejects spaces between a closing quote and the end of the line.
        lines = (
            _SPACES_AFTER_FINAL_QUOTE_PATTERN.sub('"', line) if '" ' in line else line for line in self._iter_lines()
        )
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=self._is_space_padded, strict=True)
        line_number = line_offset = self._skipped_line_count
        try:
            for cells in reader:
                line_number = line_offset + reader.line_num
                if not is_blank_row(cells):
                    yield line_number, cells
        except csv.Error:
            message = Message("readers.unclosed_quote", path=self._source.path, line_number=line_number + 1)
            raise InputError(message) from None

    def _iter_validated_rows(self) -> Iterator[TextRow]:
        """Yield the rows above the footer. Raise `InputError` at one with the wrong number of fields."""
        for line_number, cells in _drop_last_items(self._iter_rows(), self._source.footer or 0):
            if len(cells) != self._column_count:
                raise InputError(
                    Message(
                        "readers.row_differs_from_names" if self._source.names else "readers.row_differs_from_header",
                        path=self._source.path,
                        line_number=line_number,
                        field_count=len(cells),
                        column_count=self._column_count,
                    )
                )
            yield cells

    def _validate_file(self) -> None:
        """Parse the whole file strictly, at most once, to raise `InputError` at its first malformed line."""
        if not self._is_validated:
            deque(self._iter_validated_rows(), maxlen=0)  # exhausts the iterator
            self._is_validated = True

    # Parsing with pyarrow

    def _iter_validated_arrow_batches(self) -> Iterator[Any]:
        """Yield pyarrow's batches, and validate the file with the `csv` module at any sign of an error."""
        try:
            for batch in self._iter_arrow_batches():
                for column in batch:
                    self._validate_arrow_column(column)
                yield batch
        except (pa.ArrowException, OSError, UnicodeError):
            self._validate_file()
            raise InputError(Message("readers.row_too_long", path=self._source.path, limit=MAX_LINE_LENGTH)) from None

    def _validate_arrow_column(self, column: Any) -> None:
        """Raise an error if `column` is not valid UTF-8, or contains rows that an unclosed quote consumed."""
        _, _, text_buffer = column.buffers()
        text = text_buffer.to_pybytes()
        if not text.isascii():  # The parser's `check_utf8`, which tests each cell, takes a fifth of its time.
            column.validate(full=True)
        if not self._is_validated and (b"\n" in text or b"\r" in text):
            self._validate_file()

    def _iter_arrow_batches(self) -> Iterator[Any]:
        """Yield all rows, directly from the file's bytes while that succeeds, and then through Python's decoder.

        The direct reader fails at a row that exceeds its block size or has the wrong number of fields, even a blank
        one. It has no handler for such rows, because pyarrow prints a traceback if it passes invalid UTF-8 to one.
        """
        yielded_row_count = 0
        if self._encoding == "utf-8":
            block_bytes = min(max(self._column_count * _BLOCK_BYTES_PER_COLUMN, _MIN_BLOCK_BYTES), _MAX_ROW_BYTES)
            compression = "gzip" if self._is_compressed else None
            with suppress(pa.ArrowInvalid), pa.input_stream(self._file, compression=compression) as stream:
                for batch in self._open_arrow_reader(stream, block_bytes):
                    yielded_row_count += len(batch)
                    yield batch
                return
        rows_to_skip = yielded_row_count
        with self._open_text_file() as text_file:
            for batch in iter_transcoded_batches(text_file, self._delimiter, self._open_lenient_arrow_reader):
                if rows_to_skip < len(batch):
                    yield batch.slice(rows_to_skip)
                rows_to_skip = max(rows_to_skip - len(batch), 0)

    def _open_lenient_arrow_reader(self, stream: TranscodingStream) -> Any:
        """Return a reader of `stream` that accepts rows of the maximum length and skips blank ones."""
        return self._open_arrow_reader(stream, _MAX_ROW_BYTES, on_invalid_row=stream.handle_invalid_row)

    def _open_arrow_reader(
        self, stream: Any, block_bytes: int, on_invalid_row: Callable[[Any], str] | None = None
    ) -> Any:
        """Return pyarrow's streaming reader of the UTF-8 `stream`, with every column as text."""
        schema = make_text_schema(self._column_count)
        return arrow_csv.open_csv(
            stream,
            read_options=arrow_csv.ReadOptions(
                column_names=schema.names, skip_rows=self._skipped_line_count, block_size=block_bytes, use_threads=False
            ),
            parse_options=arrow_csv.ParseOptions(
                delimiter=self._delimiter, newlines_in_values=True, invalid_row_handler=on_invalid_row
            ),
            convert_options=arrow_csv.ConvertOptions(column_types=schema, check_utf8=False),
        )


def _resolve_encoding(source: SourceSettings) -> str:
    """Return the canonical name of the codec `source.encoding`, which defaults to UTF-8."""
    encoding = source.encoding or "utf-8"
    try:
        "".encode(encoding)  # Unlike `codecs.lookup`, this also rejects binary codecs such as `hex`.
    except (LookupError, ValueError):
        raise InputError(Message("readers.unknown_encoding", path=source.path, encoding=encoding)) from None
    return codecs.lookup(encoding).name


def _sniff_delimiter(line: str) -> str:
    """Return the delimiter of `line`, or a comma if it has a single field."""
    try:
        return csv.Sniffer().sniff(line[:_MAX_SNIFFED_CHARACTERS], _CANDIDATE_DELIMITERS).delimiter
    except csv.Error:
        return ","


def _has_space_padding(lines: Sequence[str], delimiter: str) -> bool:
    """Return whether the spaces after `delimiter` must be skipped. pyarrow would retain the quotes that follow them."""
    if delimiter == " ":
        return True
    first_line = lines[0] if lines else ""
    if delimiter in first_line and first_line.count(delimiter) == first_line.count(f"{delimiter} "):
        return True
    padded_quote_pattern = re.compile(re.escape(delimiter) + ' +"[^,;"]')
    return any(padded_quote_pattern.search(line) for line in lines)


def _align_trailing_delimiter(column_names: list[str], row: TextRow) -> list[str]:
    """Return `column_names` with an empty last name added or removed, if only `row` or the header ends in one."""
    if len(row) == len(column_names) + 1 and not row[-1].strip():
        return [*column_names, ""]
    if len(row) == len(column_names) - 1 and not column_names[-1].strip():
        return column_names[:-1]
    return column_names


def _drop_last_items(items: Iterable[T], count: int) -> Iterator[T]:
    """Yield all of `items` except the last `count`."""
    buffer: deque[T] = deque()
    for item in items:
        buffer.append(item)
        if len(buffer) > count:
            yield buffer.popleft()


def _to_text_rows(batch: Any) -> list[TextRow]:
    return list(zip(*(column.to_pylist() for column in batch), strict=True))
