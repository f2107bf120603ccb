"""The inputs of an outside system: their names, which hold no absolute path, and their present values.

An input is named `KIND:WHAT`. The kinds are `file` (its content), `tree` (the content of all the files in a
folder), `folder` (the names in it), `glob` (a pattern's matches), `exists`, `package` (its version) and
`variable` (of the environment).
"""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

from bench.core import plugins
from bench.core.errors import BenchError
from bench.core.secrets import is_secret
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
    _elsewhere: dict[str, Path] = field(default_factory=dict)

    def name(self, given: str) -> str:
        """Name a path as the system gave it. A relative one stays so, to be found from any working folder."""
        path = Path(os.path.abspath(given))  # noqa: PTH100 (a link is to be followed anew on each check)
        if not Path(given).is_absolute() and Path.cwd() == self.working_folder:
            return f"{_WORKING}/{Path(os.path.relpath(path, self.working_folder)).as_posix()}"
        for anchor, folder in self._anchors().items():
            if folder != folder.parent and path.is_relative_to(folder):
                return f"{anchor}/{path.relative_to(folder).as_posix()}"
        name = f"{_ELSEWHERE}/{files.digest(str(path))}/{path.name}"
        if self._elsewhere.setdefault(name, path) is path:
            with suppress(OSError):  # Later runs then take the file for missing, and compute again.
                files.write_json(self.cache.path("places", name), str(path))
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
            if kind == "tree":
                return self.cache.digest(path) if path.is_dir() else MISSING
            if kind == "glob":
                root = next(parent for parent in path.parents if parent.is_dir())
                return files.digest(
                    sorted(own.relative_to(root).as_posix() for own in root.glob(str(path.relative_to(root))))
                )
            if kind == "file" and ".env" in (path.suffix, path.stem):
                lines = (
                    line.removeprefix("export ").partition("=")
                    for line in path.read_text("latin-1").splitlines()
                )
                return files.digest(
                    [line for line in lines if not is_secret(line[0].strip(), line[2], surely=True)]
                )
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
            return self._elsewhere.get(name) or Path(files.read_json(self.cache.path("places", name)))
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
