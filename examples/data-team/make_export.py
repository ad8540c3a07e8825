"""Write export.xlsx, a customer export with known defects. All rows are synthetic and describe no real person."""

import argparse
import random
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from openpyxl import Workbook

Row = dict[str, Any]
CUSTOMER_COUNT = 1200
DUPLICATE_ROW_COUNT = 20
PLANS = ["Basic", "Plus", "Premium"]


def generate_customer(index: int, rng: random.Random, *, with_defects: bool) -> Row:
    """Return a random customer. `with_defects` adds direct identifiers, a label leak and an undersized gender group."""
    has_churned = rng.random() < 0.25
    non_binary_count = 30 if with_defects else 120

    row: Row = {"Customer ID": f"C{index:06}"}
    if with_defects:
        row["Full name"] = f"Given{index} Family{index}"
        row["Email"] = f"c{index}@example.org"
    row |= {
        "Gender": "Non-binary" if index < non_binary_count else rng.choice(["Female", "Male"]),
        "Age": rng.randint(18, 80),
        "Region": rng.choice(["North", "South", "East", "West"]),
        "Plan": rng.choice(PLANS),
        "Signed up": date(2022, 1, 1) + timedelta(days=rng.randrange(1000)),
        "Monthly fee": round(rng.uniform(10, 90), 2),
        "Income": rng.randrange(15_000, 90_000, 100),
        "Complaints": rng.randint(0, 3) + has_churned,
    }
    for service in ("Calls", "Texts", "Data"):
        for month in range(1, 25):
            row[f"{service} M{month:02}"] = rng.randrange(500)
    if with_defects:
        row["Exit survey sent"] = has_churned  # A label leak: the survey is sent after the customer has churned.
    row["Churned"] = "yes" if has_churned else "no"
    return row


def transform_cells(rows: list[Row], column: str, transform: Callable[[Any], Any]) -> None:
    """Replace the value of `column` in each of `rows` with `transform(value)`."""
    for row in rows:
        row[column] = transform(row[column])


def insert_defects(rows: list[Row]) -> None:
    """Add missing, inconsistent, invalid and duplicate values to `rows`, in place."""
    female_rows = [row for row in rows if row["Gender"] == "Female"]
    transform_cells(female_rows[:200], "Income", lambda _: None)
    transform_cells(female_rows[200:225], "Gender", lambda _: "female ")
    transform_cells(female_rows[225:237], "Gender", lambda _: "F")
    transform_cells(rows[100:140], "Region", str.upper)
    transform_cells(rows[140:200], "Plan", lambda _: "unknown")
    transform_cells(rows[200:350], "Signed up", lambda signup_date: f"{signup_date:%d/%m/%Y}")
    transform_cells(rows[350:440], "Monthly fee", str)
    transform_cells(rows[440:447], "Monthly fee", lambda _: "waived")
    transform_cells(rows[450:459], "Age", lambda _: 999)
    transform_cells(rows[460:480], "Complaints", lambda _: "-")
    transform_cells(rows[480:510], "Customer ID", lambda _: "C000000")
    rows.extend(rows[-DUPLICATE_ROW_COUNT:])


def write_workbook(rows: list[Row], path: str) -> None:
    """Write three sheets: a notice, `rows` between title rows and a totals row, and the list of plans."""
    workbook = Workbook(write_only=True)
    workbook.create_sheet("Read me").append(["Generated data. It describes no real person."])

    customer_sheet = workbook.create_sheet("Customers")
    for title_row in (["Customer export"], ["All regions"], []):
        customer_sheet.append(title_row)
    customer_sheet.append(list(rows[0].keys()))
    for row in rows:
        customer_sheet.append(list(row.values()))
    customer_sheet.append(["Total", len(rows)])

    plan_sheet = workbook.create_sheet("Plans")
    plan_sheet.append(["Plan"])
    for plan in PLANS:
        plan_sheet.append([plan])
    workbook.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mended", dest="with_defects", action="store_false", help="omit the defects")
    with_defects = parser.parse_args().with_defects

    rng = random.Random(1)
    rows = [generate_customer(index, rng, with_defects=with_defects) for index in range(CUSTOMER_COUNT)]
    if with_defects:
        insert_defects(rows)
    write_workbook(rows, "export.xlsx")


if __name__ == "__main__":
    main()
