"""SHA-256 checksums. Those of input files are computed in a background thread, while the audit runs."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

# Chunks are large because the thread must reacquire the GIL after each one.
CHUNK_BYTES = 1 << 23
_PREFETCHED_CHECKSUMS: dict[Path, Future[str]] = {}


def compute_sha256(content: bytes) -> str:
    """Return the SHA-256 of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


class BackgroundHasher:
    """Hashes files one after another in a single background thread."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._closed = Event()

    def submit_file(self, file: Path) -> Future[str]:
        """Return the future SHA-256 of `file`, reusing the one that `prefetch_checksum` started."""
        return _PREFETCHED_CHECKSUMS.get(file.resolve()) or self._executor.submit(self._hash_file, file)

    def close(self) -> None:
        """Abort all hashing, so that an error about a large file does not wait for its checksum."""
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)

    def _hash_file(self, file: Path) -> str:
        digest = hashlib.sha256()
        buffer = memoryview(bytearray(min(CHUNK_BYTES, file.stat().st_size + 1)))
        with file.open("rb") as stream:
            while not self._closed.is_set() and (byte_count := stream.readinto(buffer)):
                digest.update(buffer[:byte_count])
        return digest.hexdigest()


@contextmanager
def prefetch_checksum(file: Path) -> Iterator[None]:
    """Start hashing `file` for an audit that runs inside this context, on the core that is idle during the imports."""
    with closing(BackgroundHasher()) as hasher:
        if os.path.isfile(file):  # noqa: PTH113 (`Path.is_file` raises on a name that is too long)
            _PREFETCHED_CHECKSUMS[file.resolve()] = hasher.submit_file(file)
        try:
            yield
        finally:
            _PREFETCHED_CHECKSUMS.clear()
