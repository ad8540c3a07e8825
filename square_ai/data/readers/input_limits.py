"""The limits above which input is rejected. Each is well above the size of realistic input."""

MAX_COLUMNS = 5_000
MAX_LINE_LENGTH = 1_000_000
"""Characters in one line of a text file."""
MAX_WORKBOOK_BYTES = 500_000_000
"""The uncompressed size of an .xlsx file."""
MAX_WORKBOOK_CELLS = 20_000_000
"""The area of the rectangle from A1 to a sheet's last row and last column."""
MAX_GROUPS = 500
"""The groups of one sensitive attribute, or the classes of a label."""
MAX_NUMERIC_GROUPS = 20
"""A column with more distinct numbers or dates than this is continuous."""
MAX_CONDITION_DEPTH = 100
"""The depth of the syntax tree of a user's SQL condition."""
