"""The `square-ai` command. To keep start-up fast, each subcommand imports the stages that it needs when it runs."""

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated, NoReturn

import typer

from square_ai.cli import (
    audit_commands,
    compare_command,
    init_command,
    lookup_commands,
    schema_command,
    signature_commands,
    study_command,
)
from square_ai.cli.console import ExitStatus, print_line
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.version import VERSION

app = typer.Typer(
    help="Audit an AI system against the ISO/IEC SQuaRE standards.",
    epilog="Exit status: 0 success, 1 the --fail-on gate or a verification failed, 2 invalid input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Rich's tracebacks can print local variables, which may contain rows of the data.
    pretty_exceptions_enable=False,
)
app.command("demo")(audit_commands.audit_demo)
app.command("init")(init_command.initialize_settings)
app.command("audit")(audit_commands.audit_source)
app.command("render")(audit_commands.render_dossier)
app.command("study")(study_command.run_study)
app.command("compare")(compare_command.compare_audits)
app.command("sign")(signature_commands.sign_dossier)
app.command("verify")(signature_commands.verify_dossier)
app.command("measures")(lookup_commands.list_measures)
app.command("standards")(lookup_commands.list_standards)
app.command("explain")(lookup_commands.explain_reference)
app.command("schema")(schema_command.print_schema)


def _print_version_and_exit(is_requested: bool) -> None:
    if is_requested:
        print_line(f"square-ai {VERSION}")
        raise typer.Exit


# Typer reads the global options from this signature. A docstring here would be help text.
@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version_and_exit)
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command in `sys.argv`, and exit with an `ExitStatus`."""
    _tune_runtime()
    # The encoding of a pipe may not be able to represent the characters of the data.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _handle_termination_signal)
    try:
        app(prog_name="square-ai")
    except InputError as error:
        print_line(Message("cli.error", error=error.message), to_stderr=True)
        sys.exit(ExitStatus.INVALID_INPUT)


def _tune_runtime() -> None:
    """Configure the garbage collector, pydantic and OpenBLAS, which saves a third of a small audit's run time.

    These settings affect the whole process, so the Python API leaves them to its caller.
    """
    # Imports and PDF layout allocate many objects but little garbage, and nothing needs collecting at exit.
    gc.set_threshold(200_000, 50, 50)
    atexit.register(gc.freeze)
    # Pydantic would scan every installed distribution for plugins, and the records use none.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Without a user's model all matrices are small, and OpenBLAS's threads would spin on cores that the engine needs.
    has_model = any(argument.startswith("--model") for argument in sys.argv)
    if not has_model:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _handle_termination_signal(signal_number: int, frame: FrameType | None) -> NoReturn:
    """Unwind the stack as Ctrl-C does, so that a cancelled job deletes the rows that it spilled to disk."""
    sys.exit(128 + signal_number)
