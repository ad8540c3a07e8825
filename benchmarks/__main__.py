"""Time square-ai against its peers or against another installation, and print a Markdown table of the medians."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.cases import CASES
from benchmarks.report import BASELINE_TABLE_HEADER, PEER_TABLE_HEADER, format_baseline_row, format_peer_rows
from benchmarks.runner import BenchmarkRunner
from benchmarks.tools import get_square_ai_executable

CASES_BY_NAME = {case.name: case for case in CASES}


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--peers", type=Path, metavar="PYTHON", help="an interpreter with requirements/peers.txt")
    mode.add_argument("--baseline", type=Path, metavar="PYTHON", help="the interpreter of another square-ai")
    parser.add_argument("--cases", nargs="+", choices=CASES_BY_NAME, default=list(CASES_BY_NAME), help="default: all")
    parser.add_argument("--rows", type=parse_positive_integer, help="overrides the row count of every case")
    parser.add_argument("--repeats", type=parse_positive_integer, default=3, help="default: %(default)s")
    parser.add_argument("--timeout", type=parse_positive_integer, default=100, help="seconds per run; default: 100")
    arguments = parser.parse_args()
    if arguments.baseline and not get_square_ai_executable(arguments.baseline).is_file():
        parser.error(f"argument --baseline: {get_square_ai_executable(arguments.baseline)} does not exist")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    cases = [CASES_BY_NAME[name] for name in arguments.cases]
    if arguments.rows:
        cases = [replace(case, row_count=arguments.rows) for case in cases]

    print(BASELINE_TABLE_HEADER if arguments.baseline else PEER_TABLE_HEADER)
    with tempfile.TemporaryDirectory() as table_directory:
        runner = BenchmarkRunner(arguments.repeats, arguments.timeout, Path(table_directory))
        for case in cases:
            if arguments.baseline:
                for tool in case.square_ai_tools:
                    timings = runner.compare_with_baseline(case, tool, arguments.baseline)
                    print(format_baseline_row(case.name, tool.name, timings), flush=True)
            else:
                timings_by_tool = runner.compare_with_peers(case, arguments.peers)
                print(*format_peer_rows(case, timings_by_tool), sep="\n", flush=True)


if __name__ == "__main__":
    main()
