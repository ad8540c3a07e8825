"""The text of the HTML dossier across its chapters, for binary classifiers and for audits of data alone."""

import math
import re

import pytest
from scipy.stats import beta
from support.audit_builders import audit_table, make_confusion_table, make_random_table
from support.report_inspection import assert_links_resolve, extract_text

import square_ai
from square_ai.measures.measure_registry import MEASURES
from square_ai.summaries import Confusion


@pytest.fixture(scope="module")
def demo_html(demo):
    return demo.files["dossier.html"].read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def small_html(small_evaluation, render_dossier):
    return render_dossier(small_evaluation)


def test_demo_dossier_contains_risks_hashes_findings_and_clauses(demo, demo_html):
    evaluation = demo.evaluation
    conclusion_text = extract_text(demo_html, "conclusion")
    assert_links_resolve(demo_html)
    assert evaluation.headline in conclusion_text
    assert all(risk.event in conclusion_text for risk in evaluation.risks[:3])
    assert all(dataset_info.sha256 in extract_text(demo_html, "data") for dataset_info in evaluation.inputs)
    assert all(f'id="{finding.id}"' in demo_html for finding in evaluation.findings if finding.verdict != "pass")
    assert demo_html.count(' id="clause-') == len(evaluation.clauses)
    assert "Approved by not declared" in extract_text(demo_html, "scope")
    assert not re.search("compliant|certified", extract_text(demo_html))
    chapters = ("conclusion", "scope", "correctness", "fairness", "findings", "appendix")
    assert [chapter for chapter in chapters if "None" in extract_text(demo_html, chapter)] == []


def test_rates_are_printed_with_their_counts(small_html):
    assert "a 1,000 rows 50.0% 500 / 1,000 80.0% 400 / 500 20.0% 100 / 500" in extract_text(small_html, "fairness")
    correctness_text = extract_text(small_html, "correctness")
    assert "Labelled positive 600 true positives, TP 400 false negatives, FN 1,000" in correctness_text


def test_rate_chart_dot_position_matches_rate(small_html):
    chart = re.search(r'<table class="rates.*?</table>', small_html, re.DOTALL)[0]
    low_tick, _, high_tick = map(int, re.findall(r"<span>(\d+)%", chart)[:3])
    dot_position = float(re.search(r'class="dot" style="margin-left:([\d.]+)%', chart)[1])
    assert low_tick + dot_position / 100 * (high_tick - low_tick) == pytest.approx(50, abs=0.1)


def test_small_group_is_named_with_outcomes_suppressed(render_dossier):
    table = make_confusion_table(a=(40, 10, 10, 40), b=(48, 2, 30, 20), tiny=(1, 0, 1, 1))
    assert "tiny 3 rows Withheld: fewer than 5 rows" in extract_text(render_dossier(audit_table(table)), "fairness")


@pytest.mark.parametrize(
    ("settings", "expected_chapters", "expected_text"),
    [
        ({}, ["input_quality"], "Fairness was not assessed"),
        ({"label": "y", "sensitive": ["g"]}, ["input_quality"], "Correctness was not assessed"),
        ({"prediction": "r", "sensitive": ["g", "h"]}, ["input_quality", "fairness"], "Selection rate"),
        ({"label": "y", "prediction": "r"}, ["input_quality", "correctness"], "Confusion matrix"),
        ({"label": "y", "score": "s"}, ["input_quality", "correctness"], "ROC curve"),
        ({"label": "y", "prediction": "r", "sensitive": ["g"], "only": ["fairness"]}, ["fairness"], "It is partial"),
        ({"prediction": "r", "sensitive": ["g"], "only": ["fairness.treatment_groups"]}, ["fairness"], "Rates by g"),
    ],
)
def test_partial_audit_omits_empty_chapters(render_dossier, settings, expected_chapters, expected_text):
    html = render_dossier(square_ai.evaluate(make_random_table(1), **settings))
    assert re.findall('<section id="(input_quality|correctness|fairness)"', html) == expected_chapters
    assert expected_text in extract_text(html)
    assert "None" not in extract_text(html)
    assert_links_resolve(html)


@pytest.mark.parametrize(
    "confusions",
    [{"a": (50, 0, 50, 0), "b": (50, 0, 0, 0)}, {"a": (9, 9, 9, 9)}, {"a": (1, 0, 0, 0), "b": (0, 0, 0, 1)}],
)
def test_undefined_result_shows_reason(render_dossier, confusions):
    html = render_dossier(audit_table(make_confusion_table(**confusions)))
    assert "Undefined: " in extract_text(html, "fairness")
    assert "None" not in extract_text(html)


def test_training_set_results_are_marked_as_not_judged(render_dossier):
    html = render_dossier(audit_table({"train": make_random_table(1), "test": make_random_table(2)}))
    assert "Outputs on “train”, not judged" in extract_text(html, "fairness")
    assert "shown and not judged" in extract_text(html, "correctness")


def test_fairness_chapter_is_screening_unless_judge_by_is_set(small_html, render_dossier):
    assert "Fairness screening" in small_html
    assert "The risks are unrated" in small_html
    evaluation = audit_table(
        make_confusion_table(a=(40, 10, 10, 40), b=(48, 2, 30, 20)),
        judge_by={"measures": ["fairness.equalized_odds"], "reason": "Verified labels"},
    )
    html = render_dossier(evaluation)
    assert "Fairness screening" not in html
    assert "Equalized odds. Reason: Verified labels" in extract_text(html, "scope")


