"""Recognizes the columns that are expected to differ between data sets: identifiers and dates."""

import re

import numpy as np

from square_ai.data.analyzers.feature_binning import SampledValues, is_numeric
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.data.preprocessing.dataset import OpenDataset

_WORD_BOUNDARY_PATTERN = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_NAME_PATTERN = re.compile(r"(.* )?(id|uuid|guid|date|datetime|timestamp)|.*ed at|year|quarter|month|week")
"""Matches a column name in lowercase words that are separated by single spaces."""
_MIN_SERIAL_VALUE_COUNT = 20
_MIN_EXPECTED_REPEAT_COUNT = 5


def is_identifier_or_date(column: ColumnExpressions, dataset: OpenDataset, *samples: SampledValues) -> bool:
    """Return True if the type, role or name of `column` says so, or if each of `samples` holds serial numbers."""
    if column.parse_options.column_type == "date" or column.name == dataset.settings.period:
        return True
    words = _WORD_BOUNDARY_PATTERN.sub(" ", column.name).strip().lower()
    return bool(_NAME_PATTERN.fullmatch(words)) or all(map(_has_serial_numbers, samples))


def _has_serial_numbers(sample: SampledValues) -> bool:
    """Return True if `sample` holds distinct integers in a range so narrow that measured values would repeat."""
    values = sample.compressed()
    if not is_numeric(sample) or len(values) < _MIN_SERIAL_VALUE_COUNT or (values % 1).any():
        return False
    # Of n random integers in a range of width w, about n² / 2w repeat.
    max_width = len(values) ** 2 / (2 * _MIN_EXPECTED_REPEAT_COUNT)
    return bool(np.ptp(values) <= max_width and len(np.unique(values)) == len(values))
