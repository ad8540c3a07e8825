"""The quality model: maps each clause of a standard to its measures, and each measure back to its clauses."""

from square_ai.standards.builtin_maps import list_frameworks
from square_ai.standards.quality_model import MappedClause, MappedStandard, QualityModel

__all__ = ["MappedClause", "MappedStandard", "QualityModel", "list_frameworks"]
