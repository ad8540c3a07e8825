"""Formatting the lines of a commented YAML file."""

import json
import re
from typing import Any

_ENTRY_WIDTH = 30
"""An entry is padded to this width, which aligns the comments after it."""


def format_value(value: Any) -> str:
    """Return `value` as YAML on one line. A string that is not a simple word is quoted as JSON, which is valid YAML."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, str) and re.fullmatch(r"\w[\w./-]*", value) and value != "null":
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def format_entry(key: str, value: Any = None, *, comment: str | None = None, depth: int = 0) -> str:
    """Return the line `key: value  # comment`, nested `depth` levels deep. None omits the value or the comment."""
    entry = f"{key}:" if value is None else f"{key}: {format_value(value)}"
    line = _add_indentation(entry, depth)
    return f"{line:{_ENTRY_WIDTH}}  # {comment}" if comment else line


def format_comment(text: str, *, depth: int = 0) -> str:
    """Return each line of `text` as a comment, nested `depth` levels deep."""
    return "\n".join(_add_indentation(f"# {line}", depth) for line in text.split("\n"))


def _add_indentation(line: str, depth: int) -> str:
    return "  " * depth + line
