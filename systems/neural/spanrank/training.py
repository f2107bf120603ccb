"""Training in two stages: on all the domain's learning splits, and then on the dataset's own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from bench import Example, InputError, Training
from bench.core.system import Diagnostics
from bench.io import files

from ...common import hub
from ..batching import Ints, to_device, training_batches
from ..loop import Objective, TrainConfig, train
from ..validation import Validator
from . import SpanRank, SpanRankSettings
from .lexicon import Lexicon
from .network import SpanRanker
from .selection import APPETITES, choose

_HISTORY = "history.json"
_LATER_SETTINGS = {
    "epochs",
    "epoch_pieces",
    "patience",
    "selection_documents",
    "second_epochs",
    "second_rate",
}


def fit(settings: SpanRankSettings, training: Training) -> tuple[SpanRanker, Diagnostics]:
    config, diagnostics = TrainConfig.of(settings), {}
    if training.domain and settings.first_epochs:
        every = training.domain.divided(training.seed).train()
        earlier = sorted(every, key=lambda e: files.digest(e.document.text))[: settings.first_documents]
        folder = _first_stage(settings, earlier, training, training.domain.fingerprint)
        model = SpanRanker.load(settings, folder, training.device)
        diagnostics["first_stage"] = files.read_json(folder / _HISTORY)
        own = {example.document.text for example in training.train}
        others = [example for example in earlier if example.document.text not in own]
        # A third pass over the same documents only memorises them.
        passes = settings.first_epochs if len(earlier) - len(others) > len(own) / 2 else 0
        rate = settings.second_rate * settings.learning_rate
        config = replace(config, epochs=max(1, settings.second_epochs - passes), learning_rate=rate)
    else:
        model, others = _untrained(settings, training), []
    objective = _objective(model, training.train, others)

    selection = training.selection[: settings.selection_documents]
    validator, texts = Validator(selection), [model.encode(e.document.text, e.language) for e in selection]

    def validate() -> float:
        ranked = model.rank(texts)
        scores = [validator.score(choose(phrases, appetite) for phrases in ranked) for appetite in APPETITES]
        model.appetite.fill_(APPETITES[int(np.argmax(scores))])
        return max(scores)

    objective = replace(objective, validate=validate if selection else None)
    history = train(model, objective, config, training.seed, training.scratch)
    return model, {**diagnostics, **history, "appetite": model.appetite.item()}


def _first_stage(
    settings: SpanRankSettings, examples: Sequence[Example], training: Training, domain: str
) -> Path:
    """The cache folder of a model that all the domain's datasets and folds start from."""

    def build(folder: Path, scratch: Path) -> None:
        model = _untrained(settings, training)
        objective = replace(_objective(model, examples, [], capped=False), name="training on the domain")
        config = replace(TrainConfig.of(settings), epochs=settings.first_epochs, patience=None)
        history = train(model, objective, config, training.seed, scratch)
        model.save(folder)
        files.write_json(folder / _HISTORY, {**history, "documents": len(examples)})

    shared = settings.model_dump(mode="json", exclude=_LATER_SETTINGS)
    if isinstance(settings.weights, Path):
        shared["weights"] = files.path_digest(settings.weights)
    return training.cache.get("span-rankers", [SpanRank.version, domain, training.seed, shared], build)


def _untrained(settings: SpanRankSettings, training: Training) -> SpanRanker:
    folder = hub.fetch(settings.weights)
    torch.manual_seed(training.seed)
    return SpanRanker(settings, folder, Lexicon(0, {}), pretrained=True).to(training.device)


def _objective(
    model: SpanRanker, examples: Sequence[Example], others: Sequence[Example], *, capped: bool = True
) -> Objective[Ints]:
    """Binary cross-entropy over the phrases of `examples`. The lexicon is counted anew, on `others` too."""
    settings = model.settings
    read = [(*model.read(e.document.text, e.language), e.all_gold_keys()) for e in (*examples, *others)]
    model.lexicon = Lexicon.count([(spans.keys, gold) for _, spans, gold in read])
    texts, labels = [], []
    for tokens, spans, gold in read[: len(examples)]:
        text = model.describe(tokens, spans, gold).opening(settings.training_windows)
        if text.spans.keys:
            texts.append(text)
            labels.append(np.array([key in gold for key in text.spans.keys], dtype=np.float32))
    if not any(own.any() for own in labels):
        raise InputError(
            "No gold phrase occurs in the training documents' text, so there is nothing to learn."
        )
    lengths = np.array([sum(len(window.inputs) for window in text.windows) for text in texts])

    def batches(generator: np.random.Generator) -> list[Ints]:
        return training_batches(
            lengths, settings.batch_size, settings.epoch_pieces if capped else None, generator
        )

    def loss(indices: Ints, _: np.random.Generator) -> Tensor:
        logits = model([texts[index] for index in indices]).phrases
        gold = to_device(np.concatenate([labels[index] for index in indices]), model.device)
        return nn.functional.binary_cross_entropy_with_logits(logits, gold, reduction="sum") / len(indices)

    return Objective("training", batches, loss, rates={"head": settings.head_rate})
