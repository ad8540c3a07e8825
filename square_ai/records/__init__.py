"""The frozen records that are stored as JSON, and their migrations.

Field names are part of the stored formats and never change. Their docstrings give the standard term.
"""

from square_ai.records.dataset_info import BinaryClasses, DatasetInfo, GroupRowCounts
from square_ai.records.evaluation import Evaluation, load
from square_ai.records.finding import (
    CharacteristicCoverage,
    ClauseCoverage,
    Criterion,
    Disparity,
    Finding,
    StandardInfo,
    Verdict,
)
from square_ai.records.measurement import (
    ClauseCitation,
    ClauseRelation,
    ConfusionMatrix,
    FloatMatrix,
    GroupCluster,
    GroupName,
    GroupRate,
    GroupResult,
    Interval,
    MeasureDefinition,
    Measurement,
    MeasurementKey,
    MeasurementPart,
    MeasureResult,
    SamplingInfo,
    ScoreCurve,
    SkippedMeasure,
)
from square_ai.records.risk_register import (
    LikelihoodRule,
    Risk,
    RiskCriteria,
    RiskLevel,
    ScaleGrade,
    Treatment,
    TreatmentOption,
)

__all__ = [
    "BinaryClasses",
    "CharacteristicCoverage",
    "ClauseCitation",
    "ClauseCoverage",
    "ClauseRelation",
    "ConfusionMatrix",
    "Criterion",
    "DatasetInfo",
    "Disparity",
    "Evaluation",
    "Finding",
    "FloatMatrix",
    "GroupCluster",
    "GroupName",
    "GroupRate",
    "GroupResult",
    "GroupRowCounts",
    "Interval",
    "LikelihoodRule",
    "MeasureDefinition",
    "MeasureResult",
    "Measurement",
    "MeasurementKey",
    "MeasurementPart",
    "Risk",
    "RiskCriteria",
    "RiskLevel",
    "SamplingInfo",
    "ScaleGrade",
    "ScoreCurve",
    "SkippedMeasure",
    "StandardInfo",
    "Treatment",
    "TreatmentOption",
    "Verdict",
    "load",
]
