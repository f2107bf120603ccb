"""The encoder-decoder: attention with input feeding and a context gate, and a switch to copy."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from bench import Keyphrase

from ...common.kernels import Dropout, Linear
from ...common.words import split_words
from ..batching import map_in_batches, pad
from ..layers import reverser
from ..network import Network
from ..vocabulary import EOS, PAD, UNKNOWN, WordVocabulary
from . import diversity, sequences
from .beam import Hypothesis, beam_search
from .sequences import SEPARATOR, Source
from .settings import GeneratorSettings

_SMALLEST = 1e-12
_SHRINK = 0.7
"""The batch is cut once this share of its rows is left. Cutting it has a cost in the backward pass."""
DECODING_BYTES = {"cpu": 48 << 20, "cuda": 2 << 30}
"""The memory that one batch of beam search may take."""


class Generator(Network):
    def __init__(self, settings: GeneratorSettings, vocabulary: WordVocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        size, width = settings.embedding, settings.width
        covers = settings.semantic_coverage > 0
        inputs = size + width * (1 + covers)
        self.embedding = nn.Embedding(len(vocabulary), size, padding_idx=PAD)
        self.dropout = Dropout(settings.dropout)
        self.rightward = nn.GRU(size, width // 2, batch_first=True)
        self.leftward = nn.GRU(size, width // 2, batch_first=True)
        self.bridge = nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.decoder = nn.GRUCell(inputs, width)
        self.keys, self.query = nn.Linear(width, width, bias=False), nn.Linear(width, width)
        self.energy = nn.Linear(width, 1, bias=False)
        self.attended = nn.Linear(2 * width, width)
        self.gate = nn.Linear(inputs + 2 * width, width)
        self.own = nn.Linear(inputs + width, width)
        self.writer, self.switch = Linear(width, len(vocabulary)), nn.Linear(width, 1)
        self.target_encoder = nn.GRUCell(size, width) if covers else None
        self.bilinear = nn.Parameter(torch.randn(width, width) / width) if covers else None
        nn.init.normal_(self.embedding.weight, std=0.3)

    @classmethod
    def restore(cls, settings: GeneratorSettings, folder: Path) -> Self:
        return cls(settings, WordVocabulary.load(folder))

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.vocabulary.save(folder)

    def encode(self, source: Tensor) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """Encode [batch, words] ids into the decoder's memory, its first state, and each text's summary."""
        mask = source != PAD
        reverse, words = reverser(mask), self._embed(source)
        rightward, leftward = self.rightward(words)[0], self.leftward(reverse(words))[0]
        memory = torch.cat([rightward, reverse(leftward)], dim=-1)
        ends = (mask.sum(1) - 1)[:, None, None]
        summary = torch.cat([rightward, leftward], dim=-1).take_along_dim(ends, dim=1)
        blank = torch.zeros_like(summary)
        return [source, memory, 2 * self.keys(memory)], [self.bridge(summary), blank, blank], summary[:, 0]

    def advance(
        self, fixed: Sequence[Tensor], state: Sequence[Tensor], word: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """Read [batch, beams, embedding] words, and return the attention over the source and a new state."""
        (source, memory, keys), (hidden, output, written) = fixed, state
        inputs = torch.cat([word, output], dim=-1)
        if self.target_encoder:
            # Only the semantic coverage loss trains the target encoder; the decoder just reads it.
            written = self.target_encoder(word.flatten(0, 1), written.flatten(0, 1)).view_as(written)
            inputs = torch.cat([inputs, written.detach()], dim=-1)
        hidden = self.decoder(inputs.flatten(0, 1), hidden.flatten(0, 1)).view_as(hidden)
        # tanh(x) is 2σ(2x) − 1, the softmax ignores the constant, and torch's σ is much the faster.
        energies = (keys[:, None] + 2 * self.query(hidden)[:, :, None]).sigmoid_() @ (
            2 * self.energy.weight[0]
        )
        attention = energies.masked_fill(source[:, None] == PAD, -torch.inf).softmax(-1)
        attended = self.attended(torch.cat([attention @ memory, hidden], dim=-1))
        gate = self.gate(torch.cat([inputs, hidden, attended], dim=-1)).sigmoid()
        output = torch.lerp(self.own(torch.cat([inputs, hidden], dim=-1)), attended, gate).tanh()
        return attention, [hidden, self.dropout(output), written]

    def losses(self, sources: Sequence[NDArray[Any]], targets: Sequence[NDArray[Any]]) -> dict[str, Tensor]:
        """Return the batch's summed negative log-likelihood, and CatSeqD's two losses if they have weight."""
        order = sorted(range(len(targets)), key=lambda index: -len(targets[index]))
        lengths = [len(targets[index]) for index in order]
        source = pad([sources[index] for index in order], self.device).long()
        target = pad([targets[index] for index in order], self.device)[:, : lengths[0]].long()
        fixed, state, summary = self.encode(source)
        words = self._embed(nn.functional.pad(target[:, :-1], (1, 0), value=SEPARATOR))
        attention, hidden, output, written = self._force(fixed, state, words, lengths)
        real = target != PAD
        wanted, copying = target[real], self.switch(output[real])[:, 0].sigmoid()
        copied = (attention * (source[:, None] == target[..., None])).sum(-1)[real]
        chosen = nn.functional.cross_entropy(self.writer(output[real]), self._known(wanted), reduction="none")
        likelihood = torch.lerp(
            (-chosen).exp() * (wanted < len(self.vocabulary)), copied.float(), copying.float()
        )
        found = {"likelihood": -(likelihood + _SMALLEST).log().sum()}
        if self.settings.orthogonality:
            found["orthogonality"] = diversity.orthogonality(hidden, (target == SEPARATOR) | (target == EOS))
        if self.bilinear is not None:
            found["semantic_coverage"] = diversity.semantic_coverage(
                written[target == EOS], summary, self.bilinear
            )
        return found

    def _force(
        self, fixed: Sequence[Tensor], state: Sequence[Tensor], words: Tensor, lengths: Sequence[int]
    ) -> list[Tensor]:
        """Feed the decoder its targets, longest first, and return each step's attention and states.

        Attention is most of the cost, so rows whose targets have ended leave the batch.
        """
        steps = []
        for at, word in enumerate(words.split(1, dim=1)):
            going = sum(length > at for length in lengths)
            if going <= _SHRINK * len(state[0]):
                fixed, state = [each[:going] for each in fixed], [each[:going] for each in state]
            attention, state = self.advance(fixed, state, word[: len(state[0])])
            steps.append([each[:, 0] for each in (attention, *state)])
        return [pad_sequence(list(each)) for each in zip(*steps, strict=True)]

    def step(
        self, fixed: Sequence[Tensor], state: Sequence[Tensor], last: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """Take one step of beam search. An id's probability is that of writing it plus that of copying it."""
        attention, state = self.advance(fixed, state, self._embed(last))
        copying, source = self.switch(state[1]).sigmoid(), fixed[0]
        written = self.writer(state[1]).softmax(-1).mul_(1 - copying)
        probabilities = nn.functional.pad(written, (0, source.size(1)))
        probabilities.scatter_add_(-1, source[:, None].expand_as(attention), attention * copying)
        probabilities[..., [PAD, UNKNOWN]] = 0
        # A phrase has at least one word.
        probabilities[..., [SEPARATOR, EOS]] *= (last != SEPARATOR)[..., None]
        return probabilities, state

    @torch.no_grad()
    def decode(self, sources: Sequence[Source]) -> list[list[Hypothesis]]:
        settings = self.settings

        def search(indices: list[int]) -> list[list[Hypothesis]]:
            fixed, state, _ = self.encode(pad([sources[index].inputs for index in indices], self.device))
            return beam_search(
                self.step,
                fixed,
                state,
                SEPARATOR,
                beams=settings.beams,
                sequences=settings.sequences,
                longest=settings.longest,
                length_penalty=settings.length_penalty,
            )

        # Each beam holds an attention vector for every source word, and four distributions over all words.
        sizes = [
            4 * settings.beams * (len(source.inputs) * settings.width + 4 * len(self.vocabulary))
            for source in sources
        ]
        return map_in_batches(search, sizes, DECODING_BYTES[self.device.type])

    def extract(self, passages: Sequence[str], language: str) -> list[list[Keyphrase]]:
        """Return the phrases of each text's best sequences in order, each scored as its best sequence."""
        texts = [split_words(passage, language) for passage in passages]
        stretches = [self._stretches(sequences.read(tokens)) for tokens in texts]
        decoded = iter(self.decode([source for own in stretches for source in own]))
        extracted = []
        for tokens, own in zip(texts, stretches, strict=True):
            ranked = [(source, hypothesis) for source in own for hypothesis in next(decoded)]
            scores: dict[str, float] = {}
            for source, (ids, score) in sorted(ranked, key=lambda pair: -pair[1].score):
                for phrase in source.phrases(ids):
                    scores.setdefault(phrase, round(score, 3))
            spelled = sequences.spellings(scores, tokens, language)
            extracted.append([Keyphrase(spelling, scores[phrase]) for phrase, spelling in spelled.items()])
        return extracted

    def _stretches(self, words: Sequence[str]) -> list[Source]:
        if not any(word[0].isalnum() for word in words):
            return []
        length = math.ceil(len(words) / math.ceil(len(words) / self.settings.context))
        return [Source.of(words[at : at + length], self.vocabulary) for at in range(0, len(words), length)]

    def _embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(self._known(ids)))

    def _known(self, ids: Tensor) -> Tensor:
        return ids.masked_fill(ids >= len(self.vocabulary), UNKNOWN)
