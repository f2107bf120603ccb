"""Reading the records of earlier formats as records of today's. Their files are left as they are."""

from typing import Any


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Bring the fields of a cell's or a dataset's record of an earlier format up to date."""
    if stored.get("format") == 1:
        stored = stored | {"format": 2, "matching": 1}
        if "label" in stored:
            further = stored.pop("further", None)
            stored["attachments"] = {"fine-tuning": further} if further else {}
            stored["depth"] = stored.get("k")
    return stored
