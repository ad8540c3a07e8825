"""Rendering a study as one HTML file, with the dossier's styles."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import NamedTuple

from square_ai.messages.formatting import format_signed_decimal
from square_ai.records import Interval
from square_ai.records.study_result import DisparityKey, DrawSeries, IndexAssociation, IntervalEstimate, Study
from square_ai.reports.chart_axes import ChartAxis, make_rate_axis
from square_ai.reports.renderers.html_renderer import create_template_environment
from square_ai.studies import association_tests
from square_ai.studies.experiment import MIN_ROWS_PER_LABEL
from square_ai.studies.study_measures import JUDGED_DISPARITY_KEYS
from square_ai.studies.study_statements import describe_arm, describe_forecast, get_notion_title, get_rate_name


class ChangeDirection(Enum):
    DECREASE = "decrease"
    INCREASE = "increase"


class ScatterPoint(NamedTuple):
    index_value: float
    gap: float


@dataclass(frozen=True)
class ScatterPlotView:
    """One gap plotted against one balance index."""

    association: IndexAssociation
    draw_points: list[ScatterPoint]
    training_set_point: ScatterPoint | None
    """The user's training set, with the gap of a model trained on all of it. None if that gap is undefined."""
    forecast_range: Interval | None
    x_axis: ChartAxis
    y_axis: ChartAxis


def render_study_html(study: Study, study_sha256: str) -> str:
    """Return the report of `study`, which cites `study_sha256` as the checksum of its `study.json`."""
    environment = create_template_environment(None)
    environment.filters.update(
        describe_arm=describe_arm,
        describe_forecast=describe_forecast,
        format_signed=format_signed_decimal,
        get_notion_title=get_notion_title,
        get_rate_name=get_rate_name,
    )
    environment.globals.update(
        study=study,
        study_sha256=study_sha256,
        judged_keys=JUDGED_DISPARITY_KEYS,
        thresholds={
            "min_error_reduction": association_tests.MIN_ERROR_REDUCTION,
            "min_absolute_increase": association_tests.MIN_ABSOLUTE_INCREASE,
            "min_relative_increase": association_tests.MIN_RELATIVE_INCREASE,
            "max_tradeoff_ratio": association_tests.MAX_TRADEOFF_RATIO,
            "min_rows_per_label": MIN_ROWS_PER_LABEL,
        },
        build_scatter_plots=partial(_build_scatter_plots, study),
        get_change_direction=get_change_direction,
    )
    return environment.get_template("study/report.html").render()


def get_change_direction(before: IntervalEstimate, after: IntervalEstimate) -> ChangeDirection | None:
    """Return the direction from `before` to `after`, or None unless both have intervals and those do not overlap."""
    if before.interval is None or after.interval is None:
        return None
    (before_lower, before_upper), (after_lower, after_upper) = before.interval, after.interval
    if after_lower > before_upper:
        return ChangeDirection.INCREASE
    if after_upper < before_lower:
        return ChangeDirection.DECREASE
    return None


def _build_scatter_plots(study: Study, series: DrawSeries) -> Iterator[ScatterPlotView]:
    """Yield a plot of each judged gap against its best predictor, or against the first index if it has none."""
    assert series.before is not None, "only a series with draws has plots"
    for key, observed_gap in zip(JUDGED_DISPARITY_KEYS, series.before.gaps, strict=True):
        association = next(filter(key.matches_key, (*series.warnings, *series.cells)))
        gap_position = study.gaps.index(key)
        draw_points = []
        for draw in series.draws:
            if (gap := draw.gaps[gap_position]) is not None:
                draw_points.append(ScatterPoint(draw.indices[association.index], gap))
        observed_index = series.own_indices[association.index]
        forecast_range = _find_forecast_range(study, series, key)
        x_values = [observed_index, *(point.index_value for point in draw_points)]
        y_values = [0, observed_gap.value or 0, *(point.gap for point in draw_points), *(forecast_range or ())]
        yield ScatterPlotView(
            association=association,
            draw_points=draw_points,
            training_set_point=None if observed_gap.value is None else ScatterPoint(observed_index, observed_gap.value),
            forecast_range=forecast_range,
            x_axis=make_rate_axis(x_values),
            y_axis=make_rate_axis(y_values),
        )


def _find_forecast_range(study: Study, series: DrawSeries, key: DisparityKey) -> Interval | None:
    """Return the range of the confirmed or overturned forecast of the gap `key` in `series`, or None."""
    for forecast in study.list_forecasts(series):
        if key.matches_key(forecast):
            return forecast.range
    return None
