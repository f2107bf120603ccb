"""The file that `--out` names: written as the results come, and taken up again after a kill.

Until it is complete, a file beside it says how far it has got, and from which system and documents.
"""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from bench.core.errors import InputError
from bench.data.readers import BadRecord
from bench.extraction.inputs import Inputs, Item
from bench.extraction.rows import FORMATS, Extraction
from bench.io import files
from bench.io.cache import default_root
from bench.io.streams import BLOCK

UNFINISHED = ".unfinished"
_STATE_BYTES = 512

log = logging.getLogger(__name__)


@dataclass
class _State:
    system: str | None
    """A hash of the system and its settings, or None if there is no telling that it is the same again."""
    documents: int = 0
    errors: int = 0
    length: int = 0
    read: str = ""
    written: str = ""
    """The hashes of the documents that are done, and of the first `length` bytes of the file."""


class Output:
    def __init__(self, path: Path, stack: ExitStack, *, force: bool) -> None:
        """Claim the file, which is left as it is until there are results. `stack` closes it."""
        if path.suffix.lower() not in FORMATS or path.is_dir():
            raise InputError(f"--out takes a file whose name ends in {' or '.join(FORMATS)}, not {path}.")
        self.path, self._marker = path, path.with_name(path.name + UNFINISHED)
        self._format, self._stack = FORMATS[path.suffix.lower()], stack
        self._lock()
        self._state = _State(None)
        self._earlier = None if force else self._read_state()
        self._read, self._written = hashlib.sha256(), hashlib.sha256()
        self._pending: dict[int, str] = {}
        """The hash of the documents up to each one that has been handed out and is not yet written."""
        self._files: tuple[IO[bytes], IO[bytes]] | None = None
        if not (force or self._is_ours()):
            raise InputError(
                f"{path} exists, and is not the output of `bench extract`. Choose another name, or pass "
                "--force to replace it."
            )

    @property
    def own_files(self) -> list[Path]:
        return [self.path.resolve(), self._marker.resolve()]

    @property
    def documents(self) -> int:
        return self._state.documents

    @property
    def errors(self) -> int:
        return self._state.errors

    def remaining(self, inputs: Inputs, system: str | None) -> Iterator[Item | BadRecord]:
        """Return the documents still to do, which are all unless the same work was left unfinished."""
        earlier, self._state = self._earlier, _State(system)
        if earlier:
            inputs.keep()
        items = iter(inputs)
        if earlier and system and earlier.system == system and self._still_holds(earlier, items):
            self._state = earlier
            log.info(f"Resuming {self.path} after {earlier.documents:,} documents.")
        elif earlier:
            log.warning(
                f"Starting {self.path} again, because the system, its input or the file may have changed."
            )
            self._read, self._written, items = hashlib.sha256(), hashlib.sha256(), iter(inputs)
        return self._noting(items, self._state.documents)

    def write(self, rows: Sequence[Extraction]) -> None:
        file, marker = self._files or self._open()
        content, state = "".join(map(self._format.render, rows)).encode(), self._state
        file.write(content)
        file.flush()
        self._written.update(content)
        for row in rows:
            state.read = self._pending.pop(state.documents)
            state.documents += 1
            state.errors += row.error is not None
        state.length, state.written = file.tell(), self._written.hexdigest()
        # One small write in place is whole or absent whenever the process is killed.
        marker.seek(0)
        marker.write(json.dumps(asdict(state)).encode().ljust(_STATE_BYTES))
        marker.flush()

    def finish(self) -> None:
        for file in self._files or self._open():
            file.close()
        self._marker.unlink(missing_ok=True)

    def _open(self) -> tuple[IO[bytes], IO[bytes]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self._state.length and not self._earlier and self.path.exists() and self.path.stat().st_size:
            log.warning(f"Replacing {self.path}.")
        self._marker.touch()
        marker = self._stack.enter_context(self._marker.open("r+b"))
        file = self._stack.enter_context(self.path.open("ab"))
        file.truncate(self._state.length)
        file.seek(self._state.length)
        if not self._state.length:
            file.write(self._format.header.encode())
            self._written.update(self._format.header.encode())
        self._files = file, marker
        return self._files

    def _noting(self, items: Iterable[Item | BadRecord], first: int) -> Iterator[Item | BadRecord]:
        for number, item in enumerate(items, first):
            self._read.update(_identity(item))
            self._pending[number] = self._read.hexdigest()
            yield item

    def _still_holds(self, earlier: _State, items: Iterator[Item | BadRecord]) -> bool:
        """Pass over the documents that are done, and tell whether they and their results are unchanged."""
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            while block := file.read(min(BLOCK, earlier.length - file.tell())):
                self._written.update(block)
        for item in islice(items, earlier.documents):
            self._read.update(_identity(item))
        return (self._read.hexdigest(), self._written.hexdigest()) == (earlier.read, earlier.written)

    def _read_state(self) -> _State | None:
        with suppress(OSError, ValueError, TypeError):
            return _State(**json.loads(self._marker.read_bytes()))
        return None

    def _is_ours(self) -> bool:
        if not self.path.exists():
            return True
        with self.path.open("rb") as file:
            opening = file.readline(BLOCK)
        return not opening or bool(self._format.opening.match(opening))

    def _lock(self) -> None:
        folder = default_root() / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._stack.enter_context(FileLock(folder / files.digest(str(self.path.resolve())), timeout=0))
        except Timeout:
            raise InputError(f"Another `bench extract` is writing {self.path}.") from None


def _identity(item: Item | BadRecord) -> bytes:
    parts = item if isinstance(item, BadRecord) else (item.document.id, *(own for _, own in item.passages))
    return "".join(f"{len(part)}:{part}" for part in parts).encode(errors="surrogatepass")
