"""The SQL engines, and the SQL that they share."""
