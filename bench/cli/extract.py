"""`bench extract` and `bench train`: a system on a user's own texts."""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, with_reading
from bench.core.errors import InputError, unknown

if TYPE_CHECKING:
    from bench import Document, System

SystemName = Annotated[str, Option(help="A system's name, FILE.py:CLASS, or a saved model's folder.")]
Seed = Annotated[int, Option(help="The seed to train with.")]
_BATCH = 128


@with_reading
def extract(
    texts: Annotated[
        list[Path],
        Argument(
            help="Text files, tables or JSON files of documents, or - for standard input.", metavar="FILE..."
        ),
    ],
    system: SystemName,
    trained_on: Annotated[str | None, Option(help="The dataset to learn from. The model is cached.")] = None,
    model: Annotated[Path | None, Option(help="A saved model of the class that --system names.")] = None,
    k: Annotated[
        int | None, Option("--k", "-k", help="The most phrases. [default: 10, or as many as a tagger finds]")
    ] = None,
    data_dir: o.DataDir = None,
    profile: o.Profile = None,
    settings: o.Set = None,
    corpus: o.Corpus = None,
    seed: Seed = 0,
    device: o.Device = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines, which `bench score` reads.")] = False,
    *,
    reading: Given,
) -> None:
    """Print the keyphrases of your own texts, which are read whole."""
    from bench.core.system import check_k
    from bench.data.cards import bundled_cards, find_card

    check_k(k)
    for path in texts:
        if str(path) != "-" and (not path.exists() or path.is_dir()):
            raise InputError(f"There is no file {path}.")
    loaded = _load(
        system,
        settings,
        corpus,
        trained_on=trained_on
        and (trained_on if trained_on in bundled_cards() else find_card(trained_on, **reading)),
        language=reading.get("language"),
        model=model,
        data_dir=data_dir,
        profile=profile,
        seed=seed,
        device=device,
    )
    documents = (document for path in texts for document in _read(path, reading))
    while batch := list(islice(documents, _BATCH)):
        with console.working():
            found = loaded.extract_batch(batch, 10 if k is None and not loaded.chooses_k else k)
        for document, phrases in zip(batch, found, strict=True):
            if as_json:
                line = {
                    "id": document.id,
                    "keyphrases": [p[0] for p in phrases],
                    "scores": [float(p[1]) for p in phrases],
                }
                print(json.dumps(line))
            else:
                print(document.id, *(f"{score:10.4g}  {text}" for text, score in phrases), sep="\n")


@with_reading
def train(
    system: SystemName,
    dataset: Annotated[str, Option(help="The dataset to learn from: a name or a path.")],
    out: Annotated[Path, Option(help="A new folder for the model.")],
    data_dir: o.DataDir = None,
    profile: o.Profile = None,
    settings: o.Set = None,
    corpus: o.Corpus = None,
    seed: Seed = 0,
    device: o.Device = None,
    *,
    reading: Given,
) -> None:
    """Train a system and save it to a folder, for `bench extract --system FOLDER` on any machine."""
    from bench.core.system import require_vacant
    from bench.data.cards import find_card

    require_vacant(out)
    _load(
        system,
        settings,
        corpus,
        trained_on=find_card(dataset, **reading),
        data_dir=data_dir,
        profile=profile,
        seed=seed,
        device=device,
    ).save(out)
    console.say(f"Saved to {out}.")


def _load(system: str, assignments: list[str] | None, corpus: list[str] | None, **options: Any) -> "System":
    import bench
    from bench.core.registry import Recipe

    settings = o.parse_settings(assignments)
    with console.working():
        name = Recipe(system, "").name
        for other in settings.keys() - {name}:
            raise unknown("system of this command", other, [name])
        return bench.load_system(
            system, settings=settings.get(name), corpora=o.parse_corpora(corpus), **options
        )


def _read(path: Path, reading: Given) -> Iterator["Document"]:
    from bench.core.documents import Document
    from bench.data.formats import READERS
    from bench.data.readers import read_documents
    from bench.data.reading import make_reading
    from bench.io.textfiles import format_suffix, located, read_lines

    how = make_reading(reading)
    if format_suffix(path) in READERS:
        yield from read_documents(path, how)
        return
    content = "".join(read_lines(path, how.encoding)) if str(path) != "-" else None
    with located(str(path)):
        yield Document(
            str(path),
            body=content
            if content is not None
            else sys.stdin.buffer.read().decode(how.encoding).lstrip("\ufeff"),
        )
