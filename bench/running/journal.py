"""What a worker writes down as it goes, so that its death or a failure loses no answer."""

import json
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.running.outside.tracing import Tracer

Line = dict[str, Any]
_RANGE = struct.Struct("qq")


class Answers:
    """The lines of the documents that a task has had answered, in this attempt or an earlier one."""

    def __init__(self, folder: Path | None, tracer: Tracer | None) -> None:
        """With no `folder` they are only held in memory."""
        self.lines: dict[str, Line] = {}
        self._tracer, self._file = tracer, None
        if folder is None:
            return
        folder.mkdir(parents=True, exist_ok=True)
        if tracer:
            tracer.resume_in(folder)
        self._file = (folder / "lines.jsonl").open("ab+", buffering=0)
        self._file.seek(0)
        for written in self._file.read().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # A kill may have cut a line short.
                line = json.loads(written)
                self.lines[line["id"]] = line
        self._file.write(b"\n")

    def add(self, lines: Sequence[Line]) -> None:
        self.lines |= {line["id"]: line for line in lines}
        if self._tracer:
            self._tracer.check_unchanged()
        if self._file:
            self._file.write("".join(json.dumps(line) + "\n" for line in lines).encode())

    def close(self) -> None:
        if self._file:
            self._file.close()


@dataclass(frozen=True)
class InHand:
    """A file that says which documents a worker is asking about, for when it dies with them."""

    path: Path

    @contextmanager
    def writing(self) -> Iterator[Callable[[Sequence[int]], None]]:
        def note(indices: Sequence[int]) -> None:
            file.seek(0)
            file.write(_RANGE.pack(indices[0], indices[-1] + 1))

        try:
            with self.path.open("wb", buffering=0) as file:
                yield note
        finally:
            self.path.unlink(missing_ok=True)

    def take(self) -> range:
        content = self.path.read_bytes() if self.path.exists() else b""
        self.path.unlink(missing_ok=True)
        return range(*_RANGE.unpack(content)) if content else range(0)
