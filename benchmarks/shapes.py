"""Time a full audit on tables of extreme shapes, at two sizes each. Usage: python -m benchmarks.shapes [SHAPE ...]

On Linux a child's peak memory starts at its parent's. To keep this process small, the functions that need NumPy,
pandas or square_ai import them locally and run in a worker process.
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.audit_settings import PREDICTION_SETTINGS, SCORE_SETTINGS, Settings
from benchmarks.timing import measure_process
from benchmarks.tools import get_square_ai_executable, write_settings

if TYPE_CHECKING:
    from numpy.random import Generator

TABLE_HEADER = """\
| Shape | Rows | Command, to HTML | Peak memory | `evaluate` on a frame |
|---|--:|--:|--:|--:|"""
TIMEOUT_SECONDS = 600
SMALL_AUDIT_COUNT = 100
SMALL_AUDIT_ROW_COUNT = 1_000
EXTRA_ATTRIBUTES = [f"group{index}" for index in range(5)]


@dataclass(frozen=True)
class TableShape:
    """A variation of the benchmark table."""

    base_row_count: int
    """The smaller of the two sizes. The larger has ten times as many rows."""
    generate_columns: "Callable[[Generator, int], dict[str, Any]]" = lambda rng, row_count: {}
    """Returns the columns to add or replace, by name."""
    settings: Settings = field(default_factory=SCORE_SETTINGS.copy)
    file_count: int = 1


SHAPES = {
    "plain": TableShape(100_000),
    "500 columns": TableShape(
        10_000, lambda rng, row_count: {f"c{index}": rng.normal(size=row_count).round(3) for index in range(488)}
    ),
    "eight attributes": TableShape(
        100_000,
        lambda rng, row_count: {name: rng.choice(list("abcd"), row_count) for name in EXTRA_ATTRIBUTES},
        settings=SCORE_SETTINGS | {"sensitive": SCORE_SETTINGS["sensitive"] + EXTRA_ATTRIBUTES},
    ),
    "200 values": TableShape(
        100_000, lambda rng, row_count: {"race": [f"g{code}" for code in rng.zipf(1.3, row_count) % 200]}
    ),
    "distinct scores": TableShape(100_000, lambda rng, row_count: {"score": rng.random(row_count)}),
    "long text": TableShape(
        10_000, lambda rng, row_count: {"note": [rng.bytes(500).hex(" ", 4) for _ in range(row_count)]}
    ),
    "1,000 files": TableShape(100_000, file_count=1_000),
    "100 classes": TableShape(
        100_000,
        lambda rng, row_count: {name: rng.integers(0, 100, row_count) for name in ("y_true", "y_pred")},
        settings=PREDICTION_SETTINGS | {"task": "multiclass"},
    ),
}


def write_files_and_time_evaluate(shape_name: str, row_count: int, directory: Path) -> float:
    """Write the table and its `audit.yaml` to `directory`, and return the seconds that `evaluate` takes in memory."""
    import numpy as np
    import pandas as pd

    import square_ai
    from benchmarks.table import generate_batch

    shape = SHAPES[shape_name]
    base_columns = dict(generate_batch(range(row_count)).to_pandas())
    frame = pd.DataFrame(base_columns | shape.generate_columns(np.random.default_rng(0), row_count))
    for file_index in range(shape.file_count):
        frame.iloc[file_index :: shape.file_count].to_parquet(directory / f"{file_index}.parquet", index=False)
    write_settings(shape.settings, Path("*.parquet" if shape.file_count > 1 else "0.parquet"), directory)

    start_time = time.perf_counter()
    square_ai.evaluate(frame, **shape.settings)
    return time.perf_counter() - start_time


def measure_small_audits() -> float:
    """Return the total seconds of `SMALL_AUDIT_COUNT` calls of `evaluate` in one process."""
    import square_ai
    from benchmarks.table import generate_batch

    frames = [
        generate_batch(range(first_row_id, first_row_id + SMALL_AUDIT_ROW_COUNT)).to_pandas()
        for first_row_id in range(SMALL_AUDIT_COUNT)
    ]
    start_time = time.perf_counter()
    for frame in frames:
        square_ai.evaluate(frame, **SCORE_SETTINGS)
    return time.perf_counter() - start_time


def print_shape_timings(shape_name: str, row_count: int, executor: Executor) -> None:
    """Time `evaluate` and the `audit` command on one shape and size, and print the result as a table row."""
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        evaluate_seconds = executor.submit(write_files_and_time_evaluate, shape_name, row_count, directory).result()
        executable = get_square_ai_executable(Path(sys.executable))
        command = [executable, "audit", directory / "audit.yaml", "--format=html", "-o", directory / "dossier"]
        timing = measure_process(command, TIMEOUT_SECONDS)
    timing_cells = f"{timing.seconds:.1f} s | {timing.peak_bytes / 1e6:,.0f} MB | {evaluate_seconds:.1f} s"
    print(f"| {shape_name} | {row_count:,} | {timing_cells} |", flush=True)


def main() -> None:
    requested_shapes = sys.argv[1:]
    print(TABLE_HEADER)
    spawn_context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(max_workers=1, mp_context=spawn_context, max_tasks_per_child=1) as executor:
        for shape_name in requested_shapes or SHAPES:
            base_row_count = SHAPES[shape_name].base_row_count
            for row_count in (base_row_count, 10 * base_row_count):
                print_shape_timings(shape_name, row_count, executor)
        if not requested_shapes:
            seconds = executor.submit(measure_small_audits).result()
            print(f"| {SMALL_AUDIT_COUNT} audits in one process | {SMALL_AUDIT_ROW_COUNT:,} | | | {seconds:.1f} s |")


if __name__ == "__main__":
    main()
