"""The allowance for floating-point error, so that a value such as 0.4 - 0.3 does not exceed a limit of 0.1."""

FLOAT_TOLERANCE = 1e-12
"""Two values of magnitude about 1 count as equal if they differ by no more than this."""
FLOAT_DECIMAL_COUNT = 12
"""The same allowance as an argument of `round`."""
