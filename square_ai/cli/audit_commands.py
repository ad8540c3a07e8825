"""The commands that write a dossier: `demo`, `audit` and `render`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import square_ai
from square_ai.cli.audit_summary import print_audit_summary
from square_ai.cli.console import show_progress
from square_ai.cli.deferred_imports import defer_unused_numpy_submodules
from square_ai.cli.fail_on_gate import FailOn, enforce_fail_on
from square_ai.cli.model_loader import import_model
from square_ai.cli.settings_options import ALL_SETTINGS_KEYS, add_settings_options
from square_ai.cli.shared_options import ModelOption, OutputDirectoryOption, SourceArgument, TemplateDirectoryOption
from square_ai.cli.unfilled_settings import report_unfilled_settings
from square_ai.reports.renderers.renderer_registry import DEFAULT_FORMATS, FORMAT_NAMES

if TYPE_CHECKING:
    from square_ai.records import Evaluation

_DEFAULT_FORMAT_LIST = ",".join(DEFAULT_FORMATS)
_DEFAULT_OUTPUT_DIRECTORY = Path("dossier")

_FormatsOption = Annotated[str, typer.Option("--format", metavar="LIST", help=f"Any of: {', '.join(FORMAT_NAMES)}.")]
_BaselineOption = Annotated[
    Path | None,
    typer.Option(
        "--against", metavar="OLD", help="The audit to compare with (default: the last signed, or else the last)."
    ),
]
_FailOnOption = Annotated[
    FailOn | None, typer.Option("--fail-on", help="Exit with 1 on a finding with this verdict or a worse one.")
]
_AllowAcceptedOption = Annotated[
    bool, typer.Option("--allow-accepted", help="With --fail-on: exempt findings whose risks are accepted.")
]


def audit_demo(
    output_directory: OutputDirectoryOption = _DEFAULT_OUTPUT_DIRECTORY,
    formats: _FormatsOption = _DEFAULT_FORMAT_LIST,
    fail_on: _FailOnOption = None,
) -> None:
    """Audit the embedded example: an income model on UCI Adult."""
    from square_ai.demo import DEMO_SETTINGS_PATH

    evaluation = _audit_and_write(DEMO_SETTINGS_PATH, overrides={}, output_directory=output_directory, formats=formats)
    if fail_on:
        enforce_fail_on(evaluation, fail_on, allow_accepted=False)


@add_settings_options(*ALL_SETTINGS_KEYS)
def audit_source(
    source: SourceArgument,
    model_reference: ModelOption = None,
    output_directory: OutputDirectoryOption = _DEFAULT_OUTPUT_DIRECTORY,
    formats: _FormatsOption = _DEFAULT_FORMAT_LIST,
    template_directory: TemplateDirectoryOption = None,
    baseline_path: _BaselineOption = None,
    fail_on: _FailOnOption = None,
    allow_accepted: _AllowAcceptedOption = False,
    **overrides: Any,
) -> None:
    """Audit a data set and a model's outputs. Flags override the keys of audit.yaml."""
    from square_ai.checksums import prefetch_checksum

    if model_reference:
        overrides["model"] = import_model(model_reference)
    with prefetch_checksum(Path(source)):
        defer_unused_numpy_submodules()
        evaluation = _audit_and_write(
            source,
            overrides=overrides,
            output_directory=output_directory,
            formats=formats,
            template_directory=template_directory,
            baseline_path=baseline_path,
        )
    if fail_on:
        enforce_fail_on(evaluation, fail_on, allow_accepted=allow_accepted)


def render_dossier(
    source: Annotated[Path, typer.Argument(metavar="evaluation.json", help="The evaluation that an audit wrote.")],
    output_directory: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The output directory (default: the evaluation's)."),
    ] = None,
    formats: _FormatsOption = _DEFAULT_FORMAT_LIST,
    template_directory: TemplateDirectoryOption = None,
    baseline_path: _BaselineOption = None,
) -> None:
    """Write the documents again, without the data and with the edits in risks.xlsx."""
    from square_ai.output.rerendering import render_stored_evaluation

    with show_progress() as on_step:
        result = render_stored_evaluation(
            source,
            output_directory=output_directory,
            formats=formats,
            template_directory=template_directory,
            baseline_path=baseline_path,
            on_step=on_step,
        )
    print_audit_summary(result)


def _audit_and_write(
    source: str | Path,
    *,
    overrides: dict[str, Any],
    output_directory: Path,
    formats: str,
    template_directory: Path | None = None,
    baseline_path: Path | None = None,
) -> "Evaluation":
    """Audit `source`, write the dossier, print its summary, and return the evaluation as stored.

    `overrides` holds keyword arguments of `square_ai.evaluate`. The other options are validated before the audit.
    """
    from square_ai.comparison import load_evaluation
    from square_ai.output import prepare_output, write_edition

    baseline = load_evaluation(baseline_path) if baseline_path else None
    target = prepare_output(output_directory, formats, template_directory)
    with report_unfilled_settings(Path(source), overridden_keys=overrides.keys()), show_progress() as on_step:
        evaluation = square_ai.evaluate(source, on_step=on_step, **overrides)
        result = write_edition(evaluation, target, on_step, against=baseline)
    print_audit_summary(result)
    return result.evaluation
