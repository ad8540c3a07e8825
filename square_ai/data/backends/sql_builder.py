"""Builders of SQL fragments.

Text from the settings enters a query only as a quoted literal. Column names never do: queries use generated aliases.
"""

from collections.abc import Iterable, Sequence

SQL_DIALECT = "duckdb"
"""The dialect that queries are written in. Other engines translate from it."""


def quote_literal(text: str) -> str:
    """Return `text` as a SQL string literal, without NUL characters."""
    escaped_text = text.replace("\0", "").replace("'", "''")
    return f"'{escaped_text}'"


def quote_literals(texts: Iterable[str]) -> str:
    """Return `texts` as comma-separated SQL string literals."""
    return ", ".join(map(quote_literal, texts))


def build_conditional_count(condition: str) -> str:
    """Return the SQL aggregate that counts the rows in which `condition` is true."""
    # With a FILTER clause, DuckDB's memory use is quadratic in the number of aggregates.
    return f"COUNT(CASE WHEN {condition} THEN 1 END)"


def build_conjunction(conditions: Sequence[str]) -> str:
    """Return the SQL that joins `conditions` with AND, or TRUE if there are none.

    The expression is a balanced tree, because a chain of thousands of operands exceeds a parser's recursion limit.
    """
    if not conditions:
        return "TRUE"
    if len(conditions) == 1:
        return conditions[0]
    middle_index = len(conditions) // 2
    return f"({build_conjunction(conditions[:middle_index])} AND {build_conjunction(conditions[middle_index:])})"
