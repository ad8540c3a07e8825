import datetime

from square_ai.pipeline import run_audit
from square_ai.settings import load_request


def test_run_audit_uses_date_and_base_directory_arguments(tmp_path):
    (tmp_path / "rows.csv").write_text("x\n1\n2\n")
    date = datetime.date(2020, 2, 3)
    evaluation = run_audit(load_request("rows.csv", {}, base_directory=tmp_path), date=date)
    assert evaluation.date == date
    assert [(source.path, source.rows_read) for source in evaluation.inputs] == [("rows.csv", 2)]
