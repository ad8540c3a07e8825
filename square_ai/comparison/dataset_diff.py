"""Changes of the audited data sets: their names, sizes and hashes."""

from typing import NamedTuple

from square_ai.comparison.subject_keys import DatasetRenames
from square_ai.messages import Message
from square_ai.records import DatasetInfo, Evaluation
from square_ai.records.audit_diff import InputChange
from square_ai.settings import TRAINING_DATASET_NAME

_HASH_PREFIX_LENGTH = 12


class _DatasetFingerprint(NamedTuple):
    used_row_count: int
    read_row_count: int
    column_count: int
    hash_prefixes: tuple[str, ...]
    """Of the data file and of the predictions file, where they exist."""


def match_renamed_datasets(old: Evaluation, new: Evaluation) -> DatasetRenames:
    """Return a rename if exactly one data set was removed and one added, apart from the training set."""
    old_names = old.settings.data.keys() - {TRAINING_DATASET_NAME}
    new_names = new.settings.data.keys() - {TRAINING_DATASET_NAME}
    removed_names, added_names = old_names - new_names, new_names - old_names
    if len(removed_names) == len(added_names) == 1:
        return {removed_names.pop(): added_names.pop()}
    return {}


def list_unhashed_datasets(old: Evaluation, new: Evaluation, renames: DatasetRenames) -> tuple[str, ...]:
    """Return the names of the data sets that have no hash in one of the audits."""
    names = [renames.get(info.dataset, info.dataset) for info in (*old.inputs, *new.inputs) if not info.sha256]
    return tuple(dict.fromkeys(names))


def find_dataset_changes(old: Evaluation, new: Evaluation, renames: DatasetRenames) -> list[InputChange]:
    """Return a change for each data set that was added or removed, or has another size or hash."""
    old_fingerprints = {renames.get(info.dataset, info.dataset): _get_fingerprint(info) for info in old.inputs}
    new_fingerprints = {info.dataset: _get_fingerprint(info) for info in new.inputs}
    return [
        InputChange(
            kind="data",
            subject=name,
            old=_describe_fingerprint(old_fingerprints.get(name)),
            new=_describe_fingerprint(new_fingerprints.get(name)),
        )
        for name in old_fingerprints | new_fingerprints
        if old_fingerprints.get(name) != new_fingerprints.get(name)
    ]


def _get_fingerprint(info: DatasetInfo) -> _DatasetFingerprint:
    hash_prefixes = tuple(digest[:_HASH_PREFIX_LENGTH] for digest in (info.sha256, info.predictions_sha256) if digest)
    return _DatasetFingerprint(info.rows_used, info.rows_read, info.columns, hash_prefixes)


def _describe_fingerprint(fingerprint: _DatasetFingerprint | None) -> Message | None:
    if fingerprint is None:
        return None
    size = Message(
        "comparison.dataset_size",
        used_row_count=fingerprint.used_row_count,
        read_row_count=fingerprint.read_row_count,
        column_count=fingerprint.column_count,
    )
    hashes = [Message("comparison.dataset_hash", hash_prefix=prefix) for prefix in fingerprint.hash_prefixes]
    return Message("comparison.dataset_properties", properties=[size, *hashes])
