"""Transcoding of a text file to UTF-8 for pyarrow's CSV parser.

pyarrow calls Python objects from its background threads, and the process hangs at exit if one of those calls is still
running (apache/arrow#43892). So all callbacks are methods of one object, and the reader waits until pyarrow has
released its last reference to it.
"""

import weakref
import zlib
from collections.abc import Callable, Iterator
from threading import Event
from typing import IO, Any

_MAX_UTF8_CHARACTER_BYTES = 4
_RELEASE_TIMEOUT_SECONDS = 10


class TranscodingStream:
    """A binary file object that returns the content of `text_file` in UTF-8.

    It sets `read_failed` if `text_file` cannot be read or decoded, and `released` when it is garbage-collected.
    """

    closed = False

    def __init__(self, text_file: IO[str], delimiter: str, read_failed: Event, released: Event) -> None:
        self._text_file = text_file
        self._delimiter = delimiter
        self._read_failed = read_failed
        weakref.finalize(self, released.set)

    def read(self, size: int) -> bytes:
        """Return at most `size` bytes. An error ends the stream, because its traceback would reference this object."""
        try:
            return self._text_file.read(size // _MAX_UTF8_CHARACTER_BYTES).encode()
        except (ValueError, OSError, EOFError, zlib.error):
            self._read_failed.set()
            return b""

    def close(self) -> None:
        """Do nothing: the caller that opened `text_file` closes it."""

    def handle_invalid_row(self, row: Any) -> str:
        """Return pyarrow's action for a `row` with the wrong number of fields: "skip" if it is blank, else "error"."""
        content = row.text.replace(self._delimiter, "").replace('""', "")
        return "error" if content.strip() else "skip"


def iter_transcoded_batches(
    text_file: IO[str], delimiter: str, open_reader: Callable[[TranscodingStream], Any]
) -> Iterator[Any]:
    """Yield the Arrow batches that `open_reader` parses from `text_file`. Raise `UnicodeError` if reading it fails."""
    read_failed = Event()
    released = Event()
    try:
        # A local variable for the stream would prevent its release.
        yield from open_reader(TranscodingStream(text_file, delimiter, read_failed, released))
    except Exception as error:
        raise error.with_traceback(None) from None  # The traceback's frames reference the stream.
    finally:
        released.wait(_RELEASE_TIMEOUT_SECONDS)
    if read_failed.is_set():
        raise UnicodeError
