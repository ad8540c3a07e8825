"""The `schema` command."""

from enum import StrEnum
from typing import Annotated

import typer


class StoredFormat(StrEnum):
    """The formats that have a file `<value>.schema.json` in `square_ai.schemas`."""

    AUDIT = "audit"
    EVALUATION = "evaluation"
    MANIFEST = "manifest"
    REGISTER = "register"


def print_schema(format: Annotated[StoredFormat, typer.Argument(help="The file format.")] = StoredFormat.AUDIT) -> None:
    """Print the JSON Schema of audit.yaml, or of a file that an audit writes."""
    from importlib.resources import files

    schema_file = files("square_ai.schemas") / f"{format}.schema.json"
    typer.echo(schema_file.read_bytes(), nl=False)
