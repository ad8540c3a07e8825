"""Reading a stored record."""

import json
from os import PathLike
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records.migrations import Migrations, migrate_record
from square_ai.settings import FrozenModel

_RecordT = TypeVar("_RecordT", bound=FrozenModel)


def read_record(
    path: str | PathLike[str], model: type[_RecordT], *, filename: str, command: str, migrations: Migrations
) -> _RecordT:
    """Parse the JSON file at `path` as `model`, after applying the `migrations` that its format needs.

    `filename` is the file's usual name and `command` the subcommand that writes it. Both appear in error messages.
    """
    advice = Message("record_errors.advice", filename=filename, command=command)
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(
            Message("record_errors.unreadable", path=path, details=error.strerror, advice=advice)
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(Message("record_errors.invalid_json", path=path, details=error, advice=advice)) from None
    if isinstance(content, dict):
        version = content.get("format")
        if isinstance(version, int) and version > model.model_fields["format"].default:
            raise InputError(Message("record_errors.newer_format", path=path, version=version))
        content = migrate_record(content, migrations)
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or Message("record_errors.top_level")
        raise InputError(
            Message("record_errors.invalid", path=path, location=location, details=first_error["msg"], advice=advice)
        ) from None
