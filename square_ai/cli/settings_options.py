"""Command-line options for the settings keys that have a simple value."""

import inspect
from collections.abc import Callable, Iterable
from functools import update_wrapper
from typing import Annotated, Any

import typer

_Command = Callable[..., None]


def _make_option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text, show_default=False)


_ANNOTATIONS_BY_KEY = {
    "label": Annotated[str | None, _make_option("COLUMN", "The true outcome.")],
    "prediction": Annotated[str | None, _make_option("COLUMN", "The model's decision.")],
    "score": Annotated[str | None, _make_option("COLUMN", "The model's score.")],
    "cutoff": Annotated[float | None, _make_option("NUMBER", "The lowest score that is a positive prediction.")],
    "positive": Annotated[str | None, _make_option("VALUE", "The label that counts as positive.")],
    "favorable": Annotated[str | None, _make_option("VALUE", "The outcome that people want.")],
    "sensitive": Annotated[list[str] | None, _make_option("COLUMNS", "The attributes to compare groups by: a,b.")],
    "id": Annotated[str | None, _make_option("COLUMN", "The identifier of a row.")],
    "subject_id": Annotated[str | None, _make_option("COLUMN", "The identifier of a person with several rows.")],
    "task": Annotated[str | None, _make_option("NAME", "classification (the default) or regression.")],
    "weight": Annotated[str | None, _make_option("COLUMN", "Each row's weight.")],
    "strata": Annotated[list[str] | None, _make_option("COLUMNS", "Factors that may justify a disparity: a,b.")],
    "period": Annotated[str | None, _make_option("COLUMN", "When the prediction was made.")],
    "decision": Annotated[str | None, _make_option("COLUMN", "The final decision, after any human review.")],
    "features": Annotated[list[str] | None, _make_option("COLUMNS", "The model's input columns: a,b.")],
    "where": Annotated[str | None, _make_option("CONDITION", "Audit only the rows that meet this SQL condition.")],
    "missing": Annotated[list[str] | None, _make_option("TEXT", "Text that marks a missing value; repeatable.")],
    "delimiter": Annotated[str | None, _make_option("CHARACTER", "The field separator.")],
    "encoding": Annotated[str | None, _make_option("NAME", "The file's encoding, such as cp1252.")],
    "decimal": Annotated[str | None, _make_option(".|,", "The decimal mark.")],
    "skip": Annotated[int | None, _make_option("LINES", "Lines above the header.")],
    "footer": Annotated[int | None, _make_option("ROWS", "Rows at the end that are not data, such as totals.")],
    "date_order": Annotated[str | None, _make_option("dmy|mdy", "Whether dates have their day or month first.")],
    "names": Annotated[list[str] | None, _make_option("COLUMNS", "Column names, for a file with no header.")],
    "sheet": Annotated[str | None, _make_option("NAME", "The workbook's sheet.")],
    "min_group": Annotated[int | None, _make_option("ROWS", "Smaller groups' outcomes are suppressed (default 5).")],
    "only": Annotated[list[str] | None, _make_option("LIST", "Run only these families or measures.")],
    "study": Annotated[str | None, _make_option("study.json", "A study whose forecasts the risks cite.")],
    "budget": Annotated[int | None, _make_option("ROWS", "Plan the best allocation of this many new rows.")],
    "engine": Annotated[str | None, _make_option("duckdb|spark", "Where the queries run (default duckdb).")],
    "memory_limit": Annotated[str | None, _make_option("SIZE", "Such as 2GB. What does not fit spills to disk.")],
}
_COMMA_SEPARATED_KEYS = ("sensitive", "names", "only", "strata", "features")

ALL_SETTINGS_KEYS = tuple(_ANNOTATIONS_BY_KEY)
READER_KEYS = ("where", "missing", "delimiter", "encoding", "decimal", "skip", "footer", "date_order", "names", "sheet")
"""The keys that control how a table is read."""


def add_settings_options(*keys: str) -> Callable[[_Command], _Command]:
    """Return a decorator that adds an option for each of the settings `keys` to a command.

    The command must have the signature `(argument, options..., **overrides)`. The new options are listed before its
    other options, and `overrides` receives those that the user passed.
    """

    def decorate_command(command: _Command) -> _Command:
        def invoke_command(**arguments: Any) -> None:
            overrides = {}
            for key in keys:
                value = arguments.pop(key)
                if value not in (None, []):
                    overrides[key] = _split_on_commas(value) if key in _COMMA_SEPARATED_KEYS else value
            command(**arguments, **overrides)

        # Typer reads a command's options from its signature.
        argument, *options, _ = inspect.signature(command).parameters.values()
        new_options = [argument.replace(name=key, default=None, annotation=_ANNOTATIONS_BY_KEY[key]) for key in keys]
        vars(invoke_command)["__signature__"] = inspect.Signature([argument, *new_options, *options])
        return update_wrapper(invoke_command, command, assigned=("__name__", "__doc__"))

    return decorate_command


def _split_on_commas(option_values: Iterable[str]) -> list[str]:
    """Return the non-empty items of a repeatable option, each of whose values is a comma-separated list."""
    items = (item.strip() for option_value in option_values for item in option_value.split(","))
    return [item for item in items if item]
