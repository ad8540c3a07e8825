"""Running a stored evaluation's audit again, with its settings and date, on the data passed to `verify`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records import Evaluation
from square_ai.settings import load_request


class _DataSources(NamedTuple):
    base_directory: Path
    """The directory against which the relative paths of the stored settings are resolved."""
    tables: Mapping[str, Any]
    """The tables or paths that replace stored paths, by data set name."""


def run_stored_audit(stored: Evaluation, data: Any, model: Any) -> Evaluation:
    """Audit `data` and `model` under the settings and the date of `stored`. Both are as in `verify`."""
    # These imports are local so that verification without data does not load the engine.
    from square_ai.evaluator import find_settings_issues
    from square_ai.pipeline import run_audit

    settings = stored.settings.model_dump(exclude_defaults=True)
    datasets = settings.pop("data")
    sources = _resolve_data_sources(data, list(datasets))
    for name, dataset_settings in datasets.items():
        if name in sources.tables:
            dataset_settings["path"] = sources.tables[name]
    if missing_names := [name for name, dataset_settings in datasets.items() if "path" not in dataset_settings]:
        raise InputError(Message("verification.table_required", dataset_names=missing_names))
    request = load_request(datasets, settings, find_settings_issues, base_directory=sources.base_directory)
    return run_audit(request, date=stored.date, model=model)


def _resolve_data_sources(data: Any, dataset_names: Sequence[str]) -> _DataSources:
    """Interpret the argument `data` of `verify`, for an audit of the data sets `dataset_names`."""
    if isinstance(data, Mapping):
        return _DataSources(base_directory=Path(), tables=data)
    table = data
    if isinstance(data, str | PathLike):
        path = Path(data).expanduser().absolute()
        if not path.exists():
            raise InputError(Message("verification.data_not_found", path=data))
        if path.is_dir():
            return _DataSources(base_directory=path, tables={})
        if path.suffix.lower() in (".yaml", ".yml"):
            return _DataSources(base_directory=path.parent, tables={})
        table = path
    if len(dataset_names) > 1:
        raise InputError(Message("verification.multiple_datasets", dataset_names=dataset_names))
    return _DataSources(base_directory=Path(), tables=dict.fromkeys(dataset_names, table))
