"""Measures: small functions of one summary each, grouped into families.

Importing a module registers its measures. Outputs list measures in registration order, so the imports are not sorted.
"""

from square_ai.discovery import import_submodules  # noqa: I001
from square_ai.measures import data_quality, correctness, fairness, robustness, adaptability, period_changes  # noqa: F401
from square_ai.measures import controllability  # noqa: F401
from square_ai.measures.measure_registry import MEASURES, Measure, measure, select_measures
from square_ai.measures.result_builders import proportion, share, undefined

# Modules that are not imported above register their measures last.
import_submodules(__name__)

__all__ = ["MEASURES", "Measure", "measure", "proportion", "select_measures", "share", "undefined"]
