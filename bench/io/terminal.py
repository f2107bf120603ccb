"""Making text from a user's files safe to print."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Characters that a terminal acts on or that UTF-8 cannot hold."""


def printable(text: str) -> str:
    """Spell out control characters as JSON does."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
