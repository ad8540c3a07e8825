"""The current date, which the environment variable `SOURCE_DATE_EPOCH` overrides for reproducible output."""

import datetime
import os

from square_ai.errors import InputError
from square_ai.messages import Message


def get_current_date() -> datetime.date:
    """Return the UTC date of `SOURCE_DATE_EPOCH` if it is set, and otherwise today's local date."""
    epoch_seconds = os.environ.get("SOURCE_DATE_EPOCH")
    if not epoch_seconds:
        return datetime.date.today()
    try:
        return datetime.datetime.fromtimestamp(int(epoch_seconds), datetime.UTC).date()
    except (ValueError, OverflowError):
        raise InputError(Message("settings.invalid_source_date_epoch", value=epoch_seconds)) from None
