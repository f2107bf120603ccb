"""keyphrase-bench: run keyphrase extractors on the standard benchmarks, and score them all alike."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.api.check import check_baseline, update_baseline
    from bench.api.data import dataset, load_dataset
    from bench.api.extraction import extract
    from bench.api.reporting import compare, report
    from bench.api.running import plan, run
    from bench.api.scoring import score
    from bench.api.systems import load_system
    from bench.api.tables import scores, table
    from bench.api.tuning import tune
    from bench.core.documents import Document, Example, Keyphrase
    from bench.core.errors import BenchError, InputError, UnavailableError
    from bench.core.system import Settings, System
    from bench.core.training import LearnsFrom, Training
    from bench.extraction.rows import Extraction
    from bench.scoring.metric import Metric
    from bench.scoring.tally import ScoredDocument

# Each name loads on first use, so that `bench --help` and a system's `import bench` cost next to nothing.
_MODULES = {
    "api.check": ["check_baseline", "update_baseline"],
    "api.data": ["dataset", "load_dataset"],
    "api.reporting": ["compare", "report"],
    "api.running": ["plan", "run"],
    "api.tables": ["scores", "table"],
    "api.extraction": ["extract"],
    "extraction.rows": ["Extraction"],
    "api.tuning": ["tune"],
    "scoring.metric": ["Metric"],
    "scoring.tally": ["ScoredDocument"],
    "api.scoring": ["score"],
    "api.systems": ["load_system"],
    "core.documents": ["Document", "Example", "Keyphrase"],
    "core.errors": ["BenchError", "InputError", "UnavailableError"],
    "core.system": ["Settings", "System"],
    "core.training": ["LearnsFrom", "Training"],
}
_LAZY = {name: f"bench.{module}" for module, names in _MODULES.items() for name in names}

__all__ = [
    "BenchError",
    "Document",
    "Example",
    "Extraction",
    "InputError",
    "Keyphrase",
    "LearnsFrom",
    "Metric",
    "ScoredDocument",
    "Settings",
    "System",
    "Training",
    "UnavailableError",
    "check_baseline",
    "compare",
    "dataset",
    "extract",
    "load_dataset",
    "load_system",
    "plan",
    "report",
    "run",
    "score",
    "scores",
    "table",
    "tune",
    "update_baseline",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(_LAZY[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__
