"""Measures that compare a data set with the baseline: the training set if there is one, else the first data set."""

import math

from square_ai.measures.data_quality.quality_result_builders import add_remark, build_ratio_part
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share, undefined
from square_ai.messages import Message
from square_ai.records import GroupResult, MeasurementPart, MeasureResult
from square_ai.records.harm_ids import HarmId
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.divergence import (
    compute_jensen_shannon_divergence,
    compute_population_stability_index,
    compute_psi_lower_bound,
)
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT
from square_ai.summaries.duplicate_counts import OverlapCounts, TrainingSetLeakage
from square_ai.summaries.feature_statistics import ColumnShift, GroupPresence

_CHANCE_Z_SCORE = 3
_BOUND_DECIMAL_COUNT = 4


@measure(
    "similarity.shift",
    title="Shift between data sets",
    needs=ColumnShift,
    range=(0, None),
    better="lower",
    methods=("jensen_shannon", "psi", "kolmogorov_smirnov", "unseen_categories"),
    section=DossierSection.DATASET_COMPARISON,
    revision=2,
)
def distribution_shift(column: ColumnShift, method: str) -> MeasureResult:
    """How far a column's distribution is from the one in the training set, or else in the first data set. Numbers
    are cut at the two sets' pooled deciles, categories under 1% are pooled, and missing values are a bin. The warning
    levels apply to what sampling error does not explain.

    Formula: for the bins' shares p and q, `jensen_shannon` is the square root of their divergence in bits, from 0 to
    1; `psi` is Σ (p − q) ln(p / q), with shares of at least 0.0001; `kolmogorov_smirnov` is the widest gap between
    the cumulative distributions, without bins; `unseen_categories` is the share of the rows whose category the other
    set lacks.

    Undefined by `kolmogorov_smirnov` for categories, by `unseen_categories` for anything but a categorical input, and
    by the other two if every category is under 1%.
    """
    if method == "unseen_categories":
        return _compute_unseen_share(column).with_changes(sample=column.sampling)
    baseline_shares, current_shares = column.bin_counts / column.bin_counts.sum(axis=1, keepdims=True)
    if method == "kolmogorov_smirnov":
        if column.ks_statistic is None:
            return undefined(Message("data_quality.unordered_categories"))
        distance = column.ks_statistic
    elif column.categories and column.categories.are_all_rare:
        return undefined(Message("data_quality.only_rare_categories"))
    elif method == "jensen_shannon":
        distance = math.sqrt(compute_jensen_shannon_divergence(baseline_shares, current_shares))
    else:
        distance = compute_population_stability_index(baseline_shares, current_shares)
    result = MeasureResult(
        value=round(distance, FLOAT_DECIMAL_COUNT),
        remark=Message("data_quality.shift_baseline", baseline=column.baseline_name),
        sample=column.sampling,
    )
    if method != "psi":
        return result
    lower_bound = round(min(compute_psi_lower_bound(column.bin_counts), distance), _BOUND_DECIMAL_COUNT)
    result = add_remark(result, Message("data_quality.psi_beyond_chance", lower_bound=lower_bound))
    return result.with_changes(beyond_chance=lower_bound)


def _compute_unseen_share(column: ColumnShift) -> MeasureResult:
    """Return the share of the rows in categories that the baseline lacks.

    Under a random split, that is as probable as that a baseline row is alone in its category (Good and Turing).
    """
    if column.categories is None:
        return undefined(Message("data_quality.not_categorical"))
    baseline_row_count, row_count = map(int, column.bin_counts.sum(axis=1))
    unseen_count = column.categories.unseen_count
    chance_count = _bound_chance_count(column.categories.baseline_singleton_count, baseline_row_count, row_count)
    remark = Message(
        "data_quality.unseen_categories",
        unseen_count=unseen_count,
        row_count=row_count,
        baseline=column.baseline_name,
        chance_row_count=chance_count,
    )
    result = share(unseen_count, row_count, Message("data_quality.no_rows"))
    return result.with_changes(remark=remark, beyond_chance=max(unseen_count - chance_count, 0) / row_count)


