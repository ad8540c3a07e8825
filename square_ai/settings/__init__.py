"""The settings of an audit: their models, and loading them from `audit.yaml`, keywords and flags."""

from square_ai.settings.audit_settings import CriterionLimits, CriterionSettings, MeasureParameters, Settings
from square_ai.settings.dataset_settings import TRAINING_DATASET_NAME, DatasetSettings, SourceSettings
from square_ai.settings.field_types import FrozenModel
from square_ai.settings.quality_settings import ColumnSettings
from square_ai.settings.request_loader import AuditRequest, load_request

__all__ = [
    "TRAINING_DATASET_NAME",
    "AuditRequest",
    "ColumnSettings",
    "CriterionLimits",
    "CriterionSettings",
    "DatasetSettings",
    "FrozenModel",
    "MeasureParameters",
    "Settings",
    "SourceSettings",
    "load_request",
]
