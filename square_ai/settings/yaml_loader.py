"""Parsing a YAML file into mappings, lists, strings and nulls, with the line number of every entry."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings.validation_errors import KeyPath, ValidationIssue

MAX_FILE_BYTES = 1_000_000
MAX_NESTING_DEPTH = 20
MAX_VALUE_COUNT = 50_000
_CHARACTERS_PER_VALUE = 100
"""A long string counts as several values, because aliases can repeat it at the cost of a long list."""
_NULL_SCALARS = ("", "~", "null")
"""`NULL` is not among them: users list it under `missing`, since database exports contain it."""


@dataclass(frozen=True)
class YamlDocument:
    path: Path
    content: dict[str, Any]
    line_numbers: dict[KeyPath, int]
    issues: list[ValidationIssue] = field(default_factory=list)
    """Duplicate keys, which are reported together with the validation errors of `content`."""

    def locate_issue(self, key_path: KeyPath, cause: Message) -> ValidationIssue:
        """Return an issue at the entry of the file that is closest to `key_path`.

        Steps of `key_path` that the file does not have are skipped, since a shorthand omits levels.
        """
        path_in_file: KeyPath = ()
        for step in key_path:
            if (*path_in_file, step) in self.line_numbers:
                path_in_file = (*path_in_file, step)
        return ValidationIssue(path_in_file or key_path[:1], cause, self.path, self.line_numbers.get(path_in_file))


def read_yaml_document(file: Path, *, is_builtin: bool = False) -> YamlDocument:
    """Parse `file`. Every scalar but null stays a string, so `1.10` and `01` survive until a field gives them a type.

    A file that `is_builtin` is parsed by libyaml, which is much faster but rejects some YAML 1.2: `{path: C:\\x}`.
    """
    text = _read_text(file)
    try:
        return _DocumentComposer(file, YAML(typ="base", pure=not is_builtin).parse(text)).compose_document()
    except MarkedYAMLError as error:
        raise _make_syntax_error(file, text, error) from None
    except ReaderError as error:
        line_number = _find_line_number(text, error.position)
        raise _make_file_error(file, Message("yaml.control_character"), line_number) from None
    except InputError:
        raise
    except (AssertionError, OverflowError, ValueError) as error:  # ruamel's, for an invalid escape or YAML version
        raise _make_file_error(file, Message("yaml.invalid_document", details=error)) from None


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(Message("yaml.unreadable_file", path=file, details=error.strerror)) from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(Message("yaml.file_too_large", path=file, max_bytes=MAX_FILE_BYTES))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise _make_file_error(file, Message("yaml.not_utf8"), line_number) from None


def _find_line_number(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _make_file_error(file: Path, cause: Message, line_number: int | None = None) -> InputError:
    return InputError(ValidationIssue((), cause, file, line_number).to_message())


def _make_syntax_error(file: Path, text: str, error: MarkedYAMLError) -> InputError:
    """Translate the parser's `error`, naming a tab or a no-break space where that is the likely cause."""
    mark = error.problem_mark
    if text[mark.index : mark.index + 1] == "\t":
        return _make_file_error(file, Message("yaml.tab_character"), mark.line + 1)
    space_index = text.find("\N{NO-BREAK SPACE}", 0, mark.index + 1)
    if space_index >= 0 and text.count("\n", space_index, mark.index) < 2:
        return _make_file_error(file, Message("yaml.no_break_space"), _find_line_number(text, space_index))
    # The parser detects an unclosed bracket or quote only some lines after it was opened.
    opening_mark = error.context_mark
    advice = Message("yaml.quoting_advice")
    if opening_mark and opening_mark.line != mark.line:
        start_line = opening_mark.line + 1
        cause = Message("yaml.multiline_syntax_error", details=error.problem, start_line=start_line, advice=advice)
    else:
        cause = Message("yaml.syntax_error", details=error.problem, advice=advice)
    return _make_file_error(file, cause, mark.line + 1)


class _AnchoredValue(NamedTuple):
    value: Any
    value_count: int


