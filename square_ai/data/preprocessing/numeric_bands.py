"""Binning of a numeric column into groups, by the setting `bands`. Each band includes its lower edge."""

from collections.abc import Sequence
from itertools import pairwise

from square_ai.data.backends.sql_builder import quote_literal
from square_ai.data.preprocessing.column_expressions import ColumnExpressions


def format_band_names(edges: Sequence[float]) -> list[str]:
    """Return the `len(edges) + 1` group names for the ascending `edges`, such as `<25`, `25 to <65` and `≥65`."""
    edge_texts = [repr(float(edge)).removesuffix(".0") for edge in edges]
    inner_names = [f"{lower_edge} to <{upper_edge}" for lower_edge, upper_edge in pairwise(edge_texts)]
    return [f"<{edge_texts[0]}", *inner_names, f"≥{edge_texts[-1]}"]


def build_group_key(column: ColumnExpressions) -> str:
    """Return the SQL for a cell's group: its band if `column` has `bands`, else its key. Null means unknown."""
    edges = column.column_settings.bands
    if not edges:
        return column.key_sql
    *bounded_names, last_name = map(quote_literal, format_band_names(edges))
    # The exponent makes the literal a DOUBLE, and 17 decimals reproduce the edge exactly.
    branches = " ".join(
        f"WHEN {column.number_sql} < {upper_edge:.17e} THEN {name}"
        for upper_edge, name in zip(edges, bounded_names, strict=True)
    )
    return f"CASE {branches} WHEN {column.number_sql} IS NOT NULL THEN {last_name} END"
