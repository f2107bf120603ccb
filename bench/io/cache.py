"""The cache of trained models and other shared work. It lives outside any results folder."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from bench.io import files


def default_root() -> Path:
    return Path(os.environ.get("BENCH_CACHE_DIR") or user_cache_path("keyphrase-bench")).absolute()


@dataclass(frozen=True)
class Cache:
    root: Path

    def path(self, kind: str, key: object) -> Path:
        """Where an entry is, or will be. `key` is any JSON value that covers all the entry depends on."""
        return self.root / kind / files.digest(key)

    def get(self, kind: str, key: object, build: Callable[[Path, Path], object]) -> Path:
        """The entry's folder, made by `build(folder, scratch)` unless it exists.

        One process builds while any others wait. `scratch` survives a kill, so that the next attempt
        can resume from it, and is removed once the entry is whole.
        """
        from filelock import FileLock

        entry = self.path(kind, key)
        if entry.is_dir():
            return entry
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if not entry.is_dir():
                scratch = entry.with_suffix(".scratch")
                scratch.mkdir(exist_ok=True)
                for abandoned in entry.parent.glob(f"{files.TEMPORARY}*-{entry.name}"):
                    shutil.rmtree(abandoned)
                with files.atomic(entry) as draft:
                    draft.mkdir()
                    build(draft, scratch)
                shutil.rmtree(scratch)
        return entry
