"""Arrow record batches in which every column is text, as read from delimited files and sheets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from square_ai.data.backends.physical_table import make_column_alias

TextRow = Sequence[str]

_MAX_BATCH_CELLS = 500_000
_BYTES_PER_OFFSET = 4


def make_text_schema(column_count: int) -> Any:
    """Return an Arrow schema of `column_count` string columns, named by their aliases."""
    return pa.schema([(make_column_alias(index), pa.string()) for index in range(column_count)])


def iter_text_batches(rows: Iterable[TextRow], column_count: int) -> Iterator[Any]:
    """Yield `rows`, each of which has `column_count` cells, as record batches."""
    schema = make_text_schema(column_count)
    row_iterator = iter(rows)
    while batch_rows := list(islice(row_iterator, _MAX_BATCH_CELLS // column_count)):
        columns = [_to_string_array(cells) for cells in zip(*batch_rows, strict=True)]
        yield pa.record_batch(columns, schema=schema)


def drop_blank_and_header_rows(batch: Any, header: Sequence[str]) -> Any:
    """Return `batch` without blank rows, and without the copies of `header` that concatenated files contain."""
    if not _may_contain_blank_or_header_row(batch, header):
        return batch
    batch = _drop_matching_rows(batch, [""] * len(header))
    if len(header) == 1:  # A single cell that equals the column's name may be data.
        return batch
    return _drop_matching_rows(batch, header)


def _may_contain_blank_or_header_row(batch: Any, header: Sequence[str]) -> bool:
    """Return False if the first bytes of the cells exclude both kinds of row, as they do in nearly every batch."""
    is_candidate_row = np.ones(len(batch), bool)
    for column, name in zip(batch.columns, header, strict=True):
        _, offset_buffer, text_buffer = column.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32, len(column) + 1, offset=_BYTES_PER_OFFSET * column.offset)
        if text_buffer:
            first_bytes = np.frombuffer(text_buffer, np.uint8).take(offsets[:-1], mode="clip")
            is_empty = offsets[1:] == offsets[:-1]
            may_be_whitespace = (first_bytes <= ord(" ")) | (first_bytes > ord("~"))
            may_be_name = first_bytes == (name.strip() or " ").encode()[0]
            is_candidate_row &= is_empty | may_be_whitespace | may_be_name
        if not is_candidate_row.any():
            return False
    return True


def _drop_matching_rows(batch: Any, row: TextRow) -> Any:
    """Return `batch` without the rows that equal `row` after trimming whitespace."""
    from pyarrow import compute  # slow to import

    is_matching_row = None
    for column, cell in zip(batch.columns, row, strict=True):
        is_matching_cell = compute.is_in(compute.utf8_trim_whitespace(column), _to_string_array([cell.strip()]))
        if is_matching_row is None:
            is_matching_row = is_matching_cell
        else:
            is_matching_row = compute.and_(is_matching_row, is_matching_cell)
        if not is_matching_row.true_count:
            return batch
    return batch.filter(compute.invert(is_matching_row))


def _to_string_array(cells: Sequence[str]) -> Any:
    # `pyarrow.array` would import pandas, which takes longer than reading a typical file.
    builder = pa.lib.StringBuilder()
    builder.append_values(cells)
    return builder.finish()
