"""Simulate the risk owners: enter their decisions in the editable (yellow) columns of `dossier/risks.xlsx`."""

from datetime import date, timedelta

import openpyxl

WORKBOOK_PATH = "dossier/risks.xlsx"
DECISIONS_BY_RISK = {
    "Unequal treatment by age": {
        "Owner": "Credit risk",
        "Treatment": "change the likelihood",
        "Plan": "Retrain without age, and test again.",
        "Due date": date.today() + timedelta(days=60),
        "Residual level": "medium",
    },
    "Fairness not demonstrated": {
        "Owner": "Credit risk",
        "Treatment": "retain",
        "Plan": "Too few applicants are domestic to tell. Test again on next year's loans.",
        "Residual level": "medium",
        "Accepted by": "Chief risk officer",
        "Accepted on": date.today(),
        "Review date": date.today() + timedelta(days=365),
    },
}

workbook = openpyxl.load_workbook(WORKBOOK_PATH)
header_row, *risk_rows = workbook["Risks"].rows
for row in risk_rows:
    cells_by_header = {header_cell.value: cell for header_cell, cell in zip(header_row, row, strict=True)}
    decision = DECISIONS_BY_RISK.get(cells_by_header["Risk"].value, {})
    for header, value in decision.items():
        cells_by_header[header].value = value
workbook.save(WORKBOOK_PATH)
