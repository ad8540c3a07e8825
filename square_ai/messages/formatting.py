"""English formatting of numbers, lists and group names, for catalog placeholders and template filters."""

from collections.abc import Iterable, Sequence


def format_decimal(value: float) -> str:
    """Return `value` with 3 decimals, or with up to 8 where fewer would round it to exactly 0 or 1."""
    decimal_count = next((count for count in range(3, 9) if round(value, count) not in (0, 1)), 3)
    return f"{value:,.{decimal_count}f}".replace("-", "−")


def format_signed_decimal(value: float) -> str:
    """Return `value` with its sign and 2 decimals. A value that rounds to zero is "+0.00"."""
    # Adding 0 turns a negative zero into a positive one.
    return f"{round(value, 2) + 0:+.2f}".replace("-", "−")


def format_percentage(share: float, decimals: int = 0) -> str:
    """Return `share` as a percentage, so that "0%" and "100%" always mean exactly that.

    From 10% to 90% it has `decimals` decimals. Outside that range it has as many as tell it from 0% and 100%, and at
    least one.
    """
    if share not in (0, 1) and not 0.1 <= share <= 0.9:
        decimals = next((count for count in range(1, 7) if round(100 * share, count) not in (0, 100)), 7)
    return f"{share:.{decimals}%}"


def format_count(count: int, noun: str) -> str:
    """Return `count` with the regular plural of `noun`: "1 row", "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Sequence[str], most: int = 6, joint: str = "and") -> str:
    """Return "a, b and c", with `joint` as the conjunction. Beyond `most` items, the last one counts the omitted ones.

    The parameter names are those of the released template filter `listed`.
    """
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    head_and_last = [", ".join(items[:-1]), *items[-1:]]
    return f" {joint} ".join(part for part in head_and_last if part)


def format_column_names(columns: Iterable[str]) -> str:
    """Return the names in `columns` as a list in prose, each in backticks."""
    return format_list([f"`{name}`" for name in columns])


def format_intersection(names: Sequence[str]) -> str:
    """Return the name of an intersection of attributes, or of one of its groups: "sex × race"."""
    return " × ".join(names)


def format_group_name(group: Sequence[str]) -> str:
    """Return the name of `group`, which has one value per attribute, in quotation marks."""
    return f"“{format_intersection(group)}”"
