"""Storing each message's code and arguments beside its text."""

from functools import cache
from typing import Any, get_args

from pydantic import computed_field, model_validator

from square_ai.messages import Message
from square_ai.settings import FrozenModel


class MessageRecord(FrozenModel):
    """A record with fields of type `Message`.

    In JSON such a field is plain text. The extra field `messages` has its `code` and `arguments` under the same name,
    in lists where the field is a list.
    """

    @computed_field(repr=False, exclude_if=lambda codes: not codes)  # type: ignore[prop-decorator]
    @property
    def messages(self) -> dict[str, Any]:
        """The code and arguments of the text in each field, by the field's name."""
        values = vars(self)
        names = _list_message_fields(type(self))
        return {name: codes for name in names if values[name] and (codes := _dump_codes(values[name]))}

    @model_validator(mode="before")
    @classmethod
    def _restore_messages(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "messages" not in fields:
            return fields
        restored = dict(fields)
        try:
            for name, codes in restored.pop("messages").items():
                restored[name] = _attach_codes(restored[name], codes)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ValueError(Message("record_errors.mismatched_codes")) from None
        return restored


@cache
def _list_message_fields(model: type[FrozenModel]) -> tuple[str, ...]:
    return tuple(name for name, field in model.model_fields.items() if _contains_message(field.annotation))


def _contains_message(annotation: Any) -> bool:
    return annotation is Message or any(map(_contains_message, get_args(annotation)))


def _dump_codes(value: Any) -> Any:
    """Return the codes of the messages in `value`, in the same nesting, or None if it holds no code."""
    if isinstance(value, Message) and not value.is_verbatim:
        arguments = {name: _dump_argument(argument) for name, argument in value.arguments.items()}
        return {"code": value.code, "arguments": arguments} if arguments else {"code": value.code}
    if isinstance(value, tuple):
        codes = [_dump_codes(item) for item in value]
        return codes if any(codes) else None
    if isinstance(value, dict):
        return {key: code for key, item in value.items() if (code := _dump_codes(item))} or None
    return None


def _dump_argument(argument: Any) -> Any:
    """A nested message keeps its text too, since a later catalog may lack its code."""
    if isinstance(argument, Message) and not argument.is_verbatim:
        return {"text": str(argument)} | _dump_codes(argument)
    return [_dump_argument(item) for item in argument] if isinstance(argument, list) else argument


def _attach_codes(value: Any, codes: Any) -> Any:
    """Reverse `_dump_codes`: return `value` with messages in place of its texts."""
    if codes is None:
        return value
    if isinstance(value, str):
        arguments = {name: _load_argument(argument) for name, argument in codes.get("arguments", {}).items()}
        return Message.from_text(value, codes["code"], arguments)
    if isinstance(value, dict):
        return {key: _attach_codes(item, codes.get(key)) for key, item in value.items()}
    return tuple(_attach_codes(item, item_codes) for item, item_codes in zip(value, codes, strict=True))


def _load_argument(argument: Any) -> Any:
    if isinstance(argument, dict) and "code" in argument:
        return _attach_codes(argument["text"], argument)
    return [_load_argument(item) for item in argument] if isinstance(argument, list) else argument
