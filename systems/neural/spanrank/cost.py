"""The cost of spanrank, for a run's estimate. An unknown encoder is counted as the larger default one."""

from dataclasses import replace

from bench.core.cost import Cost, Shared, Size, Work, Workload

from ...common import hub
from ..costs import OVERLAP, PIECES_PER_WORD, Shape
from .settings import LARGE_MULTILINGUAL, SMALL_ENCODER, SpanRankSettings

_LARGE = Shape(112e6, 150e6, layers=48, pieces_per_word=PIECES_PER_WORD, seconds_per_word=12e-6)
_SMALL = replace(_LARGE, active=12e6, stored=23e6, layers=16)
_SHAPES = {
    SMALL_ENCODER: _SMALL,
    hub.MULTILINGUAL: replace(_SMALL, active=23e6, stored=118e6, layers=28, pieces_per_word=1.7),
    LARGE_MULTILINGUAL: replace(_LARGE, active=86e6, stored=278e6, layers=28, pieces_per_word=1.7),
}
_COUNTING_SECONDS_PER_WORD = 4e-6


def estimate(settings: SpanRankSettings, workload: Workload) -> Cost:
    shape = _SHAPES.get(hub.name_of(settings.weights), _LARGE)

    def opening(text: Size) -> Size:
        return text.at_most(words_each=settings.training_windows * settings.context / PIECES_PER_WORD)

    first = workload.domain.at_most(settings.first_documents) if settings.first_epochs else Size()
    trained = first.at_most(settings.first_steps and settings.first_steps * settings.batch_size)
    epochs = settings.second_epochs if first.words else settings.epochs
    lexicon = Work(workload.train.words * _COUNTING_SECONDS_PER_WORD)
    uncapped = settings.model_copy(update={"epoch_pieces": None})
    stage = shape.training(uncapped, opening(trained), Size(), settings.first_epochs)
    stage += Work(first.words * _COUNTING_SECONDS_PER_WORD)
    return Cost(
        shape.predicting(workload.test) * OVERLAP,
        lexicon + shape.training(settings, opening(workload.train), workload.selection, epochs),
        shape.bytes,
        (Shared(f"first stage {settings} {workload.seed}", stage, shape.bytes),) if first.words else (),
        hub.download_bytes(settings.weights),
    )
