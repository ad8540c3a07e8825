"""Reads a user's custom map, and checks that it neither imitates a built-in standard nor cites an unknown measure."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from square_ai.errors import format_suggestion
from square_ai.measures import MEASURES
from square_ai.messages import Message
from square_ai.settings.validation_errors import KeyPath, ValidationIssue, make_validation_error, validate_model
from square_ai.settings.yaml_loader import read_yaml_document
from square_ai.standards.builtin_maps import list_frameworks, load_core_maps, load_crosswalk_maps
from square_ai.standards.map_schema import ClauseEntry, StandardMap
from square_ai.standards.name_matching import contains_tokens, get_name_variants, tokenize_name


def read_custom_map(path: Path, loaded_maps: Sequence[StandardMap]) -> StandardMap:
    """Return the map in the YAML file `path`, which may follow one of `loaded_maps`.

    Raises an `InputError` that lists every issue with its line number.
    """
    document = read_yaml_document(path)
    custom_map = validate_model(StandardMap, document.content, document.locate_issue, document.issues)
    issues = [*_check_header(custom_map, loaded_maps), *_check_clauses(custom_map, loaded_maps)]
    if issues:
        raise make_validation_error([document.locate_issue(issue.key_path, issue.message) for issue in issues])
    return custom_map


def _check_header(custom_map: StandardMap, loaded_maps: Sequence[StandardMap]) -> Iterator[ValidationIssue]:
    """Yield the issues in the keys `id`, `source` and `follows`."""
    id_tokens = tokenize_name(custom_map.id)
    builtin_maps = load_core_maps() | load_crosswalk_maps(list_frameworks())
    for short_name, builtin_map in builtin_maps.items():
        if any(contains_tokens(id_tokens, variant) for variant in get_name_variants(builtin_map.id, short_name)):
            message = Message("standards.reserved_id", id=custom_map.id, builtin_id=builtin_map.id)
            yield ValidationIssue(("id",), message)

    custom_ids = {loaded_map.id.casefold() for loaded_map in loaded_maps if loaded_map.source == "user"}
    if custom_map.id.casefold() in custom_ids:
        yield ValidationIssue(("id",), Message("standards.duplicate_id", id=custom_map.id))

    if custom_map.source != "user":
        yield ValidationIssue(("source",), Message("standards.reserved_source", source=custom_map.source))

    loaded_ids = [loaded_map.id for loaded_map in loaded_maps]
    if custom_map.follows and custom_map.follows not in loaded_ids:
        suggestion = format_suggestion(custom_map.follows, loaded_ids)
        message = Message("standards.unknown_followed_map", id=custom_map.follows, suggestion=suggestion)
        yield ValidationIssue(("follows",), message)


def _check_clauses(custom_map: StandardMap, loaded_maps: Sequence[StandardMap]) -> Iterator[ValidationIssue]:
    """Yield the issues under the key `clauses`."""
    followed_maps = [loaded_map for loaded_map in loaded_maps if loaded_map.id == custom_map.follows]
    followed_titles = [entry.title for followed_map in followed_maps for entry in followed_map.clauses]
    seen_clauses = set()
    for index, entry in enumerate(custom_map.clauses):
        key_path = ("clauses", index)
        if (entry.clause, entry.title) in seen_clauses:
            message = Message("standards.duplicate_clause", clause=entry.clause, title=entry.title)
            yield ValidationIssue(key_path, message)
        seen_clauses.add((entry.clause, entry.title))
        yield from _check_clause(entry, key_path, followed_titles)


def _check_clause(entry: ClauseEntry, key_path: KeyPath, followed_titles: Sequence[str]) -> Iterator[ValidationIssue]:
    """Yield the issues in the clause at `key_path`. `followed_titles` are those that its `includes` may name."""
    if entry.source not in (None, "user"):
        yield ValidationIssue((*key_path, "source"), Message("standards.reserved_source", source=entry.source))

    if entry.characteristic and not entry.supply:
        yield ValidationIssue((*key_path, "characteristic"), Message("standards.missing_supply"))

    for title in entry.includes:
        if title not in followed_titles:
            suggestion = format_suggestion(title, followed_titles)
            message = Message("standards.unknown_included_clause", title=title, suggestion=suggestion)
            yield ValidationIssue((*key_path, "includes"), message)

    valid_patterns = {*MEASURES, *(f"{measure.family}.*" for measure in MEASURES.values())}
    for index, pattern in enumerate(entry.measures):
        if pattern not in valid_patterns:
            suggestion = format_suggestion(pattern, sorted(valid_patterns))
            message = Message("standards.unknown_measure", name=pattern, suggestion=suggestion)
            # `measures` is a mapping or a list, so the path has both the key and the index. Locating skips the other.
            yield ValidationIssue((*key_path, "measures", pattern, index), message)
