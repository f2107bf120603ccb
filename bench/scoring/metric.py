"""The base class of every metric.

As in sacreBLEU, a metric is statistics for each document and an aggregate of their sums. So one bootstrap,
one kind of table and one explorer serve them all.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from bench.core import labels
from bench.core.errors import BenchError, InputError, explain
from bench.core.secrets import public_json
from bench.core.system import Settings
from bench.scoring.matches import Floats
from bench.scoring.protocols import Protocol
from bench.scoring.tally import Cut, ScoredDocument, Tally


class Metric:
    """A measure of a system's phrases. A subclass only has to write `score`; the result is its mean.

    Example:
        class FirstIsRight(bench.Metric):
            def score(self, document):
                return any(document.hits[:1])

        bench.run("yake", "demo", metrics=["F1@10", FirstIsRight])
    """

    names: ClassVar[tuple[str, ...]] = ()
    """The measures that the class computes. By default there is one, which is named after the class."""
    settings: Settings = Settings()
    """A subclass declares its settings by assigning their defaults here."""
    ranked: ClassVar[bool] = False
    """Whether it reads the ranking of a system that chooses its number of phrases, and not its own list."""
    default_cutoff: ClassVar[str | None] = "M"
    """Where lists are cut when its name has no `@`. None means that the name needs one."""
    letter_cutoffs: ClassVar[tuple[str, ...]] = ("M", "O")
    """The cut-offs that it takes besides numbers."""
    higher_is_better: ClassVar[bool] = True

    name: str = ""
    """As results and tables show it, such as `F1@10`."""
    measure: str = ""
    """Which of `names` this instance computes."""
    cutoff: str = "M"

    def __init__(self, **settings: Any) -> None:
        try:
            self.settings = type(self.settings)(**{**dict(self.settings), **settings})
        except ValidationError as error:
            raise InputError(f"Bad setting of the metric {type(self).__name__}: {explain(error)}.") from None

    def score(self, document: ScoredDocument) -> float:
        """Score one document. Under some protocols it may have no gold."""
        raise NotImplementedError("it has to define score(self, document)")

    def statistics(self, cut: Cut) -> Floats:
        """Give a number, or a row of numbers, for each document. Their sums go to `aggregate`."""
        values = np.zeros(len(cut.gold))
        for index, document in cut.documents():
            values[index] = self.score(document)
        return values

    def aggregate(self, totals: Floats, documents: Floats, protocol: Protocol) -> Floats:
        """Turn [samples, statistics] sums over `documents` documents into a score for each sample."""
        return ratio(totals[:, 0], documents)

    def require(self) -> None:
        """Fetch what the metric needs, or raise `UnavailableError`. It is called before any work starts."""

    @property
    def signature(self) -> str:
        """What decides its value besides its name and the protocol. It is empty if nothing does."""
        settings = public_json(self.settings)
        return f"metric:{labels.spell(self.measure, settings)}" if settings else ""

    def evaluate(self, tally: Tally) -> "Measurement":
        """Measure one system, or raise `UnanswerableError` if its lists are too short for the cut-off."""
        try:
            cut = tally.cut(self.cutoff, ranked=self.ranked)
            statistics = np.asarray(self.statistics(cut), dtype=float)
            if not np.isfinite(statistics[tally.counted]).all():
                raise ValueError("a document's score is not a finite number")
            return Measurement(self, cut, statistics, reads_ranking=self.ranked)
        except BenchError:
            raise
        except Exception as error:
            raise BenchError(f"The metric {self.name} failed: {type(error).__name__}: {error}") from error


@dataclass(frozen=True, eq=False)
class Measurement:
    """One metric of one system on one set of documents."""

    metric: Metric
    cut: Cut
    statistics: Floats
    reads_ranking: bool = False
    k: int | None = None
    """The length of list that was tuned, if one was."""

    @property
    def tally(self) -> Tally:
        return self.cut.tally

    @cached_property
    def terms(self) -> Floats:
        """The statistics and a last column of ones, with a row of zeros for a document that is left out."""
        rows = np.column_stack([self.statistics, np.ones(len(self.statistics))])
        return np.where(self.tally.counted[:, None], rows, 0.0)

    def of_sums(self, sums: Floats) -> Floats:
        """Score each row of [samples, terms] sums of `terms`."""
        return self.metric.aggregate(sums[:, :-1], sums[:, -1], self.tally.protocol)

    @cached_property
    def value(self) -> float:
        return float(self.of_sums(self.terms.sum(axis=0, keepdims=True))[0])

    @property
    def by_document(self) -> Floats:
        """Each document's own score, or NaN for one that the protocol leaves out."""
        values = np.full(len(self.terms), np.nan)
        values[self.tally.counted] = self.of_sums(self.terms[self.tally.counted])
        return values


def ratio(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    """Divide, with 0 where the divisor is 0."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def harmonic_mean(precision: Floats, recall: Floats) -> Floats:
    return ratio(2 * precision * recall, precision + recall)
