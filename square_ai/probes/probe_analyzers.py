"""Registers the probes as analyzers.

Each imports its implementation when it runs, because most audits meet no probe's preconditions.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from square_ai.data.analyzers.analysis_context import AnalysisContext, cache_per_context
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.preconditions import require_columns, require_setting
from square_ai.data.preprocessing.column_validation import has_column
from square_ai.messages import Message
from square_ai.summaries.missing_input import InputKind, MissingInput
from square_ai.summaries.probe_results import (
    CausalEffects,
    CounterfactualResults,
    EffectsOnTreated,
    FeatureSurveyResults,
    MissingInputFailures,
    NearestNeighborPairs,
    PerturbationLossSummary,
    PerturbationResults,
    ProxyDetectionResults,
    TotalEffects,
)
from square_ai.summaries.probe_summary import ProbeSummary

if TYPE_CHECKING:
    from square_ai.probes.probe_context import ProbeContext


@cache_per_context
def _get_probe_context(context: AnalysisContext) -> "ProbeContext":
    """Return the one `ProbeContext` of the data set, so that its probes share the sample and the model."""
    from square_ai.probes.probe_context import ProbeContext

    return ProbeContext(context)


def _add_unweighted_assumption(summary: ProbeSummary, context: AnalysisContext) -> ProbeSummary:
    """Return `summary`, with the assumption that it ignores sample weights if the settings have a `weight`."""
    if context.collection.settings.weight is None:
        return summary
    return replace(summary, assumptions=(*summary.assumptions, Message("probes.weights_ignored")))


def _check_weighted_features(context: AnalysisContext) -> MissingInput | None:
    """Require a nonzero entry in `feature_weights`, and the column of every such entry."""
    names = [name for name, weight in context.collection.settings.feature_weights.items() if weight]
    if not names:
        return MissingInput(InputKind.SETTING, ("feature_weights",))
    absent_names = tuple(name for name in names if not has_column(context.dataset, name, exact=False))
    return MissingInput(InputKind.COLUMN, absent_names) if absent_names else None


def _check_model_output(context: AnalysisContext) -> MissingInput | None:
    """Require a `score` column or a `prediction` column."""
    settings = context.collection.settings
    names = tuple(name for name in (settings.score, settings.prediction) if name)
    if not names:
        return MissingInput(InputKind.SETTING, ("score", "prediction"))
    if any(has_column(context.dataset, name, exact=False) for name in names):
        return None
    return MissingInput(InputKind.COLUMN, names)


def _check_predictions(context: AnalysisContext) -> MissingInput | None:
    """Require predictions: a `prediction` column, or a `score` column with a `cutoff`."""
    if context.summary_builder.grouped_counts.prediction_codes is not None:
        return None
    return _check_model_output(context) or MissingInput(InputKind.SETTING, ("prediction", "cutoff"))


def _check_model(context: AnalysisContext) -> MissingInput | None:
    """Require the `model` argument of the audit."""
    return MissingInput(InputKind.MODEL) if context.model is None else None


@register_analyzer(
    produces=[NearestNeighborPairs],
    preconditions=[_check_weighted_features, _check_model_output],
    order=300,
    is_data_quality=False,
)
def analyze_nearest_neighbors(context: AnalysisContext) -> Iterator[ProbeSummary]:
    """Yield how often similar rows get dissimilar outputs."""
    from square_ai.probes.nearest_neighbors import probe_nearest_neighbors

    yield _add_unweighted_assumption(probe_nearest_neighbors(_get_probe_context(context)), context)


@register_analyzer(
    produces=[ProxyDetectionResults],
    preconditions=[require_columns("features", exact=False), require_setting("sensitive")],
    order=310,
    is_data_quality=False,
)
def analyze_proxies(context: AnalysisContext) -> Iterator[ProbeSummary]:
    """Yield how well the features predict each sensitive attribute."""
    from square_ai.probes.proxy_detection import detect_proxies

    for attribute in context.collection.settings.sensitive:
        yield _add_unweighted_assumption(detect_proxies(_get_probe_context(context), attribute), context)


@register_analyzer(
    produces=[TotalEffects, EffectsOnTreated],
    preconditions=[require_setting("causal_graph"), require_setting("sensitive"), _check_predictions],
    order=320,
    is_data_quality=False,
)
def analyze_causal_effects(context: AnalysisContext) -> Iterator[CausalEffects]:
    """Yield the causal effects of each sensitive attribute on the prediction."""
    from square_ai.probes.causal_effects import estimate_causal_effects

    for attribute in context.collection.settings.sensitive:
        yield from estimate_causal_effects(_get_probe_context(context), attribute)


@register_analyzer(
    produces=[CounterfactualResults],
    preconditions=[require_setting("sensitive"), require_setting("counterfactual_predictions", "causal_graph")],
    order=330,
    is_data_quality=False,
)
def analyze_counterfactuals(context: AnalysisContext) -> Iterator[CounterfactualResults]:
    """Yield how often the prediction changes with each sensitive attribute."""
    from square_ai.probes.counterfactuals import probe_counterfactuals

    for attribute in context.collection.settings.sensitive:
        if results := probe_counterfactuals(_get_probe_context(context), attribute):
            yield results


@register_analyzer(
    produces=[PerturbationResults, PerturbationLossSummary],
    preconditions=[require_columns("features", exact=False), _check_model],
    order=340,
    is_data_quality=False,
)
def analyze_perturbations(context: AnalysisContext) -> Iterator[PerturbationResults | PerturbationLossSummary]:
    """Yield how the model's predictions and errors change when the features are perturbed."""
    from square_ai.probes.perturbations import probe_perturbations

    return probe_perturbations(_get_probe_context(context))


@register_analyzer(
    produces=[MissingInputFailures],
    preconditions=[require_columns("features", exact=False), _check_model],
    order=345,
    is_data_quality=False,
)
def analyze_missing_input_failures(context: AnalysisContext) -> Iterator[MissingInputFailures]:
    """Yield how often the model gives no prediction when a feature is missing."""
    from square_ai.probes.perturbations import probe_missing_input_failures

    return probe_missing_input_failures(_get_probe_context(context))


@register_analyzer(
    produces=[FeatureSurveyResults],
    preconditions=[require_setting("features"), require_setting("feature_survey")],
    order=350,
    is_data_quality=False,
)
def analyze_feature_survey(context: AnalysisContext) -> Iterator[FeatureSurveyResults]:
    """Yield the counts of the answers in the `feature_survey` file."""
    from square_ai.probes.feature_survey import summarize_feature_survey

    return summarize_feature_survey(context)
