"""Writing a study. It replaces only the files of a previous study, so it can share a directory with a dossier."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.output.output_writer import OutputWriter, ProgressCallback, StrPath, skip_progress_report
from square_ai.records.study_result import STUDY_FILENAME, Study, load_study
from square_ai.reports.renderers.renderer_registry import HTML_RENDERER, PDF_RENDERER, RenderContext, Renderer

_DEFAULT_FORMATS = ("json", "html")
_CHECKSUMS_FILENAME = "study.sha256"
"""In the format of `sha256sum`. It tells a later run which files it may replace."""
_CHECKSUMS_PATTERN = re.compile(rb"([0-9a-f]{64}  study\.\w+\n)+")


def write_study(
    study: Study,
    folder: StrPath = "study",
    formats: Iterable[str] = _DEFAULT_FORMATS,
    on_step: ProgressCallback | None = None,
) -> dict[str, Path]:
    """Write `study.json` and the reports in `formats`, `html` or `pdf`, and return their paths by file name.

    `folder` is the output directory. `on_step` is called with the name of each slow step.
    """
    output_directory = Path(folder)
    renderers = prepare_study_output(output_directory, formats)
    return write_study_files(study, output_directory, renderers, on_step or skip_progress_report)


def prepare_study_output(output_directory: Path, formats: Iterable[str]) -> tuple[Renderer[Study], ...]:
    """Validate the output options before a long study, and return the renderers for `formats`."""
    renderers = _WRITER.select_renderers(formats)
    _WRITER.check_directory(output_directory)
    return renderers


def write_study_files(
    study: Study, output_directory: Path, renderers: Iterable[Renderer[Study]], on_step: ProgressCallback
) -> dict[str, Path]:
    """Write `study` and the reports of `renderers` to `output_directory`, and return their paths by file name."""

    def render_html(study_sha256: str) -> str:
        from square_ai.studies.study_renderer import render_study_html

        on_step(Message("output.writing_study_report"))
        return render_study_html(study, study_sha256)

    context = RenderContext(
        record=study,
        record_file_name=STUDY_FILENAME,
        record_description=Message("output.study_attachment"),
        render_html=render_html,
        on_step=on_step,
    )
    files = _WRITER.render_files(context, renderers)
    checksums = b"".join(_format_checksum_line(name, content) for name, content in files.items())
    _WRITER.check_directory(output_directory)
    _WRITER.write_files(output_directory, files | {_CHECKSUMS_FILENAME: checksums})
    return {name: output_directory / name for name in files}


def _format_checksum_line(file_name: str, content: bytes) -> bytes:
    return f"{compute_sha256(content)}  {file_name}\n".encode()


def _is_study_file(path: Path) -> bool:
    """Return True if `path` is an unmodified file of a study, which a run may replace."""
    if not path.is_file():
        return False
    if path.name == _CHECKSUMS_FILENAME:
        return bool(_CHECKSUMS_PATTERN.fullmatch(path.read_bytes()))
    with suppress(FileNotFoundError):
        if _format_checksum_line(path.name, path.read_bytes()) in path.with_name(_CHECKSUMS_FILENAME).read_bytes():
            return True
    # A user may have received `study.json` without its checksums.
    if path.name == STUDY_FILENAME:
        with suppress(InputError):
            load_study(path)
            return True
    return False


_WRITER: OutputWriter[Study] = OutputWriter(
    record_file_name=STUDY_FILENAME,
    renderers=(replace(HTML_RENDERER, file_name="study.html"), replace(PDF_RENDERER, file_name="study.pdf")),
    integrity_file_names=(_CHECKSUMS_FILENAME,),
    is_replaceable=_is_study_file,
)
