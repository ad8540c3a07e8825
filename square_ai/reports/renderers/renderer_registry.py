"""The table of document formats. To add a format, write its module and add a `Renderer` to `RENDERERS`.

The command line imports this module at start-up, so every renderer imports its implementation on first use.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from square_ai.messages import Message

if TYPE_CHECKING:
    from square_ai.records import Evaluation
    from square_ai.records.signer_identity import Signer
    from square_ai.records.study_result import Study

RecordT = TypeVar("RecordT", bound="Evaluation | Study")

RECORD_FORMAT = "json"
"""The format of the record itself, which is always written and needs no renderer."""
DEFAULT_FORMATS = (RECORD_FORMAT, "html", "pdf")


@dataclass(frozen=True)
class RenderContext(Generic[RecordT]):
    """The input of every renderer. It caches the intermediate results that several formats share."""

    record: RecordT
    record_file_name: str
    record_description: str
    """The description of the record as a file attachment."""
    render_html: Callable[[str], str]
    """Returns the HTML document, given the SHA-256 of `record_json`."""
    on_step: Callable[[str], None]
    """Called with the name of each slow step as it starts."""
    signer: "Signer | None" = None

    @cached_property
    def record_json(self) -> bytes:
        return self.record.to_json().encode()

    @cached_property
    def record_sha256(self) -> str:
        from square_ai.checksums import compute_sha256  # Imported late, since `--help` loads this module.

        return compute_sha256(self.record_json)

    @cached_property
    def html(self) -> str:
        return self.render_html(self.record_sha256)


@dataclass(frozen=True)
class Renderer(Generic[RecordT]):
    """One document format."""

    format_name: str
    """The value of `--format` that selects it."""
    file_name: str
    render: Callable[[RenderContext[RecordT]], bytes]
    libraries: tuple[str, ...] = ()
    """The distributions whose versions the manifest records."""
    check_dependencies: Callable[[], None] | None = None
    """Raises `InputError` if a library is unavailable. It runs before the audit."""
    uses_templates: bool = False
    """True if `--templates` affects the document."""
    needs_workbook: bool = False
    """True if the risk workbook is written together with the document."""


def _render_html(context: RenderContext[Any]) -> bytes:
    return context.html.encode()


def _render_pdf(context: RenderContext[Any]) -> bytes:
    from square_ai.reports.renderers.pdf_renderer import render_pdf

    html = context.html  # Rendered first, because it reports its own step.
    context.on_step(Message("reports.step_typesetting"))
    return render_pdf(
        html,
        date=context.record.date,
        attachment=context.record_json,
        attachment_name=context.record_file_name,
        attachment_description=context.record_description,
    )


def _check_pdf_dependencies() -> None:
    from square_ai.reports.renderers.pdf_renderer import load_weasyprint

    load_weasyprint()


def _render_oscal(context: "RenderContext[Evaluation]") -> bytes:
    from square_ai.reports.renderers.oscal_renderer import render_oscal

    return render_oscal(context.record, context.record_sha256, context.signer).encode()


HTML_RENDERER: Renderer[Any] = Renderer(
    format_name="html",
    file_name="dossier.html",
    render=_render_html,
    libraries=("jinja2",),
    uses_templates=True,
    needs_workbook=True,
)
PDF_RENDERER: Renderer[Any] = Renderer(
    format_name="pdf",
    file_name="dossier.pdf",
    render=_render_pdf,
    libraries=("jinja2", "weasyprint"),
    check_dependencies=_check_pdf_dependencies,
    uses_templates=True,
    needs_workbook=True,
)
RENDERERS: "tuple[Renderer[Evaluation], ...]" = (
    HTML_RENDERER,
    PDF_RENDERER,
    Renderer(format_name="oscal", file_name="oscal.json", render=_render_oscal),
)
FORMAT_NAMES = (RECORD_FORMAT, *(renderer.format_name for renderer in RENDERERS))
