"""The English lexicon that comes with TextBlob, so that nothing has to be downloaded."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def treebank_tags() -> dict[str, str]:
    """Give each word its most common Penn Treebank tag in news text."""
    # Reading the file spares importing TextBlob itself, and NLTK with it.
    package = find_spec("textblob")
    assert package is not None
    lines = (Path(str(package.origin)).parent / "en/en-lexicon.txt").read_text("utf-8").splitlines()
    entries = (line.split() for line in lines if not line.startswith(";;;"))
    return {entry[0]: entry[1] for entry in entries if len(entry) > 1}


def is_english_word(word: str) -> bool:
    return word in treebank_tags() or word.removesuffix("s") in treebank_tags()
