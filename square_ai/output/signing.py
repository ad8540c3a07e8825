"""Writing a signed edition of a dossier."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from square_ai.clock import get_current_date
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.output.dossier_writer import SigningContext, WriteResult, prepare_output, write_edition
from square_ai.output.manifest import WORKBOOK_FILENAME
from square_ai.output.output_writer import ProgressCallback, StrPath
from square_ai.output.signing_keys import encode_public_key, load_private_key
from square_ai.output.verification import verify
from square_ai.records import Evaluation, Risk, load
from square_ai.records.evaluation import EVALUATION_FILENAME
from square_ai.records.signer_identity import Signer
from square_ai.reports.renderers.renderer_registry import DEFAULT_FORMATS, RENDERERS


def sign(
    folder: StrPath,
    key: StrPath,
    signer: str,
    role: str | None = None,
    formats: Iterable[str] | None = None,
    templates: StrPath | None = None,
) -> dict[str, Path]:
    """Render the dossier in the directory `folder` with the name `signer`, sign it, and return the paths by file name.

    `key` is the PEM file of an Ed25519 private key. `formats` defaults to those of the existing documents, or else to
    HTML and PDF. `templates` is as in `write_dossier`. Raises `InputError` if the dossier fails verification.
    """
    result = sign_edition(
        output_directory=Path(folder),
        key_path=Path(key),
        signer_name=signer,
        role=role,
        formats=formats,
        template_directory=templates,
    )
    result.log_notices()
    return result.files


def sign_edition(
    output_directory: Path,
    *,
    key_path: Path,
    signer_name: str,
    role: str | None,
    formats: Iterable[str] | None,
    template_directory: StrPath | None,
    on_step: ProgressCallback | None = None,
) -> WriteResult:
    """Sign the dossier in `output_directory` as `sign` does, and return the notices instead of logging them."""
    if not signer_name.strip():
        raise InputError(Message("output_errors.empty_signer_name"))
    private_key = load_private_key(key_path)
    if errors := verify(output_directory).faults:
        raise InputError(Message("output_errors.unverified_dossier", errors=errors, path=output_directory))

    public_key = encode_public_key(private_key.public_key())
    signer = Signer(name=signer_name.strip(), role=role, date=get_current_date(), public_key=public_key)
    draft = load(output_directory / EVALUATION_FILENAME)
    formats = formats or _list_existing_formats(output_directory) or DEFAULT_FORMATS
    target = prepare_output(output_directory, formats, template_directory, previous_evaluation=draft)
    result = write_edition(draft, target, on_step, signing_context=SigningContext(signer, private_key.sign))

    notices = list(result.notices)
    if risk_ids := _find_edited_risk_ids(draft, result.evaluation):
        notices.append(Message("output.workbook_edits_signed", file_name=WORKBOOK_FILENAME, risk_ids=risk_ids))
    if key_path.expanduser().resolve().is_relative_to(output_directory.resolve()):
        notices.append(Message("output.private_key_exposed", key_path=key_path, output_directory=output_directory))
    return replace(result, notices=tuple(notices))


def _list_existing_formats(output_directory: Path) -> list[str]:
    return [renderer.format_name for renderer in RENDERERS if (output_directory / renderer.file_name).exists()]


def _find_edited_risk_ids(draft: Evaluation, signed: Evaluation) -> list[str]:
    """Return the IDs of the risks in `signed` that `draft` lacks, or has with different user input."""
    draft_inputs = {risk.id: _get_user_input(risk) for risk in draft.risks}
    return [risk.id for risk in signed.risks if _get_user_input(risk) != draft_inputs.get(risk.id)]


def _get_user_input(risk: Risk) -> tuple[object, ...]:
    """Return the fields of `risk` whose change is reported as an edit. A user-defined risk has more of them."""
    if risk.origin == "person":
        return risk.owner, risk.decision, risk.title, risk.status, risk.assessed
    return risk.owner, risk.decision
