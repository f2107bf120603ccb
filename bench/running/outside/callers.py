"""Telling from the stack on whose behalf a file or a connection is being opened."""

import os
import sys
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from types import CodeType

from bench.core.locations import owner

_HERE = str(Path(__file__).parent)
_DATA, _API = (f"{Path(__file__).parents[2] / name}{os.sep}" for name in ("data", "api"))


def is_user() -> bool:
    """Tell whether a user's code asked, directly or through the standard library, but not by an import."""
    for code in _stack():
        if "importlib" in code.co_filename or owner(code.co_filename) != "python":
            return owner(code.co_filename) == "user"
    return False


def is_library() -> bool:
    return next((own for code in _stack() if (own := owner(code.co_filename)) != "python"), None) == "library"


def is_within(package: str) -> bool:
    return any(package in Path(code.co_filename).parts for code in _stack())


def is_glob() -> bool:
    calls = takewhile(lambda code: owner(code.co_filename) == "python", _stack())
    return any("glob" in code.co_name for code in calls)


def is_users_lookup() -> bool:
    """Tell whether a user's code asked for one environment variable, rather than copying them all."""
    direct = (code for code in _stack() if code.co_name not in ("get", "getenv", "__contains__"))
    return owner(next(direct).co_filename) == "user"


def is_training_data() -> bool:
    """Tell whether the harness is streaming a split or a corpus, which the key covers."""
    callers = [
        code.co_filename for code in takewhile(lambda code: owner(code.co_filename) != "user", _stack())
    ]
    return any(file.startswith(_DATA) for file in callers) and not any(f.startswith(_API) for f in callers)


def is_hub_download() -> bool:
    hub = [code.co_filename for code in _stack() if "huggingface_hub" in code.co_filename]
    return bool(hub) and not any("inference" in file for file in hub)


def _stack() -> Iterator[CodeType]:
    """Yield the code of each caller, innermost first, without the tracer's own."""
    frame = sys._getframe().f_back
    while frame:
        if not frame.f_code.co_filename.startswith(_HERE):
            yield frame.f_code
        frame = frame.f_back
