"""Finding the files that a piece of code names, for those that only a compiled library opens."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType

_LONGEST = 300
_MOST_PARTS = 3
"""A path may be joined from this many constants in a row, as in `HERE / "models" / "words.bin"`."""


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object and those of all the functions and classes within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def mentioned_files(code: CodeType, strings: Iterable[str]) -> Iterator[str]:
    """Yield the existing files that its constants or `strings` name, from here or from its own folder."""
    names = set(filter(_could_be_path, strings))
    for own in code_objects(code):
        parts = list(filter(_could_be_path, own.co_consts))
        names.update(
            "/".join(parts[at : at + 1 + more]) for at in range(len(parts)) for more in range(_MOST_PARTS)
        )
    for name in sorted(names):
        for path in (os.path.expanduser(name), str(Path(code.co_filename).absolute().parent / name)):  # noqa: PTH111
            if os.path.isfile(path) and not path.endswith(".py"):  # noqa: PTH113 (it never raises)
                yield path


def _could_be_path(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < _LONGEST and value.isprintable()
