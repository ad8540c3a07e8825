"""Field types that accept the shorthands that people write, and the base classes of all models."""

from datetime import date
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from square_ai.messages import Message


def _coerce_to_string(value: Any) -> Any:
    """Return a scalar `value` as it would be written in YAML. Anything else is left for validation to reject."""
    if getattr(value, "ndim", None) == 0:  # a NumPy scalar
        value = value.item()
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date | PurePath) else value


def coerce_to_list(value: Any) -> Any:
    """Wrap a single `value` in a list. A string with an inner comma is ambiguous, and is rejected."""
    if isinstance(value, str) and "," in value.strip(","):
        raise ValueError(Message("settings.comma_in_list_item"))
    if isinstance(value, set | frozenset):  # Sorted, because a set's order differs from run to run.
        return sorted(value, key=str)
    return [value] if isinstance(value, str | int | float | dict | PurePath) else value


def _split_names(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return coerce_to_list(value)


CoercedString = Annotated[str, BeforeValidator(_coerce_to_string)]
StringList = Annotated[tuple[CoercedString, ...], BeforeValidator(coerce_to_list)]
NameList = Annotated[tuple[CoercedString, ...], BeforeValidator(_split_names)]
"""A list that may also be written as `a, b`, the way a flag takes it."""


class FrozenModel(BaseModel):
    # Building validators on first use keeps them out of the start-up time of commands that need few.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def with_changes(self, **changes: Any) -> Self:
        """Return a copy with `changes` to its fields. Unlike `model_copy`, it rejects a name that is not a field."""
        if unknown_names := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown_names)!r}.")
        return self.model_copy(update=changes)


class SettingsSection(FrozenModel):
    """A mapping of `audit.yaml`. A key with a null value counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _drop_null_entries(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            return {} if entries is None else entries
        return {key: value for key, value in entries.items() if value is not None or key not in cls.model_fields}
