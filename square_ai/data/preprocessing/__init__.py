"""Type inference, normalization, row filters and category encoding."""
