"""The state that the probes of one data set share."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from square_ai.data import AnalysisContext
from square_ai.messages import Message
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.model_adapter import ModelAdapter
from square_ai.probes.probe_sampling import find_column_name, sample_feature_matrix
from square_ai.records.measurement import SamplingInfo
from square_ai.summaries import UNKNOWN, Summary
from square_ai.summaries.grouped_counts import SumColumn

MAX_COMPARED_GROUPS = 20
"""The causal probes fit one model per group, so they take only this many of the largest groups."""


class ProbeContext:
    """The settings, the row sample and the model. The last two are created when a probe first uses them."""

    def __init__(self, analysis_context: AnalysisContext) -> None:
        self.analysis_context = analysis_context
        self.dataset = analysis_context.dataset
        self.settings = analysis_context.collection.settings
        self.parameters = self.settings.parameters
        self.feature_names = self.settings.features or ()
        self.grouped_counts = analysis_context.summary_builder.grouped_counts
        self.task = self.grouped_counts.task

    @cached_property
    def sampled_rows(self) -> FeatureMatrix:
        """The row sample. Its columns depend on the settings alone, so `only` does not change which rows it has."""
        self.analysis_context.on_progress(Message("probes.sampling", dataset=self.analysis_context.dataset_name))
        settings = self.settings
        role_names = [name for name in (settings.label, settings.prediction, settings.score) if name]
        names = [*self.feature_names, *settings.feature_weights, *settings.list_observed_nodes(), *role_names]
        return sample_feature_matrix(self.analysis_context, [name for name in names if self.has_columns([name])])

    @property
    def has_model(self) -> bool:
        """True if there is a model to probe, with all of its `features` and at least one sampled row."""
        return (
            self.analysis_context.model is not None
            and bool(self.feature_names)
            and self.has_columns(self.feature_names)
            and len(self.sampled_rows) > 0
        )

    @cached_property
    def model(self) -> ModelAdapter:
        """The user's model, applied to `sampled_rows`. Requires `has_model`."""
        self.analysis_context.on_progress(Message("probes.probing_model", dataset=self.analysis_context.dataset_name))
        return ModelAdapter(self.analysis_context.model, self.analysis_context, self.sampled_rows)

    def needs_summary(self, summary_type: type[Summary]) -> bool:
        """Return whether a selected measure takes a summary of `summary_type`."""
        return summary_type in self.analysis_context.required_summary_types

    def has_columns(self, names: Iterable[str | None]) -> bool:
        """Return whether each of `names` matches a column, up to case and whitespace. None matches no column."""
        return all(name and find_column_name(self.dataset, name) for name in names)

    def make_sampling_record(self, row_count: int) -> SamplingInfo:
        return SamplingInfo(rows=row_count, seed=self.parameters.probe_seed)

    def make_random_generator(self, *stream_keys: str) -> np.random.Generator:
        """Return a generator seeded by `probe_seed` and `stream_keys`, so that no probe affects another's draws."""
        return np.random.default_rng([self.parameters.probe_seed, *" ".join(stream_keys).encode()])

    def get_group_names(self, attribute: str) -> tuple[str, ...]:
        """Return the names of the groups of the sensitive `attribute`, indexed by group code."""
        return self.grouped_counts.levels[self.settings.sensitive.index(attribute)]

    def list_non_exempt_groups(self, attribute: str) -> list[int]:
        """Return the codes of the groups of `attribute` that a verdict must cover."""
        exempt_names = self.grouped_counts.exemption_reasons.get(attribute, {})
        return [group for group, name in enumerate(self.get_group_names(attribute)) if name not in exempt_names]

    def list_omitted_group_names(self, attribute: str, included_groups: Iterable[int]) -> list[str]:
        """Return the names of the non-exempt groups of `attribute` whose codes are not in `included_groups`."""
        group_names = self.get_group_names(attribute)
        omitted_groups = set(self.list_non_exempt_groups(attribute)).difference(included_groups)
        return [group_names[group] for group in sorted(omitted_groups)]

    def list_large_groups(self, rows: FeatureMatrix, attribute: str) -> list[int]:
        """Return the codes of the non-exempt groups with at least `min_group` of `rows`, the largest first.

        A group must also have `min_group` people in the data set, since rows with a repeated `id` are one person.
        """
        group_count = len(self.get_group_names(attribute))
        has_group = rows.group_codes[attribute] != UNKNOWN
        row_counts = np.bincount(rows.group_codes[attribute][has_group], rows.row_counts[has_group], group_count)

        entry_groups = self.grouped_counts.get_factor(attribute).codes
        entry_person_counts = self.grouped_counts.entry_sums[:, SumColumn.PERSON_COUNT]
        # The shift puts the entries without a group into bin 0, which is dropped.
        person_counts = np.bincount(entry_groups - UNKNOWN, entry_person_counts, group_count + 1)[1:]

        is_large = np.minimum(row_counts, person_counts.round(6)) >= self.settings.min_group
        large_groups = [group for group in self.list_non_exempt_groups(attribute) if is_large[group]]
        return sorted(large_groups, key=lambda group: -row_counts[group])
