"""The conclusions of a study, as messages."""

from collections.abc import Sequence

import numpy as np

from square_ai.evaluator.criteria import get_default_max_gap
from square_ai.messages import Message, join_sentences
from square_ai.messages.formatting import format_intersection
from square_ai.records import measure_ids
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.records.study_result import AssociationKind, DisparityForecast, DisparityKey, DrawSeries
from square_ai.studies.study_measures import NOTION_KEYS
from square_ai.summaries import NEGATIVE, POSITIVE, IntArray

_MIN_COMPLETENESS_RANGE = 0.2
"""Draws whose maximum completeness varies by less than this are too similar to test the effect of balance."""
_LEAKAGE_ACCURACY = 0.995
"""An accuracy this high suggests target leakage."""
_MIN_BALANCED_ACCURACY = 0.55


def format_attributes(attributes: Sequence[str]) -> str:
    """Return the name of an attribute or an intersection, with each attribute marked as code."""
    return format_intersection([f"`{attribute}`" for attribute in attributes])


def get_notion_title(key: DisparityKey) -> Message:
    return Message(f"studies.notion_{NOTION_KEYS[key.measure, key.part]}")


def get_rate_name(key: DisparityKey) -> Message:
    """Return the name of the rate in which `key` measures a gap."""
    return Message(f"studies.rate_{NOTION_KEYS[key.measure, key.part]}")


def describe_study(all_series: Sequence[DrawSeries]) -> Message:
    """Return a sentence for each arm on which index, if any, best predicts a gap for each studied attribute."""
    studied_series = [series for series in all_series if series.draws]
    sentences = []
    if series_with_input := [series for series in studied_series if series.input_attributes]:
        sentences.append(Message("studies.conclusion_with_input", conclusion=_describe_best_indices(series_with_input)))
    if series_without_input := [series for series in studied_series if not series.input_attributes]:
        conclusion = _describe_best_indices(series_without_input)
        sentences.append(Message("studies.conclusion_without_input", conclusion=conclusion))
    return join_sentences(sentences)


def describe_arm(series: DrawSeries) -> Message:
    """Return the heading that says which attributes of `series` the model had as inputs."""
    attributes = [f"`{attribute}`" for attribute in series.input_attributes or series.attributes]
    code = "studies.arm_with_input" if series.input_attributes else "studies.arm_without_input"
    return Message(code, attributes=attributes)


def describe_sign_changes(series: DrawSeries, other_arm: DrawSeries) -> list[Message]:
    """Return a sentence on the judged gaps, if any, whose correlations are significant with opposite signs."""
    rates = []
    for association, other in zip(series.cells, other_arm.cells, strict=True):
        is_significant = {association.link, other.link}.isdisjoint(("none", "undefined"))
        has_opposite_sign = (association.correlation or 0) * (other.correlation or 0) < 0
        if association.method == JUDGED_METHOD and is_significant and has_opposite_sign:
            rates.append(get_rate_name(association))
    return [Message("studies.series_sign_changes", rates=list(dict.fromkeys(rates)))] if rates else []


def _describe_best_indices(studied_series: Sequence[DrawSeries]) -> Message:
    unpredicted_names = [format_attributes(series.attributes) for series in studied_series if not series.warnings]
    subjects_by_index: dict[str, list[Message]] = {}
    for series in studied_series:
        if series.warnings:
            best = series.warnings[0]
            attributes = format_attributes(series.attributes)
            subject = Message("studies.attributes_with_rate", attributes=attributes, rate=get_rate_name(best))
            subjects_by_index.setdefault(best.index, []).append(subject)

    if not subjects_by_index:
        has_tradeoff = any(_list_rate_names(series, "trades") for series in studied_series)
        return Message(
            "studies.no_predictor_with_tradeoff" if has_tradeoff else "studies.no_predictor",
            attributes=unpredicted_names,
        )

    clauses: list[Message] = []
    for index_id, subjects in subjects_by_index.items():
        clauses.append(
            Message(
                "studies.clause_further_predictor" if clauses else "studies.clause_first_predictor",
                index=_get_index_name(index_id),
                subjects=subjects,
            )
        )
    if unpredicted_names:
        clauses.append(Message("studies.clause_no_predictor", attributes=unpredicted_names))
    return Message("studies.predictors", clauses=clauses)


