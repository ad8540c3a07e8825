"""The comment at the end of an initial `audit.yaml` that lists the table's columns."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from square_ai.data.analyzers.column_statistics import ColumnStatistics
from square_ai.data.readers.input_limits import MAX_NUMERIC_GROUPS
from square_ai.messages import Message
from square_ai.scaffold.yaml_formatting import format_comment, format_value

_MAX_NAME_WIDTH = 40
_MAX_REPEATED_DESCRIPTIONS = 10
"""If more consecutive columns than this repeat a column's description, they are collapsed into its line."""


def iter_inventory_lines(columns: Sequence[ColumnStatistics]) -> Iterator[str]:
    """Yield comment lines with the row count, and with the name and the description of each of `columns`."""
    name_width = min(max(len(format_value(column.name)) for column in columns), _MAX_NAME_WIDTH)

    def format_column_line(name: str, description: Message) -> str:
        return format_comment(f"  {name:{name_width}}  {description}")

    yield format_comment(Message("scaffold.inventory_heading", row_count=columns[0].row_count))
    for description, similar_columns in groupby(columns, key=_describe_column):
        names = [format_value(column.name) for column in similar_columns]
        repeat_count = len(names) - 1
        if repeat_count > _MAX_REPEATED_DESCRIPTIONS:
            collapsed_description = Message(
                "scaffold.collapsed_columns", description=description, column_count=repeat_count, last_name=names[-1]
            )
            yield format_column_line(names[0], collapsed_description)
        else:
            yield from (format_column_line(name, description) for name in names)


def _describe_column(column: ColumnStatistics) -> Message:
    """Return the type of `column` and, where they apply, its distinct count, missing ratio and placeholders."""
    properties: list[str] = [column.column_type]
    if column.value_counts and (column.column_type != "number" or len(column.value_counts) <= MAX_NUMERIC_GROUPS):
        properties.append(Message("scaffold.distinct_count", count=len(column.value_counts)))
    if column.missing_count and column.column_type != "empty":
        properties.append(Message("scaffold.missing_ratio", ratio=column.missing_count / column.row_count))
    if column.placeholders:
        properties.append(Message("scaffold.column_placeholders", placeholders=format_value(column.placeholders)))
    return Message("scaffold.column_description", properties=properties)
