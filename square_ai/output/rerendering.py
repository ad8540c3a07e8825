"""Rendering the documents of a stored evaluation again, without the data."""

from collections.abc import Iterable
from pathlib import Path

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.output.dossier_files import matches_manifest
from square_ai.output.dossier_writer import WriteResult, prepare_output, write_edition
from square_ai.output.output_writer import ProgressCallback
from square_ai.output.previous_run import read_previous_run
from square_ai.output.run_merging import merge_with_previous_run
from square_ai.records import Evaluation, load
from square_ai.records.evaluation import EVALUATION_FILENAME


def render_stored_evaluation(
    source: Path,
    *,
    output_directory: Path | None,
    formats: Iterable[str],
    template_directory: Path | None,
    baseline_path: Path | None,
    on_step: ProgressCallback,
) -> WriteResult:
    """Write a new edition of the evaluation at `source`, which is an `evaluation.json` or its directory.

    `output_directory` defaults to the directory of that file. `baseline_path` is the evaluation to compare with.
    """
    evaluation_path = source / EVALUATION_FILENAME if source.is_dir() else source
    evaluation = load(evaluation_path)
    output_directory = output_directory or evaluation_path.parent
    is_same_directory = output_directory.resolve() == evaluation_path.parent.resolve()
    is_previous_evaluation = is_same_directory and evaluation_path.name == EVALUATION_FILENAME
    try:
        previous_evaluation = evaluation if is_previous_evaluation else None
        target = prepare_output(output_directory, formats, template_directory, previous_evaluation=previous_evaluation)
        if not is_same_directory:
            evaluation = _apply_source_workbook(evaluation, evaluation_path)
        return write_edition(evaluation, target, on_step, against=baseline_path)
    except InputError:
        raise
    except Exception as error:
        # An edited file can be inconsistent in more ways than `load` checks. With an unmodified file, this is a bug.
        if matches_manifest(evaluation_path):
            raise
        message = Message(
            "output_errors.unrenderable_evaluation", path=evaluation_path, error_type=type(error).__name__, error=error
        )
        raise InputError(message) from error


def _apply_source_workbook(evaluation: Evaluation, evaluation_path: Path) -> Evaluation:
    """Return `evaluation` with the edits of the workbook beside `evaluation_path`.

    That workbook belongs to the directory's `evaluation.json`, so it is ignored if that is a different evaluation.
    """
    default_path = evaluation_path.with_name(EVALUATION_FILENAME)
    if evaluation_path == default_path or (default_path.exists() and load(default_path) == evaluation):
        source_run = read_previous_run(evaluation_path.parent, evaluation)
        return merge_with_previous_run(evaluation, source_run).evaluation
    return evaluation
