"""The whole network, and the way from a text to its ranked phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from bench import InputError, Keyphrase

from ...common.words import Token, spell, split_words
from ..batching import Ints, Window, pad, prediction_batches, slide, to_device
from ..network import Network
from ..tokenizer import Tokenizer
from . import SpanRankSettings
from .encoder import load_encoder
from .head import SpanBatch, SpanHead, pool
from .lexicon import Lexicon
from .spans import Floats, Spans, features, find_spans

MOST_PHRASES = 50
_MARKERS = 2


@dataclass(frozen=True)
class Text:
    tokens: Sequence[Token]
    spans: Spans
    features: Floats
    """[spans, features]"""
    windows: list[Window]

    def opening(self, windows: int) -> "Text":
        """Only the first windows' spans, which keep the features that the whole text gave them."""
        if len(self.windows) <= windows:
            return self
        spans = self.spans.before(self.windows[windows].trusted.start)
        return Text(self.tokens, spans, self.features[: len(spans.first)], self.windows[:windows])


class Logits(NamedTuple):
    phrases: Tensor
    spans: Tensor
    """Which says only which of a phrase's occurrences is its best."""


class _Part(NamedTuple):
    """A window, and the spans that start in the tokens that it is trusted with."""

    inputs: Ints
    first: Ints
    """[spans]: pieces of the window, as is `last`."""
    last: Ints
    words: Ints
    features: Floats


class SpanRanker(Network):
    appetite: Tensor
    """For `selection.choose`; chosen on validation data."""

    def __init__(
        self, settings: SpanRankSettings, folder: Path, lexicon: Lexicon, *, pretrained: bool
    ) -> None:
        super().__init__()
        self.settings, self.lexicon = settings, lexicon
        self.encoder, self.tokenizer = load_encoder(folder, pretrained=pretrained), Tokenizer(folder)
        self.head = SpanHead(self.encoder.config.hidden_size, settings)
        self.register_buffer("appetite", torch.tensor(1.0))
        self._markers = self.tokenizer.pretrained.cls_token_id, self.tokenizer.pretrained.sep_token_id
        if None in self._markers:
            raise InputError(
                f"{settings.weights} is not an encoder like BERT: it has no start and end markers."
            )
        positions = getattr(self.encoder.config, "max_position_embeddings", settings.context)
        self._context = min(settings.context, positions) // 8 * 8 - _MARKERS  # Batches are padded to eights.

    @classmethod
    def restore(cls, settings: SpanRankSettings, folder: Path) -> Self:
        return cls(settings, folder, Lexicon.load(folder), pretrained=False)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.encoder.config.save_pretrained(folder)
        self.tokenizer.save(folder)
        self.lexicon.save(folder)

    def read(self, passage: str, language: str) -> tuple[list[Token], Spans]:
        tokens = split_words(passage, language)
        return tokens, find_spans(tokens, self.settings.words, language)

    def describe(
        self, tokens: Sequence[Token], spans: Spans, counted_gold: frozenset[str] | None = None
    ) -> Text:
        known = self.lexicon.features(spans.keys, counted_gold)[spans.phrase]
        windows = slide(*self.tokenizer.pieces(tokens), self._context, whole=True)
        return Text(tokens, spans, np.hstack([features(tokens, spans), known]), windows)

    def encode(self, passage: str, language: str) -> Text:
        return self.describe(*self.read(passage, language))

    def forward(self, texts: Sequence[Text]) -> Logits:
        """Those of all the texts, end to end."""
        parts = [_part(text, window) for text in texts for window in text.windows]
        outputs: dict[int, Tensor] = {}
        for indices in prediction_batches([len(part.inputs) for part in parts], self.batch_pieces):
            batch = [parts[index] for index in indices]
            outputs |= zip(
                indices, self._score(batch).split([len(part.first) for part in batch]), strict=True
            )
        scores = torch.cat([outputs[index] for index in range(len(parts))])
        offsets = np.cumsum([0, *(len(text.spans.keys) for text in texts)])
        phrase = np.concatenate([text.spans.phrase + at for text, at in zip(texts, offsets, strict=False)])
        return Logits(pool(scores, to_device(phrase, self.device), int(offsets[-1])), scores[:, 0])

    @torch.no_grad()
    def rank(self, texts: Sequence[Text]) -> list[list[Keyphrase]]:
        """Each text's likeliest phrases with their probabilities, each spelled as at its best occurrence."""
        if not any(text.spans.keys for text in texts):
            return [[] for _ in texts]
        logits = self(texts)
        phrases = logits.phrases.sigmoid().cpu().split([len(text.spans.keys) for text in texts])
        spans = logits.spans.cpu().split([len(text.spans.phrase) for text in texts])
        return [_best(text, a.numpy(), b.numpy()) for text, a, b in zip(texts, phrases, spans, strict=True)]

    def _score(self, parts: Sequence[_Part]) -> Tensor:
        inputs, *columns = zip(*parts, strict=True)
        rows = [np.concatenate([self._markers[:1], ids, self._markers[1:]]) for ids in inputs]
        ids, mask = pad(rows, self.device), pad([np.ones(len(row), dtype=bool) for row in rows], self.device)
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        row = np.repeat(np.arange(len(parts)), [len(part.first) for part in parts])
        first, last, words, known = (to_device(np.concatenate(column), self.device) for column in columns)
        return self.head(
            states, mask, SpanBatch(to_device(row, self.device), first + 1, last + 1, words, known)
        )


def _part(text: Text, window: Window) -> _Part:
    spans = text.spans
    own = slice(*np.searchsorted(spans.first, [window.trusted.start, window.trusted.stop]))
    first = np.searchsorted(window.words, spans.first[own])
    last = np.searchsorted(window.words, spans.last[own], side="right") - 1
    return _Part(window.inputs, first, last, spans.words[own], text.features[own])


def _best(text: Text, probabilities: Floats, occurrences: Floats) -> list[Keyphrase]:
    # Rounding keeps the noise of batching from breaking ties.
    rounded, spans = probabilities.astype(np.float64).round(4), text.spans
    phrases = []
    for index in np.argsort(-rounded, kind="stable")[:MOST_PHRASES].tolist():
        own = np.flatnonzero(spans.phrase == index)
        best = own[occurrences[own].round(2).argmax()]
        spelling = spell(text.tokens[spans.first[best] : spans.last[best] + 1])
        phrases.append(Keyphrase(spelling, float(rounded[index])))
    return phrases
