"""The benchmark cases. To add one, append it to `CASES`."""

from dataclasses import dataclass

from benchmarks.audit_settings import (
    DATA_QUALITY_SETTINGS,
    FEATURES_REQUIRING_MODEL,
    FULL_AUDIT_SETTINGS,
    POINTBLANK_MEASURE_IDS,
    SETTINGS_BY_FEATURE,
    SUBGROUP_SETTINGS,
)
from benchmarks.tools import AuditCommand, DemoCommand, LowerBoundScript, PeerScript, Tool


@dataclass(frozen=True)
class BenchmarkCase:
    """A generated table and the tools to time on it."""

    name: str
    row_count: int
    tools: tuple[Tool, ...]
    """The first is a square-ai command, and is the reference for the ratios and the metric comparison."""
    file_format: str = "parquet"
    column_count: int = 12
    timeout_multiplier: int = 1
    """The factor applied to `--timeout` for this case."""

    @property
    def square_ai_tools(self) -> list[Tool]:
        """The tools that run the `square-ai` executable."""
        return [tool for tool in self.tools if isinstance(tool, AuditCommand | DemoCommand)]


def _build_feature_audit(feature: str) -> AuditCommand:
    """Return the audit that runs only `feature`, a key of `SETTINGS_BY_FEATURE`."""
    flags = "--format json"
    if feature in FEATURES_REQUIRING_MODEL:
        flags += " --model benchmarks.model:predict_scores"
    return AuditCommand(flags, SETTINGS_BY_FEATURE[feature], name=f"square-ai: {feature}")


FAIRNESS_AUDIT = AuditCommand(
    "--label y_true --prediction y_pred --sensitive race,sex,age_cat --only fairness --format json"
)
DATA_QUALITY_AUDIT = AuditCommand("--format json", DATA_QUALITY_SETTINGS | {"only": POINTBLANK_MEASURE_IDS})
FULL_AUDIT = AuditCommand("--format json,html", FULL_AUDIT_SETTINGS)
SUBGROUP_AUDIT = AuditCommand("--format json", SUBGROUP_SETTINGS)
FEATURE_AUDITS = tuple(_build_feature_audit(feature) for feature in SETTINGS_BY_FEATURE)

TUNED = {"tuned": True}
AEQUITAS = PeerScript("Aequitas", "run_aequitas.py")
TUNED_AEQUITAS = PeerScript("Aequitas, tuned", "run_aequitas.py", TUNED)
AIF360 = PeerScript("AIF360, tuned", "run_aif360.py", TUNED)
AIF360_BIAS_SCAN = PeerScript("AIF360 bias scan, tuned", "run_bias_scan.py", TUNED)
FAIRLEARN = PeerScript("Fairlearn, tuned", "run_fairlearn.py", TUNED)
FAIRLEARN_BOOTSTRAP = PeerScript("Fairlearn, tuned, 100 draws", "run_fairlearn.py", TUNED | {"resample_count": 100})
POINTBLANK = PeerScript("Pointblank", "run_pointblank.py", DATA_QUALITY_SETTINGS)
TUNED_POINTBLANK = PeerScript("Pointblank, tuned", "run_pointblank.py", DATA_QUALITY_SETTINGS | TUNED)

DUCKDB_COUNT = LowerBoundScript("DuckDB's bare count", "count_groups.py")
WEASYPRINT = LowerBoundScript("WeasyPrint alone", "render_demo_pdf.py")

CASES = (
    BenchmarkCase(
        "fairness-10k", 10_000, (FAIRNESS_AUDIT, TUNED_AEQUITAS, FAIRLEARN, AIF360, FAIRLEARN_BOOTSTRAP, DUCKDB_COUNT)
    ),
    BenchmarkCase("fairness-10m", 10_000_000, (FAIRNESS_AUDIT, AEQUITAS, TUNED_AEQUITAS, FAIRLEARN, DUCKDB_COUNT)),
    BenchmarkCase(
        "fairness-10m-csv", 10_000_000, (FAIRNESS_AUDIT, AEQUITAS, TUNED_AEQUITAS, DUCKDB_COUNT), file_format="csv"
    ),
    BenchmarkCase("data-10k", 10_000, (DATA_QUALITY_AUDIT, POINTBLANK, TUNED_POINTBLANK)),
    BenchmarkCase("data-10m", 10_000_000, (DATA_QUALITY_AUDIT, POINTBLANK, TUNED_POINTBLANK)),
    BenchmarkCase("data-wide", 10_000, (DATA_QUALITY_AUDIT, TUNED_POINTBLANK), column_count=500),
    BenchmarkCase("whole-10m", 10_000_000, (FULL_AUDIT, AEQUITAS, POINTBLANK, TUNED_AEQUITAS, TUNED_POINTBLANK)),
    BenchmarkCase("whole-100m", 100_000_000, (FULL_AUDIT,), timeout_multiplier=10),
    BenchmarkCase("subgroups-1m", 1_000_000, (SUBGROUP_AUDIT, AIF360_BIAS_SCAN)),
    BenchmarkCase("demo", 1, (DemoCommand(), WEASYPRINT)),
    BenchmarkCase("features-10k", 10_000, FEATURE_AUDITS, column_count=18),
    BenchmarkCase("features-10m", 10_000_000, FEATURE_AUDITS, column_count=18),
)
