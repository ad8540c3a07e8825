"""The dossier's chapter on the quality of the input data."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import square_ai


@pytest.fixture
def render_chapter_text(render_dossier):
    """Audit `data`, and return the text of one chapter with a space in place of every tag."""

    def audit_and_extract_text(data, chapter="input_quality", **settings):
        html = render_dossier(square_ai.evaluate(data, **settings))
        section = re.search(f'<section id="{chapter}".*?</section>', html, re.DOTALL)[0]
        return " ".join(unescape(re.sub("<[^>]*>", " ", section)).split())

    return audit_and_extract_text


def make_table_with_nulls(column_count, row_count=200):
    """Return a random table in which the first N cells of the column `cN` are null."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, column_count))).add_prefix("c")
    return table.mask(np.arange(row_count)[:, np.newaxis] < np.arange(column_count))


def test_defect_table_lists_worst_columns_and_counts_the_rest(render_chapter_text):
    text = render_chapter_text(make_table_with_nulls(60))
    expected_rows = [(f"c{null_count}", str(null_count)) for null_count in range(59, 49, -1)]
    assert re.findall(r"(c\d+) × (\d+) ", text) == expected_rows
    assert "49 further columns with such cells" in text
    assert "1 other column with no such cell" in text


def test_defect_table_without_defects_is_one_sentence(render_chapter_text):
    text = render_chapter_text(make_table_with_nulls(1))
    assert "No column has a cell at fault. Columns checked: feature completeness 1, syntactic" in text


def test_missingness_chart_shows_share_by_group(render_chapter_text):
    table = make_table_with_nulls(11)[["c0", "c10"]].assign(g=["<b>"] * 40 + ["z"] * 160)
    assert "Group c10 g <b> 25.0% z 0%" in render_chapter_text(table, sensitive=["g"])


def test_heatmap_marks_undersized_and_empty_intersections(render_chapter_text):
    rows = [("a", "p")] * 150 + [("a", "q")] * 99 + [("a", "r")] * 100 + [("b", "p")] * 120 + [("b", "r")] * 7
    text = render_chapter_text(pd.DataFrame(rows, columns=["g", "h"]), sensitive=["g", "h"])
    assert "g p q r a 150 ! 99 100 b 120 empty ! 7" in text


def test_dataset_comparison_lists_most_shifted_column_first(render_chapter_text):
    train = make_table_with_nulls(8).assign(g=list("ab") * 100)
    test = train.assign(c3=train.c3 + 100, g="a")
    text = render_chapter_text({"train": train, "test": test}, sensitive=["g"])
    assert re.search(r"“test” against “train”.*Only in train : “b”.*Kolmogorov-Smirnov c3 0\.9", text)


def test_attestation_is_declared_or_expired_and_never_passed(render_chapter_text):
    attestation = {"statement": "It is <so>.", "by": "Data steward", "date": "2020-01-31"}
    attestations = {"portability": attestation, "availability": attestation | {"expires": "2021-01-31"}}
    chapter_text = render_chapter_text(make_table_with_nulls(1), attestations=attestations)
    _, _, text = chapter_text.partition("Declared, not measured")
    assert "Portability It is <so>. Declared By Data steward, 31 January 2020" in text
    assert "Availability It is <so>. × Expired on 31 January 2021" in text
    assert "Pass" not in text


def test_measure_with_criterion_moves_from_appendix_to_chapter(render_chapter_text):
    table = make_table_with_nulls(2)
    assert "Outliers" not in render_chapter_text(table)
    appendix_text = render_chapter_text(table, "appendix")
    assert re.search(r"Further measures of the data.*?Outliers 0\.000 c0; 0 / 200", appendix_text)
    assert "Outliers" in render_chapter_text(table, criteria={"accuracy.outliers": {"max": 0.5}})
