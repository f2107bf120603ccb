"""The whole network, and the way from a text to its ranked phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from bench import InputError, Keyphrase
from bench.core.answers import DEPTH

from ...common.kernels import has_bfloat16, map_on_cores
from ...common.stopwords import stop_words
from ...common.words import Token, spell, split_words
from ..batching import Ints, Window, map_in_batches, pad, slide, to_device
from ..network import Network
from ..tokenizer import Tokenizer
from .encoder import load_encoder
from .head import SpanBatch, SpanHead, pool
from .lexicon import Lexicon
from .selection import choose
from .settings import SpanRankSettings
from .spans import Floats, Spans, features, find_spans

_CHARACTERS_AT_ONCE = 500_000
"""Ranking prepares about this much text at a time, because spans take a hundred times its memory."""
_MARKERS = 2


@dataclass(frozen=True)
class Text:
    """A text's tokens, its candidate spans, and the windows that the encoder reads."""

    tokens: Sequence[Token]
    spans: Spans
    windows: list[Window]

    def opening(self, windows: int) -> "Text":
        """Keep only the first windows and their spans."""
        if len(self.windows) <= windows:
            return self
        return Text(
            self.tokens, self.spans.before(self.windows[windows].trusted.start), self.windows[:windows]
        )


class Described(NamedTuple):
    text: Text
    features: Floats
    """[spans, features]. The opening of a text keeps the features that the whole text gave its spans."""


class Logits(NamedTuple):
    phrases: Tensor
    spans: Tensor
    """These only say which of a phrase's occurrences is its best."""


class _Part(NamedTuple):
    """A window, and the spans that start in its trusted tokens."""

    inputs: Ints
    first: Ints
    """[spans]: pieces of the window, as is `last`."""
    last: Ints
    words: Ints
    features: Floats


class SpanRanker(Network):
    appetite: Tensor
    """Scales the number of gold phrases that `choose` expects. It is chosen on validation data."""

    def __init__(
        self, settings: SpanRankSettings, folder: Path, lexicon: Lexicon, *, pretrained: bool
    ) -> None:
        super().__init__()
        self.settings, self.lexicon = settings, lexicon
        self.encoder, self.tokenizer = load_encoder(folder, pretrained=pretrained), Tokenizer(folder)
        self.head = SpanHead(self.encoder.config.hidden_size, settings)
        self._stop_words: dict[str, frozenset[str]] = {}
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

    def read(self, passage: str, language: str) -> Text:
        tokens = split_words(passage, language)
        windows = slide(*self.tokenizer.pieces(tokens), self._context, whole=True)
        return Text(tokens, self.spans(tokens, language), windows)

    def spans(self, tokens: Sequence[Token], language: str) -> Spans:
        if language not in self._stop_words:
            self._stop_words[language] = self.settings.chosen_stop_words(stop_words(language))
        return find_spans(tokens, self.settings.words, self._stop_words[language])

    def features(self, text: Text, counted_gold: frozenset[str] | None = None) -> Floats:
        """Return [spans, features]. A document that the lexicon has counted passes its gold."""
        known = self.lexicon.features(text.spans.keys, counted_gold)[text.spans.phrase]
        return np.hstack([features(text.tokens, text.spans), known])

    def forward(self, described: Sequence[Described]) -> Logits:
        """Return the logits of all the texts' phrases and spans, concatenated."""
        texts = [text for text, _ in described]
        parts = [_part(text, known, window) for text, known in described for window in text.windows]

        def score(indices: list[int]) -> Sequence[Tensor]:
            batch = [parts[index] for index in indices]
            return self._score(batch).split([len(part.first) for part in batch])

        if self._predicts_in_bfloat16 and not torch.is_grad_enabled():
            scores = torch.cat(map_on_cores(self._score_alone, parts))
        else:
            scores = torch.cat(map_in_batches(score, [len(part.inputs) for part in parts], self.batch_pieces))
        offsets = np.cumsum([0, *(len(text.spans.keys) for text in texts)])
        phrase = np.concatenate([text.spans.phrase + at for text, at in zip(texts, offsets, strict=False)])
        return Logits(pool(scores, to_device(phrase, self.device), int(offsets[-1])), scores[:, 0])

    def rank(self, passages: Sequence[str], language: str) -> list[list[Keyphrase]]:
        """Return each text's likeliest phrases and their probabilities, spelled as at their best spans."""

        def rank_some(indices: list[int]) -> list[list[Keyphrase]]:
            return self._rank([self.read(passages[index], language) for index in indices])

        return map_in_batches(rank_some, [len(passage) + 1 for passage in passages], _CHARACTERS_AT_ONCE)

    def choose(self, ranked: Sequence[Keyphrase]) -> list[Keyphrase]:
        return choose(ranked, self.appetite.item())

    @property
    def _predicts_in_bfloat16(self) -> bool:
        return self.settings.mixed_precision and self.device.type == "cpu" and has_bfloat16(self.device)

    @torch.no_grad()
    def _rank(self, texts: Sequence[Text]) -> list[list[Keyphrase]]:
        if not any(text.spans.keys for text in texts):
            return [[] for _ in texts]
        logits = self([Described(text, self.features(text)) for text in texts])
        phrases = logits.phrases.sigmoid().cpu().split([len(text.spans.keys) for text in texts])
        spans = logits.spans.cpu().split([len(text.spans.phrase) for text in texts])
        return [_best(text, a.numpy(), b.numpy()) for text, a, b in zip(texts, phrases, spans, strict=True)]

    @torch.inference_mode()
    def _score_alone(self, part: _Part) -> Tensor:
        """Score one window in bfloat16, which would round differently in a batch of another shape."""
        with torch.autocast("cpu", dtype=torch.bfloat16):
            return self._score([part])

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


def _part(text: Text, known: Floats, window: Window) -> _Part:
    spans = text.spans
    own = slice(*np.searchsorted(spans.first, [window.trusted.start, window.trusted.stop]))
    first = np.searchsorted(window.words, spans.first[own])
    last = np.searchsorted(window.words, spans.last[own], side="right") - 1
    return _Part(window.inputs, first, last, spans.words[own], known[own])


def _best(text: Text, probabilities: Floats, occurrences: Floats) -> list[Keyphrase]:
    # Rounding keeps the noise of batching from breaking ties.
    rounded, spans = probabilities.astype(np.float64).round(4), text.spans
    likeliest = np.argsort(-rounded, kind="stable")[:DEPTH]
    by_phrase = np.lexsort((-occurrences.round(2), spans.phrase))
    best = by_phrase[np.searchsorted(spans.phrase[by_phrase], likeliest)]
    found = zip(
        spans.first[best].tolist(), spans.last[best].tolist(), rounded[likeliest].tolist(), strict=True
    )
    return [Keyphrase(spell(text.tokens[first : last + 1]), score) for first, last, score in found]
