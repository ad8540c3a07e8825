"""The Typer declarations of the arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

SourceArgument = Annotated[str, typer.Argument(metavar="audit.yaml|DATA", help="The settings file, or a table.")]
OutputDirectoryOption = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The output directory.")]
TemplateDirectoryOption = Annotated[
    Path | None, typer.Option("--templates", metavar="DIR", help="Templates that override the built-in ones.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="module:name", help="A model to import and probe. This runs its code.")
]
