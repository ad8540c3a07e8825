"""Writing an initial `audit.yaml`, with the table's layout and the columns' roles inferred from the data."""

from square_ai.scaffold.initial_settings import InitialSettings, write_initial_settings

__all__ = ["InitialSettings", "write_initial_settings"]
