"""Running one study, from the request to the `Study` record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from typing import Any, get_args

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from square_ai.clock import get_current_date
from square_ai.errors import InputError
from square_ai.measures import MEASURES
from square_ai.messages import EMPTY_MESSAGE, Message, join_sentences
from square_ai.records.study_result import DrawSeries, MitigationMethod, MitigationTrial, Study, TrainingDraw
from square_ai.settings import AuditRequest, Settings
from square_ai.studies import MIN_DRAW_ROWS
from square_ai.studies.association_tests import compute_associations, compute_sensitivities, select_best_predictors
from square_ai.studies.disparity_forecast import build_forecasts
from square_ai.studies.estimator import TrainingError, make_learner, run_initial_fit
from square_ai.studies.experiment import Experiment, build_experiment, get_min_label_rows
from square_ai.studies.mitigation_trials import run_mitigation_trial
from square_ai.studies.skewed_sampling import compute_default_draw_rows
from square_ai.studies.study_arms import build_alternate_experiment
from square_ai.studies.study_dataset import load_study_dataset
from square_ai.studies.study_measures import BALANCE_INDEX_IDS, DISPARITY_KEYS, compute_balance_indices
from square_ai.studies.study_statements import (
    describe_series,
    describe_sign_changes,
    describe_study,
    format_attributes,
    list_model_warnings,
)
from square_ai.summaries import IntArray
from square_ai.version import VERSION

_DRAWS_PER_BATCH = 20
"""The draws of a batch share one copy of the data in a worker process."""
_ARM_COUNT = 2
_RECORDED_LIBRARIES = ("duckdb", "numpy", "scikit-learn", "scipy")

_Batch = Sequence[Callable[[], Any]]


@dataclass(frozen=True)
class StudyOptions:
    seed: int
    draw_count: int
    """The number of training sets for each attribute."""
    draw_rows: int | None
    """The size of each training set; None derives it from the group sizes."""
    job_count: int | None
    """The number of processes; None uses one per core."""


def run_study(request: AuditRequest, model: Any, options: StudyOptions, on_progress: Callable[[str], None]) -> Study:
    """Study each sensitive attribute and their intersection in both arms. Raise `InputError` if none can be studied."""
    settings = request.settings
    learner = make_learner(model, options.seed)
    dataset = load_study_dataset(request, options.seed, on_progress)
    on_progress(Message("studies.training_on_all_rows", row_count=len(dataset.train)))
    with threadpool_limits(1):
        learner, baseline_predictions = run_initial_fit(learner, dataset.train, dataset.test.features)

    experiments = [
        build_experiment(attributes, dataset, learner, settings) for attributes in dataset.source_distributions
    ]
    skip_reasons = [_find_skip_reason(experiment, options, settings) for experiment in experiments]
    series_count = _ARM_COUNT * skip_reasons.count(None)
    if not series_count:
        attribute_reasons = skip_reasons[: len(settings.sensitive)]
        raise InputError(Message("studies_errors.nothing_to_study", reasons=attribute_reasons))

    all_series, alternate_series = [], []
    for experiment, skip_reason in zip(experiments, skip_reasons, strict=True):
        if skip_reason is None:
            series = _run_series(
                experiment, baseline_predictions, get_args(MitigationMethod), options, series_count, on_progress
            )
            all_series.append(series)
            alternate = build_alternate_experiment(experiment, dataset)
            alternate_series.append(_run_alternate_series(alternate, series, options, series_count, on_progress))
        else:
            all_series.append(_build_empty_series(experiment, conclusion=skip_reason))
    forecasts = [forecast for series in all_series for forecast in build_forecasts(series)]
    alternate_forecasts = [forecast for series in alternate_series for forecast in build_forecasts(series)]

    return Study(
        date=get_current_date(),
        versions={"square-ai": VERSION} | {name: version(name) for name in _RECORDED_LIBRARIES},
        system=settings.system.name,
        conclusion=describe_study([*all_series, *alternate_series]),
        label=str(settings.label),
        positive=dataset.positive_class,
        sensitive=settings.sensitive,
        features=tuple(dataset.train.features.columns),
        model=learner.title,
        seed=options.seed,
        train=dataset.train_info,
        test=dataset.test_info,
        notices=(*list_model_warnings(dataset.test.labels, baseline_predictions), *dataset.notices),
        forecasts=tuple(forecast for forecast in forecasts if forecast.is_confirmed),
        overturned_forecasts=tuple(forecast for forecast in forecasts if not forecast.is_confirmed),
        indices={index_id: MEASURES[index_id].title for index_id in BALANCE_INDEX_IDS},
        gaps=DISPARITY_KEYS,
        series=tuple(all_series),
        alternate_series=tuple(alternate_series),
        alternate_forecasts=tuple(forecast for forecast in alternate_forecasts if forecast.is_confirmed),
        alternate_overturned_forecasts=tuple(forecast for forecast in alternate_forecasts if not forecast.is_confirmed),
    )


def _find_skip_reason(experiment: Experiment, options: StudyOptions, settings: Settings) -> Message | None:
    """Return why `experiment` has too few groups or rows to run, or None if it can run."""
    attributes = format_attributes(experiment.attributes)
    group_sizes = experiment.train_group_sizes
    if len(group_sizes) < 2:
        return Message("studies.skipped_too_few_training_groups", attributes=attributes)
    if experiment.scorer.group_count < 2:
        return Message(
            "studies.skipped_too_few_test_groups", attributes=attributes, min_count=get_min_label_rows(settings)
        )
    draw_rows = options.draw_rows or MIN_DRAW_ROWS
    if group_sizes.sum() < 2 * draw_rows:
        return Message(
            "studies.skipped_too_few_rows",
            attributes=attributes,
            draw_rows=draw_rows,
            required_count=2 * draw_rows,
            row_count=group_sizes.sum(),
        )
    return None


def _build_empty_series(experiment: Experiment, conclusion: Message = EMPTY_MESSAGE) -> DrawSeries:
    """Return a series with the fields that need no training."""
    return DrawSeries(
        attributes=experiment.attributes,
        conclusion=conclusion,
        groups=experiment.source_distribution.possible_class_count,
        compared_groups=experiment.scorer.group_count,
        own_indices=compute_balance_indices(experiment.source_distribution, experiment.scorer.parameters),
        input_attributes=experiment.input_attributes,
    )


def _run_alternate_series(
    experiment: Experiment,
    configured_series: DrawSeries,
    options: StudyOptions,
    series_count: int,
    on_progress: Callable[[str], None],
) -> DrawSeries:
    """Run the other arm of `configured_series`. It has no draws if the user's model rejects the arm's features."""
    try:
        with threadpool_limits(1):
            learner, predictions = run_initial_fit(experiment.learner, experiment.train, experiment.test_features)
        series = _run_series(replace(experiment, learner=learner), predictions, (), options, series_count, on_progress)
    except TrainingError:
        reason = Message("studies.skipped_training_failed", attributes=format_attributes(experiment.attributes))
        return _build_empty_series(experiment, conclusion=reason)
    sentences = [series.conclusion, *describe_sign_changes(configured_series, series)]
    return series.with_changes(conclusion=join_sentences(sentences))


def _run_series(
    experiment: Experiment,
    baseline_predictions: IntArray,
    methods: Sequence[MitigationMethod],
    options: StudyOptions,
    series_count: int,
    on_progress: Callable[[str], None],
) -> DrawSeries:
    """Train the models of `experiment` and test the associations, as one of `series_count` series."""
    draw_rows = options.draw_rows or compute_default_draw_rows(experiment.train_group_sizes, experiment.train.labels)
    trials, draws = _train_models(experiment, draw_rows, methods, options, on_progress)
    associations = compute_associations(draws, series_count, experiment.make_random_generator("shuffles"))
    series = _build_empty_series(experiment).with_changes(
        draw_rows=draw_rows,
        draws=tuple(draws),
        cells=tuple(associations),
        warnings=tuple(select_best_predictors(associations)),
        sensitivities=tuple(compute_sensitivities(draws)),
        before=experiment.scorer.compute_performance(baseline_predictions),
        trials=tuple(trials),
    )
    return series.with_changes(conclusion=describe_series(series))


def _train_models(
    experiment: Experiment,
    draw_rows: int,
    methods: Sequence[MitigationMethod],
    options: StudyOptions,
    on_progress: Callable[[str], None],
) -> tuple[list[MitigationTrial], list[TrainingDraw]]:
    """Return a trial of each of `methods`, and the draws from balanced to skewed, all computed in parallel."""
    trial_batches = [[partial(run_mitigation_trial, experiment, method)] for method in methods]
    skews = np.linspace(0, 1, options.draw_count).tolist()
    draw_tasks = [partial(experiment.run_draw, draw_rows, skew) for skew in skews]
    draw_batches = [draw_tasks[start : start + _DRAWS_PER_BATCH] for start in range(0, len(skews), _DRAWS_PER_BATCH)]
    batch_results = _run_batches([*trial_batches, *draw_batches], options.job_count)

    def report_progress(completed_count: int) -> None:
        on_progress(
            Message(
                "studies.draws_completed" if experiment.input_attributes else "studies.draws_completed_without_input",
                attributes=experiment.attributes,
                completed_count=completed_count,
                draw_count=options.draw_count,
            )
        )

    trials = list(chain.from_iterable(islice(batch_results, len(trial_batches))))
    draws: list[TrainingDraw] = []
    report_progress(0)
    for batch_draws in batch_results:
        draws += batch_draws
        report_progress(len(draws))
    return trials, draws


def _run_batches(batches: Sequence[_Batch], job_count: int | None) -> Iterator[list[Any]]:
    """Run each of `batches` in a worker process, and yield their results in order."""
    # `max_nbytes=None` stops joblib from passing the rows to the workers through temporary files.
    parallel = Parallel(n_jobs=job_count or -1, return_as="generator", max_nbytes=None)
    yield from parallel(delayed(_run_batch)(batch) for batch in batches)


def _run_batch(tasks: _Batch) -> list[Any]:
    # Threads would sum floats in a nondeterministic order, and the other workers already occupy the cores.
    with threadpool_limits(1):
        return [task() for task in tasks]
