"""The analyzers, which reduce a data set to summaries. Every module of this package is discovered on demand."""
