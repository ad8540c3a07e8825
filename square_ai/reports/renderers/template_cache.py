"""The bytecode cache of the built-in templates, which take five times as long to compile as to render."""

from contextlib import suppress

from jinja2 import BytecodeCache, FileSystemBytecodeCache
from jinja2.bccache import Bucket

from square_ai.version import VERSION


class _BestEffortCache(FileSystemBytecodeCache):
    """A cache whose write errors, such as a full disk, do not fail the rendering."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def create_bytecode_cache() -> BytecodeCache | None:
    """Return a cache in Jinja's per-user temporary directory, or None if that directory is unavailable.

    Jinja raises `RuntimeError` for a directory that another user owns or that is a symbolic link.
    """
    try:
        return _BestEffortCache(pattern=f"square-ai-{VERSION}-%s.cache")
    except (OSError, RuntimeError):
        return None
