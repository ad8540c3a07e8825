"""Converting between Python values and the values of cells."""

import datetime
import re
from typing import Any

from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.comments import Comment

from square_ai.messages import Message

_CARRIAGE_RETURN_PATTERN = re.compile(r"(_x000D_|\r)\n?")
"""A carriage return, literal or as Excel escapes it, with any line feed that follows."""


def to_text(value: Any) -> str:
    """Return a cell's `value` as stripped text with `\\n` line breaks, or "" for None.

    A datetime at midnight is formatted as a date, and a whole float as an integer.
    """
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(getattr(value, "text", value))  # openpyxl represents an array formula as an object with a `text`.
    return _CARRIAGE_RETURN_PATTERN.sub("\n", text).strip()


def to_match_key(value: Any) -> str:
    """Return the text of `value`, case-folded and with single spaces, for matching names."""
    return " ".join(to_text(value).casefold().split())


def to_cell_value(value: Any) -> Any:
    """Return `value` as a cell can store it: a tuple joined by commas, control characters escaped, "" as None."""
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, str):
        return ILLEGAL_CHARACTERS_RE.sub(lambda match: repr(match[0])[1:-1], value) or None
    return value


def set_cell_value(cell: Any, value: Any) -> None:
    """Store `value` in `cell`. A string is stored as text, so `=1+1` is not a formula and `#N/A` is not an error."""
    cell.value = to_cell_value(value)
    if isinstance(cell.value, str):
        cell.data_type = "s"


def is_formula(cell: Any) -> bool:
    return bool(cell.data_type == "f")


def save_input_as_comment(cell: Any, user_input: str) -> None:
    """Append `user_input`, which is about to be overwritten, to the comment of `cell`."""
    note = Message("workbook.overwritten_input", text=user_input)
    cell.comment = Comment(f"{cell.comment.text}\n{note}" if cell.comment else note, author="square-ai")
