"""Validation of the probe settings against the data sets."""

from square_ai.data import DatasetCollection
from square_ai.data.preprocessing.column_validation import validate_columns
from square_ai.errors import InputError
from square_ai.messages import Message


def validate_probe_settings(collection: DatasetCollection) -> None:
    """Raise `InputError` if a probe setting names a column or a sensitive attribute that does not exist."""
    settings = collection.settings
    datasets = list(collection.datasets.values())
    validate_columns(datasets, settings.features or (), "features", exact=False)
    validate_columns(datasets, settings.feature_weights, "feature_weights", exact=False)
    if settings.causal_graph:
        hint = Message("probes_errors.unobserved_node_hint")
        validate_columns(datasets, settings.list_observed_nodes(), "causal_graph", exact=False, hint=hint)
    for column_names in settings.counterfactual_predictions.values():
        validate_columns(datasets, column_names, "counterfactual_predictions", exact=False)
    for attribute in settings.counterfactual_predictions:
        if attribute not in settings.sensitive:
            raise InputError(Message("probes_errors.counterfactual_attribute_not_sensitive", attribute=attribute))
