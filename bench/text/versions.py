"""The keys of earlier versions of the matching rule, under which stored results keep their gold."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

from bench.core.errors import InputError
from bench.text import keys
from bench.text.languages import ENGLISH
from bench.text.stemmers import stemmer

_TOKEN_1 = regex.compile(rf"[\p{{L}}\p{{N}}\p{{M}}]+(?:\+\+|\#)?|[^{keys.SEPARATORS}]")


def key_function(version: int) -> Callable[[str, str], str]:
    """Give the function from a phrase and its language to its key, under a version of the matching rule."""
    if version == keys.VERSION:
        return keys.key
    if version == 1:
        return _key_1
    raise InputError(
        f"These results use version {version} of the matching rule, and this release knows only versions "
        f"up to {keys.VERSION}. Upgrade keyphrase-bench."
    )


@lru_cache(maxsize=1 << 16)
def _key_1(phrase: str, language: str = ENGLISH) -> str:
    """Version 1 cleaned nothing, and took a run of Chinese characters for one word."""
    normal = unicodedata.normalize("NFKC", phrase).lower().replace("’", "'")
    return " ".join(map(stemmer(language), _TOKEN_1.findall(normal)))
