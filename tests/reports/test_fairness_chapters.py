"""The chapters on group fairness, individual fairness, operation and Local Law 144."""

import json
import re

import pandas as pd
import pytest
from support.audit_builders import audit_table, expand_counts, make_confusion_table
from support.report_inspection import assert_links_resolve, extract_text
from support.report_scenarios import make_applicant_table

import square_ai


@pytest.fixture(scope="module")
def full_html(full_evaluation, render_dossier):
    return render_dossier(full_evaluation)


@pytest.fixture(scope="module")
def applicants():
    """The data of `full_evaluation`, with the predictions in the column `selected`."""
    return make_applicant_table().assign(selected=lambda rows: rows["score"] >= 0.5)


@pytest.fixture(scope="module")
def paradox_evaluation():
    """Group a has the higher pooled selection rate, and group b the higher rate in both strata."""
    return audit_strata(easy={"a": (560, 800), "b": (180, 200)}, hard={"a": (10, 100), "b": (100, 400)})


def format_fraction(mask):
    return f"{mask.sum():,} / {len(mask):,}"


def audit_strata(**strata):
    """Audit predictions without labels. Each stratum maps a group's name to (selected_count, row_count)."""
    cells = []
    for stratum, groups in strata.items():
        for group, (selected_count, row_count) in groups.items():
            cells += [(stratum, group, 1, selected_count), (stratum, group, 0, row_count - selected_count)]
    return audit_table(expand_counts(pd.DataFrame(cells, columns=["k", "g", "r", "n"])), label=None, strata="k")


def test_every_built_in_measure_has_a_section_and_a_formula(full_evaluation, full_html):
    assert_links_resolve(full_html)
    assert '<section id="further"' not in full_html
    chapters = ("fairness", "individuals", "operation")
    assert [chapter for chapter in chapters if "None" in extract_text(full_html, chapter)] == []
    appendix_text = extract_text(full_html, "appendix")
    measure_ids = {measurement.measure for measurement in full_evaluation.measurements}
    assert [measure_id for measure_id in measure_ids if f"({measure_id}):" not in appendix_text] == []
    assert re.search(r"\(correctness.f1\):[^:]* Implements 6.2.5 of ISO/IEC TS 4213:2022", appendix_text)
    assert re.search(r"\(correctness.mcc\):[^:]* Our addition", appendix_text)


def test_fairness_chapter_shows_recommendation_and_conflicts(full_evaluation, full_html):
    text = extract_text(full_html, "fairness")
    assert "Recommended: conditional statistical parity and equal opportunity." in text
    assert full_evaluation.guidance.conflicts[0].statement in text
    assert re.search("Bias-transforming.*Impact ratio.*Bias-preserving.*Equalized odds.*Treatment equality", text)


def test_skipped_notion_lists_required_inputs(small_evaluation, render_dossier):
    assert "Process fairness. Needs features and feature_survey." in extract_text(
        render_dossier(small_evaluation), "fairness"
    )


def test_subgroup_row_shows_its_counts(full_html, applicants):
    expected_fraction = format_fraction(applicants["selected"][applicants["sex"] == "Female"])
    text = extract_text(full_html, "fairness")
    assert re.search(rf"sex = Female Lower selection rate than the other rows [^/]* {expected_fraction}", text)


def test_unknown_group_table_shows_gap_bounds(render_dossier):
    known_rows = make_confusion_table(a=(25, 25, 25, 25), b=(30, 20, 30, 20))
    table = pd.concat([known_rows, pd.DataFrame({"g": [None] * 25, "y": 1, "r": 1})])
    # If all 25 rows are in b, its rate is 65 / 125, above that of a. If all are in a, it has 75 / 125 against 40 / 100.
    assert "Selection rate 0.100 0.000 0.200" in extract_text(render_dossier(audit_table(table)), "fairness")


def test_simpsons_paradox_is_reported_in_chapter_and_conclusion(paradox_evaluation, render_dossier):
    html = render_dossier(paradox_evaluation)
    text = extract_text(html, "fairness")
    assert re.search(r"easy 0.200 \(.*?\) 90.0% \(180 / 200\) b 70.0% \(560 / 800\) a", text)
    assert re.search("Warning for g.*This is Simpson's paradox", text)
    assert "The pooled gap may mislead for g" in extract_text(html, "conclusion")


