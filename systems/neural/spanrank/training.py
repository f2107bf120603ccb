"""Training in two stages: on all the domain's learning splits, and then on the dataset's own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from bench import Example, InputError, Training, text
from bench.core import progress
from bench.core.system import Diagnostics
from bench.core.training import DomainText
from bench.io import files

from ...common import hub
from ...common.words import split_words
from ..batching import Ints, batches_within, to_device, training_batches
from ..loop import Objective, TrainConfig, train
from ..validation import Validator
from .lexicon import Lexicon
from .network import Described, SpanRanker
from .selection import APPETITES, choose
from .settings import VERSION, SpanRankSettings
from .spans import find_spans

_HISTORY = "history.json"
_TRAINING_PIECES = 2_048
"""The most pieces in one backward pass. A whole batch of long documents would not fit on an 8 GB card."""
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
        folder, earlier = first_stage(settings, training.domain, training)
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
    validator, passages = Validator(selection), [example.document.text for example in selection]

    def validate() -> float:
        ranked = model.rank(passages, selection[0].language)
        scores = [validator.score(choose(phrases, appetite) for phrases in ranked) for appetite in APPETITES]
        model.appetite.fill_(APPETITES[int(np.argmax(scores))])
        return max(scores)

    objective = replace(objective, validate=validate if selection else None)
    history = train(model, objective, config, training.seed, training.scratch)
    return model, {**diagnostics, **history, "appetite": model.appetite.item()}


def first_stage(
    settings: SpanRankSettings, domain: DomainText, training: Training
) -> tuple[Path, list[Example]]:
    """Return the cached model that all the domain's datasets and folds start from, and its documents."""
    every = domain.divided(training.seed).train()
    examples = sorted(every, key=lambda e: files.digest(e.document.text))[: settings.first_documents]

    def build(folder: Path, scratch: Path) -> None:
        model = _untrained(settings, training)
        objective = replace(_objective(model, examples, [], capped=False), name="training on the domain")
        config = replace(TrainConfig.of(settings), epochs=settings.first_epochs, patience=None)
        history = train(model, objective, config, training.seed, scratch)
        model.save(folder)
        files.write_json(folder / _HISTORY, {**history, "documents": len(examples)})

    shared = settings.model_dump(mode="json", exclude=_LATER_SETTINGS)
    shared["weights"] = hub.identity(settings.weights)
    key = [VERSION, text.VERSION, domain.fingerprint, training.seed, shared]
    return training.cache.get("span-rankers", key, build), examples


def _untrained(settings: SpanRankSettings, training: Training) -> SpanRanker:
    folder = hub.fetch(settings.weights)
    torch.manual_seed(training.seed)
    return SpanRanker(settings, folder, Lexicon(0, {}), pretrained=True).to(training.device)


def _objective(
    model: SpanRanker, examples: Sequence[Example], others: Sequence[Example], *, capped: bool = True
) -> Objective[Ints]:
    """Return the binary cross-entropy over the phrases of `examples`, after counting the lexicon anew.

    The lexicon also counts `others`. A document's spans are large, so they are found again for each batch.
    """
    settings = model.settings
    usable, lengths = _survey(model, examples, others)

    def batches(generator: np.random.Generator) -> list[Ints]:
        return training_batches(
            lengths, settings.batch_size, settings.epoch_pieces if capped else None, generator
        )

    def parts(indices: Ints) -> list[tuple[Ints, float]]:
        # A long document's last window is padded to the length of its others.
        own, context = lengths[indices], settings.context
        padded = np.where(own > context, -(-own // context) * context, own)
        divided = batches_within(padded.tolist(), _TRAINING_PIECES)
        return [(indices[sorted(part)], len(part) / len(indices)) for part in divided]

    def loss(indices: Ints, _: np.random.Generator) -> Tensor:
        described, labels = [], []
        for example in (usable[index] for index in indices):
            whole, gold = model.read(example.document.text, example.language), example.all_gold_keys()
            opening = whole.opening(settings.training_windows)
            described.append(Described(opening, model.features(whole, gold)))
            labels += [key in gold for key in opening.spans.keys]
        targets = to_device(np.array(labels, dtype=np.float32), model.device)
        total = nn.functional.binary_cross_entropy_with_logits(
            model(described).phrases, targets, reduction="sum"
        )
        return total / len(indices)

    return Objective("training", batches, loss, rates={"head": settings.head_rate}, parts=parts)


def _survey(
    model: SpanRanker, examples: Sequence[Example], others: Sequence[Example]
) -> tuple[list[Example], Ints]:
    """Count the model's lexicon, and return the examples that have a span, with their lengths in pieces."""
    settings, usable, lengths, learnable = model.settings, [], [], False
    golds = [example.all_gold_keys() for example in (*examples, *others)]

    def candidates(advance: Callable[[int], None]) -> Iterator[list[str]]:
        nonlocal learnable
        for example, gold in zip(examples, golds, strict=False):
            whole = model.read(example.document.text, example.language)
            opening = whole.opening(settings.training_windows)
            if opening.spans.keys:
                usable.append(example)
                lengths.append(sum(len(window.inputs) for window in opening.windows))
                learnable = learnable or not gold.isdisjoint(opening.spans.keys)
            yield whole.spans.keys
            advance(1)
        for example in others:
            tokens = split_words(example.document.text, example.language)
            yield find_spans(tokens, settings.words, example.language).keys
            advance(1)

    with progress.activity("preparing the training documents", len(golds)) as advance:
        model.lexicon = Lexicon.count(golds, candidates(advance))
    if not learnable:
        raise InputError(
            "No gold phrase occurs in the training documents' text, so there is nothing to learn."
        )
    return usable, np.array(lengths)
