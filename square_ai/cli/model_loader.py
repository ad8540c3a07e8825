"""Importing the model that `--model` names. The command runs a user's code nowhere else."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from square_ai.errors import InputError
from square_ai.messages import Message


def import_model(reference: str) -> Any:
    """Return the object that `reference` names as `module:name`. The working directory is searched first."""
    sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:  # Importing the user's module can raise anything.
        message = Message("cli.model_import_failed", reference=reference, error_type=type(error).__name__, error=error)
        raise InputError(message) from None
