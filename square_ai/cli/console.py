"""The command's interface to the terminal: printed lines, progress and the exit status."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

import typer

from square_ai.messages import Message

WARNING_COLOR = "yellow"

_MAX_LINE_WIDTH = 110
_PROGRESS_LOG_DELAY_SECONDS = 3


class ExitStatus(IntEnum):
    SUCCESS = 0
    CHECK_FAILED = 1
    """The `--fail-on` gate or a verification failed."""
    INVALID_INPUT = 2


def escape_control_characters(text: str) -> str:
    """Return `text` with every control character but the line feed escaped, so that a terminal cannot execute it."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def print_line(text: str = "", *, to_stderr: bool = False) -> None:
    """Print `text` with its control characters escaped, and without wrapping it."""
    typer.echo(escape_control_characters(text), err=to_stderr)


def print_wrapped(
    text: str, *, indent: int = 0, hanging_indent: int = 0, bold: bool = False, color: str | None = None
) -> None:
    """Print `text` wrapped to the terminal's width, with its control characters escaped.

    Every line is indented by `indent` spaces, and each line after the first by `hanging_indent` more.
    """
    lines = textwrap.wrap(
        escape_control_characters(text),
        width=min(shutil.get_terminal_size().columns, _MAX_LINE_WIDTH),
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + hanging_indent),
        break_on_hyphens=False,
    )
    typer.secho("\n".join(lines), bold=bold, fg=color)


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """Yield an `on_step` callback that reports each step on stderr.

    A terminal shows a spinner. A log gets one line for each step that starts after `_PROGRESS_LOG_DELAY_SECONDS`.
    """
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Message("cli.starting")) as spinner:
            yield lambda step: spinner.update(Text(escape_control_characters(step)))
        return
    start_time = time.monotonic()

    def log_step(step: str) -> None:
        if time.monotonic() - start_time > _PROGRESS_LOG_DELAY_SECONDS:
            print_line(Message("cli.step_started", step=step), to_stderr=True)

    yield log_step
