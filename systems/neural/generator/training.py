"""Training a generator on its domain, and further on one dataset."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor

from bench import Example, InputError, Training
from bench.core import progress
from bench.core.system import Diagnostics
from bench.core.training import Division

from ..batching import Ints, training_batches
from ..loop import Objective, TrainConfig, train
from ..sampling import Budget
from ..validation import Validator
from ..vocabulary import WordVocabulary, count_tokens
from . import sequences
from .network import Generator
from .settings import GeneratorSettings

_LONGEST_TARGET = 64
_Examples = Callable[[], Iterable[Example]]


def fit(settings: GeneratorSettings, training: Training) -> tuple[Generator, Diagnostics]:
    """Learn from the domain or, for a dataset that has none, from the dataset's own documents."""
    if training.domain:
        held = training.domain.divided(training.seed, settings.selection_documents)
    else:
        held = Division(lambda: iter(training.train), training.selection[: settings.selection_documents])
    examples = _readable(settings, held.train, training.seed)
    torch.manual_seed(training.seed)
    vocabulary = WordVocabulary.learn(_count_words(examples()), settings.words)
    model = Generator(settings, vocabulary).to(training.device)
    objective, documents = _objective(model, examples())
    if held.selection:
        validator, passages = Validator(held.selection), [example.document.text for example in held.selection]
        language = held.selection[0].language
        objective = replace(objective, validate=lambda: validator.score(model.extract(passages, language)))
    history = train(model, objective, TrainConfig.of(settings), training.seed, training.scratch)
    return model, {**history, "training_documents": documents, "vocabulary": len(vocabulary)}


def train_further(model: Generator, training: Training, observe: Callable[[int], None]) -> None:
    """Go on training in equal stages at the first learning rate, and call `observe` after each."""
    settings, (objective, _) = model.settings, _objective(model, training.labelled)
    reached = count(settings.further_steps, settings.further_steps)

    def stage(generator: np.random.Generator) -> list[Ints]:
        return list(
            islice(chain.from_iterable(objective.batches(generator) for _ in count()), settings.further_steps)
        )

    def show() -> float:
        observe(next(reached))
        return 0.0

    config = replace(
        TrainConfig.of(settings),
        epochs=settings.further_stages,
        max_steps=None,
        patience=None,
        decay_steps=10**12,
    )
    staged = replace(objective, name="training further", batches=stage, validate=show)
    train(model, staged, config, training.seed, training.scratch)


def _readable(settings: GeneratorSettings, train: _Examples, seed: int) -> _Examples:
    """Give the documents to prepare: a sample if the run is short, and otherwise the whole stream."""
    budget = Budget.of(settings.epochs, settings.epoch_pieces, settings.context)
    if settings.max_steps:
        budget = replace(budget, documents=settings.max_steps * settings.batch_size)
    if not budget.fits_in_memory:
        return train
    sample = budget.sample(train(), lambda example: example.document.text, seed)
    return lambda: sample


def _count_words(examples: Iterable[Example]) -> Counter[str]:
    passages = ((" ".join([e.document.text, *chain.from_iterable(e.gold)]), e.language) for e in examples)
    return count_tokens(passages, separators=False)


def _objective(model: Generator, examples: Iterable[Example]) -> tuple[Objective[Ints], int]:
    """Return the training objective, and the number of documents in it."""
    settings, pairs = model.settings, []
    with progress.activity("preparing the training documents") as advance:
        for example in examples:
            source, target = sequences.training_pair(
                example, model.vocabulary, settings.context, _LONGEST_TARGET
            )
            if len(source) and len(target):
                pairs.append((source.astype(np.int32), target.astype(np.int32)))
            advance(1)
    if not pairs:
        raise InputError("No training document has a gold phrase that a generator could write or copy.")
    lengths = np.array([len(source) for source, _ in pairs])
    weights = {
        "likelihood": 1.0,
        "orthogonality": settings.orthogonality,
        "semantic_coverage": settings.semantic_coverage,
    }

    def loss(indices: Ints, _: np.random.Generator) -> Tensor:
        losses = model.losses(*zip(*(pairs[index] for index in indices), strict=True))
        return torch.stack([weights[name] * value for name, value in losses.items()]).sum() / len(indices)

    def batches(generator: np.random.Generator) -> list[Ints]:
        return training_batches(lengths, settings.batch_size, settings.epoch_pieces, generator)

    return Objective("training", batches, loss), len(pairs)
