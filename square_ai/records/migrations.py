"""Upgrading the stored records of earlier formats, as parsed JSON.

Format 2 adds `messages`, the codes beside each text. Text of format 1 has none, and loads as verbatim messages.
It also adds the metadata of each measure to its definition, and `has_simpsons_paradox` to a measurement.
"""

from collections.abc import Callable, Mapping
from typing import Any

from square_ai.records.format_1_definitions import upgrade_definition
from square_ai.records.measure_ids import CONDITIONAL_STATISTICAL_PARITY

StoredRecord = dict[str, Any]
Migrations = Mapping[int, Callable[[StoredRecord], StoredRecord]]
"""By a format's number, the function that upgrades a record of that format to the next."""


def migrate_record(record: StoredRecord, migrations: Migrations) -> StoredRecord:
    """Return `record` in the newest format that `migrations` lead to."""
    while isinstance(version := record.get("format"), int) and version in migrations:
        record = migrations[version](record) | {"format": version + 1}
    return record


def _upgrade_evaluation_from_format_1(evaluation: StoredRecord) -> StoredRecord:
    upgraded = dict(evaluation)
    for name, upgrade_entry in (("definitions", upgrade_definition), ("measurements", _upgrade_measurement)):
        if isinstance(entries := evaluation.get(name), list):
            upgraded[name] = [upgrade_entry(entry) for entry in entries]
    return upgraded


def _upgrade_measurement(measurement: Any) -> Any:
    """Return `measurement` with `has_simpsons_paradox`, which format 1 stated only in the text of `remark`."""
    if not isinstance(measurement, dict) or measurement.get("measure") != CONDITIONAL_STATISTICAL_PARITY:
        return measurement
    if "Simpson's paradox" not in str(measurement.get("remark")):
        return measurement
    return measurement | {"has_simpsons_paradox": True}


def _upgrade_study_from_format_1(study: StoredRecord) -> StoredRecord:
    """Return `study` with the `input_attributes` of each series, whose only arm had the study's `features`."""
    try:
        feature_keys = {feature.casefold() for feature in study["features"]}
        all_series = [
            series | {"input_attributes": [name for name in series["attributes"] if name.casefold() in feature_keys]}
            for series in study["series"]
        ]
    except (AttributeError, KeyError, TypeError):
        return study  # Validation reports the malformed field.
    return study | {"series": all_series}


EVALUATION_MIGRATIONS: Migrations = {1: _upgrade_evaluation_from_format_1}
STUDY_MIGRATIONS: Migrations = {1: _upgrade_study_from_format_1}
