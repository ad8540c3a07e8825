"""Format timings as rows of a Markdown table."""

from collections.abc import Iterator
from statistics import median

from benchmarks.cases import BenchmarkCase
from benchmarks.timing import Timing, TimingPair, compute_median_timing

PEER_TABLE_HEADER = """\
| Case | Tool | Time | Peak memory | Time over ours | Memory over ours |
|---|---|--:|--:|--:|--:|"""
BASELINE_TABLE_HEADER = """\
| Case | Tool | Time | Peak memory | Baseline time | Baseline memory | Time over baseline (range) |
|---|---|--:|--:|--:|--:|--:|"""


def format_peer_rows(case: BenchmarkCase, timings_by_tool: dict[str, Timing]) -> Iterator[str]:
    """Yield a row per tool of `case`. Rows of tools other than square-ai include their ratios to the first tool."""
    reference_tool = case.tools[0]
    reference = timings_by_tool[reference_tool.name]
    for tool in case.tools:
        timing = timings_by_tool[tool.name]
        ratio_cells = ["", ""]
        if tool not in case.square_ai_tools and not reference.timed_out:
            ratios = (timing.seconds / reference.seconds, timing.peak_bytes / reference.peak_bytes)
            ratio_cells = [_mark_lower_bound(f"{ratio:.2f}×", timing) for ratio in ratios]
        case_cell = case.name if tool is reference_tool else ""
        tool_cell = f"{tool.name} (stopped)" if timing.timed_out else tool.name
        yield _join_cells(case_cell, tool_cell, *_format_timing_cells(timing), *ratio_cells)


def format_baseline_row(case_name: str, tool_name: str, pairs: list[TimingPair]) -> str:
    """Return a row with each installation's medians, and the median and range of the time ratios within `pairs`."""
    checkout = compute_median_timing([pair.checkout for pair in pairs])
    baseline = compute_median_timing([pair.baseline for pair in pairs])
    if any(pair.timed_out for pair in pairs):
        ratio_cell = "timed out"
    else:
        ratios = [pair.checkout.seconds / pair.baseline.seconds for pair in pairs]
        ratio_cell = f"{median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
    timing_cells = [*_format_timing_cells(checkout), *_format_timing_cells(baseline)]
    return _join_cells(case_name, tool_name, *timing_cells, ratio_cell)


def _format_timing_cells(timing: Timing) -> list[str]:
    """Return the cells for the wall time and the peak memory."""
    cells = (f"{timing.seconds:.2f} s", f"{timing.peak_bytes / 1e6:,.0f} MB")
    return [_mark_lower_bound(cell, timing) for cell in cells]


def _mark_lower_bound(cell: str, timing: Timing) -> str:
    """Prefix `cell` with ">" if `timing` is from a run that timed out."""
    return f"> {cell}" if timing.timed_out else cell


def _join_cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
