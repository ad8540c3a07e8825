"""Divergences between two discrete distributions, each an array of shares that sum to 1."""

import numpy as np
from scipy.special import chndtr, chndtrinc, rel_entr

from square_ai.stats.array_types import FloatArray, IntArray

_MIN_PSI_SHARE = 0.0001
_PSI_BOUND_CONFIDENCE = 0.975
_PSEUDOCOUNT = 0.5


def compute_jensen_shannon_divergence(left: FloatArray, right: FloatArray) -> float:
    """Return the divergence in bits: 0 for equal distributions, and 1 for those with no common support."""
    mixture = (left + right) / 2
    relative_entropy_sum = (rel_entr(left, mixture) + rel_entr(right, mixture)).sum()
    return float(np.clip(relative_entropy_sum / np.log(4), 0, 1))  # ln 4 halves the sum and converts nats to bits


def compute_population_stability_index(baseline: FloatArray, current: FloatArray) -> float:
    """Return Σ (current − baseline) · ln(current / baseline), with shares raised to 0.0001 to keep it finite."""
    baseline, current = baseline.clip(min=_MIN_PSI_SHARE), current.clip(min=_MIN_PSI_SHARE)
    return float(((current - baseline) * np.log(current / baseline)).sum())


def compute_psi_lower_bound(bin_counts: IntArray) -> float:
    """Return an approximate one-sided 97.5% lower bound on the PSI, from `bin_counts` with shape (2, bins).

    For samples of n and m rows, PSI / (1/n + 1/m) is asymptotically chi-squared with bins − 1 degrees of freedom
    (Yurdakul and Naranjo, 2020), and noncentral under a shift. The bound inverts that distribution. A pseudocount
    keeps a bin that is empty by chance from dominating the statistic.
    """
    degrees_of_freedom = bin_counts.shape[1] - 1
    smoothed_counts = bin_counts + _PSEUDOCOUNT
    baseline_shares, current_shares = smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True)
    scale = float((1 / bin_counts.sum(axis=1)).sum())
    statistic = compute_population_stability_index(baseline_shares, current_shares) / scale
    if not degrees_of_freedom or chndtr(statistic, degrees_of_freedom, 0) <= _PSI_BOUND_CONFIDENCE:
        return 0
    return float(chndtrinc(statistic, degrees_of_freedom, _PSI_BOUND_CONFIDENCE)) * scale
