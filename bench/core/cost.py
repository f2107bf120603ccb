"""What a system declares about its cost, so that a run can say how much time and disk it will need."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Size:
    """An amount of text. Words are counted between spaces."""

    documents: int = 0
    words: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.documents + other.documents, self.words + other.words)

    def __mul__(self, share: float) -> "Size":
        return Size(round(self.documents * share), round(self.words * share))

    def at_most(self, documents: int | None = None, words_each: float | None = None) -> "Size":
        """Give the size of the first `documents` documents, each cut after `words_each` words."""
        kept = min(self.documents, documents or self.documents)
        mean = self.words / max(1, self.documents)
        return Size(kept, round(kept * min(mean, words_each or mean)))


@dataclass(frozen=True)
class Workload:
    """The text that one cell gives a system. Sizes are estimates for splits that are not downloaded yet."""

    test: Size
    train: Size = Size()
    """What one call of `fit` is given as `training.train`."""
    selection: Size = Size()
    domain: Size = Size()
    afterwards: Size = Size()
    """What `System.attach` is given to learn from."""
    seed: int = 0


@dataclass(frozen=True)
class Work:
    """An amount of computation, in the three forms that take different times on different devices."""

    seconds: float = 0.0
    """Seconds of one CPU core, for work that a GPU does not speed up."""
    operations: float = 0.0
    """Floating-point operations on the system's device: about 2 for each parameter and piece it reads."""
    layer_calls: float = 0.0
    """Layers that run one after another. On a GPU, small layers take longer to launch than to compute."""

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.seconds + other.seconds,
            self.operations + other.operations,
            self.layer_calls + other.layer_calls,
        )

    def __mul__(self, times: float) -> "Work":
        return Work(self.seconds * times, self.operations * times, self.layer_calls * times)


@dataclass(frozen=True)
class Shared:
    """Work whose result stays in the cache. It counts once for each domain, however many cells need it."""

    key: str
    """Systems that give the same key share the work."""
    work: Work
    disk_bytes: int = 0


@dataclass(frozen=True)
class Cost:
    """What `System.estimate_cost` returns for one cell. Within a factor of two or three is good enough."""

    extract: Work
    """The work of answering all the test documents."""
    fit: Work = Work()
    """The work of one call of `fit`, without what is `shared`."""
    model_bytes: int = 0
    """The size of one fitted model on disk."""
    shared: tuple[Shared, ...] = ()
    download_bytes: Mapping[str, int] = field(default_factory=dict)
    """The sizes of the downloads that `System.downloads` names, where they are known."""

    @classmethod
    def at_rate(cls, workload: Workload, words_per_second: float) -> "Cost":
        """Give the cost of a system that reads its training and test text once, on one core."""
        learnt = workload.train.words + workload.selection.words
        return cls(Work(workload.test.words / words_per_second), Work(learnt / words_per_second))
