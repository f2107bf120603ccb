"""The built-in metrics. Every subclass of `Metric` with `names` in a file of this folder is found."""
