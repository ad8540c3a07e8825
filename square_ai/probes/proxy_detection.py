"""Fairness through unawareness: how well simple classifiers predict each sensitive group from the model's features.

The classifiers are trained on the even rows of the sample and tested on the odd rows.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from square_ai.messages import Message
from square_ai.probes.feature_matrix import EncodedColumn
from square_ai.probes.probe_context import ProbeContext
from square_ai.probes.probe_coverage import build_missing_row_warnings
from square_ai.probes.probe_sampling import find_column_name
from square_ai.stats.linear_models import encode_by_frequency, encode_one_hot, solve_ridge_regression
from square_ai.summaries import UNKNOWN, BoolArray, FloatArray, IntArray
from square_ai.summaries.probe_results import ProxyClassifierCounts, ProxyDetectionResults

_QUANTILE_BIN_COUNT = 24
_MIN_ROWS_PER_VALUE = 50
"""A numeric feature with this many training rows per distinct value gets a bin for each value."""
_MIN_CLASS_ROWS = 10
"""The members of a group, and the non-members, that both the training rows and the test rows must include."""
_MAX_COMBINED_FEATURES = 20
_RIDGE_PENALTY = 5


def detect_proxies(context: ProbeContext, attribute: str) -> ProxyDetectionResults:
    """Test classifiers that predict the groups of `attribute` from each other feature, and from all together."""
    candidate_names = [name for name in context.feature_names if find_column_name(context.dataset, name) != attribute]
    is_feature = len(candidate_names) < len(context.feature_names)
    has_group = context.sampled_rows.group_codes[attribute] != UNKNOWN
    rows = context.sampled_rows.select_rows(has_group)
    group_codes = rows.group_codes[attribute]
    is_training = np.arange(len(rows)) % 2 == 0
    min_class_rows = max(_MIN_CLASS_ROWS, context.settings.min_group)
    groups = [
        group
        for group in context.list_non_exempt_groups(attribute)
        if _count_smallest_class(group_codes == group, is_training) >= min_class_rows
    ]
    if not (groups and candidate_names):
        reason = None if is_feature else Message("probes.proxies_too_few_rows", attribute=attribute)
        return ProxyDetectionResults(attributes=(attribute,), is_feature=is_feature, undefined_reason=reason)

    # If the attribute is itself a feature, the result is at its maximum whichever rows are omitted.
    coverage_warnings = [] if is_feature else _build_coverage_warnings(context, attribute, groups, has_group)
    if len(np.unique(group_codes)) == 2:
        groups = groups[:1]  # A classifier for one of two groups is also one for the other.
    classifiers = _ProxyClassifiers(
        features={name: rows[name] for name in candidate_names},
        is_member=group_codes[:, np.newaxis] == groups,
        group_names=[context.get_group_names(attribute)[group] for group in groups],
        is_training=is_training,
    )
    return ProxyDetectionResults(
        attributes=(attribute,),
        is_feature=is_feature,
        single_feature_classifiers=tuple((name, classifiers.evaluate_feature(name)) for name in candidate_names),
        multi_feature_classifiers=classifiers.evaluate_combined_features() if len(candidate_names) > 1 else (),
        sampling=context.make_sampling_record(len(rows)),
        assumptions=(Message("probes.proxies_features_complete"), Message("probes.proxies_simple_classifiers")),
        coverage_warnings=tuple(coverage_warnings),
    )


def _count_smallest_class(is_member: BoolArray, is_training: BoolArray) -> int:
    """Return the smallest of the four counts of members and non-members among the training and the test rows."""
    return int(np.bincount(2 * is_training + is_member, minlength=4).min())


def _build_coverage_warnings(
    context: ProbeContext, attribute: str, tested_groups: Sequence[int], has_group: BoolArray
) -> list[Message]:
    warnings = []
    if untested_names := context.list_omitted_group_names(attribute, tested_groups):
        warnings.append(Message("probes.proxies_groups_untested", groups=[(name,) for name in untested_names]))
    missing_input = Message("probes.input_attribute", attribute=attribute)
    return warnings + build_missing_row_warnings(context.sampled_rows, has_group, missing_input)


class _ProxyClassifiers:
    """One-versus-rest classifiers, trained for all groups at once."""

    def __init__(
        self,
        features: Mapping[str, EncodedColumn],
        is_member: BoolArray,
        group_names: Sequence[str],
        is_training: BoolArray,
    ) -> None:
        """`is_member` has shape (row_count, group_count). The rows outside `is_training` are the test rows."""
        self._features = features
        self._group_names = group_names
        self._is_training = is_training
        self._is_test_member = is_member[~is_training]
        # The targets are centered, so a positive sum over some rows means that the group is overrepresented there.
        self._targets = is_member[is_training] - is_member[is_training].mean(axis=0)
        self._bins = {name: _assign_bins(column, is_training) for name, column in features.items()}
        self._target_sums = {
            name: _sum_by_bin(bins[is_training], self._targets, bins.max() + 1) for name, bins in self._bins.items()
        }

    def evaluate_feature(self, name: str) -> tuple[ProxyClassifierCounts, ...]:
        """Return the test counts of a classifier on the bins of the feature `name`, and of a threshold on its values.

        The threshold, which needs far fewer training rows, exists only for a continuous feature.
        """
        test_bins = self._bins[name][~self._is_training]
        counts = self._count_predictions(self._target_sums[name][test_bins] > 0)
        column = self._features[name]
        if column.is_continuous and column.is_present[self._is_training].any():
            counts += self._count_predictions(self._predict_by_threshold(column))
        return counts

    def evaluate_combined_features(self) -> tuple[ProxyClassifierCounts, ...]:
        """Return the test counts of a ridge regression on the bins of the most informative features."""
        ranked_names = sorted(self._features, key=self._compute_excess_chi_square, reverse=True)
        design_matrix = np.hstack(
            [encode_one_hot(encode_by_frequency(self._bins[name])) for name in ranked_names[:_MAX_COMBINED_FEATURES]]
        )
        coefficients = solve_ridge_regression(design_matrix[self._is_training], self._targets, penalty=_RIDGE_PENALTY)
        return self._count_predictions(design_matrix[~self._is_training] @ coefficients > 0)

    def _predict_by_threshold(self, column: EncodedColumn) -> BoolArray:
        """Return the memberships that each group's best threshold on `column` predicts for the test rows."""
        values = column.numeric_values_or_nan
        is_present = column.is_present[self._is_training]
        thresholds, value_indices = np.unique(values[self._is_training][is_present], return_inverse=True)
        sums_below = _sum_by_bin(value_indices, self._targets[is_present], len(thresholds)).cumsum(axis=0)
        best_indices = np.abs(sums_below).argmax(axis=0)
        members_are_below = sums_below[best_indices, np.arange(len(best_indices))] > 0
        is_below = values[~self._is_training, np.newaxis] <= thresholds[best_indices]
        return np.asarray(is_below == members_are_below)

    def _compute_excess_chi_square(self, name: str) -> float:
        """Return the largest chi-square of the feature `name` with a group, minus the number of occupied bins.

        That number is about its expected value, so a feature does not rank high merely for having many categories.
        """
        target_sums = self._target_sums[name]
        bin_sizes = np.bincount(self._bins[name][self._is_training], minlength=len(target_sums))
        between_bin_squares = (target_sums**2 / np.maximum(bin_sizes, 1)[:, np.newaxis]).sum(axis=0)
        chi_squares = between_bin_squares / self._targets.var(axis=0)
        return float(chi_squares.max() - np.count_nonzero(bin_sizes))

    def _count_predictions(self, is_predicted: BoolArray) -> tuple[ProxyClassifierCounts, ...]:
        """Return each group's confusion counts for `is_predicted`, of shape (test_row_count, group_count)."""
        return tuple(
            ProxyClassifierCounts(
                group_name=name,
                true_positive_count=int((predicted & is_member).sum()),
                member_count=int(is_member.sum()),
                false_positive_count=int((predicted & ~is_member).sum()),
                nonmember_count=int((~is_member).sum()),
            )
            for name, predicted, is_member in zip(
                self._group_names, is_predicted.T, self._is_test_member.T, strict=True
            )
        )


def _assign_bins(column: EncodedColumn, is_training: BoolArray) -> IntArray:
    """Return each row's bin: its category or its quantile range. Missing values, which can be a proxy too, get 0."""
    values = column.numeric_values_or_nan
    training_values = values[is_training & column.is_present]
    max_category_count = max(_QUANTILE_BIN_COUNT, len(training_values) // _MIN_ROWS_PER_VALUE)
    if column.numeric_values is None or len(column.category_keys) <= max_category_count or not len(training_values):
        return column.codes - UNKNOWN
    edges = np.unique(np.quantile(training_values, np.arange(1, _QUANTILE_BIN_COUNT) / _QUANTILE_BIN_COUNT))
    # Adding both insertion points gives a separate bin to a value on an edge, which is a frequent one such as 0.
    bins = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    return np.where(column.is_present, bins + 1, 0)


def _sum_by_bin(bins: IntArray, targets: FloatArray, bin_count: int) -> FloatArray:
    """Return the sums of the rows of `targets` in each bin, with shape (bin_count, group_count)."""
    sums = np.zeros((bin_count, targets.shape[1]))
    np.add.at(sums, bins, targets)
    return sums
