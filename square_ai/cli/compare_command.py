"""The `compare` command."""

from pathlib import Path
from typing import Annotated

import typer

import square_ai
from square_ai.cli.console import WARNING_COLOR, print_line, print_wrapped
from square_ai.errors import InputError
from square_ai.messages import Message


def compare_audits(
    old_path: Annotated[Path, typer.Argument(metavar="OLD", help="An evaluation.json, or its directory.")],
    new_path: Annotated[
        Path | None, typer.Argument(metavar="NEW", help="Without it: what changed in OLD since the audit before it.")
    ] = None,
) -> None:
    """Show what changed between two audits. `render NEW --against OLD` makes it a chapter."""
    from square_ai.comparison import load_evaluation

    comparison = square_ai.compare(old_path, new_path) if new_path else load_evaluation(old_path).comparison
    if comparison is None:
        raise InputError(Message("cli.no_stored_comparison", path=old_path))
    if comparison.new_date < comparison.old_date:
        print_wrapped(Message("cli.audits_reversed", path=old_path), color=WARNING_COLOR)
    print_wrapped(comparison.headline, bold=True)
    for heading, lines in comparison.format_sections().items():
        print_line()
        print_wrapped(heading, bold=True)
        for line in lines:
            if line.code == "diff.warning":
                print_wrapped(line, indent=4, hanging_indent=4, color=WARNING_COLOR)
            else:
                print_wrapped(line, indent=2, hanging_indent=4)
