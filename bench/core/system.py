"""The base class of every extractor."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from bench.core.documents import Document, Keyphrase, as_document
from bench.core.errors import InputError, UnavailableError, explain, unknown
from bench.core.training import Training
from bench.io import files
from bench.text.languages import ENGLISH

PROFILES = ("paper", "cpu", "smoke")
MANIFEST = "system.json"
MODEL_FORMAT = 1

Diagnostics = dict[str, Any]
DomainUse = Literal["text", "labels", "only"]
"""A domain's text, for pretraining; its labelled splits, besides the dataset's own; or those alone,
so that one model serves all its datasets."""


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
    argument: ClassVar[str | None] = None
    """The setting that `name:VALUE` fills. A system that has one is in no group."""
    chooses_k: ClassVar[bool] = False
    """Whether it decides how many phrases a document gets. If so, a run asks with `k=None`."""
    generates: ClassVar[bool] = False
    """Whether it can return phrases that are not in the text, and so belongs in the table of those."""
    threaded: ClassVar[bool] = False
    """Whether it spreads its own work over the cores or a GPU, so that its cells run one at a time."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """Distributions whose upgrade makes its stored results stale."""
    languages: ClassVar[tuple[str, ...] | None] = None
    """The languages that it knows, or None for any."""
    version: ClassVar[int] = 0
    """Raised when a built-in system's output changes. Other systems are known by their source."""

    name: str = ""
    device: str = "cpu"
    language: str = ENGLISH
    """Of the documents that it is given."""
    benchmarking: bool = False
    """True within a run: only then may a system read no more of a text than its paper did."""

    def __init__(self, **settings: Any) -> None:
        self.settings = self.configure(settings)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "extract" in vars(cls):
            cls.extract = _guarded(cls.extract)  # type: ignore[method-assign]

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

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        """At most `k` phrases, best first. Callers may pass a plain string for `doc`."""
        raise NotImplementedError(f"{type(self).__name__} has to define extract(self, doc, k).")

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        """`extract` for each document. Override it where batches are faster."""
        return [self.extract(as_document(doc), k) for doc in docs]

    def fit(self, training: Training) -> Diagnostics | None:
        """Learn. What it returns is stored with the results, and has to be JSON."""
        return None

    @property
    def learns(self) -> bool:
        return type(self).fit is not System.fit

    @property
    def domain_use(self) -> DomainUse | None:
        """What `fit` takes from `training.domain`."""
        return None

    @property
    def uses_large_split(self) -> bool:
        """Whether `training.domain` should include the domain's large train split, a long download."""
        return False

    @property
    def large_splits(self) -> tuple[str, ...]:
        """Datasets whose large train split it learns from, wherever their valid split would serve."""
        return ()

    @property
    def further_datasets(self) -> tuple[str, ...]:
        """Datasets on which a run calls `train_further`, once the cell's own predictions are made."""
        return ()

    def train_further(self, training: Training, observe: Callable[[int], None]) -> None:
        """Go on learning, for the fine-tuning figure alone. `observe(steps)` records a point of the curve."""

    @property
    def shown_as(self) -> str:
        """Its name in results, for when settings have made its own name untrue."""
        return self.name

    def downloads(self) -> list[str]:
        """What `require` would download, for a dry run to show."""
        return []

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
        if self.learns:
            raise InputError(f"{type(self).__name__} cannot be saved: it has no save_state and load_state.")

    def load_state(self, folder: Path) -> None:
        """Read what `save_state` wrote."""

    @property
    def can_save(self) -> bool:
        return not self.learns or type(self).save_state is not System.save_state

    def save(self, folder: str | Path) -> None:
        """Write the system to a new or empty folder, which `bench.load_system` opens on any machine."""
        target = Path(folder).absolute()
        require_vacant(target)
        with files.atomic(target) as draft:
            draft.mkdir()
            self.save_state(draft)
            manifest = {
                "format": MODEL_FORMAT,
                "system": self.name or type(self).__name__,
                "version": self.version,
                "language": self.language,
                "settings": self.settings.model_dump(mode="json"),
            }
            files.write_json(draft / MANIFEST, manifest)

    def require_language(self, language: str) -> None:
        if self.languages is not None and language not in self.languages:
            known = " and ".join(name.capitalize() for name in self.languages)
            raise UnavailableError(f"{self.name} only knows {known}, not {language.capitalize()}")

    def untrained(self) -> InputError:
        """The error to raise when asked for phrases before `fit`."""
        name = self.name or type(self).__name__
        return InputError(
            f"{name} has to learn from a dataset first. Pass --trained-on DATASET, or in Python "
            f"bench.load_system({name!r}, trained_on='inspec')."
        )


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Save the model to a new or empty folder.")


def check_k(k: int | None) -> None:
    if k is not None and k < 0:
        raise InputError(f"k is the most phrases to return, so it cannot be {k}.")


def _guarded(extract: Callable[..., Any]) -> Any:
    """Keep the promises of `extract` for every subclass: it takes strings, and returns at most k."""

    @functools.wraps(extract)
    def guarded(self: System, doc: Document | str, k: int | None = 10) -> list[Keyphrase]:
        check_k(k)
        found = extract(self, as_document(doc), k)
        if found is None or isinstance(found, str):
            raise TypeError(f"extract has to return a list of bench.Keyphrase, not {type(found).__name__}.")
        return list(found)[:k]

    return guarded
