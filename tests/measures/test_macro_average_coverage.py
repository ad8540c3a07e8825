"""The interval of a macro average covers the true value when the classes have few rows."""

import numpy as np

from square_ai.measures import MEASURES
from square_ai.measures.correctness import confusion_estimates
from square_ai.summaries import Confusion

CLASS_COUNT = 30


def test_macro_f1_interval_covers_true_value_with_five_rows_per_class(monkeypatch):
    monkeypatch.setattr(confusion_estimates, "_MAX_DRAW_COUNT", 100)  # Fewer bootstrap draws shorten the test.
    cell_probabilities = (0.7 * np.eye(CLASS_COUNT) + 0.3 / CLASS_COUNT) / CLASS_COUNT
    true_f1 = 0.7 + 0.3 / CLASS_COUNT  # By symmetry, every class has this precision and recall.
    intervals = []
    for cell_counts in np.random.default_rng(0).multinomial(5 * CLASS_COUNT, cell_probabilities.ravel(), 100):
        matrix = cell_counts.reshape(CLASS_COUNT, CLASS_COUNT)
        confusion = Confusion(
            classes=tuple(map(str, range(CLASS_COUNT))),
            binary=False,
            rows=matrix,
            weight_sums=matrix.astype(float),
            squared_weight_sums=matrix.astype(float),
        )
        intervals.append(MEASURES["correctness.f1"].formula(confusion).interval)
    lower_bounds, upper_bounds = np.transpose(intervals)
    assert np.mean((lower_bounds <= true_f1) & (true_f1 <= upper_bounds)) >= 0.93
    assert np.mean(upper_bounds - lower_bounds) < 0.25
