"""A uniform random sample of rows that depends neither on their order nor on the file format.

Each row gets a pseudorandom priority: a hash of its values, its index among equal rows, and the seed. The sample
consists of the rows with the lowest priorities. Without the index, equal rows would be all included or all excluded.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset

_ALL_ROWS = "*"
_COPIES_PER_CHUNK = 100_000
"""The copies of a row are enumerated in chunks, because one list of all their indices might not fit in memory."""


def sample_rows(
    dataset: OpenDataset,
    expressions: Mapping[str, str],
    size: int,
    seed: int = 0,
    columns: Sequence[ColumnExpressions] = (),
    duplicate_candidates: str | None = _ALL_ROWS,
) -> dict[str, NDArray[Any]]:
    """Return an array for each of `expressions` over a sample of the filtered rows, in random order, with nulls masked.

    Args:
        dataset: The data set to sample.
        expressions: The SQL to evaluate, by result name. The sample depends on their values and their order, so use
            `number_sql` and `key_sql`, whose values are the same in every file format.
        size: The maximum number of rows.
        seed: The seed of the priorities.
        columns: The columns whose cleaned cells `expressions` refer to.
        duplicate_candidates: A relation that contains at least every row whose values equal those of another row, or
            None if there is no such row. It does not change the sample, but avoids grouping all the rows.
    """
    if duplicate_candidates == _ALL_ROWS:
        duplicate_candidates = dataset.filtered_relation
    value_aliases = ", ".join(f"value_{index}" for index in range(len(expressions)))
    select_list = ", ".join(f"{sql} AS value_{index}" for index, sql in enumerate(expressions.values()))

    def build_hashed_relation(relation: str) -> str:
        values = f"SELECT {select_list} FROM {build_cleaning_query(relation, columns)}"
        return f"(SELECT *, HASH({value_aliases}) AS row_hash FROM ({values}))"

    subqueries = []
    unique_rows = build_hashed_relation(dataset.filtered_relation)
    if duplicate_candidates:
        candidate_rows = build_hashed_relation(duplicate_candidates)
        copy_counts = f"(SELECT row_hash, COUNT(*) AS copy_count FROM {candidate_rows} GROUP BY 1)"
        unique_rows = f"{unique_rows} LEFT JOIN {copy_counts} USING (row_hash) WHERE copy_count IS NULL"
        sampled_copies = dataset.engine.materialize_query(
            f"{_select_copy_priorities(copy_counts, seed)} ORDER BY priority, row_hash LIMIT {size}"
        )
        subqueries.append(f"""
            SELECT {value_aliases}, row_hash, priority FROM {sampled_copies} JOIN (
                SELECT DISTINCT ON (row_hash) * FROM {candidate_rows}
                WHERE row_hash IN (SELECT row_hash FROM {sampled_copies})
            ) USING (row_hash)""")
    if duplicate_candidates != dataset.filtered_relation:
        first_copy_priority = _build_priority("CAST(0 AS BIGINT)", seed)
        subqueries.append(f"SELECT {value_aliases}, row_hash, {first_copy_priority} AS priority FROM {unique_rows}")
    query = f"SELECT {value_aliases} FROM ({' UNION ALL '.join(subqueries)}) ORDER BY priority, row_hash LIMIT {size}"
    return dict(zip(expressions, dataset.engine.fetch_arrays(query), strict=True))


def _select_copy_priorities(copy_counts: str, seed: int) -> str:
    """Return a query that expands each `row_hash` of the relation `copy_counts` to `copy_count` priorities."""
    chunk_start = f"chunk_index * {_COPIES_PER_CHUNK}"
    chunk_size = f"LEAST(copy_count - {chunk_start}, {_COPIES_PER_CHUNK})"
    chunk_count = f"CAST(FLOOR((copy_count - 1) / {_COPIES_PER_CHUNK}) AS BIGINT) + 1"
    return f"""
        SELECT row_hash, {_build_priority(f"{chunk_start} + index_in_chunk", seed)} AS priority FROM (
            SELECT row_hash, chunk_index, UNNEST(RANGE({chunk_size})) AS index_in_chunk FROM (
                SELECT row_hash, copy_count, UNNEST(RANGE({chunk_count})) AS chunk_index FROM {copy_counts}))"""


def _build_priority(copy_index_sql: str, seed: int) -> str:
    return f"HASH(HASH(row_hash, {copy_index_sql}, {seed}))"
