"""Keeping a cell of a CSV file from being taken for a formula, and reading such a cell back."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def guard(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or that `unguard` would change."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
