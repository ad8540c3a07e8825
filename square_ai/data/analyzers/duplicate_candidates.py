"""Searches for duplicates by hash, so that only rows with a repeated hash are compared in full."""

from collections.abc import Sequence

from square_ai.data.backends.protocol import Engine
from square_ai.data.preprocessing.column_expressions import build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset


def select_duplicate_candidates(engine: Engine, relation: str, expressions: Sequence[str]) -> str | None:
    """Return the rows of `relation` whose hash of `expressions` repeats, or None if it is known that none does.

    Grouping only these rows by `expressions` needs far less memory than grouping all rows.
    """
    row_hash = f"HASH({', '.join(expressions)})"
    duplicate_hashes = engine.find_duplicate_hashes(row_hash, relation)
    if duplicate_hashes is None:  # The engine has no fast path for this input.
        hash_query = f"SELECT {row_hash} AS row_hash FROM {relation} GROUP BY 1 HAVING COUNT(*) > 1"
    elif duplicate_hashes:
        # One string literal is parsed much faster than a list literal.
        hash_list = ",".join(map(str, duplicate_hashes))
        hash_query = f"SELECT CAST(UNNEST(STRING_SPLIT('{hash_list}', ',')) AS UBIGINT) AS row_hash"
    else:
        return None
    hash_table = engine.materialize_query(hash_query)
    return f"(SELECT * FROM {relation} WHERE {row_hash} IN (SELECT row_hash FROM {hash_table}))"


def count_repeated_ids(dataset: OpenDataset, column_name: str | None) -> int:
    """Return the number of rows whose identifier in `column_name` occurs in an earlier row; 0 without that column."""
    if not dataset.has_column(column_name):
        return 0
    engine = dataset.engine
    column = dataset.get_untyped_column(dataset.columns[str(column_name)])
    rows = build_cleaning_query(dataset.filtered_relation, [column])
    identifiers = f"(SELECT {column.identifier_sql} AS identifier FROM {rows})"
    if not dataset.is_reparsed_per_query and engine.find_duplicate_hashes("HASH(identifier)", identifiers) == []:
        return 0
    ((repeat_count,),) = engine.fetch_rows(f"SELECT COUNT(identifier) - COUNT(DISTINCT identifier) FROM {identifiers}")
    return int(repeat_count)
