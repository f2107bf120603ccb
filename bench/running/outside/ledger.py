"""The inputs that a task has read so far, and the logs that tie them to work which is kept in the cache."""

import json
from contextlib import suppress
from pathlib import Path
from typing import IO

from bench.running.outside.inputs import Inputs

UNTRACED = "untraced"
"""The name under which a ledger says that the system depends on something that cannot be checked."""
LOG = "inputs.jsonl"


class Ledger:
    """A log has a line for each change: an input's name, and its value or null once it is no input."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.values: dict[str, str] = {}
        self._logs: list[IO[str]] = []

    def record(self, name: str, value: str) -> None:
        if self.values.get(name) != value:
            self.values[name] = value
            self._log(name, value)

    def record_once(self, name: str) -> None:
        """Record an input's present value, unless it has been read before."""
        if name not in self.values:
            self.record(name, self.inputs.value(name))

    def drop(self, name: str) -> bool:
        """Forget an input, and say whether it was one."""
        if known := name in self.values:
            del self.values[name]
            self._log(name, None)
        return known

    def adopt(self, log: Path, *, unfinished: bool) -> bool:
        """Take over the inputs of earlier work if they are all unchanged, and say whether they are.

        `unfinished` work goes on whatever it depended on that cannot be checked, as it would have without
        a break, and whichever paths have appeared since.
        """
        if not log.exists():
            return False
        recorded = {}
        for line in log.read_text("utf-8").splitlines():
            with suppress(ValueError):  # A kill may have cut a line short.
                name, value = json.loads(line)
                recorded[name] = value
        kept = {n: v for n, v in recorded.items() if v and not (unfinished and n.startswith("exists:"))}
        if self.inputs.changed({n: v for n, v in kept.items() if not (unfinished and n == UNTRACED)}):
            return False
        for name, value in kept.items():
            self.record(name, self.values.get(name, value))
        return True

    def keep_log(self, log: Path) -> None:
        """Append the inputs so far to a log, and from now on each change."""
        file = log.open("a", encoding="utf-8", buffering=1)
        file.write("\n" + self.as_log())
        self._logs.append(file)

    def as_log(self) -> str:
        return "".join(json.dumps(entry) + "\n" for entry in self.values.items())

    def _log(self, name: str, value: str | None) -> None:
        for log in self._logs:
            log.write(json.dumps([name, value]) + "\n")
