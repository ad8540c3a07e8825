"""Probes: the analyzers that need sampled rows in memory or calls of the model. Only summaries leave this package."""

from square_ai.probes import probe_analyzers  # noqa: F401  # Registers the probes.
from square_ai.probes.model_predictions import add_model_outputs
from square_ai.probes.probe_validation import validate_probe_settings

__all__ = ["add_model_outputs", "validate_probe_settings"]
