"""Audit an AI system against the ISO/IEC SQuaRE standards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from square_ai.errors import InputError
from square_ai.version import VERSION

if TYPE_CHECKING:
    from square_ai.comparison import compare
    from square_ai.measures import measure
    from square_ai.output import write_dossier
    from square_ai.output.signing import sign
    from square_ai.output.study_writer import write_study
    from square_ai.output.verification import verify
    from square_ai.pipeline import evaluate
    from square_ai.records import Evaluation, load
    from square_ai.records.study_result import Study, load_study
    from square_ai.studies import study

__version__ = VERSION
__all__ = [
    "Evaluation",
    "InputError",
    "Study",
    "compare",
    "evaluate",
    "load",
    "load_study",
    "measure",
    "sign",
    "study",
    "verify",
    "write_dossier",
    "write_study",
]

# Each name is imported on first use, so that `square-ai --help` and `render` do not import the SQL engine.
_MODULES_BY_NAME = {
    "Evaluation": "records",
    "Study": "records.study_result",
    "compare": "comparison",
    "evaluate": "pipeline",
    "load": "records",
    "load_study": "records.study_result",
    "measure": "measures",
    "sign": "output.signing",
    "study": "studies",
    "verify": "output.verification",
    "write_dossier": "output",
    "write_study": "output.study_writer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
