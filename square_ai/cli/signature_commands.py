"""The `sign` and `verify` commands."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import square_ai
from square_ai.cli.audit_summary import print_write_summary
from square_ai.cli.console import ExitStatus, print_line, print_wrapped, show_progress
from square_ai.cli.model_loader import import_model
from square_ai.cli.shared_options import ModelOption, TemplateDirectoryOption
from square_ai.messages import Message

if TYPE_CHECKING:
    from square_ai.output.recomputation import RecomputationResult
    from square_ai.output.verification import VerificationResult

_MAX_PRINTED_ERRORS = 20

_DirectoryArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The dossier's directory.")]


def sign_dossier(
    output_directory: _DirectoryArgument,
    key_path: Annotated[
        Path, typer.Option("--key", metavar="FILE", help="A private key, from `openssl genpkey -algorithm ed25519`.")
    ],
    signer_name: Annotated[str, typer.Option("--signer", "--name", metavar="NAME", help="The signer's name.")],
    role: Annotated[str | None, typer.Option(metavar="TEXT", help="The signer's role.")] = None,
    formats: Annotated[
        str | None, typer.Option("--format", metavar="LIST", help="Default: those of the existing documents.")
    ] = None,
    template_directory: TemplateDirectoryOption = None,
) -> None:
    """Render the documents with the signer's name, and sign their manifest."""
    from square_ai.output.signing import sign_edition

    with show_progress() as on_step:
        result = sign_edition(
            output_directory,
            key_path=key_path,
            signer_name=signer_name,
            role=role,
            formats=formats,
            template_directory=template_directory,
            on_step=on_step,
        )
    print_wrapped(result.evaluation.headline)
    for risk in result.evaluation.open_risks:
        owner = risk.owner or Message("cli.no_owner")
        line = Message(
            "cli.risk_with_owner", risk_id=risk.id, title=risk.title, rating=risk.rating_summary, owner=owner
        )
        print_wrapped(line, indent=2, hanging_indent=2)
    print_write_summary(result)
    print_line(Message("cli.signed", signer_name=signer_name))


def verify_dossier(
    output_directory: _DirectoryArgument,
    key_path: Annotated[
        Path | None, typer.Option("--key", metavar="FILE", help="The public key that must have signed it.")
    ] = None,
    data_path: Annotated[
        Path | None,
        typer.Option("--data", metavar="PATH", help="Recompute from the audit.yaml, its directory, or the only table."),
    ] = None,
    model_reference: ModelOption = None,
) -> None:
    """Check that no file of a dossier was changed or removed, and who signed it."""
    model = import_model(model_reference) if model_reference else None
    result = square_ai.verify(output_directory, key=key_path, data=data_path, model=model)
    for line in _iter_report_lines(output_directory, result):
        # Line feeds are escaped so that a name in the manifest cannot forge a line of this report.
        print_line(line.replace("\n", "\\n"))
    raise typer.Exit(ExitStatus.SUCCESS if result else ExitStatus.CHECK_FAILED)


def _iter_report_lines(output_directory: Path, result: "VerificationResult") -> Iterator[Message]:
    """Yield the outcome of the verification, what it establishes or its errors, and what it does not cover."""
    from square_ai.output.manifest import SIGNATURE_FILENAME, WORKBOOK_FILENAME
    from square_ai.output.signed_editions import list_archived_editions

    if result:
        yield Message("cli_verify.intact", path=output_directory, file_names=result.files)
        yield from _iter_signature_lines(result)
        yield from _iter_recomputation_lines(result.recomputation)
        if (output_directory / WORKBOOK_FILENAME).exists():
            yield Message("cli_verify.workbook_not_covered", file_name=WORKBOOK_FILENAME)
    else:
        yield Message("cli_verify.failed", path=output_directory)
        yield from result.faults[:_MAX_PRINTED_ERRORS]
        if omitted_errors := result.faults[_MAX_PRINTED_ERRORS:]:
            yield Message("cli_verify.errors_omitted", error_count=len(omitted_errors))
    archived_editions = list_archived_editions(output_directory)
    if archived_editions and not (output_directory / SIGNATURE_FILENAME).exists():
        yield Message("cli_verify.archived_edition", path=archived_editions[-1])


def _iter_signature_lines(result: "VerificationResult") -> Iterator[Message]:
    if result.signer is None:
        yield Message("cli_verify.unsigned")
        return
    yield Message("cli_verify.signed", signer=result.signer.display_name, date=result.signer.date)
    yield Message("cli_verify.key_fingerprint", fingerprint=result.signer.fingerprint)
    yield Message("cli_verify.key_matches" if result.key_checked else "cli_verify.key_not_checked")


def _iter_recomputation_lines(recomputation: "RecomputationResult | None") -> Iterator[Message]:
    if recomputation is None:
        yield Message("cli_verify.not_recomputed")
        return
    if recomputation.verdicts_checked:
        yield Message("cli_verify.measurements_and_verdicts_match", measurement_count=recomputation.agreeing)
    else:
        yield Message("cli_verify.measurements_match", measurement_count=recomputation.agreeing)
        yield Message("cli_verify.verdicts_skipped")
    for measure_id, requirement in recomputation.not_redone.items():
        yield Message("cli_verify.measure_skipped", measure_id=measure_id, requirement=requirement)
