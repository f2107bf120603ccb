"""The base class of every extractor."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from bench.core.answers import DEPTH, Ranking, as_keyphrases, distinct
from bench.core.cost import Cost, Workload
from bench.core.documents import Document, Keyphrase, as_document
from bench.core.errors import InputError, UnavailableError, explain, unknown
from bench.core.overrides import honour_overrides
from bench.core.secrets import public_json
from bench.core.training import DomainUse, LearnsFrom, Training
from bench.io import files
from bench.text.languages import ENGLISH

PROFILES = ("paper", "cpu", "smoke")
MANIFEST = "system.json"
MODEL_FORMAT = 1

Diagnostics = dict[str, Any]


class Settings(BaseModel):
    """A system's typed settings and their defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class System:
    """A keyphrase extractor. A subclass has to write `extract`; all the rest is optional.

    The harness learns what a system needs from these declarations, never from its name.
    """

    settings: Settings = Settings()
    """A subclass declares its settings by assigning their defaults here."""
    profiles: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """The settings that each profile changes. Empty for a system that has only one size."""
    groups: ClassVar[tuple[str, ...]] = ()
    """Names under which `--systems` selects it, besides `all`."""
    in_all: ClassVar[bool] = True
    """Whether `--systems all` includes it, once it is registered."""
    argument: ClassVar[str | None] = None
    """The setting that `name:VALUE` fills. A system that has one is in no group."""
    chooses_k: ClassVar[bool] = False
    """Whether it decides how many phrases a document gets. If so, a run asks with `k=None`."""
    stable_ranking: ClassVar[bool] = False
    """Whether its best phrases are the same however many are asked for, so that a run need ask only once."""
    domain_use: ClassVar[DomainUse | None] = None
    """A short form of `learns_from`, for a system that also learns from its dataset's domain."""
    generates: ClassVar[bool] = False
    """Whether it can return phrases that are not in the text, and so belongs in the table of those."""
    threaded: ClassVar[bool] = False
    """Whether it spreads its own work over the cores or a GPU, so that its cells run one at a time."""
    libraries: tuple[str, ...] = ()
    """Distributions whose upgrade makes its stored results stale."""
    imports: ClassVar[tuple[str, ...]] = ()
    """Modules that may not be installed, such as `torch`. Without one, the system is unavailable."""
    languages: ClassVar[tuple[str, ...] | None] = None
    """The languages that it knows, or None for any."""
    words_per_second: ClassVar[float | None] = None
    """Roughly how many words it reads in a second on one core, for a run's estimate of its time."""
    version: ClassVar[int] = 0
    """Raise it when the output changes for a reason that no file shows, such as a model behind a server.

    A built-in system is known by its version alone. Any other is known by what it reads too, and if it uses
    the network or another program, its results are reused only where it declares a version.
    """

    name: str = ""
    device: str = "cpu"
    language: str = ENGLISH
    """Of the documents that it is given."""
    seed: int = 0
    """The seed of the run or the training that it is part of."""
    benchmarking: bool = False
    """True within a run: only then may a system read no more of a text than its paper did."""

    def __init__(self, **settings: Any) -> None:
        self.settings = self.configure(settings)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        honour_overrides(cls, System)
        if "extract" in vars(cls):
            cls.extract = _guarded(cls.extract)  # type: ignore[method-assign]
        if "extract_batch" in vars(cls):
            cls.extract_batch = _guarded_batch(cls.extract_batch)  # type: ignore[method-assign]

    @classmethod
    def configure(cls, changes: Mapping[str, Any]) -> Settings:
        """The defaults with these changes, validated."""
        schema = type(cls.settings)
        for name in changes:
            if name not in schema.model_fields:
                raise unknown(f"{cls.__name__} setting", name, schema.model_fields)
        try:
            return schema(**{**dict(cls.settings), **changes})
        except ValidationError as error:
            raise InputError(f"Bad setting of {cls.__name__}: {explain(error)}.") from None

    @classmethod
    def language_settings(cls, language: str, profile: str) -> Mapping[str, Any]:
        """Return the settings that change for texts in a language, such as a multilingual model."""
        return {}

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        """At most `k` phrases, best first. Callers may pass a plain string for `doc`."""
        raise NotImplementedError(f"{type(self).__name__} has to define extract(self, doc, k).")

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        """`extract` for each document. Override it where batches are faster."""
        return [self.extract(as_document(doc), k) for doc in docs]

    def rank_batch(self, docs: Sequence[Document], k: int | None) -> list[Ranking]:
        """Give each document's own list, continued into the longer ranking that a run stores.

        A system's best `k` phrases may depend on `k`, so one that gave nearly all that it was asked for is
        asked a second time for the rest. Override this where one pass can give both.
        """
        asked = k and max(k, DEPTH) if self.stable_ranking else k
        own = _ask(self, docs, asked)
        rankings = [Ranking.of(found[:k], found, self.language) for found in own]
        full = [at for at, found in enumerate(own) if asked and asked / 2 < len(found) <= asked < DEPTH]
        try:
            longer = _ask(self, [docs[at] for at in full], DEPTH) if full else []
        except Exception:  # It cannot give so many, which must not cost it the answers that it gave.
            return [ranking._replace(cut=at in full) for at, ranking in enumerate(rankings)]
        for at, found in zip(full, longer, strict=True):
            rankings[at] = Ranking.of(own[at], found, self.language)
        return rankings

    @property
    def works_in_batches(self) -> bool:
        cls = type(self)
        return cls.extract_batch is not System.extract_batch or cls.rank_batch is not System.rank_batch

    def fit(self, training: Training) -> Diagnostics | None:
        """Learn from `training`. What it returns is stored with the results, and has to be JSON."""
        return None

    def fit_text(self, documents: Iterable[Document]) -> None:
        """Learn from unlabelled text. `bench extract` passes its collection to a system that defines this."""

    @property
    def learns_from(self) -> LearnsFrom | None:
        """What `fit` is to be given, or None for a system that does not learn."""
        if type(self).fit is System.fit:
            return None
        use = self.domain_use
        return LearnsFrom(dataset=False, domain="labels") if use == "only" else LearnsFrom(domain=use)

    def pretrain(self, training: Training) -> None:
        """Put the work that all of a domain's datasets and folds share into `training.cache`.

        A run calls it once, with only `training.domain` to learn from, before any `fit` that needs it.
        """

    def attach(self, docs: Sequence[Document], training: Training | None) -> dict[str, Any]:
        """Return named JSON values to store beside a cell, once its predictions for `docs` are made.

        `training` is given on the datasets that `learns_from.afterwards` names. Where a cell is made in
        several parts, such as folds, it is called for each, and the names get the part's number.
        """
        return {}

    @property
    def shown_as(self) -> str:
        """Its name in results, for when settings have made its own name untrue."""
        return self.name

    def downloads(self) -> list[str]:
        """What `require` would download, for a dry run to show."""
        return []

    def revisions(self) -> dict[str, str]:
        """The revision of each pretrained model that it uses. They are recorded, and are part of its key."""
        return {}

    def estimate_cost(self, workload: Workload) -> Cost | None:
        """Estimate the work and disk that one cell takes, or return None if that is not known."""
        return Cost.at_rate(workload, self.words_per_second) if self.words_per_second else None

    def require(self) -> None:
        """Fetch what the system needs, or raise `UnavailableError`."""

    def characters_read(self, doc: Document) -> int:
        """How much of `doc.text` the system reads."""
        return len(doc.text)

    def diagnose(self, docs: Sequence[Document]) -> Diagnostics:
        """Facts about its behaviour on the test documents, to store with the results."""
        return {}

    def save_state(self, folder: Path) -> None:
        """Write what `fit` learnt, in formats that run no code when loaded."""
        if self.learns_from:
            raise InputError(f"{type(self).__name__} cannot be saved: it has no save_state and load_state.")

    def load_state(self, folder: Path) -> None:
        """Read what `save_state` wrote."""

    @property
    def can_save(self) -> bool:
        return not self.learns_from or type(self).save_state is not System.save_state

    def save(self, folder: str | Path) -> None:
        """Write the system to a new or empty folder, which `bench.load_system` opens on any machine."""
        target = Path(folder).expanduser().resolve()
        require_vacant(target)
        with files.atomic(target) as draft:
            draft.mkdir()
            self.save_state(draft)
            manifest = {
                "format": MODEL_FORMAT,
                "system": self.name or type(self).__name__,
                "version": self.version,
                "language": self.language,
                "settings": self.saved_settings(),
            }
            files.write_json(draft / MANIFEST, manifest)

    def saved_settings(self) -> dict[str, Any]:
        """The settings that a saved model keeps, as JSON values. Secrets are not among them."""
        return public_json(self.settings)

    def require_imports(self) -> None:
        for module in self.imports:
            if find_spec(module) is None:
                raise UnavailableError(f"{self.name} needs {module}, which is not installed")

    def require_language(self, language: str) -> None:
        if self.languages is not None and language not in self.languages:
            known = " and ".join(name.capitalize() for name in self.languages)
            limit = f"only knows {known}, not" if len(self.languages) < 4 else "cannot handle"
            raise UnavailableError(f"{self.name} {limit} {language.capitalize()}")

    def untrained(self) -> InputError:
        """The error to raise when asked for phrases before `fit`."""
        name = self.name or type(self).__name__
        return InputError(
            f"{name} has to learn from a dataset first. Pass --trained-on DATASET, or in Python "
            f"bench.load_system({name!r}, trained_on='inspec')."
        )


