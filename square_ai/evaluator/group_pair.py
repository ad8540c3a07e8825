"""Two groups compared in one rate, and the `Disparity` that records their difference."""

from dataclasses import dataclass
from functools import cached_property

from square_ai.records import Disparity, GroupName
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import GroupOutcomes
from square_ai.summaries.rate_definitions import RateDefinition, is_higher_worse


@dataclass(frozen=True, eq=False)
class GroupPair:
    """The groups of `outcomes` at `higher_index` and `lower_index`, named for their values of `rate`."""

    outcomes: GroupOutcomes
    rate: RateDefinition
    higher_index: int
    lower_index: int

    @property
    def higher_group(self) -> GroupName:
        return self.outcomes.grouping.get_group_name(self.higher_index)

    @property
    def lower_group(self) -> GroupName:
        return self.outcomes.grouping.get_group_name(self.lower_index)

    @property
    def is_publishable(self) -> bool:
        """True if neither group's outcomes are suppressed."""
        return bool(self.outcomes.shown[self.higher_index] and self.outcomes.shown[self.lower_index])

    @property
    def worse_off_index(self) -> int | None:
        """The index of the group that the difference disadvantages, or None if `favorable` does not determine it."""
        higher_is_worse = is_higher_worse(self.rate, self.outcomes.grouped_counts)
        if higher_is_worse is None:
            return None
        return self.higher_index if higher_is_worse else self.lower_index

    @cached_property
    def estimates(self) -> GroupEstimates:
        """The estimates of `rate` for the higher group and the lower, in that order."""
        return self.rate.estimate_by_group(self.outcomes)[[self.higher_index, self.lower_index]]


def build_disparity(pair: GroupPair) -> Disparity:
    """Return the publishable facts on `pair`. If its outcomes are suppressed, the gap and the ratio are None."""
    gap = ratio = None
    has_enough_rows = True
    if pair.is_publishable:
        higher_rate, lower_rate = pair.estimates.value.tolist()
        gap = higher_rate - lower_rate
        if lower_rate > 0 and higher_rate < 1:
            ratio = max(higher_rate / lower_rate, (1 - lower_rate) / (1 - higher_rate))
        has_enough_rows = bool(pair.estimates.row_count.min() >= pair.outcomes.min_group_size)

    worse_off_group = None
    if pair.worse_off_index is not None and gap != 0:
        worse_off_group = pair.outcomes.grouping.get_group_name(pair.worse_off_index)
    return Disparity(
        rate=pair.rate.name,
        title=pair.rate.title,
        higher=pair.higher_group,
        lower=pair.lower_group,
        worse_off=worse_off_group,
        gap=gap,
        ratio=ratio,
        deciding=has_enough_rows,
    )
