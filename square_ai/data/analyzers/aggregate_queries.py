"""Building blocks of the aggregate queries that several analyzers run."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from square_ai.data.backends.protocol import Engine
from square_ai.data.preprocessing.column_expressions import ColumnExpressions


class Projection(NamedTuple):
    """A subquery, and the aliases of its columns."""

    relation: str
    aliases: list[str]


def project_expressions(relation: str, expressions: Sequence[str]) -> Projection:
    """Return the subquery that evaluates `expressions` on each row of `relation`."""
    aliases = [f"cell_{index}" for index in range(len(expressions))]
    select_list = ", ".join(f"{sql} AS {alias}" for sql, alias in zip(expressions, aliases, strict=True))
    return Projection(f"(SELECT {select_list} FROM {relation})", aliases)


def build_select_list(expressions: Iterable[str]) -> str:
    """Join `expressions` with a distinct alias for each, which `Engine.fetch_arrays` requires."""
    return ", ".join(f"{sql} AS column_{index}" for index, sql in enumerate(expressions))


def join_column_aliases(columns: Iterable[ColumnExpressions]) -> str:
    """Return the select list for the raw, uncleaned values of `columns`."""
    return ", ".join(column.physical_column.column_alias for column in columns)


def fetch_sums(engine: Engine, relation: str, expressions: Iterable[str]) -> tuple[int, ...]:
    """Return the sum of each of the integer `expressions` over `relation`. The sum of no values is 0."""
    sums = ", ".join(f"COALESCE(SUM({expression}), 0)" for expression in expressions)
    return engine.fetch_rows(f"SELECT {sums} FROM {relation}")[0]


def fetch_aggregates(engine: Engine, relation: str, aggregate_lists: Sequence[Sequence[str]]) -> list[tuple[Any, ...]]:
    """Evaluate all aggregates in one pass over `relation`, and return a tuple for each of `aggregate_lists`."""
    select_list = ", ".join(chain.from_iterable(aggregate_lists))
    values = iter(engine.fetch_rows(f"SELECT {select_list} FROM {relation}")[0])
    return [tuple(islice(values, len(aggregates))) for aggregates in aggregate_lists]
