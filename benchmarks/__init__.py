"""Whole-process benchmarks of square-ai against its peers or another installation. See docs/speed.md."""
