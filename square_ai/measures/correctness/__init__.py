"""Measures of functional correctness. The import order is the registration order."""

from square_ai.measures.correctness import (  # noqa: F401, I001
    classification,
    class_divergence,
    regression_metrics,
    score_metrics,
)
