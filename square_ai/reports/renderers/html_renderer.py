"""Rendering the dossier as one HTML file, from the built-in templates and the user's overrides."""

import base64
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from os import PathLike
from pathlib import Path

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.loaders import split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment

from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.records import Evaluation
from square_ai.records.signer_identity import Signer
from square_ai.reports.chapters.dossier_view import DossierView
from square_ai.reports.renderers.template_cache import create_bytecode_cache
from square_ai.reports.renderers.template_filters import FILTERS
from square_ai.reports.renderers.template_overrides import find_reachable_files

BUILT_IN_DIRECTORY = Path(str(files("square_ai.templates")))
_TEMPLATE_PATTERNS = ("*.html", "*.css")
_MEDIA_TYPES = {
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".otf": "font/otf",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
}


def render_html(
    evaluation: Evaluation,
    evaluation_sha256: str,
    template_directory: str | PathLike[str] | None,
    signer: Signer | None = None,
) -> str:
    """Return the dossier of `evaluation`, which is marked as a draft if `signer` is None.

    The files in `template_directory` override the built-in templates. An error in one of them raises `InputError`.
    """
    override_directory = None if template_directory is None else Path(template_directory)
    environment = create_template_environment(override_directory)
    with _translate_template_errors(override_directory):
        dossier = DossierView(evaluation, evaluation_sha256, signer)
        # Unlike the arguments of `render`, globals are visible in imported macros.
        environment.globals.update(evaluation=evaluation, settings=evaluation.settings, dossier=dossier)
        return environment.get_template("dossier.html").render()


def check_templates(template_directory: str | PathLike[str] | None) -> None:
    """Raise `InputError` if `template_directory` overrides nothing, or has an invalid or unreachable template."""
    if template_directory is None:
        return
    directory = Path(template_directory)
    if not directory.is_dir():
        raise InputError(Message("reports_errors.template_directory_not_found", directory=directory))

    template_names, built_in_names = list_template_names(directory), list_template_names(BUILT_IN_DIRECTORY)
    override_names = set(template_names) & set(built_in_names)
    if not override_names:
        raise InputError(Message("reports_errors.no_override", directory=directory, built_in_names=built_in_names))

    environment = create_template_environment(directory)
    for name in template_names:
        with _translate_template_errors(directory, name):
            environment.get_template(name)

    reachable_names = find_reachable_files(environment, directory, override_names)
    for name in template_names:
        is_hidden = any(segment.startswith(".") for segment in name.split("/"))
        if name not in reachable_names and not is_hidden:
            suggestion = format_suggestion(name, built_in_names)
            raise InputError(Message("reports_errors.unused_template", path=directory / name, suggestion=suggestion))


def create_template_environment(override_directory: Path | None) -> ImmutableSandboxedEnvironment:
    """Return a sandboxed, autoescaping environment that searches `override_directory` before the built-in templates.

    The prefix `built-in/` loads a built-in template even if it is overridden.
    """
    search_path = [BUILT_IN_DIRECTORY] if override_directory is None else [override_directory, BUILT_IN_DIRECTORY]
    built_in_loader = PrefixLoader({"built-in": FileSystemLoader(BUILT_IN_DIRECTORY)})
    environment = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader([FileSystemLoader(search_path), built_in_loader]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
        bytecode_cache=create_bytecode_cache() if override_directory is None else None,
    )
    environment.filters.update(FILTERS)
    environment.globals["embedded"] = partial(_encode_data_url, search_path)
    return environment


def list_template_names(directory: Path) -> list[str]:
    """Return the sorted POSIX paths of the HTML and CSS files under `directory`, relative to it."""
    paths = (path for pattern in _TEMPLATE_PATTERNS for path in directory.rglob(pattern))
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def _encode_data_url(search_path: list[Path], name: str) -> str:
    """Return the first font or image at `name` in `search_path` as a `data:` URL. Templates call it as `embedded`."""
    for directory in search_path:
        path = directory.joinpath(*split_template_path(name))
        if path.suffix in _MEDIA_TYPES and path.is_file():
            return f"data:{_MEDIA_TYPES[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    raise TemplateNotFound(name, Message("reports_errors.asset_not_found", name=name))


@contextmanager
def _translate_template_errors(override_directory: Path | None, template_name: str = "") -> Iterator[None]:
    """Convert any exception to an `InputError` with the file and line of the override that raised it.

    If the traceback has no such line, the error names `template_name` in `override_directory`. If `override_directory`
    is None, the exception is a bug and propagates unchanged.
    """
    try:
        yield
    except Exception as error:
        if override_directory is None:
            raise
        cause = str(error.message if isinstance(error, TemplateSyntaxError) else error).rstrip(".")
        if frame := _find_override_frame(error, override_directory):
            message = Message(
                "reports_errors.template_error_at_line", path=frame.filename, line_number=frame.lineno, cause=cause
            )
        else:
            message = Message("reports_errors.template_error", path=override_directory / template_name, cause=cause)
        raise InputError(message) from None


def _find_override_frame(error: Exception, override_directory: Path) -> traceback.FrameSummary | None:
    """Return the innermost frame of `error` that is in a template under `override_directory`, or None."""
    # Jinja rewrites tracebacks, so that their frames have the file names and line numbers of the templates.
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_relative_to(override_directory) and not frame.filename.endswith(".py"):
            return frame
    return None
