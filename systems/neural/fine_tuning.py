"""Training a tagger on labelled documents, with the epoch chosen by validation F1@10."""

import numpy as np
import torch
from torch import Tensor

from bench import InputError, Training
from bench.scoring import matching
from bench.scoring.metrics import Tally
from bench.scoring.protocols import find_protocol
from bench.system import Diagnostics
from systems.neural.base import TaggerSettings
from systems.neural.batching import Ints, collate, pad, training_batches
from systems.neural.loop import Objective, Regime, train
from systems.neural.tagger import Tagger


def fine_tune(
    network: type[Tagger], settings: TaggerSettings, training: Training
) -> tuple[Tagger, Diagnostics]:
    model, diagnostics = network.create(settings, training)
    model.to(training.device)
    model.cache = training.cache
    labelled = model.training_windows(training.train)
    if not any(gold.any() for _, gold in labelled):
        raise InputError(
            "No gold phrase occurs in the training documents' text, so a tagger has nothing to learn."
        )
    lengths = np.array([len(window.inputs) for window, _ in labelled])

    def loss(indices: Ints, _: np.random.Generator) -> Tensor:
        windows, gold = zip(*(labelled[index] for index in indices), strict=True)
        return model.loss(collate(windows, model.device), pad(gold, model.device))

    selection = training.selection[: settings.selection_documents]
    texts = [model.encode(e.document.text, e.language, whole=settings.windows) for e in selection]

    def validate() -> float:
        scores = []
        for extracted in model.extract_with(texts, settings.biases):
            phrases = [[phrase.text for phrase in found] for found in extracted]
            tally = Tally(map(matching.match, selection, phrases), find_protocol("present"))
            scores.append(tally.scores([10]).values.get("F1@10", 0.0))
        model.bias.copy_(torch.tensor(settings.biases[int(np.argmax(scores))]))
        return max(scores)

    objective = Objective(
        "training",
        lambda generator: training_batches(lengths, settings.batch_size, settings.epoch_pieces, generator),
        loss,
        validate if selection else None,
    )
    regime = Regime(
        settings.epochs,
        settings.learning_rate,
        settings.warmup_steps,
        settings.decay_steps,
        settings.gradient_norm,
        settings.mixed_precision,
        patience=settings.patience,
    )
    history = train(model, objective, regime, training.seed, training.scratch)
    model.cache = None
    return model, {**diagnostics, **history, "bias": model.bias.item()}
