"""TNT-KID's input: lower-cased words with an end marker after each sentence, as pieces."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...common import pos
from ...common.words import Token
from ..batching import NO_WORD, Ints
from ..vocabulary import EOS, Vocabulary

END_OF_SENTENCE = "<eos>"
"""No token is spelled like this, because `<` is always a token of its own."""
_POS_IDS = {tag: index for index, tag in enumerate(pos.TAGS, 1)}


def marked_words(tokens: Sequence[Token], *, tagged: bool) -> tuple[list[str], Ints, Ints]:
    """Return the words and end markers in order, their parts of speech, and their tokens or NO_WORD."""
    ends = [
        index + 1 for index, token in enumerate(tokens) if token.ends_sentence or index == len(tokens) - 1
    ]
    owners = np.insert(np.arange(len(tokens)), np.array(ends, dtype=np.int64), NO_WORD)
    words = [END_OF_SENTENCE if owner == NO_WORD else tokens[owner].normal for owner in owners.tolist()]
    parts = np.zeros_like(owners)
    if tagged:
        parts[owners != NO_WORD] = [_POS_IDS[tag] for tag in pos.tag(tokens)]
    return words, parts, owners


def word_pieces(words: Sequence[str], vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    """Return the ids of all the words' pieces, and the number of pieces in each word."""
    pieces = [(EOS,) if word == END_OF_SENTENCE else vocabulary.ids(word) for word in words]
    return np.fromiter(chain.from_iterable(pieces), np.int64), np.fromiter(map(len, pieces), np.int64)
