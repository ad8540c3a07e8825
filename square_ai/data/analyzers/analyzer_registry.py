"""The registry of analyzers: functions that reduce one data set to summaries."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.preconditions import Precondition
from square_ai.discovery import import_submodules
from square_ai.messages import Message
from square_ai.summaries import Summary

DEFAULT_ORDER = 1_000
"""Greater than the `order` of every analyzer that sets one."""


@dataclass(frozen=True)
class Notice:
    """A remark on the input data, which an analyzer yields beside its summaries."""

    text: Message


AnalyzerFunction = Callable[[AnalysisContext], Iterable[Summary | Notice]]
_Function = TypeVar("_Function", bound=AnalyzerFunction)


@dataclass(frozen=True)
class Analyzer:
    """A registered function with its declarations. `register_analyzer` documents the fields."""

    function: AnalyzerFunction
    produces: tuple[type[Summary], ...]
    preconditions: tuple[Precondition, ...]
    order: int
    is_data_quality: bool
    always_runs: bool

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"


ANALYZERS: dict[type[Summary], Analyzer] = {}
"""The analyzer of each summary type, among the modules imported so far."""


def register_analyzer(
    *,
    produces: Sequence[type[Summary]],
    preconditions: Sequence[Precondition] = (),
    order: int = DEFAULT_ORDER,
    is_data_quality: bool = True,
    always_runs: bool = False,
) -> Callable[[_Function], _Function]:
    """Return a decorator that registers a function of an `AnalysisContext` as an analyzer.

    Args:
        produces: The summary types that the function yields. A type has exactly one analyzer.
        preconditions: The inputs that it requires. It is skipped on a data set that lacks one.
        order: The sort key of its summaries and notices in the output. No analyzer depends on another having run:
            intermediate results are shared through `cache_per_scan`.
        is_data_quality: It examines arbitrary columns, so text files are materialized when they are opened and the
            data-quality settings are validated.
        always_runs: It is selected even if no measure needs its summaries.
    """

    def register_function(function: _Function) -> _Function:
        analyzer = Analyzer(function, tuple(produces), tuple(preconditions), order, is_data_quality, always_runs)
        for summary_type in produces:
            if summary_type in ANALYZERS:
                raise ValueError(f"{summary_type.__name__} already has the analyzer {ANALYZERS[summary_type].name}.")
        ANALYZERS.update(dict.fromkeys(produces, analyzer))
        return function

    return register_function


def select_analyzers(summary_types: Set[type[Summary]]) -> list[Analyzer]:
    """Return the analyzers that produce any of `summary_types`, and those that always run, sorted by `order`.

    The modules of this package are imported only if one of `summary_types` has no analyzer yet, so that an audit
    of the model alone does not load the data-quality analyzers.
    """
    if not summary_types <= ANALYZERS.keys():
        import_submodules(__name__.rpartition(".")[0])
    selected_analyzers = {
        analyzer
        for summary_type, analyzer in ANALYZERS.items()
        if analyzer.always_runs or summary_type in summary_types
    }
    return sorted(selected_analyzers, key=lambda analyzer: (analyzer.order, analyzer.name))