def describe_series(series: DrawSeries) -> Message:
    """Return the sentences on whether balance predicts the gaps of `series`, and on the limits of that result."""
    sentences = _describe_predictors(series) if series.warnings else [_describe_no_predictor(series)]
    if reversed_rates := _list_rate_names(series, "reversed"):
        sentences.append(Message("studies.series_reversed", rates=reversed_rates))

    judged_sensitivities = [sensitivity for sensitivity in series.sensitivities if sensitivity.method == JUDGED_METHOD]
    widest = max(judged_sensitivities, key=lambda sensitivity: sensitivity.even or 0)
    if widest.even is not None and widest.even > get_default_max_gap():
        sentences.append(Message("studies.series_residual_gap", gap=widest.even, rate=get_rate_name(widest)))

    completeness_values = [draw.indices[measure_ids.MAXIMUM_COMPLETENESS] for draw in series.draws]
    if np.ptp(completeness_values) < _MIN_COMPLETENESS_RANGE:
        sentences.append(Message("studies.series_narrow_range"))
    if omitted_count := series.groups - series.compared_groups:
        sentences.append(
            Message("studies.series_groups_omitted", omitted_count=omitted_count, group_count=series.groups)
        )
    return join_sentences(sentences)


def describe_forecast(forecast: DisparityForecast) -> Message:
    """Return the sentences on `forecast` and on whether the whole training set confirms it."""
    lower, upper = forecast.range
    prediction = Message(
        "studies.forecast",
        index=_get_index_name(forecast.index),
        index_value=forecast.own_value,
        row_count=forecast.draw_rows,
        rate=get_rate_name(forecast),
        expected=forecast.expected,
        lower=lower,
        upper=upper,
    )
    outcome = Message(
        "studies.forecast_confirmed" if forecast.is_confirmed else "studies.forecast_overturned", gap=forecast.own_gap
    )
    return join_sentences([prediction, outcome])


def list_model_warnings(labels: IntArray, predictions: IntArray) -> list[Message]:
    """Return a warning if the test `predictions` are suspiciously accurate, and one if they are close to random."""
    warnings = []
    accuracy = float(np.mean(labels == predictions))
    if accuracy >= _LEAKAGE_ACCURACY:
        warnings.append(Message("studies.possible_leakage", accuracy=accuracy))
    recalls = [np.mean(predictions[labels == label] == label) for label in (NEGATIVE, POSITIVE)]
    if np.mean(recalls) < _MIN_BALANCED_ACCURACY:
        warnings.append(Message("studies.model_near_random"))
    return warnings


def _get_index_name(index_id: str) -> Message:
    """Return the name of a balance index as it is written within a sentence."""
    return Message(f"studies.balance_index_{index_id.replace('.', '_')}")


def _list_rate_names(series: DrawSeries, link: AssociationKind) -> list[Message]:
    """Return the distinct rates whose judged gap has a `link` of this kind with some index."""
    associations = [cell for cell in series.cells if cell.link == link and cell.method == JUDGED_METHOD]
    return list(dict.fromkeys(get_rate_name(association) for association in associations))


def _describe_predictors(series: DrawSeries) -> list[Message]:
    """Return a sentence on the strongest of `series.warnings`, and one on the others if there are any."""
    best, *others = series.warnings
    predictor_count = sum(best.matches_key(cell) and cell.link == "predicts" for cell in series.cells)
    sentences = [
        Message(
            "studies.series_several_predictors" if predictor_count > 1 else "studies.series_one_predictor",
            attributes=format_attributes(series.attributes),
            index=_get_index_name(best.index),
            rate=get_rate_name(best),
            correlation=best.correlation or 0,
            other_index_count=predictor_count - 1,
        )
    ]
    if others:
        sentences.append(Message("studies.series_further_gaps", rates=[get_rate_name(other) for other in others]))
    return sentences


def _describe_no_predictor(series: DrawSeries) -> Message:
    attributes = format_attributes(series.attributes)
    if traded_rates := _list_rate_names(series, "trades"):
        return Message("studies.series_tradeoff", attributes=attributes, rates=traded_rates)
    if _list_rate_names(series, "slight") and not _list_rate_names(series, "reversed"):
        return Message("studies.series_slight_links", attributes=attributes)
    return Message("studies.series_no_predictor", attributes=attributes)
