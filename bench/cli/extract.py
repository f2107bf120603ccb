"""`bench extract`."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Exit, Option

import bench
from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, with_reading
from bench.core import defaults, progress
from bench.core.errors import InputError
from bench.core.wording import counted

if TYPE_CHECKING:
    from bench.extraction.collection import Extractions
    from bench.running.request import Dataset

_FOR_TEXTS = ("encoding", "columns", "sheet", "members", "language")


@with_reading
def extract(
    texts: Annotated[
        list[Path],
        Argument(
            help="Text files, files of documents, folders or archives, or - for a text or JSON Lines on "
            "standard input.",
            metavar="PATH...",
        ),
    ],
    system: Annotated[
        str | None,
        Option(help="A system's name, FILE.py:CLASS, or a saved model's folder. [default: group `default`]"),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write to this .csv or .jsonl file. A stopped command goes on from there.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the file of --out, whatever it holds.")] = False,
    k: Annotated[
        int | None, Option("--k", "-k", help="The most phrases. [default: 10, or as many as a tagger finds]")
    ] = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = defaults.TIMEOUT,
    learn_from: Annotated[
        list[Path] | None,
        Option(help="Unlabelled text for a system that learns from it. [default: the texts themselves]"),
    ] = None,
    trained_on: Annotated[str | None, Option(help="The dataset to learn from. The model is cached.")] = None,
    model: Annotated[Path | None, Option(help="A saved model of the class that --system names.")] = None,
    data_dir: o.DataDir = None,
    profile: o.Profile = None,
    settings: o.Set = None,
    corpus: o.Corpus = None,
    seed: Annotated[int, Option(help="The seed to train with.")] = 0,
    device: o.Device = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines, which `bench score` reads.")] = False,
    *,
    reading: Given,
) -> None:
    """Extract the keyphrases of your own texts, which are read whole."""
    from bench.api import extraction
    from bench.extraction.systems import default_system

    if out and as_json and out.suffix.lower() != ".jsonl":
        raise InputError("The name of the file of --out says its format, so leave out --json.")
    if jobs and jobs > 0:  # A threaded system's libraries read this when they are imported.
        os.environ.setdefault("OMP_NUM_THREADS", str(jobs))
    with _results_only(as_json) as stdout, console.working():
        found = extraction.extract(
            texts,
            system,
            k=k,
            jobs=jobs,
            timeout=timeout,
            learn_from=learn_from or (),
            trained_on=trained_on and _dataset(trained_on, reading),
            model=model,
            settings=o.settings_of(system or default_system(), settings) if settings else None,
            profile=profile,
            device=device,
            data_dir=data_dir,
            corpora=o.parse_corpora(corpus),
            seed=seed,
            **{name: value for name, value in reading.items() if name in _FOR_TEXTS},
        )
        documents, errors = found.save(out, force=force) if out else _print(found, stdout, as_json)
    if out:
        console.say(f"Saved the results for {counted(documents, 'document')} to {out}.")
    if errors:
        console.say(f"{errors:,} of {documents:,} documents failed, and have an error in place of phrases.")
        raise Exit(1)


def _dataset(name: str, reading: Given) -> "Dataset":
    """The reading options also describe a dataset of the user's own, except those that choose the texts."""
    from bench.data.cards import bundled_cards

    own = {option: value for option, value in reading.items() if option != "members"}
    return name if name in bundled_cards() else bench.dataset(name, **own)


def _print(found: "Extractions", stdout: TextIO, as_json: bool) -> tuple[int, int]:
    from bench.extraction import rows

    documents = errors = 0
    # On a terminal the results show the progress, and a bar would overwrite them.
    with progress.listening(lambda update: None) if stdout.isatty() else nullcontext():
        for row in found if as_json else found.without_offsets():
            stdout.write(rows.as_json(row) if as_json else rows.as_text(row))
            stdout.flush()
            documents += 1
            errors += row.error is not None
    return documents, errors


@contextmanager
def _results_only(as_json: bool) -> Iterator[TextIO]:
    """Yield standard output, and send what compiled code and child processes print to standard error."""
    try:
        descriptor, other = sys.stdout.fileno(), sys.stderr.fileno()
    except io.UnsupportedOperation:
        yield sys.stdout
        return
    sys.stdout.flush()
    encoding = "utf-8" if as_json else sys.stdout.encoding  # JSON is UTF-8, whatever the console uses.
    with os.fdopen(os.dup(descriptor), "w", encoding=encoding, errors="backslashreplace") as kept:
        os.dup2(other, descriptor)
        try:
            yield kept
        finally:
            sys.stdout.flush()
            os.dup2(kept.fileno(), descriptor)
