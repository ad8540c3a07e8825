"""Applying the measures to the summaries of each data set."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from square_ai.evaluator.validity_warnings import ValidityWarnings
from square_ai.measures import Measure
from square_ai.records import Measurement
from square_ai.settings import TRAINING_DATASET_NAME, MeasureParameters
from square_ai.summaries import GroupOutcomes, Summary
from square_ai.summaries.missing_input import MissingInput, NamedColumn


@dataclass(frozen=True)
class DatasetSummaries:
    """The summaries, validity warnings and missing inputs of one data set."""

    name: str
    summaries: Sequence[Summary]
    validity_warnings: ValidityWarnings
    missing_inputs: Mapping[type[Summary], tuple[MissingInput, ...]] = field(default_factory=dict)
    """For each summary type whose analyzer was skipped, the inputs that were missing."""
    absent_columns: Sequence[NamedColumn] = ()
    """The columns that the settings name and the data set lacks."""
    pooled_outcomes: GroupOutcomes | None = None
    """The outcomes of all groups together; None without sensitive attributes or outcome columns."""


@dataclass(frozen=True)
class MeasurementContext:
    """A measurement with its sources. Verdicts need them, but they hold suppressed counts and are never published."""

    measure: Measure
    summary: Summary
    dataset: DatasetSummaries
    measurement: Measurement

    @property
    def is_judgeable(self) -> bool:
        """True if criteria apply: it is no model result on the training set.

        A model's results on its training rows are a biased estimate of its performance in production.
        """
        return not (self.measure.of_model and self.dataset.name == TRAINING_DATASET_NAME)

    def exclude_exempt_groups(self, parameters: MeasureParameters) -> Self:
        """Return the context with its measurement recomputed without the exempt groups, for the verdict only.

        `summary` also loses the exempt groups, unless the measure is `of_model`.
        """
        judged_summary = self.summary.exclude_exempt_groups()
        if judged_summary is self.summary:
            return self
        result = self.measure.compute_result(judged_summary, self.measurement.method, parameters)
        return replace(
            self,
            summary=self.summary if self.measure.of_model else judged_summary,
            measurement=self.measurement.with_changes(**dict(result)),
        )


def compute_measurements(
    measures: Sequence[Measure], datasets: Iterable[DatasetSummaries], parameters: MeasureParameters
) -> Iterator[MeasurementContext]:
    """Yield a measurement for each data set, measure, applicable summary and method, nested in that order."""
    for dataset in datasets:
        for measure in measures:
            for summary in dataset.summaries:
                if measure.applies_to(summary, parameters):
                    yield from _compute_measurement_per_method(measure, summary, dataset, parameters)


def _compute_measurement_per_method(
    measure: Measure, summary: Summary, dataset: DatasetSummaries, parameters: MeasureParameters
) -> Iterator[MeasurementContext]:
    for method in measure.methods or (None,):
        result = measure.compute_result(summary, method, parameters)
        measurement = Measurement(
            measure=measure.id, dataset=dataset.name, attributes=summary.attributes, method=method, **dict(result)
        )
        yield MeasurementContext(measure, summary, dataset, measurement)
