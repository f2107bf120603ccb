"""Training in two stages: on the domain's labelled documents, and then on the dataset's own."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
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
from ..network import portable
from ..validation import Validator
from .lexicon import Lexicon
from .network import Described, SpanRanker, Text
from .selection import APPETITES, choose, clearly_best
from .settings import VERSION, SpanRankSettings

_HISTORY, _DOCUMENTS = "history.json", "documents.json.gz"
_TRAINING_PIECES = 2_048
"""The most pieces in one backward pass. A whole batch of long documents would not fit on an 8 GB card."""
_LATER_SETTINGS = {
    "epochs",
    "epoch_pieces",
    "patience",
    "selection_documents",
    "second_epochs",
    "second_rate",
    "second_shares",
}


def fit(settings: SpanRankSettings, training: Training) -> tuple[SpanRanker, Diagnostics]:
    if training.domain and settings.first_epochs:
        model, history = _second_stage(settings, training.domain, training)
    else:
        model = _untrained(settings, training)
        _count(model, training.train)
        objective = replace(_objective(model, training.train), validate=_validation(model, training))
        history = train(model, objective, TrainConfig.of(settings), training.seed, training.scratch)
    return model, {**history, "appetite": model.appetite.item()}


def _second_stage(
    settings: SpanRankSettings, domain: DomainText, training: Training
) -> tuple[SpanRanker, Diagnostics]:
    """Go on from the first stage with the dataset's own documents, and then return part of the way.

    A few hundred documents make the model forget much of what thousands taught it. Weights between those of
    the two stages keep most of both.
    """
    folder, earlier = first_stage(settings, domain, training)
    model = SpanRanker.load(settings, folder, training.device)
    first = portable(model.state_dict())
    new = [example for example in training.train if _name(example) not in earlier]
    _count(model, new)
    # A third pass over the same documents only memorises them.
    passes = settings.first_epochs if len(new) < len(training.train) / 2 else 0
    config = replace(
        TrainConfig.of(settings),
        epochs=max(1, settings.second_epochs - passes),
        learning_rate=settings.second_rate * settings.learning_rate,
    )
    history = train(model, _objective(model, training.train), config, training.seed, training.scratch)
    second, validate = portable(model.state_dict()), _validation(model, training)

    def move_to(share: float) -> None:
        floats = (name for name, value in first.items() if value.is_floating_point())
        model.load_state_dict(second | {name: first[name].lerp(second[name], share) for name in floats})

    tried = []
    for share in settings.second_shares:
        move_to(share)
        tried.append((round(validate(), 5) if validate else 0.0, model.appetite.item()))
    best = clearly_best([score for score, _ in tried])
    move_to(settings.second_shares[best])
    model.appetite.fill_(tried[best][1])
    chosen = {"share": settings.second_shares[best], "share_validation": [score for score, _ in tried]}
    return model, {"first_stage": files.read_json(folder / _HISTORY), **history, **chosen}


def _validation(model: SpanRanker, training: Training) -> Callable[[], float] | None:
    """Return a function that sets the model's appetite and gives its score, if there are documents for it."""
    selection = training.selection[: model.settings.selection_documents]
    if not selection:
        return None
    validator, passages = Validator(selection), [example.document.text for example in selection]

    def validate() -> float:
        ranked = model.rank(passages, selection[0].language)
        scores = [validator.score(choose(phrases, appetite) for phrases in ranked) for appetite in APPETITES]
        best = clearly_best(scores)
        model.appetite.fill_(APPETITES[best])
        return scores[best]

    return validate


