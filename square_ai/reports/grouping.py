"""Grouping of records by a key, in order of first occurrence."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from square_ai.records import MeasurementKey

ItemT = TypeVar("ItemT")
KeyT = TypeVar("KeyT")
ResultT = TypeVar("ResultT", bound=MeasurementKey)
"""A measurement or a finding."""


def group_by(items: Iterable[ItemT], key: Callable[[ItemT], KeyT]) -> dict[KeyT, list[ItemT]]:
    """Return the `items` that have each value of `key`. Unlike `itertools.groupby`, it needs no sorted input."""
    groups: dict[KeyT, list[ItemT]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def group_by_measure(results: Iterable[ResultT]) -> dict[str, list[ResultT]]:
    return group_by(results, lambda result: result.measure)


def group_by_dataset(results: Iterable[ResultT]) -> dict[str, list[ResultT]]:
    return group_by(results, lambda result: result.dataset)


def group_by_attributes(results: Iterable[ResultT]) -> dict[tuple[str, ...], list[ResultT]]:
    return group_by(results, lambda result: result.attributes)
