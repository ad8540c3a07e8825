"""Package data: one YAML map for each standard and crosswalk, and the default criteria."""
