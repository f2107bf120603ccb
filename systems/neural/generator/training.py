"""Training a generator on its domain, and further on one dataset."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor

from bench import Example, InputError, Training
from bench.core.system import Diagnostics

from ...common.words import split_words
from ..batching import Ints, training_batches
from ..loop import Objective, TrainConfig, train
from ..validation import Validator
from ..vocabulary import WordVocabulary
from . import GeneratorSettings, sequences
from .network import Generator

_LONGEST_TARGET = 64


def fit(settings: GeneratorSettings, training: Training) -> tuple[Generator, Diagnostics]:
    domain = training.domain
    if domain is None:
        raise ValueError("A generator learns from training.domain.")
    held = domain.divided(training.seed, settings.selection_documents)
    torch.manual_seed(training.seed)
    vocabulary = WordVocabulary.learn(_count_words(held.train()), settings.words)
    model = Generator(settings, vocabulary).to(training.device)
    objective, documents = _objective(model, held.train())
    if held.selection:
        validator, passages = Validator(held.selection), [example.document.text for example in held.selection]
        language = held.selection[0].language
        objective = replace(objective, validate=lambda: validator.score(model.extract(passages, language)))
    history = train(model, objective, TrainConfig.of(settings), training.seed, training.scratch)
    return model, {**history, "training_documents": documents, "vocabulary": len(vocabulary)}


def train_further(model: Generator, training: Training, observe: Callable[[int], None]) -> None:
    """Stages of equal length at the first learning rate, with no stage preferred to another."""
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


def _count_words(examples: Iterable[Example]) -> Counter[str]:
    def words(example: Example) -> Iterator[str]:
        for passage in (example.document.text, *chain.from_iterable(example.gold)):
            yield from sequences.read(split_words(passage, example.language))

    return Counter(chain.from_iterable(map(words, examples)))


def _objective(model: Generator, examples: Iterable[Example]) -> tuple[Objective[Ints], int]:
    """With the number of documents that it has."""
    settings = model.settings
    every = (
        sequences.training_pair(e, model.vocabulary, settings.context, _LONGEST_TARGET) for e in examples
    )
    pairs = [(source, target) for source, target in every if len(source) and len(target)]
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
