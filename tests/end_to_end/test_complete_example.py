import runpy
import shutil
from pathlib import Path

import square_ai

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples" / "complete"


def test_every_characteristic_is_assessed_and_only_injected_defects_are_reported(tmp_path):
    shutil.copytree(EXAMPLE_DIRECTORY, tmp_path, dirs_exist_ok=True)
    runpy.run_path(str(EXAMPLE_DIRECTORY / "generate.py"))["write_tables"](tmp_path)
    evaluation = square_ai.evaluate(tmp_path / "audit.yaml")

    data_characteristics = [
        entry for entry in evaluation.characteristics if entry.standard in ("ISO/IEC 25012:2008", "ISO/IEC 5259-2:2024")
    ]
    assert len(data_characteristics) == 15 + 23
    attested = {"accessibility", "availability", "portability", "recoverability", "auditability"}
    assert [entry.status for entry in data_characteristics] == [
        "declared" if entry.name in attested else "measured" for entry in data_characteristics
    ]

    failed = {
        (finding.measure, finding.dataset)
        for finding in evaluation.findings
        if finding.verdict in ("fail", "observation")
    }
    defect_counts = {
        measurement.measure: measurement.denominator - measurement.numerator
        for measurement in evaluation.measurements
        if (measurement.measure, measurement.dataset) in failed
    }
    assert defect_counts == {"timeliness.items": 12, "accuracy.label": 3}
