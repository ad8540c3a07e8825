"""The JSON Schema of each stored format. `scripts/write_schemas.py` makes them from the models."""
