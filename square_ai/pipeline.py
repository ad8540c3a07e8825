"""The audit pipeline: every stage in order, from the settings to the `Evaluation`."""

import datetime
import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from square_ai import evaluator, mitigation
from square_ai.clock import get_current_date
from square_ai.dataset_analysis import analyze_datasets
from square_ai.evaluator.notion_readings import resolve_notion_readings
from square_ai.measures import Measure, select_measures
from square_ai.messages import Message
from square_ai.records import Evaluation, Measurement, SkippedMeasure, StandardInfo
from square_ai.records.mitigation_plan import Mitigations
from square_ai.risk import build_risk_criteria, build_risk_register
from square_ai.risk.forecast_evidence import load_cited_study
from square_ai.settings import AuditRequest, load_request
from square_ai.standards import QualityModel
from square_ai.tasks import Task
from square_ai.version import VERSION


def evaluate(
    data: Any = None, *, model: Any = None, on_step: Callable[[str], None] | None = None, **settings: Any
) -> Evaluation:
    """Audit a data set and a model's outputs.

    `data` is an `audit.yaml`, the path of a table, a pandas, Polars, Arrow or Spark table, or a mapping of named data
    sets. The keywords are the keys of `audit.yaml`, and override the file's. `model` is a callable or a scikit-learn
    estimator, for the measures that probe it. Without `prediction` and `score`, its own outputs are audited.
    `on_step` is called with the name of each stage as it starts.

    Raises `InputError` for invalid settings or unreadable data.
    """
    request = load_request(data, settings, evaluator.find_settings_issues, has_model=model is not None)
    return run_audit(request, date=get_current_date(), model=model, on_step=on_step)


def run_audit(
    request: AuditRequest, *, date: datetime.date, model: Any = None, on_step: Callable[[str], None] | None = None
) -> Evaluation:
    """Run every stage on `request`, with `date` as the audit date. `model` and `on_step` are as in `evaluate`.

    `request` must have been validated by `evaluator.find_settings_issues`.
    """
    settings = request.settings
    on_step = on_step or (lambda step: None)
    standards = QualityModel.from_maps(settings.frameworks, [request.base_directory / path for path in settings.maps])
    attestations = evaluator.build_attestations(request, standards, date)

    analysis = analyze_datasets(request, select_measures(settings.only), date=date, model=model, on_step=on_step)

    # Which class is positive may depend on the data. Both readings of a notion take the same summaries.
    judged_settings = resolve_notion_readings(settings, analysis.classes)
    measures = select_measures(judged_settings.only)
    criteria = evaluator.CriteriaResolver(judged_settings)
    check_plan = evaluator.build_check_plan(measures, criteria, settings)

    on_step(Message("progress.evaluating"))
    contexts = list(evaluator.compute_measurements(measures, analysis.summaries, settings.parameters))
    measurements = tuple(context.measurement for context in contexts)
    outcomes = evaluator.run_checks(check_plan, contexts, analysis.summaries, criteria, settings)
    outcomes = evaluator.mark_unassessed_checks(
        outcomes, contexts, analysis.summaries, criteria, settings, analysis.task
    )
    findings = evaluator.build_findings(outcomes, criteria, standards, evaluator.build_expiry_findings(attestations))
    clauses = evaluator.build_clause_coverage(standards, measurements, findings)
    characteristics = evaluator.build_characteristic_coverage(standards, clauses, findings, settings, attestations)

    # Risks cite the collection plans and the study, and thresholds are searched only for the gaps behind risks.
    mitigations = Mitigations(
        plans=mitigation.build_collection_plans(analysis.mitigation_inputs, contexts, criteria, settings),
        study=load_cited_study(request, analysis.classes, analysis.datasets, measurements),
    )
    risks = build_risk_register(findings, settings, measurements, analysis.datasets, mitigations)
    frontiers = mitigation.build_frontiers(analysis.mitigation_inputs, findings, risks, criteria, settings)

    return Evaluation(
        date=date,
        versions=_get_software_versions(settings.engine),
        settings_file=request.settings_path.name if request.settings_path else None,
        settings=settings,
        classes=analysis.classes,
        inputs=analysis.datasets,
        risks=tuple(mitigation.add_threshold_treatments(risk, frontiers) for risk in risks),
        risk_criteria=build_risk_criteria(settings),
        findings=findings,
        verdict_revision=evaluator.VERDICT_REVISION,
        criteria=evaluator.list_applied_criteria(outcomes, criteria),
        attestations=attestations,
        guidance=evaluator.build_fairness_guidance(measures, analysis.summaries, settings),
        remedies=mitigations.with_changes(frontiers=frontiers),
        characteristics=tuple(characteristics),
        standards=tuple(StandardInfo(id=standard.id, title=standard.title) for standard in standards.standards),
        clauses=tuple(clauses),
        definitions=tuple(
            measure.build_definition(standards.get_citations(measure.id), analysis.task) for measure in measures
        ),
        unmeasured=_list_skipped_measures(measures, measurements, analysis.task, settings.only),
        measurements=measurements,
    )


def _list_skipped_measures(
    measures: Sequence[Measure], measurements: Sequence[Measurement], task: Task, requested_ids: Sequence[str]
) -> tuple[SkippedMeasure, ...]:
    """Return the `measures` that gave no measurement, although they fit `task` or are among `requested_ids`."""
    executed_ids = {measurement.measure for measurement in measurements}
    return tuple(
        SkippedMeasure(measure=measure.id, supply=measure.required_inputs)
        for measure in measures
        if measure.id not in executed_ids
        and (task.is_compatible_with(measure.supported_tasks) or measure.id in requested_ids)
    )


@cache
def _get_software_versions(engine: str) -> dict[str, str]:
    """Return the versions of square-ai, Python and the libraries that compute under `engine`."""
    libraries = ["duckdb", "numpy", "pyarrow", "scipy"]
    if engine == "spark":
        libraries.append("pyspark")
    return {"square-ai": VERSION, "python": platform.python_version(), **{name: version(name) for name in libraries}}
