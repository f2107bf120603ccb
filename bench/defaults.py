"""Defaults that the commands and the Python API share."""

from pathlib import Path

RESULTS = Path("results/local")
REPORTS = Path("reports/local")
BASELINE = Path("baseline.json")
TIMEOUT = 120.0
