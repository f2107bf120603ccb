"""Each language's stemmer."""

from collections.abc import Callable
from functools import cache

from bench.text import porter
from bench.text.languages import uses_porter
from bench.text.memo import Memo


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Give the function from a normalised token to its stem."""
    if uses_porter(language):
        return Memo(porter.stem).__getitem__
    from nltk.stem import SnowballStemmer

    stem = SnowballStemmer(language).stem
    # Arabic's stemmer leaves nothing of some tokens, which then stand for themselves.
    return Memo(lambda token: stem(token) or token).__getitem__
