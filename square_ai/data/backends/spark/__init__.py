"""The Spark engine: its session, its readers and the translation of queries."""
