"""NLTK's stemmers."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec, module_from_spec

from bench.text.languages import ENGLISH


def stemmer(language: str) -> Callable[[str], str]:
    if language == ENGLISH:
        return _porter()().stem
    from nltk.stem import SnowballStemmer

    return SnowballStemmer(language).stem


def _porter() -> type:
    """Porter's class, from its own module alone.

    NLTK's `__init__` imports SciPy and scikit-learn, which would cost every command and every worker a second
    and 120 MB. So its packages are set up without being run, and forgotten again afterwards.
    """
    if "nltk" in sys.modules:
        return import_module("nltk.stem.porter").PorterStemmer
    try:
        for package in ("nltk", "nltk.stem"):
            spec = find_spec(package)
            assert spec is not None
            sys.modules[package] = module_from_spec(spec)
        return import_module("nltk.stem.porter").PorterStemmer
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]
