"""Truncation of long lists, so that the length of a dossier is independent of the size of the data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

ItemT = TypeVar("ItemT")


@dataclass(frozen=True)
class TruncatedList(Generic[ItemT]):
    """A list split into printed and omitted items. Iteration, `len` and truthiness refer to `shown` alone.

    Custom templates receive it from the `shortlist` filter, so `shown` and `rest` are public names.
    """

    shown: tuple[ItemT, ...]
    rest: tuple[ItemT, ...]

    def __iter__(self) -> Iterator[ItemT]:
        return iter(self.shown)

    def __len__(self) -> int:
        return len(self.shown)

    @property
    def total_count(self) -> int:
        """The number of items before truncation."""
        return len(self.shown) + len(self.rest)


def truncate_list(
    items: Iterable[ItemT], max_count: int, key: Callable[[ItemT], Any] | None = None
) -> TruncatedList[ItemT]:
    """Select the `max_count` items with the lowest `key`, or the first `max_count` items if `key` is None.

    `shown` preserves the order of `items`, and `rest` is sorted by `key`.
    """
    all_items = list(items)
    ranked_indices = list(range(len(all_items)))
    if key:
        ranked_indices.sort(key=lambda item_index: key(all_items[item_index]))
    return TruncatedList(
        shown=tuple(all_items[item_index] for item_index in sorted(ranked_indices[:max_count])),
        rest=tuple(all_items[item_index] for item_index in ranked_indices[max_count:]),
    )
