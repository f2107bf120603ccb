"""Atomic files, the cache and downloads."""
