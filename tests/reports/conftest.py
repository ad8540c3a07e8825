"""The audits and the rendering fixtures that the tests of the documents share."""

import subprocess

import pytest
from support.audit_builders import audit_table, make_confusion_table
from support.report_scenarios import MULTISCRIPT_GROUP_NAMES, audit_all_sections

from square_ai.reports.renderers.html_renderer import render_html


@pytest.fixture(scope="session")
def full_evaluation(tmp_path_factory):
    """An audit that fills every section of the dossier."""
    return audit_all_sections(tmp_path_factory.mktemp("survey"))


@pytest.fixture(scope="session")
def full_dossier(render_with_layout, full_evaluation):
    return render_with_layout(full_evaluation)


@pytest.fixture(scope="session")
def multiscript_dossier(render_with_layout, require_executable):
    """A dossier whose group names are in six scripts, two of them right-to-left."""
    for language in ("ar", "he", "zh-cn", "hi"):
        fonts = subprocess.run([require_executable("fc-list"), f":lang={language}"], capture_output=True).stdout
        if not fonts:
            pytest.skip(f"no font for {language}: run scripts/ensure-fonts")
    confusions = {name: (400, 30 + 60 * index, 100, 400) for index, name in enumerate(MULTISCRIPT_GROUP_NAMES)}
    return render_with_layout(audit_table(make_confusion_table(**confusions), only=["fairness.statistical_parity"]))


@pytest.fixture(scope="session")
def render_dossier():
    """Return an evaluation's HTML without writing the output directory, which takes longer than the rendering."""

    def render_without_overrides(evaluation):
        return render_html(evaluation, evaluation_sha256="0" * 64, template_directory=None)

    return render_without_overrides
