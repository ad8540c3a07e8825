"""Builds the summaries that measures take from a data set's grouped counts, with cell suppression applied."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from square_ai.disclosure.cell_suppression import CellSuppression, compute_cell_suppression
from square_ai.disclosure.redaction import PublishedTable, build_suppressed_cells, derive_margin, redact_entries
from square_ai.disclosure.score_bands import ScoreBandSuppression
from square_ai.disclosure.unknown_groups import add_unknown_groups
from square_ai.stats.array_types import BoolArray, IntArray
from square_ai.summaries.class_distributions import Distribution, LabelCompleteness, build_exemption_filter
from square_ai.summaries.group_outcomes import (
    Confusion,
    GroupOutcomes,
    HiringOutcomes,
    OverrideOutcomes,
    PeriodOutcomes,
    RegressionResiduals,
    StratifiedOutcomes,
    SubgroupOutcomes,
)
from square_ai.summaries.grouped_counts import UNKNOWN, CountEntries, GroupedCounts, SumColumn
from square_ai.summaries.groupings import (
    MAX_LISTED_GROUPS,
    Grouping,
    build_attribute_groupings,
    build_grouping,
    build_slice_groupings,
)
from square_ai.summaries.outcome_slices import split_into_slices
from square_ai.summaries.summary import Summary

_MAX_CLASSES_FOR_INTERSECTIONS = 10
"""With more classes, the groups of an intersection have too few rows to be compared class by class."""
_MAX_HIRING_ATTRIBUTES = 2
"""The hiring tables cover single attributes and pairs."""
_MAX_SUBGROUP_ATTRIBUTES = 3
"""The subgroup search covers conjunctions of up to this many attributes."""


class SummaryBuilder:
    """The summaries of one data set that derive from its `GroupedCounts`. Building them reads no rows.

    Args:
        counts: The data set's grouped counts.
        label: The name of the label column, or None to omit the summaries of the label's distribution.
        min_group_size: The number of people below which a group's outcomes are suppressed.
        hiring: Whether to build the tables of New York City's Local Law 144.
    """

    def __init__(self, counts: GroupedCounts, label: str | None, min_group_size: int, hiring: bool = False) -> None:
        self.grouped_counts = counts
        self.min_group_size = min_group_size
        self.attribute_groupings = build_attribute_groupings(counts)
        self.slice_groupings = build_slice_groupings(counts) if counts.prediction_codes is not None else []
        self._label_column = label
        self._includes_hiring_tables = hiring

    @cached_property
    def _triple_groupings(self) -> list[Grouping]:
        """The groupings that the subgroup search needs in addition to `attribute_groupings`."""
        counts = self.grouped_counts
        if len(counts.attributes) <= _MAX_SUBGROUP_ATTRIBUTES or counts.prediction_codes is None:
            return []
        triples = list(combinations(counts.attributes, _MAX_SUBGROUP_ATTRIBUTES))
        return [build_grouping(counts, triple, MAX_LISTED_GROUPS // len(triples)) for triple in triples]

    @cached_property
    def _protected_groupings(self) -> list[Grouping]:
        """Every grouping for which outcomes are published, with its unknown groups; empty without outcome columns."""
        counts = self.grouped_counts
        if counts.label_codes is None and counts.prediction_codes is None and counts.score_bands is None:
            return []
        groupings = (*self.attribute_groupings, *self.slice_groupings, *self._triple_groupings)
        return [add_unknown_groups(grouping, counts) for grouping in groupings]

    @cached_property
    def _published_tables(self) -> dict[tuple[str, ...], PublishedTable]:
        """The total and each of `_protected_groupings`, by their columns."""
        total = PublishedTable(build_grouping(self.grouped_counts, ()), np.ones(1, dtype=bool))
        tables = map(PublishedTable, self._protected_groupings, self.suppression.publishable_masks)
        return {table.grouping.attributes: table for table in (total, *tables)}

    def get_publishable_mask(self, grouping: Grouping) -> BoolArray:
        """Return the mask of the groups of `grouping` whose outcomes may be published."""
        return self._published_tables[grouping.attributes].publishable_mask[: len(grouping.group_sizes)]

    @cached_property
    def suppression(self) -> CellSuppression:
        """Has one mask for each of `_protected_groupings`."""
        counts = self.grouped_counts
        # Rates are published over the rows in which one outcome column is present, or two are.
        outcome_codes = (counts.label_codes, counts.prediction_codes, counts.decision_codes, counts.band_codes)
        presence_masks = [codes != UNKNOWN for codes in outcome_codes if codes is not None]
        pair_masks = [left & right for left, right in combinations(presence_masks, 2)]
        return compute_cell_suppression(
            groupings=self._protected_groupings,
            row_counts=counts.row_counts,
            person_counts=counts.entry_sums[:, SumColumn.PERSON_COUNT],
            min_group_size=self.min_group_size,
            subtotal_masks=presence_masks + pair_masks,
        )

    @cached_property
    def pooled_outcomes(self) -> GroupOutcomes:
        """The outcomes of the whole data set, as a single group."""
        return self._build_outcomes(self._published_tables[()].grouping)

    @property
    def pooled_confusion_counts(self) -> IntArray:
        """The row counts by label × prediction. The last index of each axis is UNKNOWN."""
        return np.asarray(self.pooled_outcomes.table[0])

    @cached_property
    def group_outcomes(self) -> list[GroupOutcomes]:
        """The outcomes for each of `attribute_groupings`; empty if the data set has no outcome column."""
        return list(map(self._build_outcomes, self.attribute_groupings)) if self._protected_groupings else []

    @property
    def marginal_outcomes(self) -> list[GroupOutcomes]:
        """The outcomes for each single sensitive attribute."""
        return [outcomes for outcomes in self.group_outcomes if len(outcomes.attributes) == 1]

    def iter_summaries(self) -> Iterator[Summary]:
        """Yield every summary that the data set's columns allow. The order determines that of the measurements."""
        counts = self.grouped_counts
        for grouping in self.attribute_groupings:
            yield self._build_group_distribution(grouping)
        if counts.label_codes is not None and self._label_column:
            yield from self._iter_label_summaries(self._label_column, counts.label_codes)
        if len(counts.classes) <= _MAX_CLASSES_FOR_INTERSECTIONS:
            yield from self.group_outcomes
        else:
            yield from self.marginal_outcomes
        if self._includes_hiring_tables:
            for outcomes in self.group_outcomes:
                if len(outcomes.attributes) <= _MAX_HIRING_ATTRIBUTES:
                    yield HiringOutcomes(attributes=outcomes.attributes, outcomes=outcomes)
        if counts.prediction_codes is not None:
            yield from self._iter_prediction_summaries()

    def _iter_label_summaries(self, label_column: str, label_codes: IntArray) -> Iterator[Summary]:
        counts = self.grouped_counts
        is_labeled = label_codes != UNKNOWN
        yield LabelCompleteness(
            row_count=int(counts.row_counts.sum()), unlabeled_count=int(counts.row_counts[~is_labeled].sum())
        )
        if counts.task.has_classes:
            row_counts = self.suppression.retained_row_counts[is_labeled]
            class_sizes = np.bincount(label_codes[is_labeled], weights=row_counts, minlength=len(counts.classes))
            yield Distribution(
                attributes=(label_column,),
                role="label",
                sizes=class_sizes.astype(np.int64),
                possible_class_count=len(class_sizes),
                listed_sizes={(name,): int(size) for name, size in zip(counts.classes, class_sizes, strict=True)},
                population_shares=self._get_population_shares((label_column,)),
            )

    def _iter_prediction_summaries(self) -> Iterator[Summary]:
        """Yield the summaries that need a prediction column."""
        counts = self.grouped_counts
        has_labels = counts.label_codes is not None
        if has_labels and counts.task.is_compatible_with(RegressionResiduals.supported_tasks):
            yield RegressionResiduals(outcomes=self.pooled_outcomes)
        if has_labels and counts.task.is_compatible_with(Confusion.supported_tasks):
            yield self._build_confusion()
        if counts.attributes:
            yield SubgroupOutcomes(
                attributes=counts.attributes,
                outcomes=self.pooled_outcomes,
                outcomes_factory=self._iter_subgroup_outcomes,
            )
        for outcomes in (self.pooled_outcomes, *self.marginal_outcomes):
            if counts.decision_codes is not None:
                yield OverrideOutcomes(attributes=outcomes.attributes, outcomes=outcomes)
            if counts.strata_columns and outcomes.attributes:
                slices, omitted_count = self._split_outcomes(outcomes, counts.strata_columns)
                yield StratifiedOutcomes(
                    attributes=outcomes.attributes, outcomes=outcomes, slices=slices, omitted_slice_count=omitted_count
                )
            if counts.period_column:
                slices, omitted_count = self._split_outcomes(outcomes, (counts.period_column,))
                yield PeriodOutcomes(
                    attributes=outcomes.attributes,
                    outcomes=outcomes,
                    slices=slices,
                    omitted_slice_count=omitted_count,
                    is_chronological=counts.has_ordered_periods,
                )

    def _build_confusion(self) -> Confusion:
        counts = self.grouped_counts
        entries = self.pooled_outcomes.entries
        axis_length = len(counts.classes) + 1  # The last index is UNKNOWN.
        sums = np.zeros((axis_length, axis_length, entries.sums.shape[1]))
        np.add.at(sums, (entries.codes["label"], entries.codes["prediction"]), entries.sums)
        known_sums = sums[:UNKNOWN, :UNKNOWN]
        return Confusion(
            classes=counts.classes,
            binary=counts.task.has_positive_class,
            rows=known_sums[..., SumColumn.ROW_COUNT].astype(np.int64),
            weight_sums=known_sums[..., SumColumn.WEIGHT],
            squared_weight_sums=known_sums[..., SumColumn.SQUARED_WEIGHT],
        )

    def _build_group_distribution(self, grouping: Grouping) -> Distribution:
        listed_sizes = {
            grouping.get_group_name(group_index): int(grouping.group_sizes[group_index])
            for group_index in grouping.listed_group_indices
        }
        return Distribution(
            attributes=grouping.attributes,
            role="attribute" if len(grouping.attributes) == 1 else "intersection",
            sizes=grouping.group_sizes,
            possible_class_count=grouping.possible_group_count,
            listed_sizes=listed_sizes,
            population_shares=self._get_population_shares(grouping.attributes),
            exemption_filter=build_exemption_filter(grouping, self.grouped_counts.exemption_reasons),
        )

    def _get_population_shares(self, columns: tuple[str, ...]) -> dict[tuple[str, ...], float]:
        """Return the declared shares by group name. They are empty for an intersection of several `columns`."""
        if len(columns) != 1:
            return {}
        shares = self.grouped_counts.population_shares.get(columns[0], {})
        return {(level,): share for level, share in shares.items()}

    def _build_outcomes(self, grouping: Grouping, *, is_sliced: bool = False) -> GroupOutcomes:
        """Aggregate the retained entries by the groups of `grouping` and by outcome, without suppressed outcomes.

        The decision and score codes multiply the number of entries, so they are kept only where a measure reads them:
        for a single attribute or the hiring tables, and never if `grouping` includes strata or periods (`is_sliced`).
        """
        counts = self.grouped_counts
        outcome_codes = {"label": counts.label_codes, "prediction": counts.prediction_codes}
        max_attribute_count = _MAX_HIRING_ATTRIBUTES if self._includes_hiring_tables else 1
        if not is_sliced and len(grouping.attributes) <= max_attribute_count:
            outcome_codes |= {
                "decision": counts.decision_codes,
                "band": counts.band_codes,
                "above_median": counts.above_median_codes,
            }
        band_suppression = self._band_suppression if grouping.is_marginal else None
        if band_suppression:
            outcome_codes["band"] = band_suppression.merge_suppressed_bands(*grouping.attributes)
        unknown_codes = np.full(len(grouping.entry_group_indices), UNKNOWN)
        entry_codes = {"group": grouping.entry_group_indices}
        entry_codes |= {name: unknown_codes if codes is None else codes for name, codes in outcome_codes.items()}
        entries = CountEntries(entry_codes, counts.entry_sums)
        table = self._published_tables[grouping.attributes]
        is_retained = self.suppression.retained_row_counts > 0
        is_suppressed = is_retained & ~table.entry_mask
        suppressed_cells = None
        # The published counts imply no range for a weighted rate, an effective sample size or a mean.
        has_ranges = counts.task.has_classes and counts.has_unit_weights
        if has_ranges and not grouping.is_marginal and is_suppressed.any():
            suppressed_cells = build_suppressed_cells(entries, is_suppressed, table, self._list_margins(grouping))
        entries = redact_entries(entries, is_suppressed, counts)
        if self.suppression.excluded_groups:
            entries = entries.select_entries(is_retained)
        outcomes = GroupOutcomes(
            attributes=grouping.attributes,
            grouped_counts=counts,
            grouping=grouping,
            entries=entries.merge_equal_codes(),
            shown=self.get_publishable_mask(grouping),
            suppressed_cells=suppressed_cells,
            exemption_reasons=self._map_exemption_reasons(grouping),
            min_group_size=self.min_group_size,
        )
        if band_suppression:
            return replace(outcomes, score_bands=band_suppression.split_outcomes(outcomes))
        return outcomes

    @cached_property
    def _band_suppression(self) -> ScoreBandSuppression | None:
        """None unless the data set has score bands and labels."""
        counts = self.grouped_counts
        if counts.score_bands is None or counts.label_codes is None:
            return None
        entry_masks = {attribute: self._published_tables[attribute,].entry_mask for attribute in counts.attributes}
        return ScoreBandSuppression(counts, self.suppression.retained_row_counts, entry_masks, self.min_group_size)

    def _list_margins(self, grouping: Grouping) -> list[PublishedTable]:
        """Return the tables with known counts whose columns are a proper subset of those of `grouping`."""
        candidates = self._tables_with_rates
        if not set(grouping.attributes) <= set(self.grouped_counts.attributes):
            candidates = [*candidates, *self._slice_totals]
        return [table for table in candidates if set(table.grouping.attributes) < set(grouping.attributes)]

    @cached_property
    def _tables_with_rates(self) -> list[PublishedTable]:
        """The published tables but that of the periods alone, of which only the accuracy is published."""
        period_columns = (self.grouped_counts.period_column,)
        return [table for columns, table in self._published_tables.items() if columns != period_columns]

    @cached_property
    def _slice_totals(self) -> list[PublishedTable]:
        """The strata and the periods, with the masks of those whose totals follow from the published cells."""
        counts, row_counts = self.grouped_counts, self.suppression.retained_row_counts
        column_sets = [counts.strata_columns, (counts.period_column,) if counts.period_column else ()]
        groupings = [build_grouping(counts, columns) for columns in column_sets if columns]
        return [derive_margin(grouping, self._tables_with_rates, row_counts) for grouping in groupings]

    def _map_exemption_reasons(self, grouping: Grouping) -> dict[int, str]:
        """Return the reason by group index, for each group of `grouping` that has an exempt level of any attribute."""
        reasons_by_group: dict[int, str] = {}
        for attribute, levels, codes in zip(grouping.attributes, grouping.levels, grouping.level_codes.T, strict=True):
            for level, reason in self.grouped_counts.exemption_reasons.get(attribute, {}).items():
                if level in levels:
                    group_indices = np.flatnonzero(codes == levels.index(level)).tolist()
                    reasons_by_group |= dict.fromkeys(group_indices, reason)
        return reasons_by_group

    def _iter_subgroup_outcomes(self) -> Iterator[GroupOutcomes]:
        """Yield the outcomes for every combination of one, two and three sensitive attributes."""
        for outcomes in self.group_outcomes:
            if len(outcomes.attributes) <= _MAX_SUBGROUP_ATTRIBUTES:
                yield outcomes
        yield from map(self._build_outcomes, self._triple_groupings)

    def _split_outcomes(
        self, outcomes: GroupOutcomes, slicing_columns: Sequence[str]
    ) -> tuple[dict[str, GroupOutcomes], int]:
        """Split `outcomes` by `slicing_columns`. Return the largest slices by name, and the number of omitted ones."""
        columns = (*slicing_columns, *outcomes.attributes)
        grouping = next(grouping for grouping in self.slice_groupings if grouping.attributes == columns)
        return split_into_slices(self._build_outcomes(grouping, is_sliced=True), outcomes)
