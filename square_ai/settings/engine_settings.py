"""The settings of the SQL engine."""

import re
from typing import Literal

from pydantic import Field, field_validator

from square_ai.messages import Message
from square_ai.settings.field_types import CoercedString, SettingsSection

DEFAULT_MEMORY_LIMIT = "4GB"
MIN_MEMORY_LIMIT = "500MB"


def parse_byte_size(size: str) -> int:
    """Return the bytes in a `size` such as "2GB" (powers of 1000) or "2GiB" (powers of 1024)."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([KMGTP])(I?)B?", size.strip().upper())
    if not match:
        raise ValueError(Message("settings.invalid_byte_size"))
    amount, prefix, binary_marker = match.groups()
    base = 1024 if binary_marker else 1000
    return int(float(amount) * base ** (1 + "KMGTP".index(prefix)))


class EngineSettings(SettingsSection):
    engine: Literal["duckdb", "spark"] = "duckdb"
    memory_limit: CoercedString | None = Field(
        None, description="Such as 2GB. Data beyond it spills to a private directory."
    )

    @field_validator("memory_limit")
    @classmethod
    def _check_memory_limit(cls, limit: str | None) -> str | None:
        if limit is not None and parse_byte_size(limit) < parse_byte_size(MIN_MEMORY_LIMIT):
            raise ValueError(Message("settings.memory_limit_too_low", min_limit=MIN_MEMORY_LIMIT))
        return limit

    @property
    def memory_limit_bytes(self) -> int:
        return parse_byte_size(self.memory_limit or DEFAULT_MEMORY_LIMIT)
