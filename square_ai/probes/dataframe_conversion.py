"""The features as a pandas DataFrame, with the values and dtypes that the model was trained on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.probes.feature_matrix import EncodedColumn
from square_ai.summaries import FloatArray

if TYPE_CHECKING:
    import pandas as pd


def build_feature_frame(
    columns: Mapping[str, EncodedColumn], dataset: OpenDataset, source_frame: Any
) -> "pd.DataFrame":
    """Return `columns` of `dataset`, typed as in the user's `source_frame` or, for None, as pandas reads the file."""
    import pandas as pd

    source_dtypes = getattr(source_frame, "dtypes", None)
    dtype_by_name = dict(source_dtypes.items()) if isinstance(source_dtypes, pd.Series) else {}
    is_text_source = not dtype_by_name and all(
        column.storage_type in ("text", "nested") for column in dataset.source_columns
    )
    series_by_name = {}
    for name, column in columns.items():
        series = _build_series(column, is_text_source)
        series_by_name[name] = _restore_dtype(series, dtype_by_name[name]) if name in dtype_by_name else series
    return pd.DataFrame(series_by_name)


def is_continuous_numeric(series: "pd.Series[Any]", column: EncodedColumn) -> bool:
    """Return whether `column` is continuous and `series`, its form in the feature frame, has a numeric dtype."""
    return column.is_continuous and series.dtype.kind in "iuf"


def apply_bounded_shifts(
    series: "pd.Series[Any]", column: EncodedColumn, shifts: FloatArray, rounding_draws: FloatArray
) -> "pd.Series[Any]":
    """Return `series` plus `shifts`, clipped to its range. Values that are missing in `column` do not change.

    If all values are whole numbers, whatever the dtype, the result is rounded stochastically with `rounding_draws`,
    which are uniform on [0, 1), so that shifts smaller than 1 still have an effect.
    """
    import pandas as pd

    is_present = column.is_present
    values = series.to_numpy(float, na_value=np.nan, copy=True)
    original = values[is_present]
    shifted = original + shifts[is_present]
    if (original == original.round()).all():
        shifted = np.floor(shifted + rounding_draws[is_present])
    values[is_present] = shifted.clip(original.min(initial=np.inf), original.max(initial=-np.inf))
    return pd.Series(values).astype(series.dtype)


def _build_series(column: EncodedColumn, is_text_source: bool) -> "pd.Series[Any]":
    """Return the raw values of `column`, with numbers and Booleans in text parsed as `pandas.read_csv` does."""
    import pandas as pd

    series = pd.Series(column.raw_values)
    if column.raw_values.dtype != object:
        return series
    if is_text_source:
        series = series.mask(series == "")
    if is_text_source and column.column_type == "number":
        numbers = pd.to_numeric(series, errors="coerce")
        # The engine parses formats that pandas does not, such as a decimal comma.
        has_unparsed_numbers = column.numeric_values is not None and (numbers.isna() & column.is_present).any()
        return pd.Series(column.numeric_values_or_nan) if has_unparsed_numbers else numbers
    if column.column_type == "boolean" and set(column.category_keys) <= {"true", "false"}:
        return series.str.strip().str.lower().map({"true": True, "false": False})
    return series.infer_objects()


def _restore_dtype(series: "pd.Series[Any]", dtype: Any) -> "pd.Series[Any]":
    """Cast `series` to the source's `dtype` if possible. The engine does not preserve, for example, categories."""
    categories = getattr(dtype, "categories", None)
    if categories is not None and not series.dropna().isin(categories).all():
        series = series.astype(object).map({str(category): category for category in categories})
    try:
        return series.astype(dtype)
    except (TypeError, ValueError):
        return series
