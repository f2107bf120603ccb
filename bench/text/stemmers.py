"""NLTK's stemmers."""

import builtins
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from bench.text.languages import uses_porter
from bench.text.memo import Memo

_INFLECTED_FORMS = 1 << 18
"""A thousand Russian articles have more word forms than a memo usually keeps, and each is slow to stem."""


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Give the function from a normalised token to its stem."""
    if uses_porter(language):
        return Memo(_private_module("nltk.stem.porter").PorterStemmer().stem).__getitem__
    from nltk.stem import SnowballStemmer

    stem = SnowballStemmer(language).stem
    # Arabic's stemmer leaves nothing of some tokens, which then stand for themselves.
    return Memo(lambda token: stem(token) or token, _INFLECTED_FORMS).__getitem__


@cache
def _private_module(name: str) -> Any:
    """Run one of NLTK's modules without its packages, and without entering it in `sys.modules`.

    NLTK's `__init__` imports SciPy and scikit-learn, which would cost every command and every worker a second
    and 120 MB.
    """
    package: Any = find_spec("nltk")
    spec: Any = spec_from_file_location(
        name, Path(package.origin).parents[1] / f"{name.replace('.', '/')}.py"
    )
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _private_import}
    spec.loader.exec_module(module)
    return module


def _private_import(
    name: str, outer: Any = None, inner: Any = None, members: Sequence[str] = (), level: int = 0
) -> Any:
    if name == "nltk":
        return SimpleNamespace(**{member: _private_module(f"nltk.{member}") for member in members})
    return (
        _private_module(name) if name.startswith("nltk.") else __import__(name, outer, inner, members, level)
    )
