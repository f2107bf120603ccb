"""What the reader of every format yields."""

from typing import Any, NamedTuple

from bench.data.reading import Reading, Role

EMPTY = "has neither a title nor a text. Fill it in, or remove it."
"""How the reason ends for a record that is well formed, but empty."""


class Fault(NamedTuple):
    """The reason that a record cannot be read, and its id if that could be made out."""

    reason: str
    id: object = None


Located = tuple[str, dict[str, Any] | Fault]
"""A record's location in its file, such as `a.csv, line 7`, and its fields or what is wrong with it."""


class Lines(tuple[str, ...]):
    """Keywords that stood on lines of their own, and so are split only by a separator that the user names."""


def by_role(reading: Reading, values: dict[Role, Any]) -> dict[str, Any]:
    """Make a record for a format that knows the role of each value, under the names that will be sought."""
    return {reading.columns.get(role, role): value for role, value in values.items()}
