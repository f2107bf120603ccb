"""keyphrase-bench: run keyphrase extractors on the standard benchmarks, and score them all alike."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bench.documents import Document, Example, Keyphrase
from bench.errors import BenchError, InputError, UnavailableError
from bench.system import Settings, System
from bench.training import Training

if TYPE_CHECKING:
    from bench.api import compare, dataset, load_dataset, load_system, report, run, score
    from bench.check import check_baseline, update_baseline

# These load on first use, so that a system's `import bench` costs next to nothing.
_LAZY = dict.fromkeys(
    ["compare", "dataset", "load_dataset", "load_system", "report", "run", "score"], "bench.api"
)
_LAZY |= dict.fromkeys(["check_baseline", "update_baseline"], "bench.check")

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
    return getattr(import_module(_LAZY[name]), name)
