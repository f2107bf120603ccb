"""The built-in metrics. Every subclass of `Metric` with `names` in a file of this folder is found."""

from bench.scoring.legacy import CUTOFFS, Floats, Scores, Tally, aggregate, parse_cutoffs

__all__ = ["CUTOFFS", "Floats", "Scores", "Tally", "aggregate", "parse_cutoffs"]
