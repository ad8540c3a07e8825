"""Summaries: the small typed results of analyzers. Measures read these, and never the rows of a data set."""

from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.summaries.class_distributions import Distribution, DuplicateRowCounts, LabelCompleteness
from square_ai.summaries.column_profiles import ColumnProfile, TableProfile
from square_ai.summaries.group_outcomes import Confusion, GroupOutcomes
from square_ai.summaries.grouped_counts import NEGATIVE, POSITIVE, UNKNOWN, GroupedCounts
from square_ai.summaries.score_histograms import Scores
from square_ai.summaries.summary import Summary

__all__ = [
    "NEGATIVE",
    "POSITIVE",
    "UNKNOWN",
    "BoolArray",
    "ColumnProfile",
    "Confusion",
    "Distribution",
    "DuplicateRowCounts",
    "FloatArray",
    "GroupOutcomes",
    "GroupedCounts",
    "IntArray",
    "LabelCompleteness",
    "Scores",
    "Summary",
    "TableProfile",
]
