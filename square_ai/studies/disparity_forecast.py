"""Forecasts of the gaps for the user's training set, from the balance indices that predict them."""

from collections.abc import Iterator

import numpy as np

from square_ai.records.study_result import DisparityForecast, DisparityKey, DrawSeries
from square_ai.stats.monotone_fit import predict_with_interval
from square_ai.studies.study_measures import (
    JUDGED_DISPARITY_KEYS,
    STORED_DECIMALS,
    collect_gaps,
    collect_indices,
    round_interval,
)


def build_forecasts(series: DrawSeries) -> Iterator[DisparityForecast]:
    """Yield a forecast for each of `series.warnings`.

    There is none if the training set's index is outside the range of the draws, or if its observed gap is undefined.
    """
    if series.before is None:
        return
    values_by_index, values_by_gap = collect_indices(series.draws), collect_gaps(series.draws)
    observed_gaps = dict(zip(JUDGED_DISPARITY_KEYS, series.before.gaps, strict=True))
    for association in series.warnings:
        key = DisparityKey(measure=association.measure, part=association.part, method=association.method)
        indices, gaps = values_by_index[association.index], values_by_gap[key]
        is_defined = ~np.isnan(gaps)
        observed_index, observed_gap = series.own_indices[association.index], observed_gaps[key].value
        prediction = predict_with_interval(indices[is_defined], gaps[is_defined], observed_index)
        if prediction is None or observed_gap is None:
            continue
        yield DisparityForecast(
            measure=key.measure,
            part=key.part,
            method=key.method,
            attributes=series.attributes,
            index=association.index,
            own_value=observed_index,
            expected=round(prediction.expected, STORED_DECIMALS),
            range=round_interval(prediction.lower, prediction.upper),
            draw_rows=series.draw_rows,
            own_gap=observed_gap,
        )
