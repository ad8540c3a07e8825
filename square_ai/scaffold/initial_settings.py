"""The steps of `init`: inspect the table, infer the roles, and write the settings file and its JSON Schema."""

import os
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from square_ai.data.analyzers.column_statistics import ColumnStatistics, compute_column_statistics
from square_ai.data.readers.header_detection import TableLayoutError
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.scaffold.role_inference import ColumnRoles, infer_roles
from square_ai.scaffold.settings_template import SCHEMA_FILENAME, find_unfilled_keys, render_settings
from square_ai.settings import Settings, load_request

_LayoutSettings = dict[str, str | int]


class InitialSettings(NamedTuple):
    """What `write_initial_settings` inferred, and what it could not."""

    layout: _LayoutSettings
    """The inferred values among `sheet`, `skip` and `footer`."""
    roles: ColumnRoles
    unfilled_keys: list[str]
    """The keys that the user must fill in."""


class _InspectedTable(NamedTuple):
    settings: Settings
    """The user's overrides together with `layout`."""
    layout: _LayoutSettings
    columns: list[ColumnStatistics]


def write_initial_settings(data_path: str, overrides: Mapping[str, Any], settings_path: Path) -> InitialSettings:
    """Write the settings for the table at `data_path` to `settings_path`, which must not exist.

    `overrides` holds settings by key, which take precedence over the inferred ones.
    """
    if settings_path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(Message("scaffold.invalid_extension", path=settings_path))
    # Checked before the scan, which can be slow.
    if settings_path.exists():
        raise InputError(Message("scaffold.file_exists", path=settings_path))
    table = _inspect_table({"data": data_path, **overrides})
    roles = infer_roles(table.columns, table.settings)
    text = render_settings(
        data_path=_make_relative_data_path(data_path, settings_path),
        columns=table.columns,
        roles=roles,
        settings=table.settings,
        inferred_keys=table.layout.keys(),
    )
    _write_new_file(settings_path, text)
    _copy_schema(settings_path.with_name(SCHEMA_FILENAME))
    return InitialSettings(table.layout, roles, find_unfilled_keys(roles, table.settings))


def _inspect_table(overrides: Mapping[str, Any]) -> _InspectedTable:
    """Compute the column statistics, retrying with the settings that each `TableLayoutError` suggests.

    An audit never guesses a sheet, a title or a total. `init` does, because the user reviews the file that it writes.
    """
    layout: _LayoutSettings = {}
    while True:
        request = load_request(None, {**overrides, **layout})
        try:
            return _InspectedTable(request.settings, layout, compute_column_statistics(request))
        except TableLayoutError as error:
            is_already_set = any(key in overrides or key in layout for key in error.suggested_settings)
            if not error.suggested_settings or is_already_set:
                raise
            layout |= error.suggested_settings


def _make_relative_data_path(data_path: str, settings_path: Path) -> str:
    """Return `data_path` relative to the directory of `settings_path`, or unchanged if it is absolute."""
    expanded_path = Path(data_path).expanduser()
    if expanded_path.is_absolute():
        return data_path
    return Path(os.path.relpath(expanded_path.absolute(), settings_path.resolve().parent)).as_posix()


def _write_new_file(path: Path, text: str) -> None:
    """Create `path` with `text`. Raises `InputError` if it exists or cannot be written."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(Message("scaffold.file_exists", path=path)) from None
    except OSError as error:
        raise InputError(Message("scaffold.unwritable_file", path=path, reason=error.strerror)) from None


def _copy_schema(target_path: Path) -> None:
    """Copy the JSON Schema of the settings to `target_path`, unless that exists or cannot be written.

    Editors use it for key completion, and the audit does not need it. A copy, unlike a path into this installation,
    also works on a colleague's machine.
    """
    schema = (files("square_ai.schemas") / SCHEMA_FILENAME).read_bytes()
    with suppress(OSError), target_path.open("xb") as file:
        file.write(schema)
