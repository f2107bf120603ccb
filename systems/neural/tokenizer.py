"""A pretrained model's tokeniser, applied to each word by itself so that no piece belongs to two."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from ..common.encoders import load_tokenizer
from ..common.words import Token
from .batching import Ints

_SPACE = "▁"


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        self.pretrained = load_tokenizer(folder)
        self._backend = self.pretrained.backend_tokenizer
        self._backend.no_padding()
        self._backend.no_truncation()
        self._ids: Callable[[str], list[int]] = lru_cache(maxsize=1 << 17)(self._encode)

    def pieces(self, tokens: Sequence[Token]) -> tuple[Ints, Ints]:
        """Return the ids of the tokens' pieces, and the token that each belongs to."""
        ids = [self._ids(f" {token.text}" if token.spaced else token.text) for token in tokens]
        owners = np.repeat(np.arange(len(tokens)), np.fromiter(map(len, ids), np.int64))
        return np.fromiter(chain.from_iterable(ids), np.int64), owners

    def save(self, folder: Path) -> None:
        self.pretrained.save_pretrained(folder)

    def _encode(self, word: str) -> list[int]:
        # Some tokenisers drop invisible characters, and every token needs a piece.
        ids = self._backend.encode(word, add_special_tokens=False).ids
        # SentencePiece marks a space before whatever it is given, which doubles the pieces of Chinese.
        if len(ids) > 1 and word[0] != " " and self.pretrained.convert_ids_to_tokens(ids[0]) == _SPACE:
            del ids[0]
        return ids or [self.pretrained.unk_token_id or 0]
