"""The programs that are timed: the command line of each, and how to read the metrics that it computed."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

Command = list[str | Path]
Metrics = dict[str, float]
"""The values on which the tools of a case must agree: false positive rates by group, and passing rows by check."""

BENCHMARKS_DIRECTORY = Path(__file__).parent


class Tool(Protocol):
    """A program that a benchmark case times."""

    @property
    def name(self) -> str: ...

    def prepare_command(self, python: Path, table_path: Path, output_directory: Path) -> Command:
        """Set up the files for one run on `table_path`, and return its command in the environment of `python`."""

    def read_metrics(self, output_directory: Path) -> Metrics:
        """Return the metrics that a completed run wrote to `output_directory`."""


@dataclass(frozen=True)
class AuditCommand:
    """`square-ai audit`, on an `audit.yaml` with `settings` or, if they are None, directly on the table."""

    flags: str
    settings: Mapping[str, Any] | None = None
    name: str = "square-ai"

    def prepare_command(self, python: Path, table_path: Path, output_directory: Path) -> Command:
        source = write_settings(self.settings, table_path, output_directory) if self.settings else table_path
        options = [*self.flags.split(), "-o", output_directory / "dossier"]
        return [get_square_ai_executable(python), "audit", source, *options]

    def read_metrics(self, output_directory: Path) -> Metrics:
        """Return the metrics in `evaluation.json`. Exit if the audit skipped a measure that `only` requested."""
        evaluation = json.loads((output_directory / "dossier" / "evaluation.json").read_text(encoding="utf-8"))
        requested_ids = evaluation["settings"]["only"]
        skipped_measures = [entry for entry in evaluation["unmeasured"] if entry["measure"] in requested_ids]
        if skipped_measures:
            raise SystemExit(f"{self.name} skipped requested measures: {skipped_measures}")
        metrics: Metrics = {}
        for measurement in evaluation["measurements"]:
            metrics |= _extract_metrics(measurement)
        return metrics


@dataclass(frozen=True)
class DemoCommand:
    """`square-ai demo`. It writes to `demo/` beside the table, where `lower_bounds/render_demo_pdf.py` reads it."""

    name: str = "square-ai demo"

    def prepare_command(self, python: Path, table_path: Path, output_directory: Path) -> Command:
        demo_directory = table_path.with_name("demo")
        # An audit reads the previous dossier in its output directory, which another installation may have written.
        shutil.rmtree(demo_directory, ignore_errors=True)
        return [get_square_ai_executable(python), "demo", "-o", demo_directory]

    def read_metrics(self, output_directory: Path) -> Metrics:
        return {}


@dataclass(frozen=True)
class LowerBoundScript:
    """A script in `lower_bounds/` that runs only the library call on which a square-ai command depends."""

    name: str
    script_name: str

    def prepare_command(self, python: Path, table_path: Path, output_directory: Path) -> Command:
        return [python, BENCHMARKS_DIRECTORY / "lower_bounds" / self.script_name, table_path, output_directory]

    def read_metrics(self, output_directory: Path) -> Metrics:
        return {}


@dataclass(frozen=True)
class PeerScript:
    """A script in `peers/` that runs the comparable analysis with another library."""

    name: str
    script_name: str
    settings: Mapping[str, Any] | None = None
    """Passed to the script as `audit.yaml` in the output directory."""

    def prepare_command(self, python: Path, table_path: Path, output_directory: Path) -> Command:
        if self.settings:
            write_settings(self.settings, table_path, output_directory)
        script_path = BENCHMARKS_DIRECTORY / "peers" / self.script_name
        return [python, script_path, table_path, output_directory / "metrics.json"]

    def read_metrics(self, output_directory: Path) -> Metrics:
        metrics: Metrics = json.loads((output_directory / "metrics.json").read_text(encoding="utf-8"))
        return metrics


def get_square_ai_executable(python: Path) -> Path:
    """Return the path of the `square-ai` script in the environment of `python`.

    Unlike `python -m`, the script does not import `square_ai` from the working directory, which is this checkout.
    """
    return python.with_name("square-ai")


def write_settings(settings: Mapping[str, Any], data_path: Path, directory: Path) -> Path:
    """Write `settings`, with `data` set to `data_path`, to `audit.yaml` in `directory`, and return that file's path."""
    settings_path = directory / "audit.yaml"
    settings_path.write_text(json.dumps({"data": str(data_path), **settings}), encoding="utf-8")
    return settings_path


def _extract_metrics(measurement: Mapping[str, Any]) -> Metrics:
    """Return the comparable values of one measurement in `evaluation.json`, with the keys that the peers use."""
    measure_id = measurement["measure"]
    attributes = " ".join(measurement["attributes"])
    if measure_id == "fairness.predictive_equality" and measurement["method"] == "max_min":
        return {
            f"{attributes} {' '.join(group['group'])}": group["rates"][0]["value"]
            for group in measurement["groups"]
            if group.get("rates")
        }
    if measure_id == "consistency.semantic":
        return {f"{measure_id} {rule['name']}": rule["numerator"] for rule in measurement["parts"]}
    if "numerator" in measurement:
        return {f"{measure_id} {attributes}": measurement["numerator"]}
    return {}
