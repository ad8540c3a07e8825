"""Typesetting an HTML document as PDF/A-3u, with its JSON record as an attachment."""

import datetime
import io
import logging
import os
import sys
from calendar import timegm
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from logging.handlers import BufferingHandler
from types import ModuleType

from square_ai.errors import InputError
from square_ai.messages import Message

_MISSING_GLYPH_LOG_PREFIX = ".notdef"
"""The start of WeasyPrint's log message about a character that no font has."""


def load_weasyprint() -> ModuleType:
    """Import and return WeasyPrint. Raise `InputError` if the system library Pango is missing."""
    try:
        # Without Pango, WeasyPrint prints its own advice before it raises.
        with redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        raise InputError(Message("reports_errors.pango_not_installed")) from None
    module: ModuleType = weasyprint
    return module


def render_pdf(
    html: str, *, date: datetime.date, attachment: bytes, attachment_name: str, attachment_description: str
) -> bytes:
    """Return `html` as a PDF that embeds `attachment`. Raise `InputError` if `html` loads any URL other than `data:`.

    All timestamps are `date` instead of the current time, so that the same arguments always give the same bytes.
    """
    weasyprint = load_weasyprint()
    midnight = datetime.datetime.combine(date, datetime.time())
    embedded_file = weasyprint.Attachment(
        file_obj=io.BytesIO(attachment),
        name=attachment_name,
        description=attachment_description,
        created=midnight,
        modified=midnight,
        relationship="Source",
    )
    url_fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    try:
        with _override_font_timestamps(date), _warn_about_missing_glyphs():
            document = weasyprint.HTML(string=html, url_fetcher=url_fetcher)
            pdf: bytes = document.write_pdf(pdf_variant="pdf/a-3u", attachments=[embedded_file])
    except weasyprint.urls.FatalURLFetchingError as error:
        raise InputError(Message("reports_errors.external_resource", cause=str(error))) from None
    return pdf


@contextmanager
def _override_font_timestamps(date: datetime.date) -> Iterator[None]:
    """Make fontTools write `date` instead of the current time into each font, so that the PDF is reproducible.

    WeasyPrint constructs `TTFont` itself and does not expose `recalcTimestamp`. That leaves `SOURCE_DATE_EPOCH`, the
    only override that `fontTools.misc.timeTools.timestampNow` reads.
    """
    previous_value = os.environ.get("SOURCE_DATE_EPOCH")
    os.environ["SOURCE_DATE_EPOCH"] = str(timegm(date.timetuple()))
    try:
        yield
    finally:
        if previous_value is None:
            del os.environ["SOURCE_DATE_EPOCH"]
        else:
            os.environ["SOURCE_DATE_EPOCH"] = previous_value


@contextmanager
def _warn_about_missing_glyphs() -> Iterator[None]:
    """Log one warning if WeasyPrint draws a box for a character that no font has, which it otherwise does silently."""
    weasyprint_logger = logging.getLogger("weasyprint")
    handler = BufferingHandler(capacity=sys.maxsize)
    weasyprint_logger.addHandler(handler)
    try:
        yield
    finally:
        weasyprint_logger.removeHandler(handler)
    if any(record.getMessage().startswith(_MISSING_GLYPH_LOG_PREFIX) for record in handler.buffer):
        logging.getLogger("square_ai").warning(Message("reports_errors.missing_glyphs"))
