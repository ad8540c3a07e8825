"""`risks.xlsx`, in which users edit the risk register. It is updated in place, which preserves what they add."""

from square_ai.risk.workbook.workbook_reader import read_workbook
from square_ai.risk.workbook.workbook_writer import write_workbook

__all__ = ["read_workbook", "write_workbook"]
