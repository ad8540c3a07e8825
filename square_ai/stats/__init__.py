"""Confidence intervals, statistical tests and linear models. The package depends only on NumPy and SciPy."""
