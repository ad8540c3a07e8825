"""Citing a balance study, whose forecast of a disparity is evidence for a risk's likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.evaluator.criteria import get_default_max_gap
from square_ai.measures import MEASURES
from square_ai.messages import Message, join_sentences
from square_ai.records import BinaryClasses, DatasetInfo, Measurement
from square_ai.records.harm_ids import HarmId
from square_ai.records.mitigation_plan import CitedStudy
from square_ai.records.study_result import DisparityForecast, Study, load_study
from square_ai.risk.identification import RiskEvidence
from square_ai.risk.likelihood import LikelihoodRating
from square_ai.risk.likelihood_scale import grade_forecast_gap
from square_ai.settings import AuditRequest

_BALANCE_INDEX_TOLERANCE = 1e-5


def load_cited_study(
    request: AuditRequest,
    classes: BinaryClasses | None,
    inputs: Sequence[DatasetInfo],
    measurements: Sequence[Measurement],
) -> CitedStudy | None:
    """Load the study that the `study` setting names, or return None if it is not set.

    A forecast is valid only for what was studied. Raises `InputError` if the audit has another training set, other
    groups, another label or another positive class. Only the forecasts of the arms that match `features` are cited.
    """
    settings = request.settings
    if not settings.study:
        return None
    path = request.base_directory / Path(settings.study).expanduser()
    study = load_study(path)

    dataset = _find_studied_dataset(study, inputs)
    if dataset is None:
        raise InputError(Message("risks_errors.study_dataset_mismatch", path=settings.study))
    dataset_measurements = [measurement for measurement in measurements if measurement.dataset == dataset]
    if not set(study.sensitive) <= set(settings.sensitive) or _has_changed_balance(study, dataset_measurements):
        raise InputError(Message("risks_errors.study_group_mismatch", path=settings.study, attributes=study.sensitive))
    if study.label != settings.label:
        raise InputError(Message("risks_errors.study_label_mismatch", path=settings.study, label=study.label))
    if classes is None or classes.positive != study.positive:
        raise InputError(Message("risks_errors.study_class_mismatch", path=settings.study, positive=study.positive))
    forecasts = study.select_forecasts(settings.features or study.features)
    return CitedStudy(sha256=compute_sha256(path.read_bytes()), conclusion=study.conclusion, forecasts=forecasts)


def _find_studied_dataset(study: Study, inputs: Sequence[DatasetInfo]) -> str | None:
    """Return the name of the input that has the hash and row count of the training set of `study`, if any."""
    train = study.train
    names = [info.dataset for info in inputs if (info.sha256, info.rows_used) == (train.sha256, train.rows_used)]
    # In-memory tables have no hash, so only the name distinguishes two of the same size.
    if train.dataset in names:
        return train.dataset
    return next(iter(names), None)


def _has_changed_balance(study: Study, measurements: Sequence[Measurement]) -> bool:
    """Return True if a balance index in `measurements` differs from its value in `study`, as after a regrouping."""
    values = {(measurement.measure, measurement.attributes): measurement.value for measurement in measurements}
    for forecast in (*study.forecasts, *study.alternate_forecasts):
        value = values.get((forecast.index, forecast.attributes))
        if value is not None and abs(value - forecast.own_value) > _BALANCE_INDEX_TOLERANCE:
            return True
    return False


def apply_forecast(
    rating: LikelihoodRating,
    evidence: RiskEvidence,
    forecasts: Sequence[DisparityForecast],
    *,
    is_output_measured: bool,
) -> LikelihoodRating:
    """Return `rating` with the largest of the `forecasts` on the attributes of `evidence` cited in its reason.

    A measurement outranks a forecast, so the likelihood can rise only if `is_output_measured` is False.
    """
    matching_forecasts = [forecast for forecast in forecasts if forecast.attributes == evidence.attributes]
    if evidence.harm != HarmId.UNEQUAL_TREATMENT or not matching_forecasts:
        return rating
    largest_forecast = max(matching_forecasts, key=lambda forecast: forecast.expected)
    likelihood = rating.likelihood
    if not is_output_measured and largest_forecast.expected > get_default_max_gap():
        likelihood = max(likelihood, grade_forecast_gap(largest_forecast.expected))
    reason = join_sentences([rating.reason, _describe_forecast(largest_forecast)])
    return replace(rating, likelihood=likelihood, reason=reason)


def _describe_forecast(forecast: DisparityForecast) -> Message:
    lower_bound, upper_bound = forecast.range
    return Message(
        "risks.forecast_for_rate" if forecast.part else "risks.forecast",
        gap=forecast.expected,
        lower_bound=lower_bound,
        upper_bound=upper_bound,
        measure_title=MEASURES[forecast.measure].title,
        rate_abbreviation=(forecast.part or "").upper(),
        index_title=MEASURES[forecast.index].title,
        index_value=forecast.own_value,
    )
