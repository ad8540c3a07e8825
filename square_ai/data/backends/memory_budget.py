"""The division of the `memory_limit` setting between the engine and the rest of the process."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.settings.engine_settings import parse_byte_size

_RESERVED_BYTES = 250 * 10**6
"""For the interpreter, its libraries and the read buffers of text files."""
_ENGINE_FRACTION = 0.6
"""DuckDB applies its limit only to the allocations that it tracks, and uses more memory than that."""
_BYTES_PER_THREAD = 125 * 10**6
_HASH_SORT_FRACTION = 0.28
_BYTES_PER_SORTED_HASH = 9
"""Eight for the hash, and one for its entry in the mask of repeats."""


class EngineLimits(NamedTuple):
    memory_bytes: int
    thread_count: int


@dataclass(frozen=True)
class MemoryBudget:
    limit_bytes: int
    """The limit for the whole process."""

    @property
    def engine_bytes(self) -> int:
        """The maximum that the engine's memory limit may be set to."""
        return int(self._available_bytes * _ENGINE_FRACTION)

    @property
    def max_sortable_hashes(self) -> int:
        """The number of 64-bit hashes that may be sorted in memory, outside the engine."""
        return int(self._available_bytes * _HASH_SORT_FRACTION) // _BYTES_PER_SORTED_HASH

    @property
    def _available_bytes(self) -> int:
        return self.limit_bytes - _RESERVED_BYTES

    def compute_engine_limits(self, default_memory_limit: str, default_thread_count: int) -> EngineLimits:
        """Return the engine's defaults for this machine, such as "12.4 GiB" and 8, reduced to fit the budget."""
        memory_bytes = min(self.engine_bytes, parse_byte_size(default_memory_limit))
        thread_count = min(default_thread_count, memory_bytes // _BYTES_PER_THREAD)
        return EngineLimits(memory_bytes, max(1, thread_count))
