"""The cost of the GPT-2 taggers, for a run's estimate. Any `weights` are counted as the smallest GPT-2."""

from dataclasses import replace

from bench.core.cost import Cost, Shared, Workload

from ...common import hub
from ..costs import PIECES_PER_WORD, Shape, as_read, lstm_parameters, tagger_cost
from .settings import Gpt2Settings

_WIDTH = 768
_GPT2 = Shape(active=85e6, stored=124e6, layers=24, pieces_per_word=PIECES_PER_WORD)
_FEATURE_BYTES = 2 * _WIDTH * 1.2
"""For each word: float16 features of its tokens."""


def estimate(settings: Gpt2Settings, workload: Workload) -> Cost:
    crf = settings.head == "crf"
    head = lstm_parameters(_WIDTH, settings.width) if crf else 2 * _WIDTH
    layers = 20 if crf else 1
    whole = Shape(_GPT2.active + head, _GPT2.stored + head, _GPT2.layers + layers, PIECES_PER_WORD)
    workload = replace(workload, train=workload.train.at_most(settings.training_documents))
    cost = replace(
        tagger_cost(settings, whole, workload), download_bytes=hub.download_bytes(settings.weights)
    )
    if not settings.frozen:
        return cost
    learnt = tagger_cost(settings, Shape(3 * head, head, layers, PIECES_PER_WORD), workload)
    text = as_read(settings, _GPT2, workload.train + workload.selection.at_most(settings.selection_documents))
    # Datasets are told apart by their sizes, so that the features count once for all folds and both heads.
    key = f"features {settings.weights} {workload.train} {workload.selection}"
    features = Shared(key, _GPT2.predicting(text), round(text.words * _FEATURE_BYTES))
    return replace(cost, fit=learnt.fit, model_bytes=learnt.model_bytes, shared=(features,))