def require_vacant(folder: Path) -> None:
    """Refuse a place that a model cannot be saved to."""
    target = folder.expanduser().resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{folder} is in use. Save the model to a new or empty folder.")
    files.require_writable(target.parent)


def check_k(k: int | None) -> None:
    if k is not None and k < 0:
        raise InputError(f"k is the most phrases to return, so it cannot be {k}.")


def _guarded(extract: Callable[..., Any]) -> Any:
    """Keep the promises of `extract` for every subclass: it takes strings, and returns at most k phrases."""

    @functools.wraps(extract)
    def guarded(self: System, doc: Document | str, k: int | None = 10) -> list[Keyphrase]:
        check_k(k)
        return distinct(as_keyphrases(extract(self, as_document(doc), k))[:k], self.language)

    vars(guarded)["unguarded"] = extract
    return guarded


def _guarded_batch(extract_batch: Callable[..., Any]) -> Any:
    @functools.wraps(extract_batch)
    def guarded(self: System, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        check_k(k)
        documents = [as_document(doc) for doc in docs]
        answers = _answers(extract_batch(self, documents, k), documents)
        return [distinct(found[:k], self.language) for found in answers]

    vars(guarded)["unguarded"] = extract_batch
    return guarded


def _ask(system: System, docs: Sequence[Document], k: int | None) -> list[list[Keyphrase]]:
    """Get the subclass's answers before they are cut at `k` or lose their repeats."""
    cls = type(system)
    if cls.extract_batch is System.extract_batch:
        extract = getattr(cls.extract, "unguarded", cls.extract)
        return [as_keyphrases(extract(system, doc, k)) for doc in docs]
    return _answers(getattr(cls.extract_batch, "unguarded", cls.extract_batch)(system, docs, k), docs)


def _answers(returned: Any, docs: Sequence[Document]) -> list[list[Keyphrase]]:
    answers = [as_keyphrases(found) for found in returned]
    if len(answers) != len(docs):
        raise ValueError(f"extract_batch returned {len(answers)} lists for {len(docs)} documents")
    return answers
