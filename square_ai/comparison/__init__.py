"""What changed between two audits. Only their records are read, so nothing that they suppress can be disclosed."""

from os import PathLike
from pathlib import Path

from square_ai.comparison.criteria_diff import find_criterion_changes
from square_ai.comparison.dataset_diff import find_dataset_changes, list_unhashed_datasets, match_renamed_datasets
from square_ai.comparison.measurement_diff import find_measurement_changes
from square_ai.comparison.settings_diff import find_setting_changes
from square_ai.comparison.verdict_diff import find_risk_changes, find_verdict_changes
from square_ai.records import Evaluation, load
from square_ai.records.audit_diff import AuditDiff
from square_ai.records.evaluation import EVALUATION_FILENAME

EvaluationSource = Evaluation | str | PathLike[str]
"""An evaluation, the path of an `evaluation.json`, or the directory that contains one."""


def compare(old: EvaluationSource, new: EvaluationSource) -> AuditDiff:
    """Return the changes of inputs, verdicts, measurements and risks from the audit `old` to the audit `new`.

    Each is an evaluation, the path of an `evaluation.json`, or the directory that contains one.
    """
    old, new = load_evaluation(old), load_evaluation(new)
    renames = match_renamed_datasets(old, new)
    input_changes = [
        *find_criterion_changes(old, new, renames),
        *find_setting_changes(old, new, renames),
        *find_dataset_changes(old, new, renames),
    ]
    measurement_changes = find_measurement_changes(old, new, renames)
    return AuditDiff(
        old_date=old.date,
        new_date=new.date,
        changes=tuple(sorted(input_changes, key=lambda change: change.warning is None)),
        unhashed=list_unhashed_datasets(old, new, renames),
        verdicts=find_verdict_changes(old, new, renames),
        shifts=measurement_changes.significant,
        within_noise=measurement_changes.insignificant,
        risks=find_risk_changes(old, new),
        untested=measurement_changes.untested_count,
    )


def load_evaluation(source: EvaluationSource) -> Evaluation:
    """Return `source` if it is an evaluation, and otherwise load the one at that path."""
    if isinstance(source, Evaluation):
        return source
    return load(Path(source, EVALUATION_FILENAME) if Path(source).is_dir() else source)