def test_custom_measure_has_value_and_definition(render_dossier):
    @square_ai.measure("policy.reviews", title="Cases to review", needs=Confusion, range=(0, None), better="lower")
    def reviews(confusion):
        """The positive predictions that a person must review."""
        return confusion.tp + confusion.fp

    try:
        evaluation = audit_table(make_confusion_table(a=(5, 6, 7, 8)), criteria={"policy.reviews": {"max": 10}})
    finally:
        del MEASURES["policy.reviews"]
    html = render_dossier(evaluation)
    assert "Cases to review 14.000" in extract_text(html, "further")
    assert "a person must review. Our addition." in extract_text(html, "appendix")


def test_backticks_in_group_name_are_not_rendered_as_code(render_dossier):
    table = make_confusion_table(**{"`a`": (400, 100, 100, 400), "b": (480, 20, 300, 200)})
    html = render_dossier(audit_table(table))
    assert "<code>a</code>" not in html
    assert "<code>judge_by</code>" in html


@pytest.mark.parametrize(
    "selection",
    ["fairness.ll144_scoring", "fairness.treatment_groups", "balance", "correctness.roc_auc", "completeness.value"],
)
def test_links_resolve_when_chapters_are_omitted(render_dossier, selection):
    frameworks = ["nyc-ll144", "eu-ai-act", "iso-42001", "nist-ai-rmf"]
    evaluation = audit_table(make_random_table(1), score="s", only=[selection], frameworks=frameworks)
    assert_links_resolve(render_dossier(evaluation))


def test_citations_include_edition_and_are_in_clause_order(demo_html):
    text = extract_text(demo_html)
    assert "ISO/IEC 25059:2023, 5.4, 6.2; ISO/IEC TR 24027:2021, 7.3†;" in text
    assert "2024/1689, Art. 10(2)(f), Art. 13(3)(b)(v), Annex IV 2(g)†, Annex IV 3†" in text
    assert "ISO/IEC 25012:2008, 5.3.1 (completeness);" in text
    standard_without_edition = r"\b(?:250\d\d|5259-2|4213|24027|12791|27002|31000|23894)\b(?!:20\d\d)"
    assert re.findall(standard_without_edition, text) == []


def test_scope_lists_settings_and_the_criterion_that_a_finding_cites(render_dossier):
    table = make_confusion_table(a=(400, 100, 100, 400), b=(480, 20, 300, 200))
    evaluation = audit_table(
        table.assign(made="2026-01-01", came="2026-01-09"),
        criteria={"fairness.equalized_odds": {"max": 0.05}},
        columns={"came": {"after": "made", "max_delay": "3 days"}, "g": {"population": {"a": 0.4567, "b": 0.5433}}},
        rules={"in order": {"check": "came >= made", "when": "g <> 'a'", "regulatory": True}},
    )
    html = render_dossier(evaluation)
    scope_text, findings_text = extract_text(html, "scope"), extract_text(html, "findings")
    criterion_row = r"(C\d+) Equalized odds A gap between any two groups of at most 0.05 Reason: not"
    (criterion_id,) = re.findall(criterion_row, scope_text)
    assert re.search(rf"Equalized odds: g .*? Criterion {criterion_id} \(the user’s\)\. A gap", findings_text)
    assert "came At most 3 days after made." in scope_text
    assert "“a” 0.4567, “b” 0.5433" in scope_text
    assert "in order came >= made where g <> 'a' Regulatory." in scope_text


def test_appendix_method_reproduces_gap_interval(small_html):
    """Follow the appendix's instructions for two groups of 1,000 rows, with 500 and 220 selected."""
    appendix_text = extract_text(small_html, "appendix")
    assert "= 0.05 / (m (m − 1)) for m groups" in appendix_text
    assert re.search(r"upper bound is within the criterion, at . = 0\.05,", appendix_text)
    assert re.search(r"the highest upper bound at . = 0\.025\.", appendix_text)
    lower_limit = 0.28 - math.hypot(0.5 - beta.ppf(0.025, 500, 501), beta.ppf(0.975, 221, 780) - 0.22)
    upper_limit = 0.28 + math.hypot(beta.ppf(0.975, 501, 500) - 0.5, 0.22 - beta.ppf(0.025, 220, 781))
    assert f"selection rate 0.280 ({lower_limit:.3f} to {upper_limit:.3f})" in extract_text(small_html, "fairness")


def test_conclusion_states_unassessed_characteristics_and_missing_approval(small_html):
    text = extract_text(small_html, "conclusion")
    assert "0 – Not assessed" not in text
    assert re.search("Of the data: .*precision.* Of the system: .*robustness", text)
    assert "No approval of the criteria is on record. They are this product’s defaults" in text


def test_appendix_without_predictions_counts_model_measures_in_one_entry(render_dossier):
    evaluation = square_ai.evaluate(make_random_table(1), label="y", sensitive=["g"])
    text = extract_text(render_dossier(evaluation), "appendix")
    assert re.search(r"\d+ measures of a model\. Needs its", text)
    assert "Equalized odds" not in text
    assert "Range accuracy. Needs" in text


def test_conclusion_lists_inconclusive_finding_without_risk(render_dossier):
    table = make_confusion_table(a=(10, 5, 5, 10), b=(10, 5, 5, 10))
    text = extract_text(render_dossier(audit_table(table, only=["fairness.statistical_parity"])), "conclusion")
    assert "Not settled, and so not passed: Statistical parity: g (F1)." in text
