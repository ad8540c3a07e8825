"""A table as the engine stores it, before any cleaning."""

import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from square_ai.messages import Message

StorageType = Literal["text", "integer", "double", "single", "date", "nested"]
"""`double` and `single` are 64-bit and 32-bit floats. `nested` is a list, a record or binary data, cast to text."""

_PANDAS_INDEX_PREFIX = "__index_level_"
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class PhysicalColumn:
    column_alias: str
    """The generated identifier that queries use, such as `c0`."""
    name: str
    """The name that the settings and the results use."""
    storage_type: StorageType


@dataclass(frozen=True)
class DelimitedSource:
    """The delimited text files that a table is parsed from."""

    files: tuple[Path, ...]
    delimiter: str
    encoding: str
    header: tuple[str, ...]


@dataclass(frozen=True)
class PhysicalTable:
    relation: str
    """The SQL that follows FROM."""
    columns: tuple[PhysicalColumn, ...]
    is_decimal_comma_likely: bool = False
    """True if the file's dialect suggests a locale in which `1.234` means 1234."""
    notices: tuple[Message, ...] = ()
    delimited_source: DelimitedSource | None = None

    def find_columns(self, name: str) -> list[PhysicalColumn]:
        """Return the columns named exactly `name` or, if there are none, those that differ in case or whitespace."""
        if exact_matches := [column for column in self.columns if column.name == name]:
            return exact_matches
        name_key = to_column_name_key(name)
        return [column for column in self.columns if to_column_name_key(column.name) == name_key]


def drop_pandas_index_columns(table: PhysicalTable) -> PhysicalTable:
    """Return `table` without the row index that pandas writes to Parquet, which would make every row unique."""
    columns = tuple(column for column in table.columns if not column.name.startswith(_PANDAS_INDEX_PREFIX))
    return replace(table, columns=columns)


def make_column_alias(index: int) -> str:
    """Return the SQL identifier of the column at the zero-based `index`."""
    return f"c{index}"


def normalize_column_name(name: str) -> str:
    """Return `name` in Unicode NFC, trimmed, with single spaces and no byte-order mark."""
    composed_name = unicodedata.normalize("NFC", name).replace(_BYTE_ORDER_MARK, "")
    return " ".join(composed_name.split())


def to_column_name_key(name: str) -> str:
    """Return a key that is equal for column names that differ only in case, whitespace or Unicode form."""
    return normalize_column_name(name).casefold()
