"""Wording that several messages share."""


def counted(number: int, unit: str) -> str:
    """Spell a number with its unit, as in "1 core" and "2,000 documents"."""
    return f"{number:,} {unit}" if number == 1 else f"{number:,} {unit}s"
