"""A sentence that knows its code and its arguments."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from square_ai.messages.catalog import get_template
from square_ai.messages.interpolation import interpolate_template


class Message(str):
    """The English text of the catalog entry `code`, filled with `arguments`.

    It is a `str`, so users print and search it as any other. Logic and tests read `code` and `arguments`, never the
    text. String operations return a plain `str`: to combine messages, pass one as an argument of another, or use
    `join_sentences`.
    """

    code: str | None
    """None for text that is not from the catalog."""
    arguments: Mapping[str, Any]
    """JSON values and other messages, with no more detail than the text shows."""

    def __new__(cls, code: str, /, **arguments: Any) -> Self:
        text, published_arguments = interpolate_template(get_template(code), arguments)
        return cls.from_text(text, code, published_arguments)

    @classmethod
    def from_text(cls, text: str, code: str | None = None, arguments: Mapping[str, Any] | None = None) -> Self:
        """Wrap `text` as it is: a stored message with its `code`, or with none, the words of a user or a library."""
        message = str.__new__(cls, text)
        message.code = code
        message.arguments = arguments or {}
        return message

    @property
    def is_verbatim(self) -> bool:
        """True for a user's or a library's text, and for that of a record in format 1, which stored no codes."""
        return self.code is None

    def find_all(self, code: str) -> list["Message"]:
        """Return the messages with `code` among this one and those nested in its arguments."""
        matches: list[Message] = [self] if self.code == code else []
        for argument in self.arguments.values():
            for item in argument if isinstance(argument, list) else [argument]:
                if isinstance(item, Message):
                    matches += item.find_all(code)
        return matches

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_text, (str(self), self.code, self.arguments)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """In a model, a plain string becomes a verbatim message, and a message is serialized as its text."""
        from pydantic_core import core_schema

        def validate_text(value: Any, validate_string: Any) -> "Message":
            return value if isinstance(value, cls) else cls.from_text(validate_string(value))

        return core_schema.no_info_wrap_validator_function(validate_text, core_schema.str_schema())


EMPTY_MESSAGE = Message.from_text("")


def join_sentences(sentences: Iterable[Message | None]) -> Message:
    """Join `sentences` with spaces, without those that are None or empty. Of none, the result is empty."""
    present = [sentence for sentence in sentences if sentence]
    return present[0] if len(present) == 1 else Message("common.sentences", sentences=present)


def join_lines(lines: Iterable[Message | None]) -> Message:
    """Join `lines` with line breaks, without those that are None or empty. Of none, the result is empty."""
    present = [line for line in lines if line]
    return present[0] if len(present) == 1 else Message("common.lines", lines=present)