@measure(
    "similarity.absent_groups",
    title="Groups in one data set only",
    needs=GroupPresence,
    better="lower",
    counts=Message("data_quality_inputs.unshared_groups"),
    section=DossierSection.DATASET_COMPARISON,
)
def unshared_group_ratio(presence: GroupPresence) -> MeasureResult:
    """The share of an attribute's groups, or of the label's classes, that a model either never learned from or was
    never tested on.

    Formula: groups with rows in just one of the two data sets / groups with rows in either.

    Undefined when no row has a known value.
    """
    current_groups = [name for name, size in presence.group_sizes.items() if size]
    baseline_groups = [name for name, size in presence.baseline_group_sizes.items() if size]
    absent_groups = [name for name in baseline_groups if name not in current_groups]
    new_groups = [name for name in current_groups if name not in baseline_groups]
    unshared_groups = absent_groups + new_groups
    union_size = len(baseline_groups) + len(new_groups)

    result = share(len(unshared_groups), union_size, Message("data_quality.no_known_values"))
    if absent_groups:
        remark = Message("data_quality.groups_only_in_baseline", baseline=presence.baseline_name, groups=absent_groups)
        result = add_remark(result, remark)
    if new_groups:
        remark = Message("data_quality.groups_not_in_baseline", baseline=presence.baseline_name, groups=new_groups)
        result = add_remark(result, remark)
    groups = tuple(GroupResult(group=name, n=presence.group_sizes.get(name, 0)) for name in unshared_groups)
    return result.with_changes(groups=groups)


@measure(
    "similarity.leakage",
    title="Leakage from training",
    needs=TrainingSetLeakage,
    better="lower",
    counts=Message("data_quality_inputs.leaked_rows"),
    section=DossierSection.DATASET_COMPARISON,
    harm=HarmId.OVERSTATED_RESULTS,
    revision=2,
)
def training_set_leakage(leakage: TrainingSetLeakage) -> MeasureResult:
    """The share of the rows that the model has already seen in training. Without an `id`, equal rows may be different
    people, so only those count that a random split would not explain. Repeats within the training set, as from
    oversampling, raise that allowance.

    Formula: rows whose `id` is in the training set / rows with an `id`. Without one: (rows whose inputs stand in
    the training set − the allowance) / rows, and at least 0. The allowance is the share of the training rows that have
    an equal in their own set, plus three standard errors. Inputs are the columns that vary in the training set, but
    for the weight and the outcomes. Numbers are first rounded to the coarser precision of the two sets.

    Undefined when no row has an `id`.
    """
    if leakage.id_overlap:
        result = _compute_id_leakage(leakage.id_overlap, id_column=leakage.attributes[0])
    else:
        assert leakage.feature_overlap
        result = _compute_feature_leakage(leakage.feature_overlap)
    return result.with_changes(parts=(*_build_overlap_parts(leakage), *result.parts))


def _build_overlap_parts(leakage: TrainingSetLeakage) -> list[MeasurementPart]:
    """Return a part for each kind of overlap that was counted."""
    overlaps = [
        ("id", Message("data_quality.id_overlap_title"), leakage.id_overlap),
        ("features", Message("data_quality.feature_overlap_title"), leakage.feature_overlap),
        (
            "features_and_label",
            Message("data_quality.feature_and_label_overlap_title"),
            leakage.feature_and_label_overlap,
        ),
    ]
    return [
        build_ratio_part(name, overlap.shared_count, overlap.row_count, title=title)
        for name, title, overlap in overlaps
        if overlap
    ]


def _compute_id_leakage(overlap: OverlapCounts, id_column: str) -> MeasureResult:
    """Return the share of the rows whose ID occurs in the training set."""
    result = share(overlap.shared_count, overlap.row_count, Message("data_quality.no_ids"))
    if overlap.shared_count:
        return add_remark(result, Message("data_quality.shared_ids", column=id_column))
    return result


def _compute_feature_leakage(overlap: OverlapCounts) -> MeasureResult:
    """Return the share of the rows whose features occur in the training set, less the share that chance explains."""
    shared_count, row_count = overlap.shared_count, overlap.row_count
    chance_count = _bound_chance_count(overlap.training_duplicate_count, overlap.training_row_count, row_count)
    result = share(max(shared_count - chance_count, 0), row_count, Message("data_quality.no_rows"))
    remark = Message("data_quality.shared_features", row_count=shared_count, chance_row_count=chance_count)
    result = add_remark(result, remark)
    if min(shared_count, chance_count) > row_count / 2:
        result = add_remark(result, Message("data_quality.leakage_undetectable"))
    title = Message("data_quality.chance_overlap_title")
    return result.with_changes(parts=(build_ratio_part("chance", chance_count, row_count, title=title),))


def _bound_chance_count(baseline_count: int, baseline_row_count: int, row_count: int) -> int:
    """Return an upper bound on how many of `row_count` rows have a property, under a random split.

    `baseline_count` of the baseline's `baseline_row_count` rows have that property relative to its other rows.
    """
    baseline_row_count = max(baseline_row_count, 1)
    rate = baseline_count / baseline_row_count
    # Equal rows within the baseline come in pairs, which doubles the variance of the rate.
    variance = rate * (1 - rate) * (1 / row_count + 2 / baseline_row_count)
    max_rate = rate + _CHANCE_Z_SCORE * math.sqrt(variance)
    return min(math.ceil(row_count * max_rate), row_count)
