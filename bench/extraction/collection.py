"""One system's work on a whole collection: learning from it if need be, extracting, and saving."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bench.core import progress
from bench.core.documents import Document
from bench.core.errors import InputError
from bench.core.system import System
from bench.data.readers import BadRecord
from bench.extraction import pool, systems
from bench.extraction.batches import Batches, Extract, LearnsInParts, Prepare, Work, characters
from bench.extraction.inputs import Inputs, Item, Source
from bench.extraction.output import Output
from bench.extraction.rows import Extraction
from bench.io import files
from bench.io.terminal import printable
from bench.running.outside.code import is_built_in

_WORTH_WORKERS = 300_000
"""A built-in system is done with fewer characters than this before a worker would have started."""
_ERRORS_SHOWN = 10

log = logging.getLogger(__name__)


class Summary(NamedTuple):
    """The number of documents in a file that was saved, and of those that have an error."""

    documents: int
    errors: int


@dataclass(frozen=True)
class Extractions:
    """The keyphrases of a collection. The work is done as you iterate over it, or when you `save` it."""

    sources: Iterable[Source | Document]
    request: systems.Request
    system: System
    k: int | None
    jobs: int
    timeout: float
    trained: bool
    """Whether the system has learnt from a dataset."""
    unlabelled: Sequence[Source] | None
    """The text that it is yet to learn from: these files, or with none the collection. None is no text."""
    offsets: bool = True

    def __iter__(self) -> Iterator[Extraction]:
        with ExitStack() as stack:
            inputs = Inputs(self.sources, stack)
            run = _Run(self, stack)
            total = run.learn(inputs)
            for rows in run.extract(inputs, total, 0):
                yield from rows

    def without_offsets(self) -> "Extractions":
        """Return the same work without finding where the phrases stand, which is quicker."""
        return replace(self, offsets=False)

    def save(self, path: str | Path, *, force: bool = False) -> Summary:
        """Write the results to a file, or go on from where the same call was stopped.

        Args:
            path: A file whose name ends in `.csv` or `.jsonl`.
            force: Replace the file whatever it holds, and start from the first document.

        Example:
            >>> bench.extract("papers.csv", "yake").save("phrases.csv").errors
        """
        target = Path(path).expanduser()
        given = self.sources if isinstance(self.sources, Sequence) else ()
        for source in [*given, *(self.unlabelled or ())]:
            if (
                isinstance(source, Source)
                and target.exists()
                and source.path.exists()
                and target.samefile(source.path)
            ):
                raise InputError(f"{target} is one of the inputs. Choose another file for the output.")
        with ExitStack() as stack:
            output = Output(target, stack, force=force)
            inputs, run = Inputs(self.sources, stack, output.own_files), _Run(self, stack)
            total = run.learn(inputs, output.own_files)
            items = output.remaining(inputs, run.fingerprint())
            for rows in run.extract(items, total, output.documents):
                output.write(rows)
            output.finish()
            return Summary(output.documents, output.errors)


class _Run:
    """The state of one pass over `Extractions`: its workers and its temporary files."""

    def __init__(self, plan: Extractions, stack: ExitStack) -> None:
        self._plan, self._system, self._stack = plan, plan.system, stack
        self._pool = stack.enter_context(closing(pool.Pool(plan.jobs, plan.timeout)))
        self._has_learnt = plan.trained
        self._state: Callable[[], Path | None] = cache(self._save_state)

    def learn(self, inputs: Inputs, ignore: Sequence[Path] = ()) -> int | None:
        """Let the system learn from unlabelled text, and return the collection's size if that shows it."""
        plan, system, total = self._plan, self._system, 0
        if plan.unlabelled is None:
            return None
        if not plan.unlabelled:
            inputs.keep()

        def items() -> Iterator[Item]:
            nonlocal total
            for item in Inputs(plan.unlabelled, self._stack, ignore) if plan.unlabelled else inputs:
                total += 1
                advance(1)
                if isinstance(item, Item):
                    yield item
                elif plan.unlabelled:
                    log.warning(printable(f"Not learnt from: {item}"))

        with progress.activity("learning from the text") as advance:
            documents = items()
            if isinstance(system, LearnsInParts) and _keeps_fit_text(system):
                prepared = chain.from_iterable(self._do(Prepare(), documents, None))
                system.fit_prepared(part for part in prepared if part is not None)
            else:
                system.fit_text(item.document for item in documents)
            for _ in documents:  # A system may learn from a sample.
                pass
        self._has_learnt = True
        return None if plan.unlabelled else total

    def fingerprint(self) -> str | None:
        if self._has_learnt and not systems.saves_state(self._system):
            return None
        own = self._plan.request.fingerprint(self._system, self._state())
        return own and files.digest(own, self._plan.k, self._plan.offsets)

    def extract(
        self, items: Iterable[Item | BadRecord], total: int | None, done: int
    ) -> Iterator[list[Extraction]]:
        errors = 0
        with progress.activity("extracting", total, done) as advance:
            for rows in self._do(Extract(self._plan.k, self._plan.offsets), items, self._state):
                for row in rows:
                    if row.error and (errors := errors + 1) <= _ERRORS_SHOWN:
                        log.warning(printable(f"Failed on {row.id}: {row.error}"))
                yield rows
                advance(len(rows))

    def _do(
        self, work: Work, items: Iterable[Item | BadRecord], state: Callable[[], Path | None] | None
    ) -> Iterator[list[Any]]:
        """Do the work in this process or in workers, whichever the system and the input call for."""
        system, built_in = self._system, is_built_in(type(self._system))
        copyable = not self._has_learnt or systems.saves_state(system)
        # Code from outside goes to a worker even on one core, where its crash costs only one document.
        apart = copyable and not system.threaded and (self._plan.jobs > 1 or not built_in)
        rest, opening, length = iter(items), [], 0
        for item in rest if apart else ():
            opening.append(item)
            length += characters(item) + 100
            if len(opening) > 1 and (length > _WORTH_WORKERS or not built_in):
                break
        else:
            apart = False
        batches = Batches(chain(opening, rest), full=system.works_in_batches)
        if apart and (loader := pool.pack(self._plan.request.loader(system, state and state()))):
            return self._pool.map(loader, work, batches)
        return pool.in_this_process(system, work, batches)

    def _save_state(self) -> Path | None:
        if not self._has_learnt:
            return None
        folder = Path(self._stack.enter_context(TemporaryDirectory(prefix="bench-")), "model")
        self._system.save(folder)
        return folder


def _keeps_fit_text(system: System) -> bool:
    """A subclass that has its own `fit_text` must not be taught through its parent's parts."""
    owners = ({"fit_text", "fit_prepared"} & vars(cls).keys() for cls in type(system).__mro__)
    return "fit_prepared" in next(filter(None, owners))
