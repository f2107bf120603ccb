"""Training a tagger on labelled documents, with the epoch chosen by validation F1@10."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from bench import InputError, Training
from bench.core.system import Diagnostics

from .batching import Ints, batch_of, pad, training_batches
from .loop import Objective, TrainConfig, train
from .sampling import Budget
from .settings import TaggerSettings
from .tagger import Tagger
from .validation import Validator


def fine_tune(
    network: type[Tagger], settings: TaggerSettings, training: Training
) -> tuple[Tagger, Diagnostics]:
    settings = settings.for_documents(len(training.train))
    budget = Budget.of(settings.epochs, settings.epoch_pieces, None if settings.windows else settings.context)
    if budget.fits_in_memory:
        sample = budget.sample(training.train, lambda example: example.document.text, training.seed)
        training = replace(training, train=sample)
    model, diagnostics = network.create(settings, training)
    model.to(training.device)
    model.cache = training.cache
    labelled = model.training_windows(training.train)
    if not any(gold.any() for _, gold in labelled):
        raise InputError(
            "No gold phrase occurs in the training documents' text, so a tagger has nothing to learn."
        )
    lengths = np.array([len(window.inputs) for window in labelled])

    def loss(indices: Ints, _: np.random.Generator) -> Tensor:
        inputs, gold = zip(*(labelled[index] for index in indices), strict=True)
        return model.loss(
            batch_of(inputs, list(map(len, gold)), model.device), pad(gold, model.device).long()
        )

    selection = training.selection[: settings.selection_documents]
    texts = [model.encode(e.document.text, e.language, whole=settings.windows) for e in selection]

    validator = Validator(selection)

    def validate() -> float:
        scores = [validator.score(extracted) for extracted in model.extract_with(texts, settings.biases)]
        model.bias.copy_(torch.tensor(settings.biases[int(np.argmax(scores))]))
        return max(scores)

    objective = Objective(
        "training",
        lambda generator: training_batches(lengths, settings.batch_size, settings.epoch_pieces, generator),
        loss,
        validate if selection else None,
    )
    history = train(model, objective, TrainConfig.of(settings), training.seed, training.scratch)
    model.cache = None
    return model, {**diagnostics, **history, "bias": model.bias.item()}
