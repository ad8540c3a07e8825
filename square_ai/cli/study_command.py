"""The `study` command, which tests whether the balance of the training data predicts unfair output."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from square_ai.cli.audit_summary import print_written_paths
from square_ai.cli.console import print_line, print_wrapped, show_progress
from square_ai.cli.model_loader import import_model
from square_ai.cli.settings_options import READER_KEYS, add_settings_options
from square_ai.cli.shared_options import OutputDirectoryOption, SourceArgument

if TYPE_CHECKING:
    from square_ai.records.study_result import Study

_DEFAULT_OUTPUT_DIRECTORY = Path("study")
_COLUMN_KEYS = ("label", "positive", "sensitive", "features", "prediction", "score", "decision", "id", "weight")


@add_settings_options(*_COLUMN_KEYS, "subject_id", *READER_KEYS, "min_group", "memory_limit")
def run_study(
    source: SourceArgument,
    model_reference: Annotated[
        str | None,
        typer.Option("--model", metavar="module:name", help="A scikit-learn classifier to train. This runs its code."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same study.")] = 0,
    draw_count: Annotated[
        int | None, typer.Option("--draws", metavar="N", help="Training sets per attribute (default 200).")
    ] = None,
    draw_row_count: Annotated[
        int | None, typer.Option("--draw-rows", metavar="ROWS", help="Their size (default: what the groups allow).")
    ] = None,
    job_count: Annotated[
        int | None, typer.Option("--jobs", metavar="N", help="Processes to use (default: one per core).")
    ] = None,
    output_directory: OutputDirectoryOption = _DEFAULT_OUTPUT_DIRECTORY,
    formats: Annotated[str, typer.Option("--format", metavar="LIST", help="Any of: json, html, pdf.")] = "json,html",
    **overrides: Any,
) -> None:
    """Test whether the balance of the training data predicts unfair output, and try mitigations."""
    from square_ai import studies
    from square_ai.output.study_writer import prepare_study_output, write_study_files

    renderers = prepare_study_output(output_directory, formats)
    with show_progress() as on_step:
        study = studies.study(
            source,
            model=import_model(model_reference) if model_reference else None,
            seed=seed,
            draws=studies.DEFAULT_DRAW_COUNT if draw_count is None else draw_count,
            draw_rows=draw_row_count,
            jobs=job_count,
            on_step=on_step,
            **overrides,
        )
        paths = write_study_files(study, output_directory, renderers, on_step)
    _print_study_summary(study)
    print_written_paths(paths.values())


def _print_study_summary(study: "Study") -> None:
    """Print the overall conclusion, the conclusion and the forecasts of each series in each arm, and the notices."""
    from square_ai.studies.study_statements import describe_arm, describe_forecast

    print_wrapped(study.conclusion, bold=True)
    for series in study.series:
        for arm in study.list_arms(series):
            print_line()
            if series.draws:
                print_wrapped(describe_arm(arm), bold=True)
            print_wrapped(arm.conclusion)
            for forecast in study.list_forecasts(arm):
                print_wrapped(describe_forecast(forecast), indent=3)
    print_line()
    for notice in study.notices:
        print_wrapped(notice)
