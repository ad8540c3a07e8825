"""Validation of settings and standards maps, with errors in terms of the keys that the user wrote."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message

KeyPath = tuple[str | int, ...]
"""The keys and list indices that lead to a value."""
_ModelT = TypeVar("_ModelT", bound=BaseModel)

MAX_REPORTED_ISSUES = 30
_MAX_QUOTED_LENGTH = 60
_ANY_KEY = "<name>"
_EXPECTED_TYPE_BY_ERROR_TYPE = {
    "string_type": "text",
    "string_too_short": "non_empty_text",
    "int_type": "integer",
    "int_parsing": "integer",
    "int_from_float": "integer",
    "int_parsing_size": "smaller_number",
    "float_type": "number",
    "float_parsing": "decimal_number",
    "finite_number": "finite_number",
    "bool_type": "boolean",
    "bool_parsing": "boolean",
    "date_type": "date",
    "date_from_datetime_parsing": "date",
    "date_from_datetime_inexact": "date",
    "tuple_type": "list",
    "dict_type": "mapping",
    "model_type": "mapping",
    "literal_error": "choice",
    "greater_than": "number_above",
    "greater_than_equal": "number_at_least",
    "less_than_equal": "number_at_most",
}
"""By pydantic's error type, the suffix of a `settings.type_*` entry. Its arguments come from the error's context."""


@dataclass(frozen=True)
class ValidationIssue:
    """One invalid value, with its location in a file if it came from one."""

    key_path: KeyPath
    message: Message
    file_path: Path | None = None
    line_number: int | None = None

    def to_message(self) -> Message:
        """Return `message`, preceded by the file, the line and the key path as far as they are known."""
        message = self.message
        if keys := [_abbreviate_text(step) for step in self.key_path if isinstance(step, str)]:
            message = Message("settings.at_key", key=".".join(keys), cause=message)
        if self.line_number:
            return Message("settings.at_line", path=self.file_path, line_number=self.line_number, cause=message)
        return Message("settings.in_file", path=self.file_path, cause=message) if self.file_path else message


class SectionKeys(NamedTuple):
    """The keys that a model accepts under `path`, where `<name>` stands for any key of a mapping."""

    path: tuple[str, ...]
    keys: list[str]


def validate_model(
    model: type[_ModelT],
    content: Mapping[str, Any],
    locate_issue: Callable[[KeyPath, Message], ValidationIssue],
    known_issues: Sequence[ValidationIssue] = (),
) -> _ModelT:
    """Return `content` as an instance of `model`.

    Raises one `InputError` that lists `known_issues` and all that validation finds, each located by `locate_issue`.
    """
    try:
        instance = model.model_validate(content)
    except ValidationError as error:
        root_causes = _select_root_causes(error.errors(include_url=False))
        issues = [locate_issue(details["loc"], _describe_error(model, details)) for details in root_causes]
        raise make_validation_error([*known_issues, *issues]) from None
    if known_issues:
        raise make_validation_error(known_issues)
    return instance


def make_validation_error(issues: Sequence[ValidationIssue]) -> InputError:
    """Return an error that lists the distinct `issues` by line number, up to `MAX_REPORTED_ISSUES`."""
    sorted_issues = sorted(issues, key=lambda issue: issue.line_number or 0)
    messages = list(dict.fromkeys(issue.to_message() for issue in sorted_issues))
    if len(messages) == 1:
        return InputError(messages[0])
    messages = messages[:MAX_REPORTED_ISSUES]
    if len(issues) > MAX_REPORTED_ISSUES:
        messages.append(Message("settings.further_issues"))
    return InputError(Message("settings.several_issues", issues=messages))


def describe_value(value: Any) -> Message:
    """Return a short phrase for an invalid `value`: the value itself if it is a scalar, and otherwise its type."""
    match value:
        case None:
            return Message("settings.value_null")
        case str(""):
            return Message("settings.value_empty_text")
        case str() | int() | float():
            return Message("settings.value_scalar", value=_abbreviate_text(str(value)))
        case Mapping():
            return Message("settings.type_mapping")
        case list() | tuple():
            return Message("settings.type_list")
        case _:
            return Message("settings.value_of_type", type_name=type(value).__name__)


def iter_section_keys(annotation: Any, path: tuple[str, ...] = ()) -> Iterator[SectionKeys]:
    """Yield the keys of every model that is nested in the type `annotation`, which stands at `path`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield SectionKeys(path, list(annotation.model_fields))
        for name, field in annotation.model_fields.items():
            yield from iter_section_keys(field.annotation, (*path, name))
    item_path = (*path, _ANY_KEY) if get_origin(annotation) is dict else path
    for type_argument in get_args(annotation):
        yield from iter_section_keys(type_argument, item_path)


