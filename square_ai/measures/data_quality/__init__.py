"""Measures of the quality of the input data (ISO/IEC 25024 and ISO/IEC 5259-2).

Importing a module registers its measures. Outputs list them in that order, so the imports must not be sorted.
"""

from square_ai.measures.data_quality import (  # noqa: F401, I001
    cell_validity,
    label_quality,
    dataset_shift,
    group_representation,
    declared_constraints,
    feature_relevance,
    missing_by_group,
    population_representation,
    identifiability,
    column_usability,
)
