"""The renderer table, the shared writer, and when the previous run is read."""

from dataclasses import replace
from unittest import mock

import pytest
from support.register_builders import DossierDirectory, audit_release, get_risk
from typer.testing import CliRunner

from square_ai import load
from square_ai.cli import app
from square_ai.output import prepare_output, write_edition
from square_ai.reports.renderers.renderer_registry import RENDERERS, Renderer
from square_ai.risk.workbook import read_workbook


@pytest.fixture
def dossier(tmp_path):
    """An output directory with an audit and its workbook."""
    dossier = DossierDirectory(tmp_path / "dossier")
    dossier.write_initial_audit(audit_release("unfair"))
    return dossier


def test_format_names_and_file_names_are_unique():
    assert len({renderer.format_name for renderer in RENDERERS}) == len(RENDERERS)
    assert len({renderer.file_name for renderer in RENDERERS}) == len(RENDERERS)


@pytest.mark.parametrize("formats", ["oscal,html", " HTML, oscal,json,", ["oscal", "Html", "html"]])
def test_formats_select_renderers_in_table_order(tmp_path, formats):
    renderers = prepare_output(tmp_path, formats).renderers
    assert [renderer.format_name for renderer in renderers] == ["html", "oscal"]


def test_renderers_share_one_html_rendering(tmp_path):
    renderers = [Renderer(name, f"dossier.{name}", lambda context: context.html.encode()) for name in ("html", "pdf")]
    target = replace(prepare_output(tmp_path, []), renderers=renderers)
    steps = []
    result = write_edition(audit_release("unfair"), target, on_step=steps.append)
    assert [step.code for step in steps] == ["output.writing_dossier"]
    assert result.files["dossier.pdf"].read_bytes() == result.files["dossier.html"].read_bytes()


@pytest.mark.parametrize("command_name", ["audit", "render"])
def test_previous_run_is_read_once(dossier, tmp_path, command_name):
    (tmp_path / "data.csv").write_text("x\n1\n2\n")
    source = tmp_path / "data.csv" if command_name == "audit" else dossier.path
    with (
        mock.patch("square_ai.risk.workbook.read_workbook", wraps=read_workbook) as workbook_spy,
        mock.patch("square_ai.output.previous_run.load", wraps=load) as load_spy,
        mock.patch("square_ai.output.run_merging.load", load_spy),
        mock.patch("square_ai.output.rerendering.load", load_spy),
    ):
        result = CliRunner().invoke(app, [command_name, str(source), "-o", str(dossier.path), "--format", "json"])
    assert result.exit_code == 0, result.exception
    assert (workbook_spy.call_count, load_spy.call_count) == (1, 1)


def test_workbook_saved_after_prepare_output_is_reloaded(dossier):
    target = prepare_output(dossier.path, ["json"])
    dossier.set_cells({"Owner": "Credit risk"})
    assert get_risk(write_edition(audit_release("unfair"), target).evaluation).owner == "Credit risk"


def test_evaluation_written_after_prepare_output_is_reloaded(tmp_path):
    target = prepare_output(tmp_path, ["json"])
    DossierDirectory(tmp_path).write_evaluation(audit_release("unfair"))
    assert write_edition(audit_release("fair", "2027-02-01"), target).evaluation.comparison is not None


def test_lock_file_created_after_prepare_output_is_reported(dossier):
    target = prepare_output(dossier.path, ["json"])
    (dossier.path / "~$risks.xlsx").touch()
    (notice,) = write_edition(audit_release("unfair"), target).notices
    assert notice.code == "output.workbook_open"
