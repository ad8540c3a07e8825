"""Reporting the keys that `init` marked with `FILL IN` and that still have no value."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from square_ai.cli.console import print_line
from square_ai.errors import InputError
from square_ai.messages import Message, join_lines

_UNFILLED_KEY_PATTERN = re.compile(r"\s*(?P<key>\w+):\s+# FILL IN: (?P<hint>.*)")


@contextmanager
def report_unfilled_settings(source: Path, overridden_keys: Collection[str]) -> Iterator[None]:
    """List the unfilled keys of `source` after the block: on stderr, or appended to an `InputError` that it raises.

    On its own, an audit reports only the first required key that is missing, and runs fewer measures if an optional
    one is. `overridden_keys` were passed as flags, and are not listed.
    """
    try:
        yield
    except InputError as error:
        if reminder := _describe_unfilled_keys(source, overridden_keys):
            raise InputError(join_lines([error.message, reminder])) from None
        raise
    if reminder := _describe_unfilled_keys(source, overridden_keys):
        print_line(reminder, to_stderr=True)


def _describe_unfilled_keys(source: Path, overridden_keys: Collection[str]) -> Message | None:
    """Return the line number and the hint of each unfilled key, or None if `source` has none or is not YAML."""
    if source.suffix.lower() not in (".yaml", ".yml"):
        return None
    try:
        lines = source.read_text(encoding="utf-8").splitlines()
    except (OSError, ValueError):
        return None  # The audit has already reported why the file is unreadable.
    entries = []
    for line_number, (line, next_line) in enumerate(pairwise([*lines, ""]), start=1):
        match = _UNFILLED_KEY_PATTERN.fullmatch(line)
        has_block_sequence = next_line.lstrip().startswith("- ")
        if match and match["key"] not in overridden_keys and not has_block_sequence:
            entries.append(Message("cli.unfilled_key", line_number=line_number, key=match["key"], hint=match["hint"]))
    return Message("cli.unfilled_keys", path=source, entries=entries) if entries else None