def _select_root_causes(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Drop the "too short" error that pydantic adds for a list whose items it rejected."""
    parent_paths = {error["loc"][:length] for error in errors for length in range(len(error["loc"]))}
    root_causes = [error for error in errors if error["type"] != "too_short" or error["loc"] not in parent_paths]
    return root_causes[: MAX_REPORTED_ISSUES + 1]


def _describe_error(model: type[BaseModel], error: ErrorDetails) -> Message:
    context = error.get("ctx", {})
    if type_name := _EXPECTED_TYPE_BY_ERROR_TYPE.get(error["type"]):
        expected = Message(f"settings.type_{type_name}", **context)
        return Message("settings.unexpected_value", expected=expected, actual=describe_value(error["input"]))
    match error["type"]:
        case "extra_forbidden" | "invalid_key":
            return _describe_unknown_key(model, error["loc"], error["input"])
        case "missing" if len(error["loc"]) > 1:
            return Message("settings.missing_nested_key", key=error["loc"][-1])
        case "missing":
            return Message("settings.missing_key")
        case "too_short":
            return Message("settings.no_entries")
        case "too_long":
            return Message("settings.too_many_entries", max_count=context["max_length"])
        case "value_error":
            cause = context["error"].args[0]
            return Message("settings.rejected_value", cause=cause)
        case _:
            return Message("settings.invalid_value", actual=describe_value(error["input"]))


def _describe_unknown_key(model: type[BaseModel], key_path: KeyPath, value: Any) -> Message:
    """Say where the key at `key_path` belongs, or else which key may have been meant."""
    parent_keys = [step for step in key_path[:-1] if isinstance(step, str)]
    key = _abbreviate_text(str(key_path[-1]))
    keys_by_path = dict(iter_section_keys(model))
    sibling_keys = next((keys for path, keys in keys_by_path.items() if _matches_path(path, parent_keys)), [])
    suggestion = format_suggestion(key.lower(), sibling_keys)
    if sections := [_describe_section(path) for path, keys in keys_by_path.items() if key in keys]:
        return Message("settings.misplaced_key", sections=sections, suggestion=suggestion)
    if not suggestion and value is None and parent_keys:
        # In a flow mapping, the text after an unquoted comma is parsed as a key with no value.
        return Message("settings.unquoted_comma")
    all_keys = (name for keys in keys_by_path.values() for name in keys)
    if suggestion := suggestion or format_suggestion(key.lower(), all_keys):
        return Message("settings.misspelled_key", suggestion=suggestion)
    return Message("settings.unknown_key", valid_keys=sibling_keys)


def _describe_section(path: tuple[str, ...]) -> Message:
    return Message("settings.under_section", path=".".join(path)) if path else Message("settings.at_top_level")


def _matches_path(section_path: tuple[str, ...], keys: list[str]) -> bool:
    if len(section_path) != len(keys):
        return False
    return all(step in (key, _ANY_KEY) for step, key in zip(section_path, keys, strict=True))


def _abbreviate_text(text: str) -> str:
    """Truncate `text` and escape its control characters, since it is printed to a terminal."""
    characters = text[:_MAX_QUOTED_LENGTH]
    escaped = "".join(character if character.isprintable() else repr(character)[1:-1] for character in characters)
    return f"{escaped}…" if len(text) > _MAX_QUOTED_LENGTH else escaped
