"""The inputs of an outside system: their names, which hold no absolute path, and their present values.

An input is named `KIND:WHAT`. The kinds are `file` (its content), `folder` (the names in it), `exists`,
`package` (its version) and `variable` (of the environment).
"""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from bench.core import plugins
from bench.core.errors import BenchError
from bench.io import files
from bench.io.cache import Cache

MISSING = "missing"
_SYSTEM, _WORKING, _HOME, _ELSEWHERE = "<system>", ".", "~", "<elsewhere>"


@dataclass(frozen=True)
class Inputs:
    """Names paths from the system's folder, the working folder or the home folder."""

    system_folder: Path | None
    working_folder: Path
    cache: Cache
    """It remembers where any other file lies. On a machine that does not know, that file is missing."""

    def name(self, given: str) -> str:
        """Name a path as the system gave it. A relative one stays so, to be found from any working folder."""
        path = Path(os.path.abspath(given))  # noqa: PTH100 (a link is to be followed anew on each check)
        if not Path(given).is_absolute() and Path.cwd() == self.working_folder:
            return f"{_WORKING}/{Path(os.path.relpath(path, self.working_folder)).as_posix()}"
        for anchor, folder in self._anchors().items():
            if folder != folder.parent and path.is_relative_to(folder):
                return f"{anchor}/{path.relative_to(folder).as_posix()}"
        name = f"{_ELSEWHERE}/{files.digest(str(path))}/{path.name}"
        if not (place := self.cache.path("places", name)).exists():
            files.write_json(place, str(path))
        return name

    def value(self, name: str) -> str:
        """Give an input's value now: a hash, a version, or `MISSING`."""
        kind, _, what = name.partition(":")
        if kind == "package":
            return package_version(what) or MISSING
        if kind == "variable":
            return variable_value(os.environ.get(what))
        try:
            path = self._path(what)
            if kind == "exists":
                return "yes" if path.exists() else MISSING
            if kind == "folder":
                return files.digest(sorted({member.name for member in path.iterdir()} - {"__pycache__"}))
            if source := plugins.pinned.get(str(path)):
                return hashlib.sha256(source).hexdigest()[:16]
            return self.cache.digest(path) if path.is_file() else MISSING
        except (OSError, ValueError, KeyError):
            return MISSING

    def changed(self, recorded: Mapping[str, str]) -> str | None:
        """Name the first input that is no longer as it was recorded, if there is one."""
        return next((name for name, value in recorded.items() if self.value(name) != value), None)

    def _anchors(self) -> dict[str, Path]:
        anchors = {_SYSTEM: self.system_folder, _WORKING: self.working_folder, _HOME: Path.home()}
        return {anchor: folder for anchor, folder in anchors.items() if folder}

    def _path(self, name: str) -> Path:
        anchor, _, rest = name.partition("/")
        if anchor == _ELSEWHERE:
            return Path(files.read_json(self.cache.path("places", name)))
        return self._anchors()[anchor] / rest


def changed_meanwhile(name: str) -> BenchError:
    return BenchError(f"{name.partition(':')[2]} changed while the system was using it. Run it again.")


def variable_value(value: str | None) -> str:
    return MISSING if value is None else files.digest(value)


def package_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def distributions_of(module: str) -> list[str]:
    """Name the installed distributions that provide a top-level module."""
    return [module] if package_version(module) else _providers().get(module, [])


@cache
def _providers() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
