"""The baseline file (docs/checking.md). Format 1, of release 0.1.0, lacks some fields and reads as it is."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bench.core.errors import InputError, explain
from bench.core.secrets import without_secrets
from bench.io import files

FORMAT = 2
DEFAULT_TOLERANCE = 0.005


class Slice(BaseModel):
    """One system on a few documents, and what it gave. Paths are relative to the baseline's folder."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    system: str
    dataset: str
    limit: int | None = Field(default=50, gt=0)
    profile: str = "smoke"
    protocol: str = "present"
    metrics: list[str] = Field(default=["F1@5", "F1@10", "F1@M"], min_length=1)
    settings: dict[str, Any] = {}
    withheld: list[str] = []
    """The settings that have a secret inside them. They are not stored, so each check has to give them."""
    tolerance: float = Field(default=DEFAULT_TOLERANCE, ge=0)
    exact: bool | None = None
    """Whether its phrases may change only with its fingerprint. None is decided by the next update."""
    fingerprint: str = ""
    """The hash of the system's version, settings and libraries by which stored results are reused."""
    data: dict[str, str] = {}
    """A hash of the documents that were tested, and of each split that was learnt from."""
    scores: dict[str, float] = {}
    phrases: str = ""
    """A hash of the system's own lists."""
    rankings: str = ""
    """A hash of the longer rankings that continue them."""
    documents: dict[str, list[str]] = {}
    """The system's own list for each document."""

    @property
    def title(self) -> str:
        return f"{self.system} on {self.dataset}"


class Baseline(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = Field(default=1, le=FORMAT)
    prepare: str | None = Field(default=None, pattern=r"\.py:\w+$")
    """`FILE.py:FUNCTION`, which is given an empty folder to fill with what settings call `{prepared}`."""
    slices: list[Slice] = []


def read_baseline(path: Path) -> Baseline:
    if not path.is_file():
        raise InputError(
            f"There is no baseline {path}. Make one with: bench check --update --systems S --datasets D"
        )
    try:
        return Baseline.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"{path} is not a valid baseline: {explain(error)}.") from None


def write_baseline(path: Path, baseline: Baseline) -> None:
    content: dict[str, Any] = baseline.model_dump(mode="json") | {"format": FORMAT}
    for own in content["slices"]:
        own["settings"] = without_secrets(own["settings"])  # Release 0.1.0 stored them.
    files.write_text(path, _layout(content, "") + "\n")


def _layout(value: Any, indent: str) -> str:
    """Write JSON with each innermost list or object on one line, so that a diff has a line for a document."""
    members = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(members, list) or not any(isinstance(member, dict | list) for member in members):
        return json.dumps(value, ensure_ascii=False)
    inner = f"{indent} "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _layout(member, inner) for member in value) + f"\n{indent}]"
    lines = (f"{inner}{_layout(name, inner)}: {_layout(own, inner)}" for name, own in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
