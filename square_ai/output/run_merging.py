"""Merging a new evaluation with the previous run: the risk history, the users' decisions and the comparison."""

from dataclasses import dataclass

from square_ai.clock import get_current_date
from square_ai.comparison import compare
from square_ai.comparison.verdict_diff import find_risk_changes
from square_ai.messages import Message
from square_ai.output.dossier_files import matches_manifest
from square_ai.output.previous_run import PreviousRun
from square_ai.records import Evaluation, load
from square_ai.records.audit_diff import AuditDiff
from square_ai.records.evaluation import EVALUATION_FILENAME
from square_ai.records.risk_register import WorkbookEdits
from square_ai.risk.decisions import apply_decisions
from square_ai.risk.risk_history import update_risk_history

_MERGED_FIELDS = ("risks", "comparison")
"""The fields of `Evaluation` that a merge changes."""


@dataclass(frozen=True)
class MergeResult:
    """An evaluation merged with the previous run, and the notices that the merge produced."""

    evaluation: Evaluation
    notices: tuple[Message, ...]


def merge_with_previous_run(
    current: Evaluation, previous_run: PreviousRun, baseline: Evaluation | None = None
) -> MergeResult:
    """Return `current` with the risk history and the decisions of `previous_run`, and with a comparison.

    The comparison is with `baseline`, or else with the last signed edition, or else with the previous evaluation.
    """
    previous, notices = _select_predecessor(current, previous_run)
    risks, comparison = current.risks, current.comparison
    if previous and _is_same_audit(previous, current):
        previous_ids = {risk.id for risk in previous.risks}
        added_risks = [risk for risk in current.risks if risk.id not in previous_ids]
        risks = (*previous.risks, *added_risks)
        comparison = current.comparison or previous.comparison
    elif previous:
        changes_since_previous = compare(previous, current)
        risks = tuple(update_risk_history(previous, current, changes_since_previous))
        # The comparison reports the ratings of the register, which may retain those of `previous`.
        current = current.with_changes(risks=risks)
        changes_since_previous = changes_since_previous.with_changes(risks=find_risk_changes(previous, current))
        comparison = _compare_with_signed_edition(current, previous_run) or changes_since_previous
    if baseline:
        comparison = compare(baseline, current)

    previous_risks = previous.risks if previous else ()
    edits = previous_run.edited_sheet.edits if previous_run.edited_sheet else WorkbookEdits()
    today = max(current.date, get_current_date())
    risks = apply_decisions(risks, previous_risks, edits, current.risk_criteria, today)
    return MergeResult(current.with_changes(risks=risks, comparison=comparison), notices)


def _select_predecessor(
    current: Evaluation, previous_run: PreviousRun
) -> tuple[Evaluation | None, tuple[Message, ...]]:
    """Return the evaluation whose register `current` continues, if any, and a notice if it is another system's.

    Another system's register is discarded unless a user has edited it. Otherwise, running the demo and then a real
    audit in the default directory would mix their risks.
    """
    previous = previous_run.evaluation
    if previous is None or not _is_other_system(previous, current):
        return previous, ()
    system_name = previous.settings.system.name or Message("output.unnamed_system")
    if previous_run.edited_sheet or any(risk.has_user_input for risk in previous.risks):
        return previous, (Message("output.other_register_retained", system_name=system_name),)
    return None, (Message("output.other_register_discarded", system_name=system_name),)


def _compare_with_signed_edition(current: Evaluation, previous_run: PreviousRun) -> AuditDiff | None:
    """Compare `current` with the last signed edition. Return None if it is absent, modified or another system's.

    Readers know the signed edition and not the later drafts, so a draft must not hide a loosened criterion.
    """
    if previous_run.signed_edition_directory is None:
        return None
    evaluation_path = previous_run.signed_edition_directory / EVALUATION_FILENAME
    if not matches_manifest(evaluation_path):
        return None
    signed_evaluation = load(evaluation_path)
    if _is_other_system(signed_evaluation, current):
        return None
    return compare(signed_evaluation, current).with_changes(old_signed=True)


def _is_same_audit(previous: Evaluation, current: Evaluation) -> bool:
    """Return True if `current` is `previous` rendered again or repeated on the same day, which adds no history."""
    return all(value == getattr(current, name) for name, value in previous if name not in _MERGED_FIELDS)


def _is_other_system(previous: Evaluation, current: Evaluation) -> bool:
    """Return True if the evaluations have different system names, and share no input path or hash."""
    if previous.settings.system.name == current.settings.system.name:
        return False
    return _collect_input_identifiers(previous).isdisjoint(_collect_input_identifiers(current))


def _collect_input_identifiers(evaluation: Evaluation) -> set[str]:
    """Return the paths and the hashes of the input files of `evaluation`."""
    return {identifier for source in evaluation.inputs for identifier in (source.path, source.sha256) if identifier}
