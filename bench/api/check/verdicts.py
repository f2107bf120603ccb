"""Comparing what a slice gives today with what its baseline holds."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from bench.api.check.baseline import Slice


@dataclass(frozen=True)
class ChangedDocument:
    """A document whose list changed. If nothing was added or removed, only the order did."""

    id: str
    added: list[str]
    removed: list[str]


@dataclass(frozen=True)
class Verdict:
    """The outcome of one slice. `regressed` says whether it fails the check, and `faults` says why."""

    before: Slice
    after: Slice
    error: str | None = None
    """Why the slice could not be run or scored."""
    lower_is_better: frozenset[str] = frozenset()
    """The metrics that regress by rising."""

    @property
    def moved(self) -> dict[str, float]:
        """The change in each score that changed."""
        old, new = self.before.scores, self.after.scores
        return {
            name: round(new[name] - old[name], 6) for name in old if new.get(name, old[name]) != old[name]
        }

    @property
    def worsened(self) -> list[str]:
        """The metrics that got worse by more than the tolerance."""
        losses = {name: by if name in self.lower_is_better else -by for name, by in self.moved.items()}
        return [name for name, loss in losses.items() if loss > self.before.tolerance]

    @property
    def changed_data(self) -> list[str]:
        """The splits that differ from the baseline's. A baseline of release 0.1.0 cannot tell."""
        old, new = self.before.data, self.after.data
        return [name for name in old | new if old.get(name) != new.get(name)] if old else []

    @property
    def changed_documents(self) -> list[ChangedDocument]:
        """The documents that are in both runs and whose lists differ."""
        old, new = self.before.documents, self.after.documents
        return [
            ChangedDocument(name, _without(new[name], phrases), _without(phrases, new[name]))
            for name, phrases in old.items()
            if new.get(name, phrases) != phrases
        ]

    @property
    def phrases_changed(self) -> bool:
        hashes = [(self.before.phrases, self.after.phrases), (self.before.rankings, self.after.rankings)]
        return any(old and old != new for old, new in hashes)

    @property
    def unversioned(self) -> bool:
        """Whether an exact slice's phrases changed although nothing that identifies its results did."""
        before, after = self.before, self.after
        same = (before.fingerprint, before.data, before.limit) == (after.fingerprint, after.data, after.limit)
        return bool(before.exact) and same and self.phrases_changed

    @property
    def faults(self) -> list[str]:
        """The reasons why it fails the check: `error`, `data`, `score` and `version`."""
        found = {
            "error": self.error,
            "data": self.changed_data,
            "score": not self.changed_data and self.worsened,
            "version": self.unversioned,
        }
        return [name for name, fault in found.items() if fault]

    @property
    def regressed(self) -> bool:
        return bool(self.faults)

    def as_json(self) -> dict[str, Any]:
        return {
            "system": self.before.system,
            "dataset": self.before.dataset,
            "regressed": self.regressed,
            "faults": self.faults,
            "error": self.error,
            "tolerance": self.before.tolerance,
            "baseline": self.before.scores,
            "scores": {} if self.error else self.after.scores,
            "moved": self.moved,
            "changed_data": self.changed_data,
            "phrases_changed": self.phrases_changed,
            "changed_documents": list(map(asdict, self.changed_documents)),
        }


def _without(phrases: list[str], others: list[str]) -> list[str]:
    return list(Counter(phrases) - Counter(others))
