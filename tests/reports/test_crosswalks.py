"""The crosswalks, the clause tables, and the documented example of risk criteria."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
from ruamel.yaml import YAML
from support.register_builders import RELEASE_SETTINGS, audit_release, get_risk

from square_ai.reports.chapters.clause_evidence import collect_clause_evidence
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.standards import QualityModel, list_frameworks

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


class CrosswalkRow(NamedTuple):
    provided: str
    missing: str


def extract_crosswalk_row(html, clause_number):
    (row,) = re.findall(rf'<th scope="row">{re.escape(clause_number)}†? <span class="topic">.*?</tr>', html, re.DOTALL)
    cells = re.findall("<td>(.*?)</td>", row, re.DOTALL)
    return CrosswalkRow(*(" ".join(re.sub("<.*?>", "", cell).split()) for cell in cells))


def test_every_crosswalk_clause_declares_external_evidence():
    core_standards = set(QualityModel.from_maps().standards)
    model = QualityModel.from_maps(list_frameworks())
    crosswalk_ids = {standard.id for standard in model.standards if standard not in core_standards}
    crosswalk_clauses = [clause for clause in model.clauses if clause.standard in crosswalk_ids]
    assert len(crosswalk_ids) == 4
    assert [clause.clause for clause in crosswalk_clauses if not clause.external_evidence] == []


def test_crosswalk_reflects_findings_and_workbook_entries(dossier_directory):
    dossier_directory.set_cells({"Owner": "Credit risk", "Treatment": "avoid", "Plan": "Withdraw the model"})
    selected_measures = [*RELEASE_SETTINGS["only"], "controllability"]
    second_audit = audit_release("unfair", "2027-02-01", frameworks=list(list_frameworks()), only=selected_measures)
    evaluation = dossier_directory.write_evaluation(second_audit, ["html"])
    html = (dossier_directory.path / "dossier.html").read_text(encoding="utf-8")

    treatments = collect_clause_evidence(EvaluationIndex(evaluation), signer=None)["treatments"]
    assert treatments.provided.code == "reports.per_risk_treatments"
    assert treatments.provided.arguments == {"complete_count": 1, "risk_count": 2}
    assert treatments.missing.code == "reports.missing_treatments"

    assert "failed" in extract_crosswalk_row(html, "MEASURE 2.11").provided
    assert "for 1 of 2 open risks" in extract_crosswalk_row(html, "MANAGE 1.3").provided
    assert "for each risk" in extract_crosswalk_row(html, "MANAGE 1.3").missing
    assert extract_crosswalk_row(html, "Art. 14").provided == "None"
    assert "decision" in extract_crosswalk_row(html, "Art. 14").missing
    assert "correctness" in extract_crosswalk_row(html, "Art. 15(3)").provided
    assert "signature" in extract_crosswalk_row(html, "Annex IV 2(g)").missing


def test_documented_risk_criteria_are_applied():
    documentation = (DOCS_DIRECTORY / "register.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```yaml\n(.*?)```", documentation, re.DOTALL)
    evaluation = audit_release("unfair", **YAML(typ="safe").load(example))
    assert get_risk(evaluation).level == "high"
    assert evaluation.risk_criteria.likelihood[4].name == "frequent"


def test_clause_without_finding_shows_measured_value(render_dossier):
    html = render_dossier(audit_release("unfair", only=["correctness.accuracy"]))
    assert f"Accuracy ({(1600 + 1350) / 4000:.3f})" in html
