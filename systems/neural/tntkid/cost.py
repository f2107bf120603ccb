"""The cost of TNT-KID, for a run's estimate."""

import math
from dataclasses import replace
from itertools import pairwise

from bench.core.cost import Cost, Shared, Work, Workload
from bench.io import files

from ..costs import PIECES_PER_WORD, SECONDS_PER_WORD, TOKENS_PER_WORD, Shape, lstm_parameters, tagger_cost
from .settings import TntKidSettings

_ROW_BYTES = 16
"""Each token of the pretraining text is on disk twice, as a word and as pieces, in two 32-bit numbers."""


def estimate(settings: TntKidSettings, workload: Workload) -> Cost:
    encoder, width = _encoder(settings), settings.width
    inputs = {"linear": [], "crf": [width], "rnn": [width, 2 * width]}[settings.head]
    lstm = sum(lstm_parameters(size, width) for size in inputs)
    layers = encoder.layers + 10 * len(inputs)
    tagger = replace(encoder, active=encoder.active + lstm, stored=encoder.stored + lstm, layers=layers)
    cost = tagger_cost(settings, tagger, workload)
    if settings.pretraining == "none":
        return cost
    text = (workload.domain if workload.domain.words else workload.train).at_most(
        words_each=settings.lm_document_words
    )
    available = text.words * encoder.pieces_per_word
    pieces = min(available * settings.lm_epochs, settings.lm_pieces or math.inf)
    softmax = min([settings.vocabulary_size, *settings.cutoffs]) * width
    work = replace(encoder, active=encoder.active + softmax).learning(
        pieces, pieces / (settings.lm_batch_size * settings.context)
    )
    prepared = min(available, 2 * pieces)
    reading = Shared(
        f"text {settings.text_key}", Work(prepared * SECONDS_PER_WORD), round(prepared * _ROW_BYTES)
    )
    return replace(
        cost, shared=(reading, Shared(files.digest(settings.language_model_key), work, encoder.bytes))
    )


def _encoder(settings: TntKidSettings) -> Shape:
    width, size = settings.width, settings.vocabulary_size
    bands = pairwise([0, *sorted(cutoff for cutoff in settings.cutoffs if cutoff < size), size])
    tables = sum(
        (stop - start) * width / settings.band_shrink**band for band, (start, stop) in enumerate(bands)
    )
    weights = settings.layers * (4 * width**2 + 2 * width * settings.feed_forward)
    pieces_per_word = PIECES_PER_WORD if settings.vocabulary == "pieces" else TOKENS_PER_WORD
    return Shape(weights, weights + tables, 2 * settings.layers, pieces_per_word)
