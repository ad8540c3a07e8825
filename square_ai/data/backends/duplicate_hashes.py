"""Detection of repeated hashes by sorting. It is much faster than DuckDB's GROUP BY, but cannot spill to disk."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def collect_hashes(batches: Iterable[Any], max_count: int) -> NDArray[np.uint64] | None:
    """Concatenate the single column of the Arrow `batches`. Return None if it has more than `max_count` values."""
    hashes = np.empty(max_count, np.uint64)  # The operating system allocates each page when it is first written.
    hash_count = 0
    for (column,) in batches:
        end_index = hash_count + len(column)
        if end_index > max_count:
            return None
        hashes[hash_count:end_index] = np.from_dlpack(column)
        hash_count = end_index
    return hashes[:hash_count]


def find_repeated_hashes(hashes: NDArray[np.uint64], max_repeats: int) -> NDArray[np.uint64] | None:
    """Sort `hashes` in place, and return every occurrence of a value after its first.

    Return None if there are more than `max_repeats` such occurrences.
    """
    hashes.sort()
    is_repeat = hashes[1:] == hashes[:-1]
    if np.count_nonzero(is_repeat) > max_repeats:
        return None
    repeated_hashes: NDArray[np.uint64] = hashes[1:][is_repeat]
    return repeated_hashes
