"""Cell suppression in the tables of labels by score band and sensitive attribute."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from square_ai.disclosure.cell_suppression import find_publishable_groups
from square_ai.disclosure.redaction import PublishedTable, build_suppressed_cells, redact_entries
from square_ai.disclosure.unknown_groups import add_unknown_groups
from square_ai.stats.array_types import BoolArray, IntArray
from square_ai.summaries.group_outcomes import GroupOutcomes
from square_ai.summaries.grouped_counts import UNKNOWN, CategoricalFactor, CountEntries, GroupedCounts, SumColumn
from square_ai.summaries.groupings import MAX_LISTED_GROUPS, Grouping, build_grouping
from square_ai.summaries.outcome_slices import split_into_slices

# The names of two factors. The NUL character keeps them distinct from every column name.
_BAND, _PREDICTION = "\0band", "\0prediction"


class ScoreBandSuppression:
    """Decides which cells of band × attribute may be published, among the rows that have a score and a label.

    A group that is suppressed as a whole is pooled with the unknown group, because its size in a band is an outcome.

    Args:
        counts: Grouped counts with score bands and labels.
        retained_row_counts: The rows of each entry that are not excluded.
        published_entry_masks: By attribute, the entries in a group whose outcomes are published.
        min_group_size: The number of people below which a cell is small.
    """

    def __init__(
        self,
        counts: GroupedCounts,
        retained_row_counts: IntArray,
        published_entry_masks: Mapping[str, BoolArray],
        min_group_size: int,
    ) -> None:
        assert counts.score_bands is not None
        assert counts.band_codes is not None
        assert counts.label_codes is not None
        self._is_used = (retained_row_counts > 0) & (counts.band_codes != UNKNOWN) & (counts.label_codes != UNKNOWN)
        self._band_codes, self._label_codes = counts.band_codes, counts.label_codes
        self._score_bands = counts.score_bands
        self._counts = counts

        factors = {_BAND: CategoricalFactor(tuple(map(str, range(len(counts.score_bands.names)))), counts.band_codes)}
        if counts.prediction_codes is not None:
            factors[_PREDICTION] = CategoricalFactor(counts.classes, counts.prediction_codes)
        is_published = np.column_stack([published_entry_masks[attribute] for attribute in counts.attributes])
        band_counts = replace(
            counts,
            row_counts=np.where(self._is_used, counts.row_counts, 0),
            group_codes=np.where(is_published, counts.group_codes, UNKNOWN),
            slicing_factors=factors,
        )

        margins = [build_grouping(band_counts, (_BAND,))]
        self._cell_groupings: dict[str, Grouping] = {}
        for attribute in counts.attributes:
            margins.append(build_grouping(band_counts, (attribute,)))
            if _PREDICTION in factors:
                # Where the decision threshold is a band edge, the confusion matrix has the sum of the bands above it.
                margins.append(replace(build_grouping(band_counts, (_PREDICTION, attribute)), is_marginal=True))
            max_listed_count = MAX_LISTED_GROUPS // len(counts.attributes)
            self._cell_groupings[attribute] = build_grouping(band_counts, (_BAND, attribute), max_listed_count)
        groupings = [add_unknown_groups(item, band_counts) for item in (*margins, *self._cell_groupings.values())]
        person_counts = np.where(self._is_used, counts.entry_sums[:, SumColumn.PERSON_COUNT], 0)
        masks = find_publishable_groups(groupings, band_counts.row_counts, person_counts, min_group_size)
        self._tables = {table.grouping.attributes: table for table in map(PublishedTable, groupings, masks)}

    def merge_suppressed_bands(self, attribute: str) -> IntArray:
        """Return each entry's band code, with the code after the last band in the suppressed cells of `attribute`."""
        return np.where(self._get_suppressed_mask(attribute), len(self._score_bands.names), self._band_codes)

    def split_outcomes(self, outcomes: GroupOutcomes) -> dict[int, GroupOutcomes]:
        """Return the labels of the groups of `outcomes` by band index, without the bands that have too few persons."""
        (attribute,) = outcomes.attributes
        grouping, table = self._cell_groupings[attribute], self._tables[_BAND, attribute]
        is_suppressed = self._get_suppressed_mask(attribute)
        codes = {"group": grouping.entry_group_indices, "label": self._label_codes}
        entries = CountEntries(codes, self._counts.entry_sums)
        suppressed_cells = None
        # In a band of several scores a rate is adjusted by the cell's mean score, which has no range.
        if self._score_bands.is_discrete and self._counts.has_unit_weights and is_suppressed.any():
            margins = [self._tables[_BAND,], self._tables[attribute,]]
            suppressed_cells = build_suppressed_cells(entries, is_suppressed, table, margins)
        entries = redact_entries(entries, is_suppressed, self._counts).select_entries(self._is_used)
        cells = replace(
            outcomes,
            attributes=grouping.attributes,
            grouping=grouping,
            entries=entries.merge_equal_codes(),
            shown=table.publishable_mask[: len(grouping.group_sizes)],
            suppressed_cells=suppressed_cells,
        )
        bands, _ = split_into_slices(cells, outcomes)
        listed_indices = np.flatnonzero(outcomes.shown)
        return {
            int(name): replace(band, grouping=replace(band.grouping, listed_group_indices=listed_indices))
            for name, band in bands.items()
        }

    def _get_suppressed_mask(self, attribute: str) -> BoolArray:
        """Return the mask of the entries in a suppressed cell of band × `attribute`."""
        return np.asarray(self._is_used & ~self._tables[_BAND, attribute].entry_mask)
