"""The settings that locate a data set and say how to parse it."""

from typing import Literal

from pydantic import Field, field_validator

from square_ai.messages import Message
from square_ai.settings.field_types import CoercedString, SettingsSection, StringList

TRAINING_DATASET_NAME = "train"


class SourceSettings(SettingsSection):
    """A table's path and its parse options."""

    path: CoercedString | None = Field(None, description="Absent for a table that was passed in memory.")
    delimiter: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    skip: int = Field(0, ge=0, description="Lines above the header.")
    footer: int | None = Field(None, ge=0, description="Rows at the end that are not data, such as totals.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="Whether 01/02/2024 has its day or month first.")
    names: StringList | None = Field(None, description="Column names, for a file with no header.")
    sheet: CoercedString | None = None

    @field_validator("delimiter")
    @classmethod
    def _normalize_delimiter(cls, delimiter: str) -> str:
        if delimiter in ("\\t", "tab"):
            return "\t"
        if len(delimiter) != 1:
            raise ValueError(Message("settings.invalid_delimiter"))
        return delimiter


class DatasetSettings(SourceSettings):
    where: str | None = Field(None, description="One SQL condition that the audited rows meet.")
    missing: StringList = ()
    predictions: SourceSettings | None = Field(
        None, description="The model's outputs in a table of their own, joined on `id`."
    )
    sampling: CoercedString | None = Field(None, description="How the rows were drawn.")
    collected: CoercedString | None = Field(None, description="When the rows were drawn.")
