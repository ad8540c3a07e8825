"""The statement of a finding on a single value, and the groups that account for that value."""

from collections.abc import Sequence
from typing import NamedTuple

from square_ai.evaluator.measure_runner import MeasurementContext
from square_ai.messages import EMPTY_MESSAGE, Message, join_sentences
from square_ai.records import Criterion, GroupName, Measurement
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.settings import Settings
from square_ai.summaries import Distribution

_MAX_DENOMINATOR_WITHOUT_PERCENTAGE = 10
_MINORITY_SIZE_RATIO = 0.15
"""An uneven distribution is attributed to the groups under this fraction of the largest group's size."""


class StatementWithGroups(NamedTuple):
    statement: Message
    groups: tuple[GroupName, ...] = ()
    """The groups that are affected if the value violates its criterion."""


def describe_measurement(context: MeasurementContext, criterion: Criterion, settings: Settings) -> StatementWithGroups:
    """Describe the defined value of `context` in the style that its measure's `statement` selects."""
    measurement, style = context.measurement, context.measure.statement
    if style == "remark" and measurement.remark:
        return StatementWithGroups(measurement.remark)
    if style == "worst_subgroup":
        return StatementWithGroups(join_sentences([measurement.remark, _describe_subgroup_gap(measurement)]))
    detail, groups = _describe_distribution(context, criterion, settings)
    return StatementWithGroups(join_sentences([_describe_value(context), measurement.remark, detail]), groups)


def _describe_subgroup_gap(measurement: Measurement) -> Message | None:
    """State the gap with the interval of the first subgroup, or return None if that has none.

    The measurement's interval covers all subgroups, and would be misread as that of the first.
    """
    interval = measurement.parts[0].interval if measurement.parts else None
    if interval is None:
        return None
    lower_bound, upper_bound = interval
    gap = measurement.value or 0
    return Message("findings.subgroup_gap", gap=gap, lower_bound=lower_bound, upper_bound=upper_bound)


def _describe_value(context: MeasurementContext) -> Message:
    """State the value as a ratio of counts where the measure describes them, and otherwise as a number."""
    measure, measurement = context.measure, context.measurement
    numerator, denominator, interval = measurement.numerator, measurement.denominator, measurement.interval
    lower_bound, upper_bound = interval or (None, None)
    if not measure.ratio_description or numerator is None or not denominator:
        title = measure.title
        if measurement.method not in (None, JUDGED_METHOD):
            title = Message("findings.title_with_method", measure_title=title, method=measurement.method)
        return Message(
            "findings.value_with_interval" if interval else "findings.value",
            measure_title=title,
            value=measurement.value or 0,
            lower_bound=lower_bound,
            upper_bound=upper_bound,
        )
    if not interval and denominator <= _MAX_DENOMINATOR_WITHOUT_PERCENTAGE:
        return Message(
            "findings.counts", numerator=numerator, denominator=denominator, description=measure.ratio_description
        )
    return Message(
        "findings.ratio_with_interval" if interval else "findings.ratio",
        numerator=numerator,
        denominator=denominator,
        description=measure.ratio_description,
        ratio=numerator / denominator,
        lower_bound=lower_bound,
        upper_bound=upper_bound,
    )


def _describe_distribution(
    context: MeasurementContext, criterion: Criterion, settings: Settings
) -> StatementWithGroups:
    """Name the groups that account for a measure of a `Distribution`. For other measures, the result is empty."""
    distribution = context.summary
    if isinstance(distribution, Distribution):
        match context.measure.statement:
            case "undersized_groups":
                return _describe_undersized_groups(distribution, settings.parameters.category_size)
            case "absent_groups":
                return _describe_absent_groups(distribution)
            case "uneven_groups":
                return _describe_uneven_groups(distribution)
            case "underrepresented_groups":
                return _describe_underrepresented_groups(distribution, criterion.min or 0)
    return StatementWithGroups(EMPTY_MESSAGE)


def _describe_undersized_groups(distribution: Distribution, min_size: int) -> StatementWithGroups:
    groups = tuple(group for group in _sort_groups_by_size(distribution) if distribution.listed_sizes[group] < min_size)
    if not groups:
        return StatementWithGroups(Message("findings.no_undersized_groups", min_size=min_size))
    statement = Message("findings.undersized_groups", min_size=min_size, groups=_describe_sizes(distribution, groups))
    return StatementWithGroups(statement, groups)


def _describe_absent_groups(distribution: Distribution) -> StatementWithGroups:
    groups = tuple(group for group, size in distribution.listed_sizes.items() if not size)
    return StatementWithGroups(Message("findings.absent_groups", groups=groups) if groups else EMPTY_MESSAGE, groups)


def _describe_uneven_groups(distribution: Distribution) -> StatementWithGroups:
    """Name the largest group and, if every group is listed, the smallest. The affected ones are the minorities."""
    sizes = distribution.listed_sizes
    *smaller_groups, largest_group = _sort_groups_by_size(distribution)
    if not smaller_groups or len(sizes) < distribution.possible_class_count:
        (largest,) = _describe_sizes(distribution, [largest_group])
        return StatementWithGroups(Message("findings.largest_group", largest=largest))
    smallest_group = smaller_groups[0]
    largest, smallest = _describe_sizes(distribution, [largest_group, smallest_group])
    statement = Message("findings.largest_and_smallest_group", largest=largest, smallest=smallest)
    minority_groups = [group for group in smaller_groups if sizes[group] < _MINORITY_SIZE_RATIO * sizes[largest_group]]
    return StatementWithGroups(statement, tuple(minority_groups or [smallest_group]))


def _describe_underrepresented_groups(distribution: Distribution, min_ratio: float) -> StatementWithGroups:
    """Name the group with the lowest ratio of sample to population share. Others under `min_ratio` are affected too."""
    population_shares = distribution.population_shares
    row_count = int(distribution.sizes.sum())
    shares = {group: distribution.listed_sizes[group] / row_count for group in population_shares}
    lowest_group, *other_groups = sorted(shares, key=lambda group: shares[group] / population_shares[group])
    other_affected_groups = [group for group in other_groups if shares[group] < min_ratio * population_shares[group]]
    statement = Message(
        "findings.least_represented_group",
        group=lowest_group,
        sample_share=shares[lowest_group],
        population_share=population_shares[lowest_group],
    )
    return StatementWithGroups(statement, (lowest_group, *other_affected_groups))


def _sort_groups_by_size(distribution: Distribution) -> list[GroupName]:
    """Return the listed groups, the smallest first."""
    return sorted(distribution.listed_sizes, key=lambda group: distribution.listed_sizes[group])


def _describe_sizes(distribution: Distribution, groups: Sequence[GroupName]) -> list[Message]:
    return [Message("findings.group_size", group=group, row_count=distribution.listed_sizes[group]) for group in groups]
