"""The Jinja filters of the templates.

Custom templates use the keys of `FILTERS` and the names of the functions' parameters, so both are public.
"""

import datetime
import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from markupsafe import Markup, escape

from square_ai.messages import Message, formatting
from square_ai.messages.bidi import isolate_rtl_text
from square_ai.records import Interval
from square_ai.reports.truncation import ItemT, TruncatedList, truncate_list

_MAX_WEIGHT_DECIMAL_COUNT = 9
_QUOTATION_OR_CODE = re.compile(r"“[^”]*”|`(?P<code>[^`\n]+)`")


def format_integer(count: int) -> str:
    return f"{count:,}"


def format_weight_sum(total: float) -> str:
    """Format a sum of weights with at least four significant digits, so that a ratio of two is accurate to 0.1%."""
    if total >= 1000 or total == 0:
        return f"{total:,.1f}"
    decimal_count = min(3 - math.floor(math.log10(total)), _MAX_WEIGHT_DECIMAL_COUNT)
    return f"{total:.{decimal_count}f}"


def format_number(value: float, rounded: bool | None = False) -> str:
    """Format `value` as `formatting.format_decimal` does, but with one decimal from a magnitude of 100.

    If `rounded`, the value was coarsened to protect a small group, and gets two decimals so as not to suggest a third.
    """
    if abs(value) >= 100:
        return _substitute_minus_sign(f"{value:,.1f}")
    if rounded and value == round(value, 2):
        return _substitute_minus_sign(f"{value:,.2f}")
    return formatting.format_decimal(value)


def format_interval(limits: Interval, rounded: bool | None = False) -> str:
    """Format the lower and the upper of `limits` with `format_number`, as in "0.100 to 0.200"."""
    return Message("reports.interval", lower=format_number(limits[0], rounded), upper=format_number(limits[1], rounded))


def format_percent(value: float) -> str:
    """Format a proportion with one decimal, so that a column aligns, or with more if it would round to 0% or 100%."""
    return f"{value:.1%}" if 0.001 <= value <= 0.999 else formatting.format_percentage(value)


def format_setting(value: float) -> str:
    """Format a number from the settings with the digits that the user entered."""
    return _substitute_minus_sign(f"{value:.12g}")


def format_tick(value: float, of_shares: bool = False) -> str:
    """Format the label of an axis tick, as a whole percentage if `of_shares`."""
    return f"{value:.0%}" if of_shares else _substitute_minus_sign(f"{value:,.10g}")


def format_long_date(date: datetime.date) -> str:
    """Format `date` as in "8 January 2027". Unlike `strftime`, it does not depend on the machine's locale."""
    return Message("reports.long_date", day=date.day, month=Message(f"reports.month_{date.month}"), year=date.year)


def capitalize_first_letter(text: str) -> str:
    """Return `text` with an uppercase first letter. Unlike `str.capitalize`, it leaves the other letters unchanged."""
    return text[:1].upper() + text[1:]


def format_sentence(text: str) -> str:
    """Return `text` capitalized, and with a final period unless it ends in punctuation."""
    terminator = "" if text.endswith((".", "?", "!")) else "."
    return capitalize_first_letter(text) + terminator


def render_inline_code(text: str) -> Markup:
    """Escape `text`, and convert each span in backticks to a `<code>` element.

    A span in curly quotes is the user's data, so its backticks stay literal.
    """

    def replace_span(match: re.Match[str]) -> str:
        return f"<code>{match['code']}</code>" if match["code"] else match[0]

    return Markup(_QUOTATION_OR_CODE.sub(replace_span, str(escape(text))))


def split_paragraphs(text: str) -> list[str]:
    """Split `text` at blank lines, and collapse the whitespace within each paragraph."""
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def truncate_items(
    items: Iterable[ItemT], most: int, rank: Callable[[ItemT], Any] | None = None
) -> TruncatedList[ItemT]:
    """Call `truncate_list` with the public keywords of the `shortlist` filter."""
    return truncate_list(items, max_count=most, key=rank)


def _substitute_minus_sign(number: str) -> str:
    """Replace the ASCII hyphens in a formatted `number` with U+2212."""
    return number.replace("-", "−")


FILTERS: dict[str, Callable[..., Any]] = {
    "capital": capitalize_first_letter,
    "counted": formatting.format_count,
    "crossed": formatting.format_intersection,
    "figure": format_number,
    "integer": format_integer,
    "interval": format_interval,
    "isolated": isolate_rtl_text,
    "listed": formatting.format_list,
    "long_date": format_long_date,
    "paragraphs": split_paragraphs,
    "percent": formatting.format_percentage,
    "plain": format_setting,
    "prose": render_inline_code,
    "quoted": formatting.format_group_name,
    "sentence": format_sentence,
    "share": format_percent,
    "shortlist": truncate_items,
    "tick": format_tick,
    "weight": format_weight_sum,
}
