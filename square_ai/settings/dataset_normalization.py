"""Normalizing the forms of the `data` setting to named data sets, with the in-memory tables split off."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

from square_ai.messages import Message
from square_ai.settings.dataset_settings import DatasetSettings
from square_ai.settings.validation_errors import KeyPath, describe_value

DEFAULT_DATASET_NAME = "data"


@dataclass
class NormalizedDatasets:
    """The data sets by name: their settings before validation, and the tables that were passed in place of a path."""

    entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    frames: dict[str, Any] = field(default_factory=dict)
    prediction_frames: dict[str, Any] = field(default_factory=dict)
    issues: list[tuple[KeyPath, Message]] = field(default_factory=list)

    def add_dataset(self, name: str, source: Any, shared_settings: Mapping[str, Any]) -> None:
        """Add the data set `name`, whose `source` is a path, a table or a mapping with `path`."""
        entry = self._normalize_source(name, source, ("data", name), self.frames) | dict(shared_settings)
        if entry.get("predictions") is not None:
            key_path = ("data", name, "predictions")
            entry["predictions"] = self._normalize_source(name, entry["predictions"], key_path, self.prediction_frames)
        self.entries[name] = entry

    def _normalize_source(self, name: str, source: Any, key_path: KeyPath, frames: dict[str, Any]) -> dict[str, Any]:
        """Return `source` as a mapping of settings. An in-memory table is stored in `frames` under `name` instead."""
        entry = dict(source) if isinstance(source, Mapping) else {"path": source}
        path_or_table = entry.pop("path", None)
        if isinstance(path_or_table, str | PathLike) and path_or_table != "":
            entry["path"] = fspath(path_or_table)
        # pandas, Polars and Arrow all implement this protocol, so none of them has to be imported.
        elif hasattr(type(path_or_table), "__arrow_c_stream__") or is_spark_dataframe(path_or_table):
            frames[name] = path_or_table
        elif path_or_table is None:
            self.issues.append((key_path, Message("settings.missing_path")))
        else:
            cause = Message("settings.invalid_source", actual=describe_value(path_or_table))
            self.issues.append(((*key_path, "path") if isinstance(source, Mapping) else key_path, cause))
        return entry


def is_spark_dataframe(table: Any) -> bool:
    """Return whether `table` is a Spark DataFrame, without importing pyspark."""
    return any(cls.__name__ == "DataFrame" and cls.__module__.startswith("pyspark.") for cls in type(table).__mro__)


def normalize_datasets(data: Any, shared_settings: Mapping[str, Any]) -> NormalizedDatasets:
    """Normalize `data`, a single source or a mapping of named ones, and apply `shared_settings` to each."""
    datasets = NormalizedDatasets()
    sources = {DEFAULT_DATASET_NAME: data} if _is_single_source(data) else data
    for name, source in sources.items():
        if name in DatasetSettings.model_fields:
            datasets.issues.append((("data", name), Message("settings.reserved_dataset_name")))
        else:
            datasets.add_dataset(str(name), source, shared_settings)
    return datasets


def _is_single_source(data: Any) -> bool:
    if not isinstance(data, Mapping) or "path" in data:
        return True
    return bool(data) and data.keys() <= DatasetSettings.model_fields.keys()
