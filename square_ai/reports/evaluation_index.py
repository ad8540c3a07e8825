"""Look-ups between the measurements, findings, clauses and risks of an evaluation."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, get_args

from square_ai.messages import Message
from square_ai.records import (
    ClauseCitation,
    ClauseCoverage,
    Evaluation,
    Finding,
    MeasureDefinition,
    Measurement,
    MeasurementKey,
    Risk,
    Verdict,
)
from square_ai.records.measure_metadata import Chapter, DossierSection
from square_ai.reports.compared_rates import ComparedRates, LabeledRate
from square_ai.reports.grouping import group_by, group_by_measure
from square_ai.settings import TRAINING_DATASET_NAME
from square_ai.tasks import resolve_task

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""All verdicts, the most severe first."""

_ResultKey = tuple[str, str, tuple[str, ...]]
"""The measure ID, the data set and the attributes."""


class SeverityKey(NamedTuple):
    """A sort key that orders measurements from worst to best."""

    verdict_rank: int
    """The index of the verdict in `VERDICTS`."""
    value_rank: float
    """The result of `EvaluationIndex.rank_value`."""


class EvaluationIndex:
    """Indexes an evaluation for the view models and the templates.

    A measure with several disparity methods has one measurement for each. The index holds only the primary one, whose
    method is judged.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.task = resolve_task(evaluation.settings, has_positive_class=evaluation.classes is not None)
        self.datasets = [dataset_info.dataset for dataset_info in evaluation.inputs]
        self._definitions = {definition.id: definition for definition in evaluation.definitions}

        self._measurements_by_key: dict[_ResultKey, Measurement] = {}
        for measurement in filter(self._is_primary, evaluation.measurements):
            self._measurements_by_key.setdefault(_get_result_key(measurement), measurement)
        self._measurements_by_measure = group_by_measure(self._measurements_by_key.values())

        self._findings_by_id = {finding.id: finding for finding in evaluation.findings}
        # Findings are sorted by severity. In reverse order, the most severe one for a key overwrites the others.
        self._findings_by_key = {_get_result_key(finding): finding for finding in reversed(evaluation.findings)}
        self._risks_by_finding_id: dict[str, list[Risk]] = {}
        for risk in evaluation.risks:
            for finding_id in risk.findings:
                self._risks_by_finding_id.setdefault(finding_id, []).append(risk)

        self._clause_indices = {_get_clause_key(clause): index for index, clause in enumerate(evaluation.clauses)}
        self._clauses_by_number = group_by(evaluation.clauses, lambda clause: (clause.standard, clause.clause))

    def _is_primary(self, measurement: Measurement) -> bool:
        definition = self._definitions.get(measurement.measure)
        return measurement.method is None or definition is None or measurement.method in definition.methods[:1]

    # Measures

    def get_definition(self, measure_id: str) -> MeasureDefinition:
        return self._definitions[measure_id]

    def get_title(self, measure_id: str) -> str:
        """Return the title of a measure, or `measure_id` itself if the evaluation does not define it."""
        definition = self._definitions.get(measure_id)
        return definition.title if definition else measure_id

    def list_measures(self, *sections: DossierSection) -> list[str]:
        """Return the IDs of the measures in `sections`, ordered by section and then by `display.order`."""
        definitions = [definition for definition in self._definitions.values() if definition.section in sections]
        definitions.sort(key=lambda definition: (sections.index(definition.section), definition.display.order))
        return [definition.id for definition in definitions]

    def list_chapter_measures(self, chapter: Chapter) -> list[str]:
        """Return the IDs of the measures in all sections of `chapter`."""
        return self.list_measures(*(section for section in DossierSection if section.chapter is chapter))

    def group_skipped_measures(self, is_included: Callable[[str], bool]) -> dict[Message, list[str]]:
        """Return the titles of the skipped measures whose ID satisfies `is_included`, by their required inputs."""
        titles_by_inputs: dict[Message, list[str]] = {}
        for skipped in self.evaluation.unmeasured:
            if is_included(skipped.measure):
                titles_by_inputs.setdefault(skipped.supply, []).append(self.get_title(skipped.measure))
        return titles_by_inputs

    # Measurements

    def get_measurement(self, measure_id: str, dataset: str, attributes: tuple[str, ...] = ()) -> Measurement | None:
        return self._measurements_by_key.get((measure_id, dataset, attributes))

    def get_measurements(
        self, measure_id: str, dataset: str, attribute_sets: Iterable[tuple[str, ...]]
    ) -> list[Measurement | None]:
        """Return the measurement for each of `attribute_sets`, with None where there is none."""
        return [self.get_measurement(measure_id, dataset, attributes) for attributes in attribute_sets]

    def list_measurements(self, chapter: Chapter | None = None) -> list[Measurement]:
        """Return the measurements of `chapter`, or of all chapters if it is None."""
        measurements = list(self._measurements_by_key.values())
        if chapter is None:
            return measurements
        measure_ids = set(self.list_chapter_measures(chapter))
        return [measurement for measurement in measurements if measurement.measure in measure_ids]

    def list_measurements_of(self, measure_id: str) -> list[Measurement]:
        """Return the measurements of one measure, on all data sets."""
        return list(self._measurements_by_measure.get(measure_id, ()))

    def list_output_measurements(self, *measure_ids: str) -> list[Measurement]:
        """Return the measurements of `measure_ids`, in that order, as the chapters on the model's output show them.

        Those of the training set are included only if the measure has no others.
        """
        measurements = []
        for measure_id in measure_ids:
            candidates = self.list_measurements_of(measure_id)
            non_training = [candidate for candidate in candidates if candidate.dataset != TRAINING_DATASET_NAME]
            measurements += non_training or candidates
        return measurements

    def rank_severity(self, measurement: Measurement) -> SeverityKey:
        """Return the sort key of `measurement`. Without a finding, it ranks as a pass."""
        finding = self.get_finding(measurement)
        verdict = finding.verdict if finding else "pass"
        return SeverityKey(VERDICTS.index(verdict), self.rank_value(measurement.measure, measurement.value))

    def rank_worst_severity(self, measurements: Iterable[Measurement]) -> SeverityKey:
        """Return the sort key of the worst of `measurements`, which must not be empty."""
        return min(map(self.rank_severity, measurements))

    def rank_value(self, measure_id: str, value: float | None) -> float:
        """Return a sort key that orders a measure's values from worst to best, with None last."""
        if value is None:
            return math.inf
        definition = self._definitions.get(measure_id)
        return -value if definition and definition.better == "lower" else value

    # Findings and risks

    def get_finding(self, measurement: Measurement) -> Finding | None:
        """Return the most severe finding on `measurement`, or None if it was not judged."""
        return self._findings_by_key.get(_get_result_key(measurement))

    def get_findings(self, finding_ids: Iterable[str]) -> list[Finding]:
        """Return the findings with `finding_ids`, skipping unknown IDs."""
        return [self._findings_by_id[finding_id] for finding_id in finding_ids if finding_id in self._findings_by_id]

    def get_compared_rates(self, finding: Finding) -> ComparedRates:
        """Return the two rates of `finding.disparity`, or an empty list unless both are published."""
        measurement, disparity = self._measurements_by_key.get(_get_result_key(finding)), finding.disparity
        if measurement is None or disparity is None:
            return []
        rates_by_group = {
            group.group: rate for group in measurement.groups for rate in group.rates if rate.name == disparity.rate
        }
        if disparity.higher not in rates_by_group or disparity.lower not in rates_by_group:
            return []
        return [LabeledRate(group, rates_by_group[group]) for group in (disparity.higher, disparity.lower)]

    def get_risks(self, finding: Finding) -> list[Risk]:
        """Return the risks that cite `finding` as evidence."""
        return list(self._risks_by_finding_id.get(finding.id, ()))

    # Clauses

    def get_clause(self, standard_id: str, clause_number: str) -> ClauseCoverage | None:
        """Return the first clause with `clause_number` in a standard, or None if the evaluation has none."""
        clauses = self._clauses_by_number.get((standard_id, clause_number))
        return clauses[0] if clauses else None

    def get_clause_anchor(self, clause: ClauseCoverage | ClauseCitation) -> str | None:
        """Return the HTML `id` of the row of `clause`, or None if the evaluation does not list the clause."""
        clause_index = self._clause_indices.get(_get_clause_key(clause))
        return None if clause_index is None else f"clause-{clause_index + 1}"

    def group_citations_by_standard(self, citations: Iterable[ClauseCitation]) -> dict[str, list[ClauseCitation]]:
        """Return `citations` by standard ID in alphabetical order, each list in the order of the standard's map."""

        def rank_citation(citation: ClauseCitation) -> tuple[str, float]:
            return citation.standard, self._clause_indices.get(_get_clause_key(citation), math.inf)

        return group_by(sorted(citations, key=rank_citation), lambda citation: citation.standard)

    def format_citation(self, citation: ClauseCitation) -> str:
        """Return the clause number, with † if its source is secondary, and with its title if it is ambiguous."""
        clauses = self._clauses_by_number.get((citation.standard, citation.clause), [])
        text = citation.clause
        if any(clause.source == "secondary" for clause in clauses):
            text += "†"
        if len(clauses) > 1:
            text += f" ({citation.title})"
        return text


def is_fairness_measure(measure_id: str) -> bool:
    """Return True if `measure_id` is in the family `fairness`, whose measures appear in several chapters."""
    return measure_id.partition(".")[0] == "fairness"


def _get_result_key(result: MeasurementKey) -> _ResultKey:
    return result.measure, result.dataset, result.attributes


def _get_clause_key(clause: ClauseCoverage | ClauseCitation) -> tuple[str, str, str]:
    return clause.standard, clause.clause, clause.title
