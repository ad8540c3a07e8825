"""Infers the precision to which a numeric column was rounded, so that a rounded copy can be matched to its original."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from square_ai.data.analyzers.feature_binning import SampledValues
from square_ai.stats.array_types import FloatArray

_MAX_INSPECTED_VALUE_COUNT = 200
_MAX_ROUNDED_DIGIT_COUNT = 15
"""A double with more significant digits has not been rounded."""
_MIN_SINGLE_DIGIT_COUNT = 8
"""Numbers with fewer significant digits survive a conversion to a 32-bit float, whatever their origin."""
_MAX_DECIMAL_COUNT = 22
"""The greatest power of ten that a double represents exactly."""


class _Precision(NamedTuple):
    decimal_count: int
    digit_count: int
    """The number of significant digits."""
    has_fixed_decimals: bool
    """True if at least as many values use all of `decimal_count` as use all of `digit_count`."""
    is_single: bool
    """True if the values are 32-bit floats."""


def build_rounding_template(left: SampledValues, right: SampledValues) -> str | None:
    """Return SQL that rounds the number `{}` to the coarser precision of two samples, or None if neither is coarser.

    The precision is a count of decimals, a count of significant digits, or that of a 32-bit float.
    """
    precisions = [_infer_precision(sample.compressed()[:_MAX_INSPECTED_VALUE_COUNT]) for sample in (left, right)]
    coarse, fine = sorted(precisions, key=lambda precision: (precision.digit_count, precision.decimal_count))
    is_unrounded = coarse.digit_count > _MAX_ROUNDED_DIGIT_COUNT
    if coarse.is_single or (fine.is_single and is_unrounded):
        return "CAST(TRY_CAST({} AS FLOAT) AS TEXT)"
    if is_unrounded:
        return None
    if not coarse.has_fixed_decimals and coarse.digit_count < fine.digit_count:
        return f"PRINTF('%.{coarse.digit_count - 1}e', {{}})"
    decimal_count = min(coarse.decimal_count, fine.decimal_count)
    if coarse.decimal_count == fine.decimal_count or decimal_count > _MAX_DECIMAL_COUNT:
        return None
    return f"FLOOR(({{}}) * 1e{decimal_count} + 0.5e0)"


def _infer_precision(values: FloatArray) -> _Precision:
    """Return the precision that the shortest decimal forms of `values`, which must not be empty, require."""
    decimal_forms = [Decimal(repr(value)).normalize().as_tuple() for value in values.tolist()]
    decimal_counts = [max(-int(form.exponent), 0) for form in decimal_forms]
    digit_counts = [len(form.digits) for form in decimal_forms]
    decimal_count, digit_count = max(decimal_counts), max(digit_counts)
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32)
    # A 32-bit float is read either exactly or through its shortest decimal form.
    survives_conversion = (singles == values).all() or all(
        float(str(single)) == value for single, value in zip(singles, values.tolist(), strict=True)
    )
    return _Precision(
        decimal_count=decimal_count,
        digit_count=digit_count,
        has_fixed_decimals=not decimal_count or decimal_counts.count(decimal_count) >= digit_counts.count(digit_count),
        is_single=bool(survives_conversion and decimal_count and digit_count >= _MIN_SINGLE_DIGIT_COUNT),
    )
