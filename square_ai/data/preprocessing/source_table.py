"""Opening of one source, which may be files, an in-memory table or a table of the engine."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from square_ai.checksums import BackgroundHasher
from square_ai.data.backends.physical_table import PhysicalTable
from square_ai.data.backends.protocol import Engine
from square_ai.data.preprocessing.type_inference import ColumnSource
from square_ai.data.readers.column_names import deduplicate_column_names
from square_ai.data.readers.reader_registry import ReadRequest, locate_files, read_dataframe, read_files
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import SourceSettings


@dataclass(frozen=True)
class SourceTable:
    table: PhysicalTable
    """It is in the engine, and its column names are unique."""
    column_source: ColumnSource
    sha256: Future[str] | None
    """None unless the source is a single file."""
    is_reparsed_per_query: bool


@dataclass(frozen=True)
class SourceOpener:
    """Opens the sources of one data set in `engine`."""

    engine: Engine
    hasher: BackgroundHasher
    base_directory: Path
    """The directory that paths are relative to."""
    expected_columns: Sequence[str]
    """The column names in the settings."""

    def open_source(self, source: SourceSettings, frame: Any, display_name: Message) -> SourceTable:
        """Open the in-memory table `frame` or, if it is None, `source.path`. Errors refer to it as `display_name`."""
        sha256 = None
        if frame is not None:
            table = self.engine.open_native_table(frame) or read_dataframe(self.engine, frame, display_name)
        elif source.path is None:
            raise InputError(Message("preprocessing_errors.missing_path", table=display_name))
        elif (native_table := self._open_native_table(source.path)) is not None:
            table = native_table
        else:
            files = locate_files(source.path, self.base_directory)
            if len(files) == 1:
                sha256 = self.hasher.submit_file(files[0])
            table = read_files(self.engine, ReadRequest(files, source, self.base_directory, self.expected_columns))
        table = self.engine.import_table(table)
        return SourceTable(
            table=deduplicate_column_names(self.engine, table, display_name, self.expected_columns),
            column_source=ColumnSource(display_name, source, table.is_decimal_comma_likely),
            sha256=sha256,
            is_reparsed_per_query=table.relation in self.engine.reparsed_relations,
        )

    def _open_native_table(self, path: str) -> PhysicalTable | None:
        """Return the engine's table named `path`, or None. A local file or directory of that name takes precedence."""
        if (self.base_directory / path).exists():
            return None
        return self.engine.open_native_table(path)
