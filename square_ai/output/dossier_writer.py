"""Writing a dossier: merge with the previous run, render every file in memory, then replace the files on disk."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from square_ai.checksums import compute_sha256
from square_ai.comparison import EvaluationSource, load_evaluation
from square_ai.messages import Message
from square_ai.output.dossier_files import find_reusable_documents, is_dossier_file
from square_ai.output.manifest import MANIFEST_FILENAME, SIGNATURE_FILENAME, WORKBOOK_FILENAME, Manifest
from square_ai.output.output_directory import translate_write_errors
from square_ai.output.output_writer import OutputWriter, ProgressCallback, StrPath, skip_progress_report
from square_ai.output.previous_run import (
    PreviousRun,
    collect_unread_edit_notices,
    read_previous_run,
    refresh_previous_run,
)
from square_ai.output.run_merging import merge_with_previous_run
from square_ai.output.signed_editions import archive_signed_edition
from square_ai.records import Evaluation
from square_ai.records.evaluation import EVALUATION_FILENAME
from square_ai.records.signer_identity import Signer
from square_ai.reports.renderers.renderer_registry import DEFAULT_FORMATS, RENDERERS, RenderContext, Renderer

_WRITER = OutputWriter(
    record_file_name=EVALUATION_FILENAME,
    renderers=RENDERERS,
    integrity_file_names=(SIGNATURE_FILENAME, MANIFEST_FILENAME),
    is_replaceable=is_dossier_file,
)


@dataclass(frozen=True)
class OutputTarget:
    """A validated destination for a dossier."""

    output_directory: Path
    renderers: tuple[Renderer[Evaluation], ...]
    template_directory: StrPath | None
    previous_run: PreviousRun


@dataclass(frozen=True)
class SigningContext:
    """The signer of an edition, and the function that returns the signature of the manifest's bytes."""

    signer: Signer
    sign_bytes: Callable[[bytes], bytes]


@dataclass(frozen=True)
class WriteResult:
    """The edition that `write_edition` wrote."""

    evaluation: Evaluation
    """The evaluation as stored, after the merge with the previous run."""
    files: dict[str, Path]
    """The paths of the edition's files and of the workbook, by file name."""
    notices: tuple[Message, ...]

    def log_notices(self) -> None:
        """Log each notice as a warning. The Python API does this where the command prints them."""
        for notice in self.notices:
            logging.getLogger("square_ai").warning(notice)


@dataclass(frozen=True)
class _RenderedEdition:
    """An edition in memory, without its manifest and signature."""

    evaluation: Evaluation
    hashed_files: dict[str, bytes]
    """The content of `evaluation.json` and of the documents, by file name."""
    workbook_files: dict[str, bytes]
    """The content of the workbook and of any backup of it, by file name. The manifest does not list them."""
    read_notices: tuple[Message, ...]
    merge_notices: tuple[Message, ...]


def write_dossier(
    evaluation: Evaluation,
    folder: StrPath = "dossier",
    formats: Iterable[str] = DEFAULT_FORMATS,
    templates: StrPath | None = None,
    on_step: ProgressCallback | None = None,
    *,
    against: EvaluationSource | None = None,
) -> dict[str, Path]:
    """Write `evaluation.json`, `manifest.json` and the documents in `formats`, and return their paths by file name.

    `folder` is the output directory. Its previous risk register and the edits in its `risks.xlsx` are merged into
    `evaluation`. The audit is compared with `against`, or else with the last signed edition, or else with the edition
    that it replaces. Files in the directory `templates` override the built-in templates of the same name. `on_step` is
    called with the name of each slow step.
    """
    target = prepare_output(output_directory=folder, formats=formats, template_directory=templates)
    result = write_edition(evaluation, target, on_step, against)
    result.log_notices()
    return result.files


def prepare_output(
    output_directory: StrPath,
    formats: Iterable[str] = DEFAULT_FORMATS,
    template_directory: StrPath | None = None,
    *,
    previous_evaluation: Evaluation | None = None,
) -> OutputTarget:
    """Validate the output options and read the previous run, so that an `InputError` precedes a long audit.

    Pass `previous_evaluation` if the `evaluation.json` in `output_directory` is already loaded. Nothing is written.
    """
    output_directory = Path(output_directory)
    renderers = _WRITER.select_renderers(formats)
    _WRITER.check_directory(output_directory)
    if any(renderer.uses_templates for renderer in renderers):
        from square_ai.reports.renderers.html_renderer import check_templates

        check_templates(template_directory)
    previous_run = read_previous_run(output_directory, previous_evaluation)
    return OutputTarget(output_directory, renderers, template_directory, previous_run)


