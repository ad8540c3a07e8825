"""The workbook's colors, fonts, borders, row heights and page setup."""

import textwrap
from collections.abc import Iterable
from typing import Any

from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

HEADER_COLOR = "16324F"
INPUT_HEADER_COLOR = "F2C14E"
INPUT_CELL_COLOR = "FFF8E1"
LEVEL_COLORS = {"low": "E3F1E6", "medium": "FCEFC7", "high": "F9D5BF", "critical": "F2B3B3"}

_BLACK, _WHITE = "000000", "FFFFFF"
_BORDER_SIDE = Side(style="thin", color="C9D0D8")
_LINE_HEIGHT_POINTS = 15
_ROW_PADDING_POINTS = 3
_MAX_ROW_HEIGHT_POINTS = 409
"""Excel's limit."""


def apply_cell_style(cell: Any, fill_color: str | None, *, bold: bool = False, underline: bool = False) -> None:
    """Set the font, alignment, border and fill of `cell`. `fill_color` is hexadecimal RGB, or None for no fill."""
    font_color = _WHITE if fill_color == HEADER_COLOR else _BLACK
    cell.font = Font(name="Calibri", size=11, bold=bold, underline="single" if underline else None, color=font_color)
    cell.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
    cell.border = Border(left=_BORDER_SIDE, right=_BORDER_SIDE, top=_BORDER_SIDE, bottom=_BORDER_SIDE)
    cell.fill = PatternFill("solid", fgColor=fill_color) if fill_color else PatternFill()


def fit_row_height(worksheet: Any, row_index: int, texts: Iterable[str], column_widths: Iterable[int]) -> None:
    """Increase the height of a row to fit each of `texts`, wrapped at its column's width in characters.

    Not every spreadsheet program fits a row to its text when it opens the file.
    """
    line_count = max(_count_wrapped_lines(text, width) for text, width in zip(texts, column_widths, strict=True))
    required_height = min(line_count * _LINE_HEIGHT_POINTS + _ROW_PADDING_POINTS, _MAX_ROW_HEIGHT_POINTS)
    dimensions = worksheet.row_dimensions[row_index]
    dimensions.height = max(dimensions.height or 0, required_height)


def _count_wrapped_lines(text: str, column_width: int) -> int:
    return sum(max(len(textwrap.wrap(line, column_width - 1)), 1) for line in text.split("\n"))


def configure_printing(worksheet: Any, pages_wide: int) -> None:
    """Print `worksheet` in landscape, scaled to a width of `pages_wide` pages, with no limit on its length."""
    worksheet.page_setup.orientation = "landscape"
    worksheet.sheet_properties.pageSetUpPr.fitToPage = True
    worksheet.page_setup.fitToWidth = pages_wide
    worksheet.page_setup.fitToHeight = 0
