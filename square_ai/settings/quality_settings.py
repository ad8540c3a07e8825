"""The settings that declare what valid data looks like: columns, rules and reference tables."""

import datetime
import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from square_ai.messages import Message
from square_ai.settings.dataset_settings import SourceSettings
from square_ai.settings.field_types import CoercedString, NameList, SettingsSection, StringList, coerce_to_list

_SECONDS_PER_UNIT = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800, "year": 31_557_600}
_DATE_DIRECTIVE = "%[YymdbBHIMSp]"
_POPULATION_SUM_TOLERANCE = 0.011
"""Published shares are rounded, so they may add up to 99% or 101%."""


def parse_duration_seconds(duration: str) -> float:
    """Return the seconds in a `duration` such as "30 days"."""
    match = re.fullmatch(rf"(\d{{1,9}}(?:\.\d+)?) *({'|'.join(_SECONDS_PER_UNIT)})s?", duration)
    if not match:
        raise ValueError(Message("settings.invalid_duration"))
    amount, unit = match.groups()
    return float(amount) * _SECONDS_PER_UNIT[unit]


def _validate_duration(text: str) -> str:
    parse_duration_seconds(text)
    return text


DurationString = Annotated[CoercedString, AfterValidator(_validate_duration)]


class ColumnSettings(SettingsSection):
    description: CoercedString | None = Field(None, description="What it means, with its unit.")
    type: Literal["number", "integer", "text", "date", "boolean"] | None = None
    format: CoercedString | None = Field(
        None, description="An RE2 pattern for the whole cell, or a date format like %Y-%m-%d."
    )
    decimals: int | None = Field(None, ge=0, le=12, description="The decimal places that numbers are recorded to.")
    max_age: DurationString | None = Field(None, description="How old a date may be.")
    after: CoercedString | None = Field(
        None, description="The column with the date of the event that `max_delay` starts at."
    )
    max_delay: DurationString | None = Field(None, description="How long `after` the event this date may be.")
    values: StringList | None = None
    missing: StringList = ()
    recode: dict[CoercedString, CoercedString] = {}
    bands: Annotated[tuple[float, ...], BeforeValidator(coerce_to_list)] | None = Field(None, min_length=1)
    min: float | None = None
    max: float | None = None
    population: dict[CoercedString, Annotated[float, Field(gt=0, le=1)]] | None = None
    exempt: dict[CoercedString, CoercedString] = Field(
        {}, description="Groups that decide no verdict, each with the reason."
    )
    reason: CoercedString | None = Field(None, description="Why values are recoded, pooled or banded.")
    source: CoercedString | None = Field(None, description="Where a sensitive attribute comes from.")
    legal_basis: CoercedString | None = Field(None, description="What allows a sensitive attribute to be processed.")

    @field_validator("bands")
    @classmethod
    def _check_bands_increase(cls, bands: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if bands and any(low >= high for low, high in pairwise(bands)):
            raise ValueError(Message("settings.bands_not_increasing"))
        return bands

    @field_validator("population")
    @classmethod
    def _check_population_sum(cls, shares: dict[str, float] | None) -> dict[str, float] | None:
        if shares is not None and abs(sum(shares.values()) - 1) > _POPULATION_SUM_TOLERANCE:
            raise ValueError(Message("settings.population_sum", total=sum(shares.values())))
        return shares

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(Message("settings.min_above_max"))
        return self

    @model_validator(mode="after")
    def _check_settings_fit_type(self) -> Self:
        if (self.after is None) != (self.max_delay is None):
            raise ValueError(Message("settings.incomplete_delay"))
        if self.date_format and "%" in re.sub(_DATE_DIRECTIVE, "", self.date_format):
            raise ValueError(Message("settings.unsupported_date_directive"))
        if self.type not in (None, "date") and (self.date_format or self.max_age or self.after):
            raise ValueError(Message("settings.date_settings_on_other_type", type_name=self.type))
        if self.declared_type not in (None, "number") and self.has_numeric_settings:
            raise ValueError(Message("settings.numeric_settings_on_other_type"))
        return self

    @property
    def date_format(self) -> str | None:
        """`format` if it is a date format, and None if it is absent or a regular expression."""
        return self.format if self.format and re.search(_DATE_DIRECTIVE, self.format) else None

    @property
    def has_numeric_settings(self) -> bool:
        return any(setting is not None for setting in (self.bands, self.min, self.max, self.decimals))

    @property
    def declared_type(self) -> Literal["number", "text", "date", "boolean"] | None:
        """The type that the cells are parsed as, in place of the inferred one."""
        if self.date_format:
            return "date"
        return "number" if self.type == "integer" else self.type


class RuleSettings(SettingsSection):
    check: CoercedString = Field(description="One SQL condition that each row must meet.")
    when: CoercedString | None = Field(None, description="One SQL condition for the rows that the rule is about.")
    regulatory: bool = Field(False, description="A law, standard or contract demands it.")
    reason: CoercedString | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_bare_condition(cls, rule: Any) -> Any:
        return {"check": rule} if isinstance(rule, str) else rule


def _expand_to_identity_mapping(entries: Any) -> Any:
    """Return a string or a list of strings as a mapping of each to itself. Anything else is unchanged."""
    names = [entries] if isinstance(entries, str) else entries
    is_string_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    return {name: name for name in names} if is_string_list else entries


_ColumnPairs = Annotated[dict[CoercedString, CoercedString], BeforeValidator(_expand_to_identity_mapping)]


class ReferenceSettings(SourceSettings):
    """A reference table that the data is checked against. Each column of the data is paired with its name there."""

    path: CoercedString
    missing: StringList = ()
    keys: _ColumnPairs = Field(min_length=1, description="The columns that find a row in it.")
    verifies: _ColumnPairs = Field({}, description="The columns whose true values it holds, for some of the rows.")
    dataset: CoercedString | None = Field(None, description="The one data set that it is for.")


class ProvenanceSettings(SettingsSection):
    column: CoercedString = Field(description="The column that says where each row comes from.")
    trusted: StringList = Field((), description="The sources that count as credible.")


class QualityParameters(SettingsSection):
    category_size: int = Field(100, ge=1)
    anonymity: int = Field(5, ge=2, description="The k of k-anonymity: a row in a smaller class is identifiable.")
    outlier_fence: float = Field(3, gt=0, description="How many interquartile ranges past a quartile outliers lie.")
    sample_rows: int = Field(
        50_000, ge=100, le=1_000_000, description="The maximum number of rows that a data measure samples."
    )
    sample_seed: int = Field(0, ge=0, lt=2**31)


class QualitySettings(SettingsSection):
    columns: dict[CoercedString, ColumnSettings] = {}
    rules: Annotated[dict[CoercedString, RuleSettings], BeforeValidator(_expand_to_identity_mapping)] = {}
    references: dict[CoercedString, ReferenceSettings] = {}
    quasi_identifiers: NameList = Field((), description="The columns that could single a person out together.")
    provenance: ProvenanceSettings | None = None
    as_of: datetime.date | None = Field(None, description="The day that `max_age` counts from; else the audit's.")

    def get_column_settings(self, name: str) -> ColumnSettings:
        """Return the settings of the column `name`, or the defaults if it has none."""
        return self.columns.get(name) or ColumnSettings()

    def list_quality_columns(self) -> list[tuple[str, str]]:
        """Return (column, setting) for each column that these settings refer to, other than the keys of `columns`."""
        columns = [(name, "quasi_identifiers") for name in self.quasi_identifiers]
        if self.provenance:
            columns.append((self.provenance.column, "provenance"))
        columns += [(column.after, "after") for column in self.columns.values() if column.after]
        for reference in self.references.values():
            columns += [(name, "references") for name in (*reference.keys, *reference.verifies)]
        return columns
