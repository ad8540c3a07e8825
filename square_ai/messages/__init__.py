"""Text for people, as codes with arguments. The sentences themselves are in `locales/`."""

from square_ai.messages.message import EMPTY_MESSAGE, Message, join_lines, join_sentences

__all__ = ["EMPTY_MESSAGE", "Message", "join_lines", "join_sentences"]
