"""Functions that add remarks, parts and group sizes to the results of data quality measures."""

from square_ai.measures.result_builders import share
from square_ai.messages import Message, join_sentences
from square_ai.records import GroupResult, MeasurementPart, MeasureResult
from square_ai.summaries import Distribution


def add_remark(result: MeasureResult, remark: Message) -> MeasureResult:
    """Return `result` with `remark` appended to any that it has. An undefined `result` is returned unchanged."""
    if result.value is None:
        return result
    return result.with_changes(remark=join_sentences([result.remark, remark]))


def build_ratio_part(
    name: str, numerator: int, denominator: int, *, title: Message | None = None, if_empty: Message | None = None
) -> MeasurementPart:
    """Return the part `numerator / denominator`, which is undefined with the reason `if_empty` if `denominator` is 0.

    By default the title is `name`, and the reason is that there are no rows.
    """
    ratio = share(numerator, denominator, if_empty or Message("data_quality.no_rows"))
    return MeasurementPart(
        name=name,
        title=title or Message.from_text(name),
        value=ratio.value,
        reason=ratio.reason,
        numerator=ratio.numerator,
        denominator=ratio.denominator,
    )


def attach_class_sizes(result: MeasureResult, distribution: Distribution) -> MeasureResult:
    """Return `result` with the size and population share of each listed class, and the number of unlisted classes."""
    groups = tuple(
        GroupResult(group=name, n=size, population_share=distribution.population_shares.get(name))
        for name, size in distribution.listed_sizes.items()
    )
    unlisted_count = distribution.possible_class_count - len(groups)
    return result.with_changes(groups=groups, unlisted_groups=unlisted_count or None)
