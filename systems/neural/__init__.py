"""The neural systems. Their `__init__`, `settings` and `cost` modules do not import torch."""
