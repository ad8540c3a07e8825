"""Measures of how completely and how evenly the rows cover the groups, or the label's classes."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from square_ai.measures.data_quality.quality_result_builders import add_remark, attach_class_sizes
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share, undefined
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.summaries import Distribution, FloatArray


def _compute_evenness(distribution: Distribution, formula: Callable[[FloatArray, int], float]) -> MeasureResult:
    """Return the index `formula(shares, class_count)`, clipped to the range from 0 to 1, where 1 is even.

    `class_count` is the number of possible classes, and `shares` may omit empty ones. The result is undefined without
    rows, or with fewer than two classes.
    """
    if not distribution.sizes.any():
        result = undefined(Message("data_quality.no_known_values"))
    elif distribution.possible_class_count < 2:
        result = undefined(Message("data_quality.single_class"))
    else:
        shares = distribution.sizes / distribution.sizes.sum()
        evenness = formula(shares, distribution.possible_class_count)
        result = MeasureResult(value=float(np.clip(evenness, 0, 1)))
    return _attach_marginal_sizes(result, distribution)


def _attach_marginal_sizes(result: MeasureResult, distribution: Distribution) -> MeasureResult:
    """Attach the class sizes, except an intersection's: they are many, so only its completeness measures list them."""
    return result if distribution.role == "intersection" else attach_class_sizes(result, distribution)


@measure(
    "diversity.gini",
    title="Gini index",
    needs=Distribution,
    section=DossierSection.BALANCE_INDICES,
    statement="uneven_groups",
)
def gini_index(distribution: Distribution) -> MeasureResult:
    """How likely two rows are to be of different classes, relative to an even spread.

    Formula: m / (m − 1) · (1 − Σ f²), for m classes, declared ones without rows too, with shares f.

    Undefined for a single class.
    """
    return _compute_evenness(
        distribution, lambda shares, class_count: class_count / (class_count - 1) * (1 - (shares**2).sum())
    )


@measure(
    "diversity.shannon",
    title="Shannon index",
    needs=Distribution,
    section=DossierSection.BALANCE_INDICES,
    statement="uneven_groups",
)
def shannon_index(distribution: Distribution) -> MeasureResult:
    """The entropy of the classes, relative to an even spread.

    Formula: −Σ f ln f / ln m, for m classes, declared ones without rows too, with shares f.

    Undefined for a single class.
    """
    return _compute_evenness(distribution, lambda shares, class_count: entr(shares).sum() / np.log(float(class_count)))


@measure(
    "diversity.simpson",
    title="Simpson index",
    needs=Distribution,
    section=DossierSection.BALANCE_INDICES,
    statement="uneven_groups",
)
def simpson_index(distribution: Distribution) -> MeasureResult:
    """How many classes the rows fill in effect, relative to how many there are.

    Formula: (1 / Σ f² − 1) / (m − 1), for m classes, declared ones without rows too, with shares f.

    Undefined for a single class.
    """
    return _compute_evenness(distribution, lambda shares, class_count: (1 / (shares**2).sum() - 1) / (class_count - 1))


@measure(
    "balance.imbalance_ratio",
    title="Imbalance ratio",
    needs=Distribution,
    section=DossierSection.BALANCE_INDICES,
    statement="uneven_groups",
)
def imbalance_ratio(distribution: Distribution) -> MeasureResult:
    """The size of the smallest class against the largest.

    Formula: min f / max f, for classes with shares f. A class without rows makes it 0.

    Undefined for a single class.
    """
    return _compute_evenness(
        distribution, lambda shares, class_count: shares.min() / shares.max() if len(shares) == class_count else 0
    )


@measure(
    "completeness.minimum",
    title="Minimum completeness",
    needs=Distribution,
    counts=Message("data_quality_inputs.nonempty_groups"),
    section=DossierSection.BALANCE_INDICES,
    statement="absent_groups",
    risk_grading="absent_groups",
    collection_role="target",
)
def minimum_completeness(distribution: Distribution) -> MeasureResult:
    """The share of the possible groups that occur at all. The formula is our reading of Simonetta and others.

    Formula: groups with rows / K, where K is the product of the attributes' numbers of values.

    Undefined when no row has a known value.
    """
    nonempty_count = int(np.count_nonzero(distribution.sizes))
    result = share(nonempty_count, distribution.possible_class_count, Message("data_quality.no_known_values"))
    return attach_class_sizes(result, distribution)


@measure(
    "completeness.maximum",
    title="Maximum completeness",
    needs=Distribution,
    section=DossierSection.BALANCE_INDICES,
    statement="uneven_groups",
    collection_role="target",
)
def maximum_completeness(distribution: Distribution) -> MeasureResult:
    """How near the data is to having every possible group as large as the largest. The formula is our reading of
    Simonetta and others.

    Formula: N / (K · max n), for N rows in K possible groups of n rows each.

    Undefined when no row has a known value.
    """
    row_count = int(distribution.sizes.sum())
    balanced_row_count = distribution.possible_class_count * int(distribution.sizes.max(initial=0))
    result = share(row_count, balanced_row_count, Message("data_quality.no_known_values"))
    if balanced_row_count > row_count:
        result = add_remark(result, Message("data_quality.rows_to_balance", row_count=balanced_row_count - row_count))
    return attach_class_sizes(result, distribution)


@measure(
    "diversity.category_size",
    title="Groups with too few rows",
    needs=Distribution,
    better="lower",
    counts=Message("data_quality_inputs.undersized_groups"),
    statement="undersized_groups",
    collection_role="target",
)
def undersized_group_ratio(distribution: Distribution, *, category_size: int) -> MeasureResult:
    """The share of the groups that are too thin to learn from or to test on.

    Formula: groups with fewer than `category_size` rows / possible groups.

    Undefined when no row has a known value.
    """
    # `sizes` may omit empty groups, so the undersized ones are counted by subtraction.
    undersized_count = distribution.possible_class_count - int((distribution.sizes >= category_size).sum())
    result = share(undersized_count, distribution.possible_class_count, Message("data_quality.no_known_values"))
    return _attach_marginal_sizes(result, distribution)
