"""Defaults that the commands and the Python API share."""

from pathlib import Path

RESULTS = Path("results/local")
REPORTS = Path("reports/local")
BASELINE = Path("baseline.json")
TIMEOUT = 120.0
GC_THRESHOLD = 100_000
"""For the project's own processes, whose millions of small objects Python would keep rescanning."""
