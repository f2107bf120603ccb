"""keyphrase-bench: run keyphrase extractors on the standard benchmarks, and score them all alike."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.api import compare, dataset, load_dataset, load_system, report, run, score
    from bench.check import check_baseline, update_baseline
    from bench.documents import Document, Example, Keyphrase
    from bench.errors import BenchError, InputError, UnavailableError
    from bench.system import Settings, System
    from bench.training import Training

# Each name loads on first use, so that `bench --help` and a system's `import bench` cost next to nothing.
_MODULES = {
    "api": ["compare", "dataset", "load_dataset", "load_system", "report", "run", "score"],
    "check": ["check_baseline", "update_baseline"],
    "documents": ["Document", "Example", "Keyphrase"],
    "errors": ["BenchError", "InputError", "UnavailableError"],
    "system": ["Settings", "System"],
    "training": ["Training"],
}
_LAZY = {name: f"bench.{module}" for module, names in _MODULES.items() for name in names}

__all__ = [
    "BenchError",
    "Document",
    "Example",
    "InputError",
    "Keyphrase",
    "Settings",
    "System",
    "Training",
    "UnavailableError",
    "check_baseline",
    "compare",
    "dataset",
    "load_dataset",
    "load_system",
    "report",
    "run",
    "score",
    "update_baseline",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(_LAZY[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__
