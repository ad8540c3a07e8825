"""Equality of a stored result and its recomputation, by numbers and codes and never by wording."""

import math
from typing import Any

from pydantic import BaseModel

from square_ai.messages import Message
from square_ai.stats.tolerance import FLOAT_TOLERANCE

# Floating-point sums differ in their last digits between machines.
_RELATIVE_TOLERANCE = 1e-9


def is_same_result(stored: Any, recomputed: Any) -> bool:
    """Return True if two records, or two values of a record's field, have the same numbers, identifiers and codes.

    The text and the arguments of a `Message` are ignored. Its code is compared only if both sides have one.
    """
    if _contains_messages(stored) or _contains_messages(recomputed):
        stored_codes, recomputed_codes = _get_message_codes(stored), _get_message_codes(recomputed)
        return stored_codes is None or recomputed_codes is None or stored_codes == recomputed_codes
    if isinstance(stored, BaseModel) and isinstance(recomputed, BaseModel):
        return all(is_same_result(value, getattr(recomputed, field_name)) for field_name, value in stored)
    if isinstance(stored, tuple) and isinstance(recomputed, tuple):
        return len(stored) == len(recomputed) and all(map(is_same_result, stored, recomputed))
    if isinstance(stored, float) and isinstance(recomputed, float):
        return math.isclose(stored, recomputed, rel_tol=_RELATIVE_TOLERANCE, abs_tol=FLOAT_TOLERANCE)
    return bool(stored == recomputed)


def _contains_messages(value: Any) -> bool:
    """Return True if `value` is a message or a non-empty tuple of messages."""
    first_item = value[0] if isinstance(value, tuple) and value else value
    return isinstance(first_item, Message)


def _get_message_codes(value: Any) -> list[str | None] | None:
    """Return the code of each message in `value`, or None if it has no message or a verbatim one."""
    messages = value if isinstance(value, tuple) else (value,)
    codes = [message.code if isinstance(message, Message) else None for message in messages]
    return codes if codes and None not in codes else None
