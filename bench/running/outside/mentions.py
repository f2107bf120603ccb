"""Finding the files and folders that a system's code names, for those that only a compiled library opens."""

import dis
import os
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from types import CodeType

_USES = ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD", "IMPORT_NAME", "IMPORT_FROM")
_LONGEST = 300
_MOST_PARTS = 3
"""A path may be joined from this many constants in a row, as in `HERE / "models" / "words.bin"`."""
_NOT_DATA = (".py", ".log", ".out", ".md", ".tex", ".pdf", ".png", "results", "reports", "logs", "cache")
"""Code that names one of these writes it, imports it, or means an ordinary word."""


class Mentions:
    """The strings of a system's code that could be paths, and the names that the code uses."""

    def __init__(self) -> None:
        self.used_names: set[str] = set()
        self._scanned: set[CodeType] = set()
        self._unused: dict[str, list[tuple[str, Path]]] = {}
        """Constants that a module only assigns to a name. They count once some code uses that name."""

    def scan(self, code: CodeType, strings: Iterable[str]) -> Iterator[str]:
        """Yield the existing paths that `code` or `strings` name, from here or from the code's folder."""
        folder = Path(code.co_filename).absolute().parent
        found = [(string, folder) for string in strings]
        for own in set(code_objects(code)) - self._scanned:
            self._scanned.add(own)
            steps = list(dis.get_instructions(own))
            self.used_names.update(str(step.argval) for step in steps if step.opname in _USES)
            assigned = {
                first.offset: second.argval
                for first, second in pairwise(steps)
                if own.co_name == "<module>" and (first.opname, second.opname) == ("LOAD_CONST", "STORE_NAME")
            }
            constants = [
                step for step in steps if step.opname == "LOAD_CONST" and _could_be_path(step.argval)
            ]
            parts = [step.argval for step in constants if step.offset not in assigned]
            found += [
                ("/".join(parts[at : at + 1 + more]), folder)
                for at in range(len(parts))
                for more in range(_MOST_PARTS)
            ]
            for step in constants:
                if step.offset in assigned:
                    self._unused.setdefault(assigned[step.offset], []).append((step.argval, folder))
        for name in self._unused.keys() & self.used_names:
            found += self._unused.pop(name)
        for string, beside in sorted(set(found)):
            if _could_be_path(string) and string.strip("./~ ") and not string.rstrip("/").endswith(_NOT_DATA):
                yield from filter(os.path.exists, (os.path.expanduser(string), str(beside / string)))  # noqa: PTH111


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object and those of all the functions and classes within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def _could_be_path(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < _LONGEST and value.isprintable()
