"""Extractors that use a pretrained model as it is, and need no labels (docs/zero-shot.md)."""
