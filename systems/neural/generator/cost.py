"""The cost of a generator, for a run's estimate."""

import math

from bench.core.cost import Cost, Size, Work, Workload

from ..costs import SECONDS_PER_WORD, TOKENS_PER_WORD, WEIGHT_BYTES
from .settings import GeneratorSettings

_LONGEST_IN_BATCH = 40
"""The words and separators of the longest target in a typical batch, which sets the decoder's steps."""
_LAYERS_PER_STEP = 3
_ATTENTION_SLOWNESS = 50
"""Additive attention is bound by memory, so each of its operations counts as this many in a product."""
_DECODED_DOCUMENTS = 40


def estimate(settings: GeneratorSettings, workload: Workload) -> Cost:
    domain, size = workload.domain if workload.domain.words else workload.train, settings.batch_size
    epoch = min(domain.documents, (settings.epoch_pieces or math.inf) / _tokens_each(settings, domain))
    steps = min(settings.epochs * epoch / size, settings.max_steps or math.inf)
    validation = _decoding(settings, domain.at_most(settings.selection_documents))
    fit = _learning(settings, domain, steps) + validation * (steps * size / max(1, epoch))
    fit += Work(min(1, 2 * steps * size / max(1, domain.documents)) * domain.words * SECONDS_PER_WORD)
    extract = _decoding(settings, workload.test)
    if workload.afterwards.words:
        stage = _learning(settings, workload.afterwards, settings.further_steps) + extract
        extract += stage * settings.further_stages
    return Cost(extract, fit, WEIGHT_BYTES * settings.words * (settings.embedding + settings.width))


def _tokens_each(settings: GeneratorSettings, text: Size) -> float:
    return max(1.0, min(settings.context, TOKENS_PER_WORD * text.words / max(1, text.documents)))


def _step_operations(settings: GeneratorSettings, text: Size) -> float:
    """Count one step of the decoder for one sequence."""
    attention = _ATTENTION_SLOWNESS * _tokens_each(settings, text)
    return 2 * settings.width * (settings.words + 15 * settings.width + attention)


def _learning(settings: GeneratorSettings, text: Size, steps: float) -> Work:
    operations = settings.batch_size * _LONGEST_IN_BATCH * _step_operations(settings, text)
    return Work(0, operations, _LONGEST_IN_BATCH * _LAYERS_PER_STEP) * (3 * steps)


def _decoding(settings: GeneratorSettings, text: Size) -> Work:
    stretches = TOKENS_PER_WORD * text.words / _tokens_each(settings, text)
    step = Work(
        0, settings.beams * _step_operations(settings, text), 2 * _LAYERS_PER_STEP / _DECODED_DOCUMENTS
    )
    return Work(text.words * SECONDS_PER_WORD) + step * (stretches * settings.longest)
