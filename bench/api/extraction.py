"""Extracting keyphrases from a whole collection."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from loky import cpu_count

from bench.api.systems import load_system
from bench.core import defaults
from bench.core.documents import Document
from bench.core.errors import InputError
from bench.core.registry import Reference
from bench.core.system import check_k
from bench.data.cards import find_card
from bench.data.loader import DatasetLoader
from bench.data.reading import make_reading
from bench.extraction import inputs, systems
from bench.extraction.collection import Extractions
from bench.extraction.inputs import Source
from bench.running import request

_DEFAULT_K = 10


def extract(
    texts: str | Path | Iterable[str | Path | Document],
    system: Reference | Path | None = None,
    *,
    k: int | None = None,
    jobs: int | None = None,
    timeout: float = defaults.TIMEOUT,
    learn_from: str | Path | Sequence[str | Path] = (),
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    members: str | Sequence[str] | None = None,
    language: str | None = None,
    trained_on: request.Dataset | None = None,
    model: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    profile: str | None = None,
    device: str | None = None,
    data_dir: str | Path | None = None,
    corpora: request.Corpora | None = None,
    seed: int = 0,
) -> Extractions:
    """Extract the keyphrases of a collection, which is streamed and spread over the cores.

    Iterate over the result for a `bench.Extraction` for each document, in the input's order, or call its
    `save(path)`. A bad record or a failing document has an `error`, and the rest go on.

    Args:
        texts: Files, folders or archives, "-" for standard input, or `bench.Document`s. A string is a path.
        system: What `bench.load_system` takes. Without it, the default system is used.
        k: The most phrases for a document. The default is 10, or as many as a tagger finds.
        jobs: How many cores to use. The default is all.
        timeout: The seconds that a worker allows for a document, and again for each 100,000 characters.
        learn_from: Unlabelled text for a system that learns from it, in place of the collection itself.
        encoding: The encoding of the files. The default is UTF-8.
        columns: The files' names for "id", "title" or "text", where they are not usual ones.
        sheet: The sheet of a workbook to read.
        members: Patterns that choose among the files of an archive or a folder.
        language: The language of the texts.
        trained_on: The dataset to learn from. This and the rest are passed to `bench.load_system`.
        model: A saved model's folder, for a class that is not installed.
        settings: Changes to the system's settings.
        profile: "paper", "cpu" or "smoke".
        device: "cpu", "cuda" or "cuda:N".
        data_dir: Where datasets are kept.
        corpora: Files of unlabelled text for pretraining, by domain.
        seed: The seed to train with.

    Example:
        >>> for row in bench.extract("papers.csv", "yake", k=5):
        ...     print(row.id, [phrase.text for phrase in row.phrases])
        >>> bench.extract("articles.zip", "tfidf").save("phrases.csv")
    """
    check_k(k)
    for name, value in (("jobs", jobs), ("timeout", timeout)):
        if value is not None and not value > 0:
            raise InputError(f"--{name} has to be above zero, not {value}.")
    how = {"encoding": encoding, "columns": columns, "sheet": sheet, "members": members, "language": language}
    reading = {name: value for name, value in how.items() if value is not None}
    sources, unlabelled = _sources(texts, reading, data_dir), list(_sources(learn_from, reading, data_dir))
    own = [source for source in sources if isinstance(source, Source)] if isinstance(sources, list) else []
    named = (
        source.reading.language for source in own if source.reading.language != make_reading({}).language
    )
    options = {
        "language": language or next(named, None),
        "trained_on": trained_on,
        "model": model,
        "settings": settings,
        "profile": profile,
        "device": device,
        "data_dir": data_dir,
        "corpora": corpora,
        "seed": seed,
    }
    wanted = systems.Request(load_system, system, options)
    loaded, label = wanted.load(), wanted.label
    trained = bool((trained_on or label.get("trained_on")) and loaded.learns_from)
    takes_text = systems.learns_from_text(loaded) and not (trained or wanted.saved_model)
    if unlabelled and not takes_text:
        raise InputError(
            f"--learn-from is for a system that learns from unlabelled text and has not learnt yet, which "
            f"{loaded.name} is not."
        )
    return Extractions(
        sources,
        wanted,
        loaded,
        k=label.get("k", None if loaded.chooses_k else _DEFAULT_K) if k is None else k,
        jobs=jobs or cpu_count(),
        timeout=timeout,
        trained=trained,
        unlabelled=[source for source in unlabelled if isinstance(source, Source)] if takes_text else None,
    )


def _sources(
    texts: str | Path | Iterable[str | Path | Document], reading: dict[str, Any], data_dir: str | Path | None
) -> Iterable[Source | Document]:
    """Resolve what was given. A list is checked at once, and any other iterable as it is read."""

    def resolve(given: str | Path | Document) -> Source | Document:
        if isinstance(given, Document):
            return given
        path = Path(given).expanduser()
        inputs.require_existing(path)
        if path.suffix.lower() != ".toml":
            return Source(path, make_reading(reading))
        card = find_card(path, **reading)
        return Source(DatasetLoader(data_dir).path(card, "test"), card.reading("test"))

    listed = [texts] if isinstance(texts, str | Path | Document) else texts
    return list(map(resolve, listed)) if isinstance(listed, Sequence) else map(resolve, listed)
