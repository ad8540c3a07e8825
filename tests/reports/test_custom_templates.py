"""Overriding the built-in templates with `templates`, and the globals and filters that overrides can use."""

import tempfile
from pathlib import Path

import pytest

from square_ai import InputError, write_dossier
from square_ai.output import prepare_output
from square_ai.reports.renderers.template_filters import FILTERS


@pytest.fixture
def write_templates(tmp_path):
    """Write the templates in a mapping from relative path to source, and return their directory."""
    template_directory = tmp_path / "templates"

    def write_files(sources):
        for name, source in sources.items():
            path = template_directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        return template_directory

    return write_files


@pytest.fixture
def render_with_overrides(small_evaluation, tmp_path):
    """Write the dossier of a small audit to `tmp_path / "dossier"` with a template directory, and return its HTML."""

    def write_and_read_html(template_directory):
        files = write_dossier(small_evaluation, tmp_path / "dossier", ["html"], template_directory)
        return files["dossier.html"].read_text(encoding="utf-8")

    return write_and_read_html


@pytest.fixture
def get_rejection(tmp_path):
    """Return the message of the error that a template directory causes before the audit starts."""

    def prepare_and_catch(template_directory):
        with pytest.raises(InputError) as raised:
            prepare_output(tmp_path / "output", ["html"], template_directory)
        return raised.value.message

    return prepare_and_catch


def test_override_can_include_the_built_in_template(small_evaluation, render_with_overrides, write_templates):
    override = (
        '<img src="{{ embedded("logo.svg") }}"><p>On {{ settings.label }}</p>'
        '{% include "built-in/chapters/limits.html" %}'
    )
    html = render_with_overrides(write_templates({"chapters/limits.html": override, "logo.svg": "<svg/>"}))
    assert '<img src="data:image/svg+xml;base64,PHN2Zy8+"><p>On y</p>' in html
    assert "Sign-off" in html
    assert small_evaluation.headline in html


def test_syntax_error_is_rejected_before_the_audit(get_rejection, write_templates):
    message = get_rejection(write_templates({"chapters/limits.html": "\n{% iff x %}"}))
    assert message.code == "reports_errors.template_error_at_line"
    assert Path(message.arguments["path"]).name == "limits.html"
    assert message.arguments["line_number"] == 2
    assert "iff" in message.arguments["cause"]


@pytest.mark.parametrize(
    ("expression", "expected_cause"),
    [
        ("{{ settings.colour }}", "colour"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ settings.__class__.__init__ }}", "unsafe"),
        ("{{ evaluation.versions.clear() }}", "unsafe"),
        ('{% include "../outside.html" %}', "outside.html"),
        ('{{ embedded("../outside.svg") }}', "outside.svg"),
        ('{{ embedded("absent.svg") }}', "absent.svg"),
    ],
)
def test_rendering_error_names_file_and_line(
    render_with_overrides, write_templates, tmp_path, expression, expected_cause
):
    for name in ("outside.html", "outside.svg"):
        (tmp_path / name).write_text("not a template")
    with pytest.raises(InputError, match=r"cover\.html, line 3: ") as raised:
        render_with_overrides(write_templates({"chapters/cover.html": "\n\n" + expression}))
    assert raised.value.code == "reports_errors.template_error_at_line"
    assert expected_cause in raised.value.message.arguments["cause"]
    assert not (tmp_path / "dossier").exists()


def test_undecodable_template_error_names_file(get_rejection, write_templates):
    path = write_templates({"chapters/cover.html": ""}) / "chapters" / "cover.html"
    path.write_bytes(b"\xff")
    message = get_rejection(path.parents[1])
    assert message.code == "reports_errors.template_error"
    assert message.arguments["path"] == str(path)


def test_nonexistent_template_directory_is_rejected(get_rejection, tmp_path):
    assert get_rejection(tmp_path / "absent").code == "reports_errors.template_directory_not_found"


def test_template_directory_without_override_is_rejected(get_rejection, write_templates):
    message = get_rejection(write_templates({"cover.html": ""}))
    assert message.code == "reports_errors.no_override"
    assert "chapters/cover.html" in message.arguments["built_in_names"]