def first_stage(settings: SpanRankSettings, domain: DomainText, training: Training) -> tuple[Path, set[str]]:
    """Return the cached model that datasets and folds start from, and the names of its documents.

    It is keyed on those documents, so that domains which differ only in what they withhold share it.
    """

    @cache
    def examples() -> list[Example]:
        every = domain.divided(training.seed).train()
        most = settings.first_documents
        return heapq.nsmallest(most, every, key=_name) if most else sorted(every, key=_name)

    def list_documents(folder: Path, _: Path) -> None:
        files.write_json(folder / _DOCUMENTS, list(map(_name, examples())))

    def build(folder: Path, scratch: Path) -> None:
        model = _untrained(settings, training)
        _count(model, examples())
        trained = examples()[: settings.first_steps and settings.first_steps * settings.batch_size]
        objective = replace(_objective(model, trained, capped=False), name="training on the domain")
        config = replace(
            TrainConfig.of(settings),
            epochs=settings.first_epochs,
            max_steps=settings.first_steps,
            patience=None,
        )
        history = train(model, objective, config, training.seed, scratch)
        model.save(folder)
        counts = {"documents": len(trained), "counted": len(examples())}
        files.write_json(folder / _HISTORY, history | counts)

    sample = [VERSION, text.VERSION, domain.fingerprint, training.seed, settings.first_documents]
    names = files.read_json(training.cache.get("first-stages", sample, list_documents) / _DOCUMENTS)
    shared = settings.model_dump(mode="json", exclude=_LATER_SETTINGS)
    shared |= {"weights": hub.identity(settings.weights), **settings.listed_stop_words()}
    key = [VERSION, text.VERSION, files.digest(names), training.seed, shared]
    return training.cache.get("span-rankers", key, build), set(names)


def _name(example: Example) -> str:
    return files.digest(example.document.text, example.gold, example.stemmed, example.language)


def _untrained(settings: SpanRankSettings, training: Training) -> SpanRanker:
    folder = hub.fetch(settings.weights)
    torch.manual_seed(training.seed)
    return SpanRanker(settings, folder, Lexicon(0, {}), pretrained=True).to(training.device)


def _count(model: SpanRanker, examples: Sequence[Example]) -> None:
    """Add the examples to the model's lexicon."""

    def candidates(advance: Callable[[int], None]) -> Iterator[list[str]]:
        for example in examples:
            tokens = split_words(example.document.text, example.language)
            yield model.spans(tokens, example.language).keys
            advance(1)

    with progress.activity("counting the training documents' phrases", len(examples)) as advance:
        model.lexicon = model.lexicon.extended([e.all_gold_keys() for e in examples], candidates(advance))


def _objective(model: SpanRanker, examples: Sequence[Example], *, capped: bool = True) -> Objective[Ints]:
    """Return the binary cross-entropy over the phrases of `examples`, which the lexicon has counted.

    A document's spans are large, so they are found again for each batch.
    """
    settings = model.settings
    usable, lengths = _survey(model, examples)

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
            whole, gold = _read_in_some_case(model, example), example.all_gold_keys()
            opening = whole.opening(settings.training_windows)
            described.append(Described(opening, model.features(whole, gold)))
            labels += [key in gold for key in opening.spans.keys]
        targets = to_device(np.array(labels, dtype=np.float32), model.device)
        total = nn.functional.binary_cross_entropy_with_logits(
            model(described).phrases, targets, reduction="sum"
        )
        return total / len(indices)

    return Objective("training", batches, loss, rates={"head": settings.head_rate}, parts=parts)


def _read_in_some_case(model: SpanRanker, example: Example) -> Text:
    """Read a training document, at times without its capitals, as some collections come."""
    passage, title = example.document.text, example.document.title
    # The draw depends on the document alone, and so not on how its batch is divided.
    draw = int(_name(example)[-8:], 16) / 16**8
    if draw < model.settings.recased:
        end = len(title) if draw < model.settings.recased / 2 else len(passage)
        recased = model.read(passage[:end].lower() + passage[end:], example.language)
        if recased.opening(model.settings.training_windows).spans.keys:
            return recased
    return model.read(passage, example.language)


def _survey(model: SpanRanker, examples: Sequence[Example]) -> tuple[list[Example], Ints]:
    """Return the examples that have a span, with their lengths in pieces."""
    usable, lengths, learnable = [], [], False
    with progress.activity("preparing the training documents", len(examples)) as advance:
        for example in examples:
            whole = model.read(example.document.text, example.language)
            opening = whole.opening(model.settings.training_windows)
            if opening.spans.keys:
                usable.append(example)
                lengths.append(sum(len(window.inputs) for window in opening.windows))
                learnable = learnable or not example.all_gold_keys().isdisjoint(opening.spans.keys)
            advance(1)
    if not learnable:
        raise InputError(
            "No gold phrase occurs in the training documents' text, so there is nothing to learn."
        )
    return usable, np.array(lengths)
