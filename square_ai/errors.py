"""The exception that all invalid input raises."""

from collections.abc import Iterable
from difflib import get_close_matches

from square_ai.messages import EMPTY_MESSAGE, Message


class InputError(ValueError):
    """Invalid settings, an unreadable file or an unusable output directory. The text names the cause and the fix."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message

    @property
    def code(self) -> str | None:
        """The catalog code of the message, for programs that handle a particular cause."""
        return self.message.code


def format_suggestion(name: str, known: Iterable[str]) -> Message:
    """Return a sentence, with a leading space, that offers the closest of `known` to `name`. Empty if none is close."""
    matches = get_close_matches(name, list(known), n=1)
    return Message("common.suggestion", name=matches[0]) if matches else EMPTY_MESSAGE
