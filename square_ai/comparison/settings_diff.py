"""Changes of the settings, with a warning on each that can improve a result although the system is the same."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from square_ai.comparison.subject_keys import DatasetRenames
from square_ai.messages import Message
from square_ai.records import Evaluation, RiskLevel
from square_ai.records.audit_diff import InputChange
from square_ai.settings.risk_settings import RISK_LEVELS

_KeyPath = tuple[str, ...]

_MAX_LISTED_SHARED_ITEMS = 5

# What a change of each setting affects, as the suffix of a `comparison.affects_*` code.
_EFFECTS_BY_SETTING = {
    "sensitive": "groups",
    "min_group": "judged_groups",
    "cutoff": "predictions",
    "label": "outcomes",
    "prediction": "outcomes",
    "score": "outcomes",
    "positive": "outcomes",
    "favorable": "outcomes",
    "weight": "weights",
    "judge_by": "notions",
    "only": "measures",
    "rules": "rules",
    "references": "references",
    "not_applicable": "characteristics",
    "parameters": "parameters",
}
# Likewise for the keys of each named entry under `data` and `columns`.
_EFFECTS_BY_ENTRY_SETTING = {
    ("data", "where"): "rows",
    ("data", "missing"): "missing_values",
    ("columns", "missing"): "missing_values",
    ("columns", "bands"): "groups",
    ("columns", "recode"): "groups",
    ("columns", "exempt"): "judged_groups",
    ("columns", "values"): "expected_values",
    ("columns", "min"): "expected_values",
    ("columns", "max"): "expected_values",
    ("columns", "population"): "expected_values",
    ("columns", "type"): "expected_values",
    ("columns", "format"): "expected_values",
    ("columns", "max_age"): "expected_values",
    ("columns", "max_delay"): "expected_values",
}


def find_setting_changes(old: Evaluation, new: Evaluation, renames: DatasetRenames) -> list[InputChange]:
    """Return a change for each setting whose value differs, except `criteria`, which `criteria_diff` compares."""
    old_values, new_values = _flatten_settings(old, renames), _flatten_settings(new, {})
    changes = []
    for key_path in old_values | new_values:
        old_value, new_value = old_values.get(key_path), new_values.get(key_path)
        if old_value != new_value:
            change = InputChange(
                kind="setting",
                subject=".".join(key_path),
                old=_describe_value(old_value, counterpart=new_value),
                new=_describe_value(new_value, counterpart=old_value),
                warning=_find_loosened_rating(key_path, old, new) or _describe_effect(key_path),
            )
            changes.append(change)
    return changes


def _flatten_settings(evaluation: Evaluation, renames: DatasetRenames) -> dict[_KeyPath, Any]:
    """Return the JSON value of each setting of `evaluation` by its key path."""
    settings = evaluation.settings.model_dump(mode="json", exclude={"criteria"})
    settings["data"] = {renames.get(name, name): entry for name, entry in settings["data"].items()}
    return dict(_iter_leaves(settings))


def _iter_leaves(value: Any, key_path: _KeyPath = ()) -> Iterator[tuple[_KeyPath, Any]]:
    """Yield the key path and value of each leaf of nested dictionaries, except None and empty lists."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _iter_leaves(child, (*key_path, key))
    elif value not in (None, []):
        yield key_path, value


def _describe_value(value: Any, *, counterpart: Any) -> Message | None:
    """Return `value` as text, or None if it is unset.

    If it and `counterpart` are long lists, their shared items are only counted, so that the difference is visible.
    """
    if value is None:
        return None
    if isinstance(value, list) and isinstance(counterpart, list):
        distinct_items = [item for item in value if item not in counterpart]
        shared_count = len(value) - len(distinct_items)
        if shared_count > _MAX_LISTED_SHARED_ITEMS:
            if distinct_items:
                items = _format_json(distinct_items)
                return Message("comparison.distinct_and_shared_items", items=items, shared_count=shared_count)
            if len(counterpart) > shared_count:
                return Message("comparison.shared_items", shared_count=shared_count)
    return Message.from_text(value if isinstance(value, str) else _format_json(value))


def _format_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _find_loosened_rating(key_path: _KeyPath, old: Evaluation, new: Evaluation) -> Message | None:
    """Return a warning if the change at `key_path` lowers risk levels or tolerates higher ones, and otherwise None."""
    old_criteria, new_criteria = old.risk_criteria, new.risk_criteria
    if key_path == ("system", "impact") and (new.settings.system.impact or 0) < (old.settings.system.impact or 0):
        return Message("comparison.impact_lowered")
    if key_path == ("risk_criteria", "appetite") and _is_lower_level(old_criteria.appetite, new_criteria.appetite):
        return Message("comparison.appetite_raised")
    if key_path == ("risk_criteria", "matrix"):
        level_pairs = zip(chain(*old_criteria.matrix), chain(*new_criteria.matrix), strict=True)
        if any(_is_lower_level(new_level, old_level) for old_level, new_level in level_pairs):
            return Message("comparison.matrix_lowered")
    return None


def _is_lower_level(level: RiskLevel, reference_level: RiskLevel) -> bool:
    return RISK_LEVELS.index(level) < RISK_LEVELS.index(reference_level)


def _describe_effect(key_path: _KeyPath) -> Message | None:
    """Return what a change of the setting at `key_path` affects, or None if it cannot improve a result."""
    match key_path:
        case (section, _entry_name, key, *_) if (section, key) in _EFFECTS_BY_ENTRY_SETTING:
            effect = _EFFECTS_BY_ENTRY_SETTING[section, key]
        case (key, *_) if key in _EFFECTS_BY_SETTING:
            effect = _EFFECTS_BY_SETTING[key]
        case _:
            return None
    return Message(f"comparison.affects_{effect}")
