"""The text of an initial `audit.yaml`, section by section. A key that starts with `# ` is commented out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from square_ai.data.analyzers.column_statistics import ColumnStatistics
from square_ai.messages import Message
from square_ai.scaffold.column_heuristics import (
    get_age_band_edges,
    has_default_positive_class,
    is_categorical,
    select_age_band_edges,
)
from square_ai.scaffold.column_inventory import iter_inventory_lines
from square_ai.scaffold.role_inference import ColumnRoles
from square_ai.scaffold.yaml_formatting import format_comment, format_entry, format_value
from square_ai.settings import Settings

SCHEMA_FILENAME = "audit.schema.json"

_ATTESTATION_SUBJECTS = (
    "accessibility",
    "availability",
    "portability",
    "recoverability",
    "auditability",
    "transparency",
    "transparency (in use)",
    "intervenability",
    "classification of information",
    "protection of records",
    "privacy and protection of PII",
    "data masking",
    "data leakage prevention",
    "information backup",
    "monitoring activities",
    "test information",
)
"""The keys of `attestations` for the characteristics and controls that no table can measure."""


def render_settings(
    *,
    data_path: str,
    columns: Sequence[ColumnStatistics],
    roles: ColumnRoles,
    settings: Settings,
    inferred_keys: Collection[str],
) -> str:
    """Return the text of the settings file for the table at `data_path`.

    `settings` holds the user's overrides and the inferred layout, whose keys are `inferred_keys`.
    """
    criteria_guide = Message(
        "scaffold.model_criteria_guide" if roles.has_model_output else "scaffold.data_criteria_guide"
    )
    sections: list[Iterable[str]] = [
        [format_comment(f"yaml-language-server: $schema={SCHEMA_FILENAME}")],
        [format_comment(Message("scaffold.introduction"))],
        _iter_system_lines(roles),
        _iter_data_lines(data_path, columns, settings, inferred_keys),
        [*_iter_role_lines(roles), *_iter_outcome_lines(roles, settings)],
        _iter_sensitive_lines(roles, settings),
        [format_comment(Message("scaffold.constraints_guide"))],
        [format_comment(criteria_guide)],
        _iter_attestation_lines(),
        iter_inventory_lines(columns),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def find_unfilled_keys(roles: ColumnRoles, settings: Settings) -> list[str]:
    """Return the keys that apply to `roles`, that cannot be inferred from the data, and that `settings` lacks."""
    applicable_keys = []
    if roles.score and not roles.prediction:
        applicable_keys.append("cutoff")
    if roles.outcome and not has_default_positive_class(roles.outcome):
        applicable_keys.append("positive")
    if roles.has_model_output:
        applicable_keys.append("favorable")
    return [key for key in applicable_keys if getattr(settings, key) is None]


def _mark_unfilled(hint: Message) -> str:
    """Return `hint` with the marker by which `cli.unfilled_settings` finds a key that has no value."""
    return f"FILL IN: {hint}"


def _iter_system_lines(roles: ColumnRoles) -> Iterator[str]:
    yield format_entry("system")
    for key in ("name", "version", "purpose", "owner"):
        yield format_entry(key, depth=1)
    if roles.has_model_output:
        yield format_entry("model_id", comment=Message("scaffold.model_id_hint"), depth=1)
    yield format_entry("impact", comment=Message("scaffold.impact_hint"), depth=1)


def _iter_data_lines(
    data_path: str, columns: Sequence[ColumnStatistics], settings: Settings, inferred_keys: Collection[str]
) -> Iterator[str]:
    (dataset_settings,) = settings.data.values()
    yield format_comment(Message("scaffold.multiple_datasets_guide"))
    yield format_entry("data")
    yield format_entry("path", data_path, depth=1)
    for key, value in dataset_settings.model_dump(exclude_defaults=True, exclude={"path", "missing"}).items():
        comment = Message(f"scaffold.inferred_{key}") if key in inferred_keys else None
        yield format_entry(key, value, comment=comment, depth=1)
    yield from _iter_missing_value_lines(columns, declared_markers=dataset_settings.missing)
    yield format_entry("sampling", comment=Message("scaffold.sampling_hint"), depth=1)
    yield format_entry("collected", comment=Message("scaffold.collected_hint"), depth=1)


def _iter_missing_value_lines(columns: Sequence[ColumnStatistics], declared_markers: Sequence[str]) -> Iterator[str]:
    """Yield the key `missing`, and a comment that suggests the placeholders in `columns` that it does not list."""
    placeholders = list(dict.fromkeys(placeholder for column in columns for placeholder in column.placeholders))
    # A word such as "None" or "NA" can be a real category, so only symbols such as "?" are declared automatically.
    symbols = [placeholder for placeholder in placeholders if not re.search(r"\w", placeholder)]
    if declared_markers:
        yield format_entry("missing", declared_markers, depth=1)
    elif symbols:
        yield format_entry("missing", symbols, comment=Message("scaffold.missing_hint"), depth=1)
        placeholders = [placeholder for placeholder in placeholders if placeholder not in symbols]
    if placeholders:
        suggestion = Message("scaffold.possible_placeholders", placeholders=format_value(placeholders))
        yield format_comment(suggestion, depth=1)


def _iter_role_lines(roles: ColumnRoles) -> Iterator[str]:
    """Yield `id`, `label`, `prediction` and `score`. A role without a column is commented out."""
    for role, column in roles.single_column_roles.items():
        description = Message(f"scaffold.role_{role}")
        if column:
            yield format_entry(role, column.name, comment=description)
        else:
            yield format_entry(f"# {role}", comment=Message("scaffold.unassigned_role", description=description))


def _iter_outcome_lines(roles: ColumnRoles, settings: Settings) -> Iterator[str]:
    """Yield each of `cutoff`, `positive` and `favorable` that `settings` has, or that the user must fill in."""
    hints = {
        "cutoff": _append_score_range(Message("scaffold.cutoff_hint"), roles.score),
        "positive": _append_classes(Message("scaffold.positive_hint"), roles.outcome),
        "favorable": _append_classes(Message("scaffold.favorable_hint"), roles.outcome),
    }
    unfilled_keys = find_unfilled_keys(roles, settings)
    for key, hint in hints.items():
        value = getattr(settings, key)
        if value is not None:
            yield format_entry(key, value, comment=hint)
        elif key in unfilled_keys:
            yield format_entry(key, comment=_mark_unfilled(hint))


def _append_score_range(hint: Message, score: ColumnStatistics | None) -> Message:
    if score is None or not score.maximum:
        return hint
    return Message("scaffold.hint_with_score_range", hint=hint, minimum=score.minimum, maximum=score.maximum)


def _append_classes(hint: Message, outcome: ColumnStatistics | None) -> Message:
    if outcome is None or not is_categorical(outcome):
        return hint
    classes = [format_value(value) for value in sorted(outcome.value_counts or ())]
    return Message("scaffold.hint_with_classes", hint=hint, classes=classes)


def _iter_sensitive_lines(roles: ColumnRoles, settings: Settings) -> Iterator[str]:
    """Yield `sensitive`, any `min_group` that the user passed, and an entry of `columns` for each attribute."""
    sensitive_names = [column.name for column in roles.sensitive]
    yield format_entry("sensitive", sensitive_names, comment=Message("scaffold.sensitive_hint"))
    if candidate_names := [column.name for column in roles.possibly_sensitive]:
        yield format_comment(Message("scaffold.possibly_sensitive", columns=format_value(candidate_names)))
    if "min_group" in settings.model_fields_set:
        yield format_entry("min_group", settings.min_group)
    if roles.sensitive:
        yield format_entry("columns")
    for column in roles.sensitive:
        yield format_entry(format_value(column.name), depth=1)
        yield from _iter_grouping_lines(column, min_row_count=settings.parameters.category_size)
        yield format_entry("source", comment=Message("scaffold.source_hint"), depth=2)
        yield format_entry("legal_basis", comment=Message("scaffold.legal_basis_hint"), depth=2)


def _iter_grouping_lines(column: ColumnStatistics, min_row_count: int) -> Iterator[str]:
    """Yield the keys that define the groups of `column`: its age bands, its values, or `bands` to fill in."""
    if edges := select_age_band_edges(column, min_row_count):
        yield format_entry("bands", edges, comment=Message("scaffold.age_bands_hint", edge=edges[0]), depth=2)
        if dropped_edges := [edge for edge in get_age_band_edges(column) if edge not in edges]:
            yield format_comment(Message("scaffold.dropped_band_edges", edges=format_value(dropped_edges)), depth=2)
    elif is_categorical(column):
        values = sorted(column.value_counts or ())
        yield format_entry("# values", values, comment=Message("scaffold.values_hint"), depth=2)
        yield format_entry("# recode", comment=Message("scaffold.recode_hint"), depth=2)
    else:
        yield format_entry("bands", comment=_mark_unfilled(Message("scaffold.bands_hint")), depth=2)


def _iter_attestation_lines() -> Iterator[str]:
    """Yield `attestations` commented out, with the question that each subject answers."""
    yield format_comment(Message("scaffold.attestations_guide"))
    yield format_comment("attestations:")
    for subject in _ATTESTATION_SUBJECTS:
        snake_case_subject = "_".join(re.findall(r"\w+", subject.lower()))
        question = Message(f"scaffold.question_{snake_case_subject}")
        yield format_comment(f"  {subject}:  # {question}")
