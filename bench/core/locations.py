"""Telling a user's own files from those of Python, of installed libraries and of this package."""

import os
import sysconfig
from functools import cache
from pathlib import Path
from typing import Literal

Owner = Literal["python", "library", "bench", "user"]

_PACKAGE = Path(__file__).parents[1]
# In a checkout, the built-in systems and datasets lie beside the package.
_OURS = tuple(f"{path}{os.sep}" for path in (_PACKAGE, *map(_PACKAGE.with_name, ("systems", "datasets"))))
_PYTHON = (
    *(f"{sysconfig.get_path(name)}{os.sep}" for name in ("stdlib", "platstdlib")),
    str(
        Path(sysconfig.get_path("stdlib")).with_name(
            f"python{sysconfig.get_config_var('py_version_nodot')}.zip"
        )
    ),
)
_LIBRARIES = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


@cache
def owner(file: str) -> Owner:
    """Say whose file this is, given an absolute path or the file name of a code object."""
    installed = any(folder in file for folder in _LIBRARIES)
    if file.startswith(_OURS[:1] if installed else _OURS):
        return "bench"
    if installed:
        return "library"
    return "python" if file.startswith((*_PYTHON, "<frozen")) else "user"


def module_owner(module: object) -> Owner:
    """Say whose module this is. A script or a notebook is the user's, wherever it lies."""
    members = getattr(module, "__dict__", {})
    if members.get("__name__") == "__main__":
        return "user"
    file = members.get("__file__") or next(iter(members.get("__path__", ())), None)
    if file is None:
        return "python" if members.get("__spec__") else "user"
    return owner(str(file))
