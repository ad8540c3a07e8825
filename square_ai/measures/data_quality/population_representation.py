"""Measures that compare the groups' shares of the rows with their declared shares of the population.

`population_shares` is empty in a formula only after exempt groups have been excluded, if all of them are exempt.
"""

import math

from square_ai.measures.data_quality.quality_result_builders import add_remark, attach_class_sizes, build_ratio_part
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share, undefined
from square_ai.messages import Message
from square_ai.messages.formatting import format_intersection
from square_ai.records import GroupName, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.summaries import Distribution

_NEEDS_POPULATION = Message("data_quality_inputs.needs_population")


def _has_population(distribution: Distribution) -> bool:
    return bool(distribution.population_shares)


def _normalize_population_shares(distribution: Distribution) -> dict[GroupName, float]:
    """Return the declared shares scaled to a sum of 1, which rounded shares need not have."""
    total = math.fsum(distribution.population_shares.values())
    return {name: declared_share / total for name, declared_share in distribution.population_shares.items()}


def _find_undefined_reason(distribution: Distribution) -> Message | None:
    """Return why the rows cannot be compared with the population, or None if they can."""
    if not distribution.sizes.any():
        return Message("data_quality.no_known_values")
    if not distribution.population_shares:
        return Message("data_quality.all_groups_exempt")
    return None


@measure(
    "representativeness.ratio",
    title="Representation",
    needs=Distribution,
    range=(0, None),
    when=_has_population,
    supply=_NEEDS_POPULATION,
    statement="underrepresented_groups",
    collection_role="monitored",
)
def representativeness_ratio(distribution: Distribution) -> MeasureResult:
    """How much of its due share the least represented group has.

    Formula: the lowest, over the population's groups, of share of the rows / share of the population.

    Undefined when no row has a known value.
    """
    if reason := _find_undefined_reason(distribution):
        return attach_class_sizes(undefined(reason), distribution)
    row_count = int(distribution.sizes.sum())
    min_ratio = min(
        distribution.listed_sizes[name] / row_count / population_share
        for name, population_share in _normalize_population_shares(distribution).items()
    )
    return attach_class_sizes(MeasureResult(value=min_ratio), distribution)


@measure(
    "representativeness.coverage",
    title="Coverage of the population",
    needs=Distribution,
    when=_has_population,
    supply=_NEEDS_POPULATION,
    counts=Message("data_quality_inputs.covered_groups"),
)
def population_coverage(distribution: Distribution) -> MeasureResult:
    """The share of the population's groups that occur in the data.

    Formula: the population's groups with rows / the population's groups.
    """
    group_count = len(distribution.population_shares)
    absent_groups = [name for name in distribution.population_shares if not distribution.listed_sizes[name]]
    result = share(group_count - len(absent_groups), group_count, Message("data_quality.no_known_values"))
    if absent_groups:
        return add_remark(result, Message("data_quality.absent_groups", groups=absent_groups))
    return result


@measure(
    "representativeness.distance",
    title="Distance from the population",
    needs=Distribution,
    better="lower",
    when=_has_population,
    supply=_NEEDS_POPULATION,
)
def population_distance(distribution: Distribution) -> MeasureResult:
    """The share of the rows that would have to change group for the data to mirror the population.

    Formula: ½ Σ |share of the rows − share of the population|, the total variation distance.

    Undefined when no row has a known value.
    """
    if reason := _find_undefined_reason(distribution):
        return undefined(reason)
    row_count = int(distribution.sizes.sum())
    population_shares = _normalize_population_shares(distribution)
    differences = [
        abs(size / row_count - population_shares.get(name, 0)) for name, size in distribution.listed_sizes.items()
    ]
    return MeasureResult(value=min(math.fsum(differences) / 2, 1))


@measure(
    "completeness.occurrence",
    title="Occurrence completeness",
    needs=Distribution,
    range=(0, None),
    when=_has_population,
    supply=_NEEDS_POPULATION,
    counts=Message("data_quality_inputs.expected_rows"),
    section=DossierSection.GROUP_COVERAGE,
)
def occurrence_completeness(distribution: Distribution) -> MeasureResult:
    """How often a group occurs against how often the population's shares lead one to expect. Each group is a part,
    and the value is that of the lowest.

    Formula: the group's rows / (all rows × its share of the population, in whole rows).

    Undefined when no group is expected to have a row.
    """
    row_count = int(distribution.sizes.sum())
    expected_sizes = {}
    for name, population_share in _normalize_population_shares(distribution).items():
        if expected_size := round(row_count * population_share):
            expected_sizes[name] = expected_size
    if not expected_sizes:
        return undefined(Message("data_quality.no_expected_rows"))

    sizes = distribution.listed_sizes
    parts = tuple(
        build_ratio_part(format_intersection(name), sizes[name], expected_size)
        for name, expected_size in expected_sizes.items()
    )
    worst_group = min(expected_sizes, key=lambda name: sizes[name] / expected_sizes[name])
    result = share(sizes[worst_group], expected_sizes[worst_group], Message("data_quality.no_known_values"))
    return result.with_changes(remark=Message("data_quality.least_represented_group", group=worst_group), parts=parts)