def test_simpsons_paradox_of_format_1_record_is_reported(paradox_evaluation, render_dossier, tmp_path):
    def drop_format_2_fields(fields):
        return {name: value for name, value in fields.items() if name not in ("messages", "has_simpsons_paradox")}

    record = json.loads(paradox_evaluation.to_json(), object_hook=drop_format_2_fields) | {"format": 1}
    path = tmp_path / "evaluation.json"
    path.write_text(json.dumps(record))
    html = render_dossier(square_ai.load(path))
    assert re.search("Warning for g.*This is Simpson's paradox", extract_text(html, "fairness"))
    assert "The pooled gap may mislead for g" in extract_text(html, "conclusion")


def test_equal_strata_give_no_paradox_warning(full_html):
    assert "paradox" not in extract_text(full_html, "fairness")
    assert "may mislead" not in extract_text(full_html, "conclusion")


def test_strata_table_omits_suppressed_counts(render_dossier):
    evaluation = audit_strata(one={"a": (200, 400), "b": (210, 400)}, two={"a": (53, 101), "b": (2, 2)})
    assert not re.search(r"\b(53 / 101|2 / 2)\b", extract_text(render_dossier(evaluation), "fairness"))


def test_calibration_chart_plots_curves_and_counts_largest_gap(render_dossier):
    cells = []
    for group, score, positive_count in [("a", 0.2, 20), ("a", 0.8, 80), ("b", 0.2, 25), ("b", 0.8, 50)]:
        cells += [(group, score, 1, positive_count), (group, score, 0, 100 - positive_count)]
    table = expand_counts(pd.DataFrame(cells, columns=["g", "s", "y", "n"]))
    html = render_dossier(square_ai.evaluate(table, label="y", score="s", sensitive=["g"]))
    assert "score 0.8: 80.0% of “a” (80 / 100) and 50.0% of “b” (50 / 100)" in extract_text(html, "fairness")
    # The plot area is 150 × 80 units, with 0% at y = 80.
    assert 'points="37.5,64.0 112.5,16.0 "' in html
    assert 'points="37.5,60.0 112.5,40.0 "' in html


def test_probe_result_is_shown_with_assumptions_and_sample(full_evaluation, full_html):
    plot_texts = [extract_text(f"<body>{markup}") for markup in full_html.split('<div class="exhibit">')[1:]]
    titles = {definition.id: definition.title for definition in full_evaluation.definitions}
    results = [result for result in full_evaluation.measurements if result.assumptions and result.value is not None]
    assert len(results) >= 11
    for result in results:
        heading = ": ".join([titles[result.measure], *result.attributes])
        (plot_text,) = (text for text in plot_texts if text.startswith(f"{heading} "))
        assert [assumption for assumption in result.assumptions if assumption.replace("`", "") not in plot_text] == []
        if result.sample:
            assert f"sample of {result.sample.rows:,} rows, drawn with seed {result.sample.seed}" in plot_text


def test_unidentified_causal_effect_shows_reason(render_dossier):
    table = make_confusion_table(a=(40, 10, 10, 40), b=(48, 2, 30, 20))
    evaluation = audit_table(table, causal_graph={"u": ["g", "r"], "g": ["r"]}, unobserved=["u"])
    text = extract_text(render_dossier(evaluation), "individuals")
    assert "u (unobserved) acts on g and r" in text
    assert re.search("Total effect: g. No estimate: [^.]*unobserved u", text)


def test_periods_and_overrides_show_their_counts(full_html, applicants):
    text = extract_text(full_html, "operation")
    for quarter, rows in applicants.groupby("quarter"):
        assert re.search(rf"{quarter} [^/]* {format_fraction(rows['selected'] == rows['hired'])}", text)
    for _, rows in applicants.groupby("sex"):
        assert format_fraction(rows["selected"] != rows["final"]) in text
    chart = re.search(r'aria-label="Accuracy in each period".*?</svg>', full_html, re.DOTALL)[0]
    assert chart.count("<circle") == applicants["quarter"].nunique()


def test_local_law_144_tables_list_every_category_and_unknown_count(full_html, applicants):
    text = extract_text(full_html, "hiring")
    categories = applicants.groupby(["sex", "race"])["selected"].agg(["size", "sum", "mean"])
    highest_rate = categories.drop(index="Other", level="race")["mean"].max()
    for (sex, race), (row_count, selected_count, rate) in categories.iterrows():
        impact_ratio = "none*" if race == "Other" else f"{rate / highest_rate:.3f}"
        assert f"{sex} {race} {row_count:,.0f} {selected_count:,.0f} {rate:.1%} {impact_ratio}" in text
    assert f"unknown category, and so not included: {applicants['race'].isna().sum()}." in text
    assert "“Other”: under 2% of the rows, and left out: too few applicants" in text
    assert "Above the median Scoring rate Impact ratio" in text
    median_score = applicants["score"].quantile(0.5, interpolation="lower")
    assert f"median score of the whole sample is {median_score:g};" in text
