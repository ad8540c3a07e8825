"""The `init` command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from square_ai.cli.console import print_line
from square_ai.cli.settings_options import READER_KEYS, add_settings_options
from square_ai.messages import Message

if TYPE_CHECKING:
    from square_ai.scaffold import InitialSettings

_DEFAULT_SETTINGS_PATH = Path("audit.yaml")
_OUTCOME_KEYS = ("label", "prediction", "score", "cutoff", "positive", "favorable", "sensitive", "id")


@add_settings_options(*_OUTCOME_KEYS, *READER_KEYS, "min_group")
def initialize_settings(
    data_path: Annotated[str, typer.Argument(metavar="DATA", help="The table to inspect.")],
    settings_path: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = _DEFAULT_SETTINGS_PATH,
    **overrides: Any,
) -> None:
    """Write a commented audit.yaml, inferred from the data. It never overwrites a file."""
    from square_ai.scaffold import write_initial_settings

    initial_settings = write_initial_settings(data_path, overrides, settings_path)
    print_line(Message("cli.settings_written", path=settings_path))
    _print_inferred_settings(initial_settings)
    command = shlex.join(["square-ai", "audit", str(settings_path)])
    if initial_settings.unfilled_keys:
        print_line(Message("cli.fill_in_and_run", keys=initial_settings.unfilled_keys, command=command))
    else:
        print_line(Message("cli.run_next", command=command))


def _print_inferred_settings(initial_settings: "InitialSettings") -> None:
    """Print a `key: value` line for each inferred layout setting and for each column role."""
    roles, no_column = initial_settings.roles, Message("cli.no_column_found")
    values: dict[str, str | int] = dict(initial_settings.layout)
    for role, column in roles.single_column_roles.items():
        values[role] = column.name if column else no_column
    values["sensitive"] = ", ".join(column.name for column in roles.sensitive) or no_column
    for key, value in values.items():
        print_line(f"  {key}: {value}")
