"""Loads the maps that ship in `standards_map/`. Each file is parsed once per process."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.settings.validation_errors import validate_model
from square_ai.settings.yaml_loader import read_yaml_document
from square_ai.standards.map_schema import StandardMap

_MAP_DIRECTORY = Path(str(files("square_ai.standards_map")))
_CROSSWALK_DIRECTORY = _MAP_DIRECTORY / "crosswalks"

CORE_MAP_NAMES = (
    "iso-25012",
    "iso-25024",
    "iso-5259-2",
    "iso-25059",
    "iso-25010",
    "iso-4213",
    "iso-24027",
    "iso-12791",
    "iso-31000",
    "iso-23894",
    "iso-27002",
)
"""The maps that every audit loads, in output order. A map must come after the one that its `follows` key names."""


def list_frameworks() -> tuple[str, ...]:
    """Return the sorted names that the `frameworks` setting accepts, one for each crosswalk."""
    return tuple(sorted(path.stem for path in _CROSSWALK_DIRECTORY.glob("*.yaml")))


def load_core_maps() -> dict[str, StandardMap]:
    """Return the maps of `CORE_MAP_NAMES`, by name."""
    return {name: _load_map(_MAP_DIRECTORY / f"{name}.yaml") for name in CORE_MAP_NAMES}


def load_crosswalk_maps(names: tuple[str, ...]) -> dict[str, StandardMap]:
    """Return the crosswalks with these `names`, by name. Raises an `InputError` that lists every unknown name."""
    frameworks = list_frameworks()
    causes = [
        Message("standards.unknown_framework", name=name, suggestion=format_suggestion(name.lower(), frameworks))
        for name in names
        if name not in frameworks
    ]
    if causes:
        raise InputError(Message("standards.invalid_frameworks", causes=causes, frameworks=frameworks))
    return {name: _load_map(_CROSSWALK_DIRECTORY / f"{name}.yaml") for name in names}


@cache
def _load_map(path: Path) -> StandardMap:
    document = read_yaml_document(path, is_builtin=True)
    return validate_model(StandardMap, document.content, document.locate_issue, document.issues)