def test_pdf_rejects_file_url(small_evaluation, tmp_path, write_templates):
    private_file = tmp_path / "private.txt"
    private_file.write_text("private")
    template_directory = write_templates({"dossier.html": f'<link rel="attachment" href="{private_file.as_uri()}">'})
    with pytest.raises(InputError) as raised:
        write_dossier(small_evaluation, tmp_path / "output", ["pdf"], template_directory)
    assert raised.value.code == "reports_errors.external_resource"


def test_released_filter_names_are_registered():
    released_names = {
        *("capital", "counted", "crossed", "figure", "integer", "interval", "isolated", "listed", "long_date"),
        *("paragraphs", "percent", "plain", "prose", "quoted", "sentence", "share", "shortlist", "tick", "weight"),
    }
    assert released_names <= FILTERS.keys()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("evaluation.settings.label", "y"),
        ("settings.label", "y"),
        ("dossier is defined", "True"),
        ("embedded(name='logo.svg')", "data:image/svg+xml;base64,PHN2Zy8+"),
        ("0.12345|figure", "0.123"),
        ("0.12|figure(rounded=true)", "0.12"),
        ("0.12345|share", "12.3%"),
        ("12345|integer", "12,345"),
        ("(0.1, 0.2)|interval(rounded=true)", "0.10 to 0.20"),
        ("['a', 'b', 'c']|listed", "a, b and c"),
        ("['a', 'b', 'c', 'd']|listed(most=2)", "a and 3 more"),
        ("0.5|tick(of_shares=true)", "50%"),
        ("([3, 1, 2]|shortlist(most=2, rank=none)).shown", "(3, 1)"),
        ("([3, 1, 2]|shortlist(2)).rest", "(2,)"),
    ],
)
def test_released_globals_and_filters_render(render_with_overrides, write_templates, expression, expected):
    template_directory = write_templates({"dossier.html": "{{ " + expression + " }}", "logo.svg": "<svg/>"})
    assert render_with_overrides(template_directory) == expected


@pytest.mark.parametrize(
    "override",
    ["", '{% include "built-in/chapters/cover.html" %}', '{% include "parts/" ~ settings.label ~ ".html" %}'],
)
def test_override_that_matches_no_template_is_rejected(get_rejection, write_templates, override):
    message = get_rejection(write_templates({"chapters/cover.html": override, "chapters/limit.html": ""}))
    assert message.code == "reports_errors.unused_template"
    assert Path(message.arguments["path"]).name == "limit.html"
    assert message.arguments["suggestion"].arguments == {"name": "chapters/limits.html"}


def test_partials_that_only_include_each_other_are_rejected(get_rejection, write_templates):
    sources = {"chapters/cover.html": "", "a.html": '{% include "b.html" %}', "b.html": '{% include "a.html" %}'}
    message = get_rejection(write_templates(sources))
    assert message.code == "reports_errors.unused_template"
    assert Path(message.arguments["path"]).name == "a.html"


@pytest.mark.parametrize(
    "override",
    [
        '{% include "custom/y.html" %}',
        '{% include "./custom//y.html" %}',
        '{% include ["absent.html", "custom/y.html"] %}',
        '{% include "custom/" ~ settings.label ~ ".html" %}',
        '{% set name = "custom/y.html" %}{% include name %}',
        '{% extends "custom/y.html" %}',
        '{% import "custom/y.html" as partial %}{{ partial }}',
    ],
)
def test_referenced_partials_and_assets_are_accepted(render_with_overrides, write_templates, override):
    template_directory = write_templates(
        {
            "dossier.html": override,
            "custom/y.html": '{% include "custom/styles.jinja" %}',
            "custom/styles.jinja": '{% include "custom/brand.css" %}',
            "custom/brand.css": "p {}",
            ".ipynb_checkpoints/dossier-checkpoint.html": "",
        }
    )
    (template_directory / "logo.png").write_bytes(b"\x89PNG")
    assert render_with_overrides(template_directory) == "p {}"


def test_bytecode_is_cached_in_the_temporary_directory(small_evaluation, render_dossier, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    uncached_html = render_dossier(small_evaluation)
    assert list(tmp_path.rglob("square-ai-*.cache"))
    assert render_dossier(small_evaluation) == uncached_html


def test_rendering_needs_no_cache_directory(small_evaluation, render_dossier, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert small_evaluation.headline in render_dossier(small_evaluation)
