"""Turning stemmed or masked predictions back into words, so that the one matching rule holds for them."""

import logging
from collections.abc import Sequence
from itertools import chain, islice

from bench import text
from bench.core.documents import Example
from bench.data import stemming
from bench.text.rules import MASK

_ENDINGS = ("", "e", "s", "es", "en", "a", "o")

log = logging.getLogger(__name__)


def respell(lists: Sequence[list[str]], examples: Sequence[Example], *, stemmed: bool) -> list[list[str]]:
    """Undo stemming, if it is declared or plain to see, and fill in the numbers that `<digit>` hides."""
    pairs = list(zip(lists, examples, strict=False))
    sample = islice(((example.document, phrases) for phrases, example in pairs if phrases), stemming.SAMPLE)
    if not stemmed and stemming.looks_stemmed(sample, examples[0].language):
        log.warning("The predictions are stemmed already, so they are read as with --stemmed-predictions.")
        stemmed = True
    if stemmed:
        pairs = [(_unstemmed(phrases, example), example) for phrases, example in pairs]
    respelt, unmatched = [], 0
    for phrases, example in pairs:
        if any(MASK in phrase for phrase in phrases):
            phrases = [text.unmask(phrase, example.document.text, example.language) for phrase in phrases]
            unmatched += sum(MASK in phrase for phrase in phrases)
        respelt.append(phrases)
    if unmatched and not any(MASK in part for example in examples for part in example.document.original):
        log.warning(
            f"{unmatched:,} predictions have {MASK} for a number that their document does not supply. The "
            "dataset's numbers are not masked, so these match nothing."
        )
    return respelt


def _unstemmed(phrases: Sequence[str], example: Example) -> list[str]:
    """Put a word that has each stem in its place: the document's own where it has one."""
    language, known = example.language, chain([example.document.text], *example.gold)
    words: dict[str, str] = {}
    for word in dict.fromkeys(chain.from_iterable(map(text.tokens, known))):
        words.setdefault(text.key(word, language), word)

    def word_for(stem: str) -> str:
        guesses = (stem + ending for ending in _ENDINGS)
        return words.get(stem) or next((word for word in guesses if text.key(word, language) == stem), stem)

    return [
        f" {MASK} ".join(" ".join(map(word_for, text.tokens(part))) for part in phrase.split(MASK)).strip()
        for phrase in phrases
    ]
