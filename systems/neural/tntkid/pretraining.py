"""Language-model pretraining (section 3.2), done once for each domain and setting."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from bench import Training, text
from bench.io import files

from ...common.kernels import reuse_freed_memory
from ..batching import Ints, to_device
from ..loop import Objective, TrainConfig, train
from ..network import portable
from ..sampling import Budget
from ..vocabulary import MASK, SPECIALS, VOCABULARIES
from . import corpus
from .adaptive import AdaptiveSoftmax
from .encoder import Encoder
from .settings import TntKidSettings

VERSION = 3
"""Raised when pretraining gives other weights; `TntKid.version` has to rise with it."""
ENCODER = "encoder.safetensors"
HISTORY = "history.json"


class LanguageModel(nn.Module):
    def __init__(self, settings: TntKidSettings, vocabulary_size: int) -> None:
        super().__init__()
        self.size = vocabulary_size
        self.masked = settings.pretraining == "masked"
        self.encoder = Encoder(settings, vocabulary_size, settings.lm_dropout)
        self.softmax = AdaptiveSoftmax(self.encoder.embedding)

    def loss(self, passages: Ints, generator: np.random.Generator) -> Tensor:
        """Compute equation 1 over [batch, length + 1, 2] passages, which are on the host."""
        inputs = passages[:, :-1].copy()
        if self.masked:
            rows, targets = mask_pieces(inputs.reshape(-1, 2), self.size, generator)
        else:
            targets = passages[:, 1:, 0].flatten()
            rows = np.arange(len(targets))
        device = self.softmax.clusters.device
        lengths = torch.full((len(inputs),), inputs.shape[1], device=device)
        states = self.encoder(to_device(inputs, device), lengths)
        return self.softmax.loss(self.encoder.embedding, states.flatten(0, 1), rows, targets)


def mask_pieces(inputs: Ints, vocabulary_size: int, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Hide 15% of [pieces, 2] in place, as Devlin et al. do; return their rows and what they were."""
    rows = np.flatnonzero(generator.random(len(inputs)) < 0.15)
    targets, fate = inputs[rows, 0], generator.random(len(rows))
    replacements = generator.integers(min(SPECIALS, vocabulary_size - 1), vocabulary_size, len(rows))
    inputs[rows, 0] = np.select([fate < 0.8, fate < 0.9], [MASK, replacements], targets)
    inputs[rows[fate < 0.9], 1] = 0
    return rows, targets


def pretrained(settings: TntKidSettings, training: Training) -> Path:
    """Return the cache folder of the language model, which is trained first if it is not there."""
    domain = training.domain
    if domain is None:
        raise ValueError("Pretraining needs training.domain; set pretraining='none' to do without.")
    budget = Budget.of(1, settings.lm_pieces, settings.lm_document_words)
    text_key = [VERSION, text.VERSION, domain.fingerprint, settings.text_key]

    def build(folder: Path, scratch: Path) -> None:
        words = training.cache.get(
            "pretraining-text",
            text_key,
            lambda target, _: corpus.write_words(domain, budget, target, tagged=settings.pos),
        )
        _pretrain(settings, words, training.device, folder, scratch)

    return training.cache.get("language-models", [text_key, settings.language_model_key], build)


def _pretrain(settings: TntKidSettings, words: Path, device: str, folder: Path, scratch: Path) -> None:
    vocabulary = VOCABULARIES[settings.vocabulary].learn(corpus.word_counts(words), settings.vocabulary_size)
    stream = corpus.write_pieces(words, vocabulary, scratch / "pieces.int32")
    length, size = min(settings.context, len(stream) - 1), settings.lm_batch_size

    def batches(generator: np.random.Generator) -> list[Ints]:
        # Each epoch cuts the stream at other places.
        passages = (len(stream) - 1) // length
        starts = generator.permutation(passages) * length + generator.integers(
            len(stream) - passages * length
        )
        return [starts[at : at + size] for at in range(0, passages, size)]

    def loss(starts: Ints, generator: np.random.Generator) -> Tensor:
        return model.loss(
            np.array(stream[starts[:, None] + np.arange(length + 1)], dtype=np.int64), generator
        )

    reuse_freed_memory()
    torch.manual_seed(settings.lm_seed)
    model = LanguageModel(settings, len(vocabulary)).to(device)
    config = TrainConfig(
        settings.lm_epochs,
        settings.lm_learning_rate,
        settings.lm_warmup_steps,
        settings.lm_decay_steps,
        settings.lm_gradient_norm,
        settings.mixed_precision,
        max_steps=settings.lm_pieces and max(1, settings.lm_pieces // (size * length)),
    )
    history = train(model, Objective("pretraining", batches, loss), config, settings.lm_seed, scratch)
    vocabulary.save(folder)
    save_file(portable(model.encoder.state_dict()), folder / ENCODER)
    files.write_json(
        folder / HISTORY, {**history, "corpus_pieces": len(stream), "vocabulary": len(vocabulary)}
    )
