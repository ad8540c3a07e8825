"""The readers of files and in-memory tables."""