def write_edition(
    evaluation: Evaluation,
    target: OutputTarget,
    on_step: ProgressCallback | None = None,
    against: EvaluationSource | None = None,
    signing_context: SigningContext | None = None,
) -> WriteResult:
    """Merge `evaluation` with the previous run of `target`, render it, and replace the files of that run.

    `on_step` and `against` are as in `write_dossier`. With a `SigningContext`, the manifest is signed.
    """
    output_directory = target.output_directory
    baseline = None if against is None else load_evaluation(against)
    signer = signing_context.signer if signing_context else None
    edition = _render_edition(evaluation, target, baseline, signer, on_step or skip_progress_report)
    files = edition.hashed_files | edition.workbook_files
    file_hashes = {name: compute_sha256(content) for name, content in edition.hashed_files.items()}

    with translate_write_errors(output_directory):
        notices = [*edition.read_notices, *collect_unread_edit_notices(output_directory), *edition.merge_notices]
        # An existing document does not name the signer, so only an unsigned edition can reuse it.
        if not signing_context:
            file_hashes = find_reusable_documents(output_directory, file_hashes[EVALUATION_FILENAME]) | file_hashes
        files[MANIFEST_FILENAME] = Manifest.from_evaluation(edition.evaluation, file_hashes, signer).to_bytes()
        if signing_context:
            files[SIGNATURE_FILENAME] = signing_context.sign_bytes(files[MANIFEST_FILENAME])
        if archive_directory := archive_signed_edition(output_directory):
            notices.append(Message("output.signed_edition_archived", path=archive_directory))
    _WRITER.write_files(output_directory, files, retained_names=file_hashes.keys())

    present_names = [name for name in (*_WRITER.file_names, WORKBOOK_FILENAME) if name in files or name in file_hashes]
    paths = {name: output_directory / name for name in present_names}
    return WriteResult(edition.evaluation, paths, tuple(notices))


def _render_edition(
    evaluation: Evaluation,
    target: OutputTarget,
    baseline: Evaluation | None,
    signer: Signer | None,
    on_step: ProgressCallback,
) -> _RenderedEdition:
    """Merge `evaluation` with the previous run of `target`, and render every file.

    Rendering a PDF is slow enough for a user to save the workbook meanwhile, so the work is repeated until the files
    of the previous run are the same before and after it.
    """
    previous_run = refresh_previous_run(target.previous_run, target.output_directory)
    while True:
        merge_result = merge_with_previous_run(evaluation, previous_run, baseline)
        edition = _RenderedEdition(
            evaluation=merge_result.evaluation,
            hashed_files=_render_hashed_files(merge_result.evaluation, target, signer, on_step),
            workbook_files=_render_workbook_files(merge_result.evaluation, target, previous_run),
            read_notices=previous_run.notices,
            merge_notices=merge_result.notices,
        )
        _WRITER.check_directory(target.output_directory)
        latest_run = refresh_previous_run(previous_run, target.output_directory)
        if latest_run is previous_run:
            return edition
        previous_run = latest_run


def _render_hashed_files(
    evaluation: Evaluation, target: OutputTarget, signer: Signer | None, on_step: ProgressCallback
) -> dict[str, bytes]:
    """Return the content of `evaluation.json` and of each document that `target` selects, by file name."""

    def render_dossier_html(evaluation_sha256: str) -> str:
        from square_ai.reports.renderers.html_renderer import render_html

        on_step(Message("output.writing_dossier"))
        return render_html(evaluation, evaluation_sha256, target.template_directory, signer)

    context = RenderContext(
        record=evaluation,
        record_file_name=EVALUATION_FILENAME,
        record_description=Message("output.evaluation_attachment"),
        render_html=render_dossier_html,
        on_step=on_step,
        signer=signer,
    )
    return _WRITER.render_files(context, target.renderers)


def _render_workbook_files(evaluation: Evaluation, target: OutputTarget, previous_run: PreviousRun) -> dict[str, bytes]:
    """Return the content of the workbook and of any backup, by file name.

    The result is empty if the directory has no workbook and no selected format needs one.
    """
    if not previous_run.has_workbook and not any(renderer.needs_workbook for renderer in target.renderers):
        return {}
    from square_ai.risk.workbook import write_workbook

    return previous_run.workbook_backups | {WORKBOOK_FILENAME: write_workbook(evaluation, previous_run.edited_sheet)}
