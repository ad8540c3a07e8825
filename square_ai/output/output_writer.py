"""The steps that every command takes to write a record and its documents to an output directory."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.output.output_directory import check_writable, publish_files, translate_write_errors
from square_ai.reports.renderers.renderer_registry import RECORD_FORMAT, RecordT, RenderContext, Renderer

StrPath = str | os.PathLike[str]
ProgressCallback = Callable[[str], None]
"""Called with the name of each slow step as it starts."""


def skip_progress_report(step: str) -> None:
    """Do nothing. This is the `ProgressCallback` of a caller that passes none."""


@dataclass(frozen=True)
class OutputWriter(Generic[RecordT]):
    """Writes one kind of output. Each kind has its own file names, so several kinds can share a directory."""

    record_file_name: str
    renderers: tuple[Renderer[RecordT], ...]
    integrity_file_names: tuple[str, ...]
    """The files that hold the hashes of the others, and any signature."""
    is_replaceable: Callable[[Path], bool]
    """Returns True if the existing file at a path is unmodified output of a previous run."""

    @property
    def file_names(self) -> tuple[str, ...]:
        """The files that a run replaces or removes."""
        document_names = (renderer.file_name for renderer in self.renderers)
        return (self.record_file_name, *document_names, *self.integrity_file_names)

    def select_renderers(self, formats: Iterable[str]) -> tuple[Renderer[RecordT], ...]:
        """Return the renderers for `formats`, a comma-separated string or an iterable of case-insensitive names.

        Raises `InputError` for an unknown format, or for one whose libraries are unavailable.
        """
        requested_names = formats.split(",") if isinstance(formats, str) else formats
        selected_names = {name.strip().lower() for name in requested_names} - {""}
        known_names = [RECORD_FORMAT, *(renderer.format_name for renderer in self.renderers)]
        if unknown_names := selected_names.difference(known_names):
            name = min(unknown_names)
            suggestion = format_suggestion(name, known_names)
            raise InputError(
                Message("output_errors.unknown_format", name=name, suggestion=suggestion, known_names=known_names)
            )
        renderers = tuple(renderer for renderer in self.renderers if renderer.format_name in selected_names)
        for renderer in renderers:
            if renderer.check_dependencies:
                renderer.check_dependencies()
        return renderers

    def check_directory(self, output_directory: Path) -> None:
        """Raise `InputError` if `output_directory` is not writable, or if writing would destroy a user's file."""
        with translate_write_errors(output_directory):
            check_writable(output_directory)
            # Integrity files come first: if one is damaged, none of the files that it lists is recognized.
            for name in reversed(self.file_names):
                path = output_directory / name
                if os.path.lexists(path) and not self.is_replaceable(path):
                    raise InputError(Message("output_errors.unrecognized_file", path=path))

    def render_files(self, context: RenderContext[RecordT], renderers: Iterable[Renderer[RecordT]]) -> dict[str, bytes]:
        """Return the content of the record and of the document of each of `renderers`, by file name."""
        documents = {renderer.file_name: renderer.render(context) for renderer in renderers}
        return {self.record_file_name: context.record_json, **documents}

    def write_files(
        self, output_directory: Path, files: Mapping[str, bytes], retained_names: Collection[str] = ()
    ) -> None:
        """Write `files` to `output_directory`, and remove the previous run's other files except `retained_names`."""
        stale_names = [name for name in self.file_names if name not in files and name not in retained_names]
        with translate_write_errors(output_directory):
            publish_files(output_directory, files, stale_names)
