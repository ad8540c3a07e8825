"""The chapter on individual fairness, process fairness and causal effects."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.forest_plots import MeasurePlots, build_forest_plots


@dataclass(frozen=True)
class IndividualFairnessView:
    individual_plots: list[MeasurePlots]
    causal_plots: list[MeasurePlots]

    def __bool__(self) -> bool:
        return bool(self.individual_plots or self.causal_plots)

    @property
    def title(self) -> Message:
        """The chapter's title, which names only the sections that it has."""
        if not self.individual_plots:
            return Message("reports.title_causes")
        if not self.causal_plots:
            return Message("reports.title_individuals")
        return Message("reports.title_individuals_and_causes")


def build_individual_fairness_view(index: EvaluationIndex) -> IndividualFairnessView:
    return IndividualFairnessView(
        individual_plots=build_forest_plots(index, DossierSection.INDIVIDUALS),
        causal_plots=build_forest_plots(index, DossierSection.CAUSES),
    )
