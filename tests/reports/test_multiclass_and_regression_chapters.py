"""The dossier of multiclass, regression and weighted audits."""

import re

import numpy as np
from support.audit_builders import audit_table, make_confusion_table
from support.report_inspection import assert_links_resolve, extract_text
from support.report_scenarios import make_multiclass_table, make_salary_table


def test_three_classes_show_whole_confusion_matrix(render_dossier):
    table = make_multiclass_table(3)
    text = extract_text(render_dossier(audit_table(table)), "correctness")
    has_label, has_prediction = table["y"] == "kind 1", table["r"] == "kind 1"
    matrix_row = [(has_label & (table["r"] == f"kind {class_index}")).sum() for class_index in range(3)]
    correct_count = (has_label & has_prediction).sum()
    precision = correct_count / has_prediction.sum()
    assert "kind 1 {:,} {:,} {:,}".format(*matrix_row) in text
    assert f"kind 1 {correct_count:,} {has_prediction.sum():,} {has_label.sum():,} {precision:.3f}" in text


def test_chapter_length_is_bounded_with_100_classes(render_dossier):
    html_of_5_classes = render_dossier(audit_table(make_multiclass_table(5)))
    html_of_100_classes = render_dossier(audit_table(make_multiclass_table(100)))
    assert_links_resolve(html_of_100_classes)
    assert "The 10 weakest of 100 classes" in extract_text(html_of_100_classes, "correctness")
    for chapter in ("correctness", "fairness"):
        assert len(extract_text(html_of_100_classes, chapter)) < 1.5 * len(extract_text(html_of_5_classes, chapter))


def test_regression_shows_means_in_label_units(render_dossier):
    table = make_salary_table()
    html = render_dossier(audit_table(table, task="regression", period="year"))
    fairness_text = extract_text(html, "fairness")
    mean_absolute_error = (table["r"] - table["y"]).abs().mean()
    assert f"off by {mean_absolute_error:,.1f} , in the units" in extract_text(html, "conclusion")
    group_predictions = table["r"][table["g"] == "c"]
    assert f"{group_predictions.mean():,.1f} {len(group_predictions):,} rows" in fairness_text
    assert "Its count" not in fairness_text
    assert not re.search(r"\d\.\d%|None", fairness_text + extract_text(html, "operation"))


def test_weighted_rates_show_weight_sums(render_dossier):
    table = make_confusion_table(a=(400, 100, 100, 400), b=(480, 20, 300, 200))
    html = render_dossier(audit_table(table.assign(w=np.where(table["r"], 3, 1)), weight="w"))
    # Group a has 500 rows of weight 3 and 500 of weight 1. The weights of all 2,000 rows sum to 3,440, a mean of 1.72.
    assert "75.0% 872.1 / 1,162.8 500 / 1,000 rows, worth" in extract_text(html, "fairness")
    # The positive labels are 600 rows of weight 3 and 400 of weight 1.
    assert "positive 1,046.5 true positives, TP 232.6 false negatives, FN 1,279.1" in extract_text(html, "correctness")
    assert "in columns, not weighted" in extract_text(html, "correctness")
    assert "of the weighted rows" in extract_text(html, "conclusion")
