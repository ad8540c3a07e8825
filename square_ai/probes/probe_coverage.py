"""Warnings on the rows and groups that a probe's result does not cover."""

from collections.abc import Sequence

from square_ai.messages import Message
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.summaries import BoolArray
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO


def build_missing_row_warnings(rows: FeatureMatrix, is_usable: BoolArray, missing_input: Message) -> list[Message]:
    """Return one warning if over `MAX_MISSING_RATIO` of `rows` are not usable, and otherwise none.

    `missing_input` is a noun phrase for the values that those rows do not have.
    """
    missing_ratio = rows.row_counts[~is_usable].sum() / max(rows.row_counts.sum(), 1)
    if missing_ratio <= MAX_MISSING_RATIO:
        return []
    return [Message("probes.rows_omitted", ratio=missing_ratio, missing_input=missing_input)]


def build_omitted_group_warnings(group_names: Sequence[str], reason: Message) -> list[Message]:
    """Return one warning that `group_names` have no estimate because of `reason`, or none if there are no names."""
    if not group_names:
        return []
    return [Message("probes.groups_omitted", groups=[(name,) for name in group_names], reason=reason)]
