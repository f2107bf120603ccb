"""What the training documents say of a phrase: how often it occurs, and how often it is gold."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from bench.io import files

from .spans import Floats

FEATURES = 5
_FILE = "lexicon.json.gz"


@dataclass(frozen=True)
class Lexicon:
    documents: int
    counts: dict[str, tuple[int, int, int]]
    """For single words and gold phrases: the documents that have it in the text, as gold, and as both."""

    def extended(self, golds: Sequence[frozenset[str]], candidates: Iterable[Collection[str]]) -> Self:
        """Also count these documents' gold and candidate keys. The candidates are read once, and not kept."""
        gold = Counter(key for keys in golds for key in keys)
        seen: Counter[str] = Counter()
        both: Counter[str] = Counter()
        for own, keys in zip(golds, candidates, strict=True):
            seen.update([key for key in keys if " " not in key or key in gold or key in self.counts])
            both.update(own.intersection(keys))
        counts = dict(self.counts)
        for key in sorted(seen | gold):
            was_seen, was_gold, was_both = counts.get(key, (0, 0, 0))
            counts[key] = was_seen + seen[key], was_gold + gold[key], was_both + both[key]
        return type(self)(self.documents + len(golds), counts)

    def features(self, keys: Sequence[str], own_gold: frozenset[str] | None = None) -> Floats:
        """Return [keys, FEATURES]. A counted document passes its gold, to be left out of the counts."""
        counted = own_gold is not None
        own = np.array([key in (own_gold or ()) for key in keys])
        seen, gold, both = self._look_up(keys)
        gold, both = gold - own, both - own
        seen = (seen - counted) * (gold > 0)
        columns = [np.log1p(gold), np.log1p(seen) / 2, 3 * both / (seen + 2)]
        own_keys = set(keys) if counted else ()
        for words in ([key.partition(" ")[0] for key in keys], [key.rpartition(" ")[2] for key in keys]):
            frequency = self._look_up(words)[0] - np.array([word in own_keys for word in words])
            columns.append(np.log((self.documents - counted + 1) / (frequency + 1)) / 4)
        return np.column_stack(columns).astype(np.float32)

    def save(self, folder: Path) -> None:
        files.write_json(folder / _FILE, {"documents": self.documents, "counts": self.counts})

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**files.read_json(folder / _FILE))

    def _look_up(self, keys: Iterable[str]) -> Floats:
        return np.array([self.counts.get(key, (0, 0, 0)) for key in keys], dtype=np.float32).reshape(-1, 3).T
