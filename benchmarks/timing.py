"""Measure the wall time and peak memory of a process."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: float
    timed_out: bool
    """If true, the process was killed, and `seconds` and `peak_bytes` are lower bounds."""


@dataclass(frozen=True)
class TimingPair:
    """Consecutive runs of one command in this checkout and in the baseline installation."""

    checkout: Timing
    baseline: Timing

    @property
    def timed_out(self) -> bool:
        return self.checkout.timed_out or self.baseline.timed_out


def measure_process(command: Sequence[str | Path], timeout_seconds: float) -> Timing:
    """Run `command` and kill it after `timeout_seconds`. If it fails before that, exit with its output."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as log_file:
        start_time = time.perf_counter()
        process = subprocess.Popen(command, stdout=log_file, stderr=log_file, env=environment)
        kill_timer = threading.Timer(timeout_seconds, process.kill)
        kill_timer.daemon = True
        kill_timer.start()
        # Unlike Popen.wait, os.wait4 returns the resource usage of this one child.
        _, wait_status, resource_usage = os.wait4(process.pid, 0)
        elapsed_seconds = time.perf_counter() - start_time
        kill_timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if process.returncode != 0 and elapsed_seconds < timeout_seconds:
            log_file.seek(0)
            command_line = " ".join(map(str, command))
            raise SystemExit(f"{command_line} exited with status {process.returncode}:\n{log_file.read()}")
    return Timing(elapsed_seconds, resource_usage.ru_maxrss * MAXRSS_UNIT_BYTES, timed_out=process.returncode != 0)


def compute_median_timing(timings: Sequence[Timing]) -> Timing:
    """Return the median time and peak memory, marked as timed out if a run at or below the median time timed out."""
    median_seconds = median(timing.seconds for timing in timings)
    timed_out = any(timing.timed_out and timing.seconds <= median_seconds for timing in timings)
    return Timing(median_seconds, median(timing.peak_bytes for timing in timings), timed_out)
