"""Sentence embeddings, as the sentence-transformers library makes them from the same folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bench import InputError
from bench.io import files

from ..common import encoders
from .pieces import Splitter

Vectors = NDArray[np.float32]

_PIECES_ON_A_CPU, _PIECES_ON_A_GPU = 1024, 8192
"""The size of a batch."""
_SUPPORTED = {"mean", "mean_tokens", "cls", "cls_token", "Transformer", "Pooling", "Normalize"}
_REMEMBERED_PHRASES = 100_000


class SentenceEncoder:
    """Embeds documents and phrases as unit vectors, in float32."""

    def __init__(self, folder: Path, device: str) -> None:
        config, tokenizer = encoders.load_encoder_config(folder), encoders.load_tokenizer(folder)
        stated = _read(folder / "sentence_bert_config.json").get("max_seq_length")
        self.splitter = Splitter(tokenizer, stated or encoders.context_of(config, tokenizer))
        self._pools_first = _pools_first_piece(folder)
        self._model = encoders.load_model(folder, config).to(device)
        self._batch = _PIECES_ON_A_CPU if device == "cpu" else _PIECES_ON_A_GPU
        self._phrases: dict[str, Vectors] = {}

    def document(self, passage: str, *, whole: bool) -> Vectors:
        """Embed a text's first window or, if `whole`, take the mean of all its windows."""
        pieces, room = self.splitter.split(passage), self.splitter.room
        windows = [pieces.ids[window] for window in pieces.windows(room)] if whole else [pieces.ids[:room]]
        mean = np.mean(self._embed(windows or [[]]), axis=0)
        return mean / np.linalg.norm(mean)

    def phrases(self, lists: Sequence[Sequence[str]]) -> list[Vectors]:
        """Embed each list of phrases. A phrase that many documents share is embedded once."""
        if len(self._phrases) > _REMEMBERED_PHRASES:
            self._phrases.clear()
        new = list(dict.fromkeys(phrase for own in lists for phrase in own if phrase not in self._phrases))
        rows = [ids[: self.splitter.room] for ids in self.splitter.ids(new)]
        self._phrases.update(zip(new, self._embed(rows), strict=True))
        return [np.array([self._phrases[phrase] for phrase in own]) for own in lists]

    @torch.inference_mode()
    def _embed(self, rows: Sequence[Sequence[int]]) -> list[Vectors]:
        # Rows of one length go together, so that no work is spent on padding.
        by_length: dict[int, list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            by_length[len(row)].append(index)
        found: dict[int, Vectors] = {}
        for length, indices in by_length.items():
            size = max(1, self._batch // (length + 2))
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                ids = torch.tensor([self.splitter.wrap(rows[at]) for at in batch], device=self._model.device)
                states = self._model(ids).last_hidden_state
                pooled = states[:, 0] if self._pools_first else states.mean(1)
                found.update(zip(batch, torch.nn.functional.normalize(pooled).cpu().numpy(), strict=True))
        return [found[index] for index in range(len(rows))]


def _pools_first_piece(folder: Path) -> bool:
    """Tell whether the model's embedding is its first piece's state, rather than the mean of all."""
    pooling = _read(folder / "1_Pooling" / "config.json")
    modes = {name.removeprefix("pooling_mode_") for name, on in pooling.items() if on is True}
    modes = {str(pooling["pooling_mode"])} if "pooling_mode" in pooling else modes - {"include_prompt"}
    layers = {module["type"].rpartition(".")[2] for module in _read(folder / "modules.json")}
    if other := sorted((modes | layers) - _SUPPORTED):
        raise InputError(
            f"This sentence encoder uses {other[0]}, and only mean or first-piece pooling with no further "
            "layers is supported. Set weights to another model."
        )
    return bool(modes & {"cls", "cls_token"})


def _read(path: Path) -> Any:
    return files.read_json(path) if path.is_file() else {}
