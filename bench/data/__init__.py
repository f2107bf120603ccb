"""Benchmarks: their cards, downloads, readers, splits and statistics."""
