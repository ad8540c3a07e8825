"""Bidirectional text isolation, which keeps a right-to-left name from reordering the text around it."""

import re

from markupsafe import Markup

# The right-to-left scripts, and the control characters that can reverse any text.
_RTL_CHARACTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff\u200f\u202b\u202e"
_RTL_CHARACTER = re.compile(f"[{_RTL_CHARACTERS}]")
_TEXT_NODE = re.compile("(?<=>)[^<]+(?=(?P<svg_end_tag></text>)?)")
_SENTENCE_CHARACTER = re.compile("[A-Za-z“]")
"""A text node without one is a bare name, such as a table cell."""
_NAME_CHARACTER = r"[^A-Za-z“”×,;:=&()]"
_NAME_IN_SENTENCE = re.compile(
    r"“(?P<quoted_name>[^“”]*)”"
    # An unquoted name: right-to-left characters, and any parenthesis or whole number that continues them.
    rf"|[{_RTL_CHARACTERS}](?:{_NAME_CHARACTER}*[{_RTL_CHARACTERS}]| ?\({_NAME_CHARACTER}*\)| \d+(?![\d%]|[.,]\d))*"
)
_MAX_UNBROKEN_LENGTH = 24
"""A name of up to this many characters does not wrap: WeasyPrint orders each line alone, and would reorder it."""
_FIRST_STRONG_ISOLATE = "\u2068"
_POP_DIRECTIONAL_ISOLATE = "\u2069"
_LEFT_TO_RIGHT_MARK = "\u200e"


def isolate_rtl_text(html: str) -> Markup:
    """Return `html` with each right-to-left name between Unicode isolates.

    Without them, a count that follows a Hebrew name is displayed before it. WeasyPrint ignores `<bdi>`.
    """
    return Markup(_TEXT_NODE.sub(_isolate_text_node, html) if _RTL_CHARACTER.search(html) else html)


def _isolate_text_node(match: re.Match[str]) -> str:
    text = match[0]
    if not _RTL_CHARACTER.search(text):
        return text
    if match["svg_end_tag"] or not _SENTENCE_CHARACTER.search(text):
        return _isolate_group_name(text)
    return _NAME_IN_SENTENCE.sub(_isolate_name_in_sentence, text)


def _isolate_name_in_sentence(match: re.Match[str]) -> str:
    text, quoted_name = match[0], match["quoted_name"]
    if not _RTL_CHARACTER.search(text):
        return text
    isolated = _isolate_group_name(text) if quoted_name is None else f"“{_isolate_group_name(quoted_name)}”"
    if len(text) <= _MAX_UNBROKEN_LENGTH:
        return f'<span class="unbroken">{isolated}</span>'
    return isolated + _LEFT_TO_RIGHT_MARK


def _isolate_group_name(group_name: str) -> str:
    """Isolate each value of an intersection separately, so that they stay in the order of their attributes."""
    return " × ".join(map(_isolate_value, group_name.split(" × ")))


def _isolate_value(value: str) -> str:
    """Return `value` between isolates if it has a right-to-left character. Outer spaces stay outside."""
    if not _RTL_CHARACTER.search(value):
        return value
    return value.replace(value.strip(), f"{_FIRST_STRONG_ISOLATE}{value.strip()}{_POP_DIRECTIONAL_ISOLATE}")
