"""The results folder: its stored format, and reading scores back from it."""
