"""Five methods that reduce the rates of several groups to one disparity.

All have the same parameters: `rates` and `weights` have shape (group_count,), with at least two groups and no NaN, and
`eps` is the neighbourhood radius of DBSCAN. A method ignores those that it does not need.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from square_ai.stats.array_types import FloatArray, IntArray
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT


@dataclass(frozen=True)
class ReducedDisparity:
    value: float
    clusters: tuple[IntArray, ...] = ()
    """The group indices of each cluster, in ascending order of rate. Empty for a method that does not cluster."""


def _reduce_by_range(rates: FloatArray, weights: FloatArray, eps: float) -> ReducedDisparity:
    """Return the highest rate minus the lowest."""
    return ReducedDisparity(float(np.ptp(rates)))


def _reduce_by_mean_pairwise(rates: FloatArray, weights: FloatArray, eps: float) -> ReducedDisparity:
    """Return the mean absolute difference over all pairs of rates."""
    sorted_rates = np.sort(rates)
    group_count = len(rates)
    # Over all pairs, the rate at index k is added k times and subtracted group_count - 1 - k times.
    coefficients = np.arange(1 - group_count, group_count, 2)
    difference_sum = float((sorted_rates - sorted_rates[0]) @ coefficients)
    pair_count = group_count * (group_count - 1) / 2
    return ReducedDisparity(difference_sum / pair_count)


def _reduce_by_kmeans(rates: FloatArray, weights: FloatArray, eps: float) -> ReducedDisparity:
    """Return the distance between the centroids of the optimal two-means clustering."""
    order = np.argsort(rates, kind="stable")
    if np.ptp(rates) == 0:
        return ReducedDisparity(0.0, clusters=(order,))
    # The split that minimizes the within-cluster variance maximizes the between-cluster variance.
    lower_sizes = np.arange(1, len(rates))
    upper_sizes = len(rates) - lower_sizes
    lower_deviation_sums = np.cumsum(rates[order] - rates.mean())[:-1]
    between_variances = lower_deviation_sums**2 / (lower_sizes * upper_sizes)
    split_index = lower_sizes[between_variances.argmax()]
    return _compare_centroids(rates, lower_cluster=order[:split_index], upper_cluster=order[split_index:])


def _reduce_by_dbscan(rates: FloatArray, weights: FloatArray, eps: float) -> ReducedDisparity:
    """Return the distance between the centroids if DBSCAN finds two clusters, else the mean pairwise difference."""
    order = np.argsort(rates, kind="stable")
    # In one dimension, with every point a core point, a cluster ends where adjacent rates differ by more than `eps`.
    adjacent_distances = np.diff(rates[order]).round(FLOAT_DECIMAL_COUNT)
    clusters = np.split(order, np.flatnonzero(adjacent_distances > eps) + 1)
    if len(clusters) == 2:
        return _compare_centroids(rates, *clusters)
    return ReducedDisparity(_reduce_by_mean_pairwise(rates, weights, eps).value, tuple(clusters))


def _compare_centroids(rates: FloatArray, lower_cluster: IntArray, upper_cluster: IntArray) -> ReducedDisparity:
    """Return the mean of `rates` at the indices `upper_cluster` minus that at `lower_cluster`."""
    distance = rates[upper_cluster].mean() - rates[lower_cluster].mean()
    return ReducedDisparity(float(distance), clusters=(lower_cluster, upper_cluster))


def _reduce_by_mutual_information(rates: FloatArray, weights: FloatArray, eps: float) -> ReducedDisparity:
    """Return the mutual information, in bits, between the group and the event whose `rates` are given."""
    joint_distribution = np.stack([rates, 1 - rates]) * weights / weights.sum()
    product_of_marginals = np.outer(joint_distribution.sum(axis=1), joint_distribution.sum(axis=0))
    bits = float(rel_entr(joint_distribution, product_of_marginals).sum() / np.log(2))
    return ReducedDisparity(max(bits, 0.0))


DISPARITY_REDUCERS: dict[str, Callable[[FloatArray, FloatArray, float], ReducedDisparity]] = {
    "max_min": _reduce_by_range,
    "mean_pairwise": _reduce_by_mean_pairwise,
    "kmeans": _reduce_by_kmeans,
    "dbscan": _reduce_by_dbscan,
    "mutual_information": _reduce_by_mutual_information,
}
"""By the method name that measurements store. Criteria apply to the first."""
