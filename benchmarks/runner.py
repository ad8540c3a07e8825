"""Time the tools of a benchmark case in interleaved runs, and check that they compute the same metrics."""

import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import BenchmarkCase
from benchmarks.timing import Timing, TimingPair, compute_median_timing, measure_process
from benchmarks.tools import Metrics, PeerScript, Tool

CHECKOUT_PYTHON = Path(sys.executable)
WARM_UP_ROW_COUNT = 2_000
WARM_UP_TIMEOUT_SECONDS = 600
METRIC_TOLERANCE = 1e-6


class RunResult(NamedTuple):
    timing: Timing
    metrics: Metrics | None
    """None if the run timed out."""


@dataclass(frozen=True)
class BenchmarkRunner:
    """Runs the tools in interleaved order, so that a change in the machine's load affects all of them."""

    repeat_count: int
    timeout_seconds: float
    table_directory: Path
    """Caches the generated tables, which cases of the same size and format share."""

    def compare_with_peers(self, case: BenchmarkCase, peers_python: Path) -> dict[str, Timing]:
        """Return the median timing of each tool of `case`, by name. A tool whose first run times out is not rerun."""
        interpreters = {
            tool.name: peers_python if isinstance(tool, PeerScript) else CHECKOUT_PYTHON for tool in case.tools
        }
        for tool in case.tools:
            self._run_warm_up(case, tool, interpreters[tool.name])

        timings_by_tool: dict[str, list[Timing]] = {tool.name: [] for tool in case.tools}
        reference_metrics = None
        for _ in range(self.repeat_count):
            for tool in case.tools:
                timings = timings_by_tool[tool.name]
                if timings and timings[0].timed_out:
                    continue
                result = self._measure_tool(case, tool, interpreters[tool.name], label=tool.name)
                timings.append(result.timing)
                if tool is case.tools[0]:
                    reference_metrics = result.metrics
                elif isinstance(tool, PeerScript):
                    check_metrics_match(reference_metrics, result.metrics, tool.name)
        return {name: compute_median_timing(timings) for name, timings in timings_by_tool.items()}

    def compare_with_baseline(self, case: BenchmarkCase, tool: Tool, baseline_python: Path) -> list[TimingPair]:
        """Time `tool` in this checkout and in the installation of `baseline_python`, once each per repeat.

        The installations alternate in running first. A pair with a timeout is the last one.
        """
        interpreters = {"checkout": CHECKOUT_PYTHON, "baseline": baseline_python}
        for python in interpreters.values():
            self._run_warm_up(case, tool, python)

        pairs = []
        run_order = list(interpreters)
        for _ in range(self.repeat_count):
            results = {
                name: self._measure_tool(case, tool, interpreters[name], label=f"{tool.name} ({name})")
                for name in run_order
            }
            checkout, baseline = results["checkout"], results["baseline"]
            check_metrics_match(checkout.metrics, baseline.metrics, "the baseline")
            pair = TimingPair(checkout.timing, baseline.timing)
            pairs.append(pair)
            if pair.timed_out:
                break
            run_order.reverse()
        return pairs

    def _run_warm_up(self, case: BenchmarkCase, tool: Tool, python: Path) -> None:
        """Run `tool` on a small table, to compile its bytecode and fill its caches before it is timed."""
        _run_tool(tool, python, self._ensure_table(case, WARM_UP_ROW_COUNT), WARM_UP_TIMEOUT_SECONDS)

    def _measure_tool(self, case: BenchmarkCase, tool: Tool, python: Path, label: str) -> RunResult:
        """Run `tool` once on the table of `case`, and log its wall time under `label` to stderr."""
        table_path = self._ensure_table(case, case.row_count)
        result = _run_tool(tool, python, table_path, self.timeout_seconds * case.timeout_multiplier)
        print(f"{case.name}: {label} {result.timing.seconds:.2f} s", file=sys.stderr)
        return result

    def _ensure_table(self, case: BenchmarkCase, row_count: int) -> Path:
        """Return the path of a table with `row_count` rows in the layout of `case`, generating it on first use."""
        table_path = self.table_directory / f"{row_count}x{case.column_count}.{case.file_format}"
        if not table_path.exists():
            # On Linux a child's peak memory starts at its parent's, so this process must not generate the table.
            arguments = [str(row_count), table_path, str(case.column_count)]
            subprocess.run([sys.executable, "-m", "benchmarks.table", *arguments], check=True)
        return table_path


def _run_tool(tool: Tool, python: Path, table_path: Path, timeout_seconds: float) -> RunResult:
    """Run `tool` in the environment of `python`, with a temporary output directory."""
    with tempfile.TemporaryDirectory() as directory_name:
        output_directory = Path(directory_name)
        timing = measure_process(tool.prepare_command(python, table_path, output_directory), timeout_seconds)
        return RunResult(timing, None if timing.timed_out else tool.read_metrics(output_directory))


def check_metrics_match(checkout_metrics: Metrics | None, other_metrics: Metrics | None, other_name: str) -> None:
    """Exit if a value of `other_metrics` is missing or different in `checkout_metrics`. None skips the check."""
    if checkout_metrics is None or other_metrics is None:
        return
    for key, other_value in other_metrics.items():
        checkout_value = checkout_metrics.get(key)
        if checkout_value is None or not math.isclose(other_value, checkout_value, abs_tol=METRIC_TOLERANCE):
            raise SystemExit(f"Metric {key!r} is {other_value} in {other_name} and {checkout_value} in this checkout")
