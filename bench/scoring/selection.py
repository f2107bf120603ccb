"""Finding metrics: by name, as an entry point, as `path/to/file.py:Class`, or as a class."""

import pkgutil
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from bench.core import labels
from bench.core.errors import BenchError, InputError, unknown
from bench.core.plugins import load_member
from bench.core.secrets import public_json
from bench.scoring import metrics as built_in
from bench.scoring.metric import Metric

ENTRY_POINTS = "bench.metrics"
Metrics = str | type[Metric] | Metric | Iterable[str | type[Metric] | Metric]


def at_cutoffs(cutoffs: Iterable[int | str]) -> list[str]:
    """Name precision, recall and F1 at each cut-off."""
    return [f"{measure}@{str(cutoff).strip()}" for cutoff in cutoffs for measure in ("P", "R", "F1")]


DEFAULT_METRICS = (*at_cutoffs([5, 10, 15, "M", "O"]), "F1@T")


def find_metrics(metrics: Metrics | None = None) -> list[Metric]:
    """Resolve a list, or names with commas between them, in the order given. None is the default set."""
    if isinstance(metrics, str):
        metrics = labels.split_commas(metrics)
    listed = DEFAULT_METRICS if metrics is None else metrics
    found: dict[str, Metric] = {}
    for metric in map(find_metric, [listed] if isinstance(listed, type | Metric) else listed):
        earlier = found.setdefault(metric.name, metric)
        if (type(earlier), earlier.settings) != (type(metric), metric.settings):
            raise InputError(f"Two metrics are called {metric.name!r}. Rename one of them.")
    if not found:
        raise InputError("No metrics were named. `bench list` shows what there is.")
    return list(found.values())


def find_metric(metric: str | type[Metric] | Metric) -> Metric:
    """Resolve `MEASURE[@CUTOFF][[SETTING=VALUE,...]]`, a class or an instance, and fetch what it needs."""
    if isinstance(metric, Metric) and metric.measure:
        return metric
    if isinstance(metric, str):
        name, settings = labels.parse(metric.strip())
        # A file's path may hold an "@" of its own.
        folder, separator, last = name.rpartition(".py:")
        reference, at, cutoff = last.partition("@")
        measure, cls = _find_class(folder + separator + reference.strip())
        return _named(cls(**settings), measure, cutoff if at else None)
    cls = _checked(type(metric) if isinstance(metric, Metric) else metric, repr(metric))
    return _named(metric if isinstance(metric, Metric) else cls(), _own_name(cls), None)


def with_cutoff(metric: Metric, cutoff: str | None) -> Metric:
    """Make the same metric at another cut-off, if one is given."""
    return _named(copy(metric), metric.measure, cutoff) if cutoff else metric


def describe_metrics() -> dict[str, str]:
    """Give each installed metric's name, as it is written, and the first line of its description."""
    classes = _built_in() | {entry.name: None for entry in entry_points(group=ENTRY_POINTS)}
    return {
        name if cls is None or cls.default_cutoff else f"{name}@k": (
            (cls.__doc__ or "").partition("\n")[0] if cls else "From an installed package."
        )
        for name, cls in classes.items()
    }


def is_built_in(metric: Metric) -> bool:
    return type(metric) in _built_in().values()


@cache
def _built_in() -> dict[str, type[Metric]]:
    def classes() -> Iterator[type[Metric]]:
        for info in pkgutil.iter_modules(built_in.__path__):
            members = vars(import_module(f"{built_in.__name__}.{info.name}")).values()
            yield from (cls for cls in members if isinstance(cls, type) and issubclass(cls, Metric))

    return {name: cls for cls in classes() for name in cls.names}


def _find_class(reference: str) -> tuple[str, type[Metric]]:
    path, _, member = reference.rpartition(":")
    if reference.endswith(".py"):
        raise InputError(f"Name the class too, as in {reference}:MyMetric.")
    if path.endswith(".py"):
        cls = _checked(load_member(Path(path), member), reference)
        return _own_name(cls), cls
    for name, cls in _built_in().items():
        if name.lower() == reference.lower():
            return name, cls
    installed = entry_points(group=ENTRY_POINTS)
    for entry in installed.select(name=reference):
        try:
            loaded = entry.load()
        except Exception as error:
            raise BenchError(
                f"The metric {reference} could not be imported: {type(error).__name__}: {error}"
            ) from error
        return reference, _checked(loaded, reference)
    raise unknown("metric", reference, describe_metrics())


def _checked(cls: object, reference: str) -> type[Metric]:
    if not (isinstance(cls, type) and issubclass(cls, Metric)):
        raise InputError(f"{reference} is not a subclass of bench.Metric.")
    if cls.score is Metric.score and cls.statistics is Metric.statistics:
        raise InputError(f"{cls.__name__} has to define score(self, document).")
    return cls


def _own_name(cls: type[Metric]) -> str:
    name = vars(cls).get("name") or next(iter(cls.names), cls.__name__)
    if any(name.lower() == taken.lower() and cls is not other for taken, other in _built_in().items()):
        raise InputError(f"{name!r} is a built-in metric. Give your class another `name`.")
    return name


def _named(metric: Metric, measure: str, written: str | None) -> Metric:
    cutoff = metric.default_cutoff if written is None else written.strip().upper()
    if cutoff is None:
        raise InputError(f"{measure} needs a cut-off, as in {measure}@10.")
    if cutoff.isdecimal() and len(cutoff) < 10 and int(cutoff) > 0:
        cutoff = str(int(cutoff))
    elif cutoff not in metric.letter_cutoffs:
        choices = " or ".join(["a positive whole number", *metric.letter_cutoffs])
        raise InputError(f"A cut-off of {measure} is {choices}, not {cutoff!r}.")
    defaults = dict(type(metric).settings)
    changed = {
        name: value
        for name, value in public_json(metric.settings).items()
        if getattr(metric.settings, name) != defaults[name]
    }
    name = labels.spell(measure if written is None else f"{measure}@{cutoff}", changed)
    metric.measure, metric.cutoff, metric.name = measure, cutoff, name
    metric.require()
    return metric