class _DocumentComposer:
    """Builds values from the parser's events, so that no YAML constructor runs and a limit stops parsing at once."""

    def __init__(self, file: Path, event_stream: Iterator[Any]) -> None:
        self._file = file
        self._event_stream = event_stream
        self._line_numbers: dict[KeyPath, int] = {}
        self._issues: list[ValidationIssue] = []
        self._anchors: dict[str, _AnchoredValue] = {}
        self._value_count = 0

    def compose_document(self) -> YamlDocument:
        """Consume the event stream, which must hold exactly one non-empty document, a mapping."""
        content = None
        start_event = None
        for event in self._event_stream:
            if not isinstance(event, events.DocumentStartEvent):
                continue
            root_value = self._compose_value(next(self._event_stream), ())
            if root_value is None:
                continue
            if content is not None:
                raise self._make_error(event, Message("yaml.multiple_documents"))
            content, start_event = root_value, event
        if content is None:
            raise InputError(Message("yaml.empty_file", path=self._file))
        if not isinstance(content, dict):
            raise self._make_error(start_event, Message("yaml.root_not_mapping"))
        return YamlDocument(self._file, content, self._line_numbers, self._issues)

    def _compose_value(self, event: Any, key_path: KeyPath) -> Any:
        """Return the value that starts with `event`, consuming the events of its children."""
        if len(key_path) > MAX_NESTING_DEPTH:
            raise self._make_error(event, Message("yaml.nesting_too_deep", max_depth=MAX_NESTING_DEPTH))
        if isinstance(event, events.AliasEvent):
            return self._resolve_alias(event)
        if event.tag is not None:
            raise self._make_error(event, Message("yaml.unsupported_tag", advice=Message("yaml.quoting_advice")))
        initial_count = self._value_count
        self._count_values(event, 1)
        value: Any
        if isinstance(event, events.MappingStartEvent):
            value = self._compose_mapping(key_path)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._compose_list(key_path)
        else:
            self._count_values(event, len(event.value) // _CHARACTERS_PER_VALUE)
            value = None if not event.style and event.value in _NULL_SCALARS else event.value
        if event.anchor:
            self._anchors[event.anchor] = _AnchoredValue(value, self._value_count - initial_count)
        return value

    def _resolve_alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            cause = Message("yaml.undefined_alias", anchor=event.anchor, advice=Message("yaml.quoting_advice"))
            raise self._make_error(event, cause)
        anchored = self._anchors[event.anchor]
        self._count_values(event, anchored.value_count)
        return anchored.value

    def _compose_list(self, key_path: KeyPath) -> list[Any]:
        items = []
        for index, event in enumerate(self._iter_child_events()):
            self._line_numbers[(*key_path, index)] = event.start_mark.line + 1
            items.append(self._compose_value(event, (*key_path, index)))
        return items

    def _compose_mapping(self, key_path: KeyPath) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        inherited_entries: dict[str, Any] = {}
        for event in self._iter_child_events():
            if not isinstance(event, events.ScalarEvent) or not (event.value or event.style):
                raise self._make_error(event, Message("yaml.invalid_key", advice=Message("yaml.quoting_advice")))
            self._compose_value(event, key_path)  # A key counts towards the limits, and may carry an anchor.
            key, line_number = event.value, event.start_mark.line + 1
            entry_path = (*key_path, key)
            if key in entries:
                cause = Message("yaml.duplicate_key", first_line=self._line_numbers[entry_path])
                self._issues.append(ValidationIssue(entry_path, cause, self._file, line_number))
            self._line_numbers[entry_path] = line_number
            value = self._compose_value(next(self._event_stream), entry_path)
            if key == "<<" and not event.style:
                inherited_entries = self._merge_mappings(event, value) | inherited_entries
            else:
                entries[key] = value
        return inherited_entries | entries

    def _merge_mappings(self, event: Any, value: Any) -> dict[str, Any]:
        """Return the entries of the merge key's `value`, a mapping or a list of them in which the first one wins."""
        mappings = value if isinstance(value, list) else [value]
        if not all(isinstance(mapping, dict) for mapping in mappings):
            raise self._make_error(event, Message("yaml.invalid_merge"))
        return {key: entry for mapping in reversed(mappings) for key, entry in mapping.items()}

    def _iter_child_events(self) -> Iterator[Any]:
        """Yield the first event of each child of the current collection. The caller consumes the child's others."""
        while not isinstance(event := next(self._event_stream), events.CollectionEndEvent):
            yield event

    def _count_values(self, event: Any, value_count: int) -> None:
        self._value_count += value_count
        if self._value_count > MAX_VALUE_COUNT:
            raise self._make_error(event, Message("yaml.too_many_values", max_count=MAX_VALUE_COUNT))

    def _make_error(self, event: Any, cause: Message) -> InputError:
        return _make_file_error(self._file, cause, event.start_mark.line + 1)
