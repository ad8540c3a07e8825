"""The PDF dossier: its layout, PDF/A conformance, escaping and reproducibility."""

import datetime
import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from support.audit_builders import audit_table, make_confusion_table
from support.report_inspection import find_layout_defects, find_page_number

import square_ai
from square_ai.reports.renderers.pdf_renderer import render_pdf

MARKUP_LIKE_NAMES = ["<script>alert(1)</script>", "{{ 7*7 }}", "$x$", "</style>'); DROP", "Ελληνικά Жители"]


@pytest.fixture(scope="module")
def wide_evaluation():
    """An audit of 500 columns: 490 with nulls, and 8 attributes, of which one has 200 groups with long names."""
    rng, row_count = np.random.default_rng(0), 3000
    region_numbers = rng.integers(0, 200, row_count)
    columns = {
        f"a_rather_long_name_of_a_feature_{number}": np.where(rng.random(row_count) < 0.2, np.nan, 1)
        for number in range(490)
    }
    columns["region"] = [
        f"Metropolitan and outlying district number {number} of the {'north' * 9}" for number in region_numbers
    ]
    binary_attributes = [f"attribute {number}" for number in range(7)]
    columns |= {name: rng.choice(["left", "right"], row_count) for name in binary_attributes}
    columns["y"] = rng.integers(0, 2, row_count)
    columns["r"] = (rng.random(row_count) < np.where(region_numbers % 2, 0.98, 0.02)).astype(int)
    return audit_table(pd.DataFrame(columns), sensitive=["region", *binary_attributes], favorable=1)


@pytest.fixture(scope="module")
def markup_dossier(render_with_layout):
    """A dossier whose group names, system name and purpose look like markup."""
    table = make_confusion_table(**{name: (40, 10 * index, 10, 40) for index, name in enumerate(MARKUP_LIKE_NAMES)})
    system = {"name": MARKUP_LIKE_NAMES[0], "purpose": MARKUP_LIKE_NAMES[1]}
    return render_with_layout(audit_table(table, system=system, only=["fairness.statistical_parity"]))


def remove_whitespace(text):
    return "".join(text.split())


def test_demo_pdf_has_bounded_length_and_no_layout_defects(demo):
    assert len(demo.pages) <= 30
    assert find_page_number(demo.pages, "conclusion") == 2
    assert find_page_number(demo.pages, "scope") == 3
    assert list(find_layout_defects(demo.pages)) == []


def test_pdf_with_all_sections_has_no_layout_defects(full_dossier):
    assert find_page_number(full_dossier.pages, "scope") == 3
    assert list(find_layout_defects(full_dossier.pages)) == []


def test_pdf_of_wide_table_has_bounded_length_and_no_layout_defects(wide_evaluation, render_with_layout):
    pages = render_with_layout(wide_evaluation).pages
    assert len(pages) <= 35
    assert find_page_number(pages, "scope") == 3
    assert list(find_layout_defects(pages)) == []


def test_table_of_contents_has_correct_page_number(demo):
    cover_text = " ".join(PdfReader(demo.files["dossier.pdf"]).pages[0].extract_text().split())
    assert re.search(rf"Risk register[ .]+{find_page_number(demo.pages, 'register')} ", cover_text)


def test_pdf_has_evaluation_as_attachment(demo):
    attachments = PdfReader(demo.files["dossier.pdf"]).attachments
    assert attachments["evaluation.json"] == [demo.files["evaluation.json"].read_bytes()]


def test_demo_and_multiscript_pdfs_conform_to_pdf_a_3u(demo, multiscript_dossier, require_executable):
    paths = [dossier.files["dossier.pdf"] for dossier in (demo, multiscript_dossier)]
    command = [require_executable("verapdf"), "--flavour", "3u", "--format", "text", "--verbose", *paths]
    # The run is too short to amortize Java's optimizing compiler.
    environment = os.environ | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    verdicts = re.findall("^(PASS|FAIL)", process.stdout, re.MULTILINE)
    assert verdicts == ["PASS", "PASS"], process.stdout + process.stderr


def test_markup_in_names_is_printed_literally(markup_dossier):
    assert "<script" not in markup_dossier.files["dossier.html"].read_text(encoding="utf-8")
    pages = PdfReader(markup_dossier.files["dossier.pdf"]).pages
    text = remove_whitespace("".join(page.extract_text() for page in pages))
    assert [name for name in MARKUP_LIKE_NAMES if remove_whitespace(name) not in text] == []


def test_rendering_a_stored_evaluation_gives_identical_bytes(markup_dossier, tmp_path):
    original_files = markup_dossier.files
    rewritten_files = square_ai.write_dossier(square_ai.load(original_files["evaluation.json"]), tmp_path)
    changed = [name for name, path in rewritten_files.items() if path.read_bytes() != original_files[name].read_bytes()]
    assert changed == []


def test_character_without_font_logs_warning(caplog):
    render_pdf(
        "<p>\U0010fff0</p>",
        date=datetime.date(2027, 1, 1),
        attachment=b"{}",
        attachment_name="evaluation.json",
        attachment_description="An empty record",
    )
    codes = [record.msg.code for record in caplog.records if record.name == "square_ai"]
    assert codes == ["reports_errors.missing_glyphs"]
