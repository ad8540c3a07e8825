"""Filling a catalog template with arguments.

A placeholder is `{name}` or `{name:format}`. The formats are:

| Format                        | Argument               | Text                                     |
|-------------------------------|------------------------|------------------------------------------|
| `integer`                     | 1234                   | 1,234                                    |
| `number`                      | -0.25                  | −0.250                                   |
| `signed`                      | 0.25                   | +0.25                                    |
| `percent`, `percent(1)`       | 0.25                   | 25%, 25.0%                               |
| one of Python's, as `.1f`     | 0.25                   | 0.2                                      |
| `plural(# row|# rows)`        | 1234                   | 1,234 rows; a branch may have placeholders |
| `code`                        | "age"                  | `age`                                    |
| `intersection`, `group`       | ("F", "old")           | F × old, “F × old”                       |
| `capitalized`, `lowercase`    | "a Gap"                | A Gap, a gap                             |
| `list`, `or_list`             | ["a", "b", "c"]        | a, b and c; a, b or c                    |
| `list(code, 3)`               | ["a", "b", "c", "d"]   | `a`, `b` and 2 more (default limit: 6)   |
| `commas`, `sentences`, `lines`| ["a", "b"]             | joined by ", ", a space or a line break  |
| `semicolons`                  | ["a", "b"]             | a; b                                     |
| `indented_lines`              | ["a", "b"]             | joined by a line break and two spaces    |

Every joining format takes an item format, as `list` does. A format may hold a placeholder: `percent({decimals})`.

Stored records publish the arguments beside the text. So that they disclose nothing more than it does, a number keeps
only the digits that were printed, and a list only the items.
"""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import cache, partial
from string import Formatter
from typing import Any, NamedTuple

from square_ai.messages import formatting
from square_ai.messages.catalog import get_template

_DEFAULT_MAX_ITEMS = 6
_OMITTED_COUNT = "omitted_count"


class Placeholder(NamedTuple):
    """A template's literal text up to a placeholder, and that placeholder. `name` is None after the last one."""

    prefix: str
    name: str | None
    format_spec: str


class FormattedValue(NamedTuple):
    text: str
    published: Any
    """The argument as a JSON value, reduced to what `text` shows."""


@cache
def parse_template(template: str) -> tuple[Placeholder, ...]:
    return tuple(Placeholder(prefix, name, spec or "") for prefix, name, spec, _ in Formatter().parse(template))


def interpolate_template(template: str, arguments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the text of `template`, and the publishable form of the `arguments` that it shows."""
    fragments = []
    published: dict[str, Any] = {}
    for prefix, name, format_spec in parse_template(template):
        fragments.append(prefix)
        if name is None:
            continue
        value = arguments[name]
        if format_spec.startswith("plural("):
            singular, plural = format_spec.removeprefix("plural(").removesuffix(")").split("|")
            before, mark, after = (singular if value == 1 else plural).partition("#")
            branch = f"{before}{{{name}:integer}}{after}" if mark else before
            text, nested_arguments = interpolate_template(branch, arguments)
            published |= {name: int(value)} | nested_arguments
        else:
            if "{" in format_spec:
                format_spec, nested_arguments = interpolate_template(format_spec, arguments)
                published |= nested_arguments
            text, published[name] = _compile_format(format_spec)(value)
        fragments.append(text)
    return "".join(fragments), published


@cache
def _compile_format(format_spec: str) -> Callable[[Any], FormattedValue]:
    """Return the function that applies `format_spec` to an argument."""
    name, _, parenthesized = format_spec.partition("(")
    options = [option.strip() for option in parenthesized.removesuffix(")").split(",") if option]
    numbers = [int(option) for option in options if option.isdecimal()]
    item_format = next((option for option in options if not option.isdecimal()), "")
    if name in ("list", "or_list"):
        return partial(_format_list, name, item_format, numbers[0] if numbers else _DEFAULT_MAX_ITEMS)
    if name in _SEPARATORS:
        return partial(_join_items, _SEPARATORS[name], item_format)
    if name in _TEXT_FORMATS:
        return lambda value: FormattedValue(_TEXT_FORMATS[name](value), _to_json_value(value))
    if name in _NUMBER_FORMATS:
        return lambda value: _publish_printed_number(_NUMBER_FORMATS[name](value, *numbers), value)
    return lambda value: _publish_printed_number(format(value, format_spec), value)


def _publish_printed_number(text: str, value: float) -> FormattedValue:
    if isinstance(exact := _to_json_value(value), int):
        return FormattedValue(text, exact)
    printed = Decimal(text.replace(",", "").replace("−", "-").removesuffix("%"))
    if not printed.is_finite():
        return FormattedValue(text, None)
    return FormattedValue(text, float(printed / 100 if text.endswith("%") else printed))


def _join_items(separator: str, item_format: str, items: Iterable[Any]) -> FormattedValue:
    formatted = [_compile_format(item_format)(item) for item in items]
    return FormattedValue(separator.join(item.text for item in formatted), [item.published for item in formatted])


def _format_list(style: str, item_format: str, max_items: int, values: Iterable[Any]) -> FormattedValue:
    """Join `values` as the catalog's entry `style` does. Beyond `max_items`, the last item counts the omitted ones."""
    items = list(values)
    listed_count = len(items) if len(items) <= max_items else max_items - 1
    formatted = [_compile_format(item_format)(item) for item in items[:listed_count]]
    if omitted_count := len(items) - listed_count:
        remainder = interpolate_template(get_template("common.omitted_items"), {_OMITTED_COUNT: omitted_count})
        formatted.append(FormattedValue(*remainder))
    texts = [item.text for item in formatted]
    if len(texts) > 1:
        text = get_template(f"common.{style}").format(others=", ".join(texts[:-1]), last=texts[-1])
    else:
        text = "".join(texts)
    return FormattedValue(text, [item.published for item in formatted])


def _to_json_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value)
    if isinstance(value, tuple | list):
        return [_to_json_value(item) for item in value]
    if getattr(value, "ndim", None) == 0:  # a NumPy scalar
        return _to_json_value(value.item())
    return str(value)


_SEPARATORS = {"commas": ", ", "semicolons": "; ", "sentences": " ", "lines": "\n", "indented_lines": "\n  "}
_TEXT_FORMATS: dict[str, Callable[[Any], str]] = {
    "": str,
    "code": "`{}`".format,
    "intersection": formatting.format_intersection,
    "group": formatting.format_group_name,
    "capitalized": lambda text: text[:1].upper() + text[1:],
    "lowercase": str.lower,
}
_NUMBER_FORMATS: dict[str, Callable[..., str]] = {
    "integer": "{:,}".format,
    "number": formatting.format_decimal,
    "signed": formatting.format_signed_decimal,
    "percent": formatting.format_percentage,
}
