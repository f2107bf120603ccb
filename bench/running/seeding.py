"""Seeding the global generators of `random`, NumPy and torch, which ordinary training code draws from."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the generators for a block, and give the caller's states back afterwards.

    torch takes seconds to import, so if it is not loaded, it is seeded only when the block imports it.
    """
    torch, finder = sys.modules.get("torch"), _SeedTorchOnImport(seed)
    states = random.getstate(), np.random.get_state(), torch.get_rng_state() if torch else None
    random.seed(seed)
    np.random.seed(seed)
    if torch:
        torch.manual_seed(seed)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])


class _SeedTorchOnImport:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                # If the import used up random numbers, it would matter whether torch was loaded before.
                states = random.getstate(), np.random.get_state()
                execute(module)
                random.setstate(states[0])
                np.random.set_state(states[1])
                module.manual_seed(self._seed)

            loader.exec_module = execute_and_seed
        return spec
