"""The argument of every analyzer, and the cache through which analyzers share intermediate results."""

import datetime
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.preprocessing.dataset_collection import DatasetCollection
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.summaries import Summary

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class AnalysisContext:
    """The data set `dataset_name` of `collection`, with the inputs that all passes over it share."""

    collection: DatasetCollection
    dataset_name: str
    summary_builders: Mapping[str, SummaryBuilder]
    """The summary builder of every data set, by name."""
    required_summary_types: Set[type[Summary]]
    """The types that the selected measures need. No pass is made for any other."""
    audit_date: datetime.date
    on_progress: Callable[[str], None]
    model: Any = None
    """The model to probe, if the audit was given one."""
    cache: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """The results of the functions decorated with `cache_per_scan`."""

    @property
    def dataset(self) -> OpenDataset:
        return self.collection.datasets[self.dataset_name]

    @property
    def summary_builder(self) -> SummaryBuilder:
        """The summary builder of `dataset`."""
        return self.summary_builders[self.dataset_name]


def cache_per_context(function: Callable[[AnalysisContext], _Result]) -> Callable[[AnalysisContext], _Result]:
    """Decorate `function` so that it runs once per `AnalysisContext`, however many analyzers use its result."""

    @wraps(function)
    def get_result(context: AnalysisContext) -> _Result:
        if function not in context.cache:
            context.cache[function] = function(context)
        return cast("_Result", context.cache[function])

    return get_result
