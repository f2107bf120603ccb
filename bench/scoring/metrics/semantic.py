"""KPEval's semantic scores (Wu, Yin and Chang, 2024): credit for the cosine of two phrases' embeddings."""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from bench.core import progress
from bench.core.errors import UnavailableError
from bench.core.system import Settings
from bench.io import files
from bench.scoring.matches import Floats
from bench.scoring.soft import SoftMetric
from bench.scoring.tally import Cut, ScoredDocument

_BATCH = 256
_PIECES = 64


class SemanticSettings(Settings):
    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """A folder, or a name on the Hugging Face Hub with an optional `@revision`."""
    lowercase: bool = False
    """Whether phrases are put in lower case first."""


class Semantic(SoftMetric):
    """Precision, recall and F1 with the cosine of two phrases' embeddings as credit."""

    names = ("SemP", "SemR", "SemF1")
    settings: SemanticSettings = SemanticSettings()

    def require(self) -> None:
        _encoder(self.settings.model)

    @property
    def signature(self) -> str:
        case = "+lowercase" if self.settings.lowercase else ""
        return f"embeddings:{_encoder(self.settings.model).identity}{case}"

    def statistics(self, cut: Cut) -> Floats:
        phrases = [phrase for _, doc in cut.documents() for phrase in chain(doc.phrases, *doc.gold)]
        _encoder(self.settings.model).embed(map(self._spelled, phrases))
        return super().statistics(cut)

    def similarities(self, document: ScoredDocument) -> Floats:
        vectors = _encoder(self.settings.model).vectors
        phrases = np.array([vectors[self._spelled(phrase)] for phrase in document.phrases], dtype=np.float64)
        return np.column_stack(
            [
                np.max([phrases @ vectors[self._spelled(form)] for form in forms], axis=0)
                for forms in document.gold
            ]
        )

    def _spelled(self, phrase: str) -> str:
        return phrase.lower() if self.settings.lowercase else phrase


class _Encoder:
    """Embeds a phrase as the mean of its pieces' last layer, once however many systems return it."""

    def __init__(self, model: str) -> None:
        from huggingface_hub import hf_hub_download
        from transformers import AutoModel, AutoTokenizer

        folder, commit = Path(model).expanduser(), "main"
        try:
            if folder.is_dir():
                name, self.identity = str(folder), f"{folder.resolve().name}@{files.path_digest(folder)[:12]}"
            else:
                name, _, revision = model.partition("@")
                # The Hub's client keeps a file in a folder that is named after its commit.
                commit = Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name
                self.identity = f"{name}@{commit[:12]}"
            self._tokenizer = AutoTokenizer.from_pretrained(name, revision=commit)
            self._network = AutoModel.from_pretrained(name, revision=commit).eval()
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"The semantic metrics' model {model} could not be loaded ({str(error).splitlines()[0]})",
                "Name another, or a folder, as in SemF1[model=FOLDER].",
            ) from error
        self.vectors: dict[str, np.ndarray] = {}

    def embed(self, phrases: Iterable[str]) -> None:
        import torch

        new = sorted(set(phrases) - self.vectors.keys(), key=lambda phrase: (len(phrase), phrase))
        with progress.activity("embedding phrases", len(new)) as advance, torch.inference_mode():
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                pieces = self._tokenizer(
                    batch, padding=True, truncation=True, max_length=_PIECES, return_tensors="pt"
                )
                states = self._network(**pieces).last_hidden_state.float()
                sums = (states * pieces["attention_mask"][..., None]).sum(dim=1)
                self.vectors |= zip(batch, torch.nn.functional.normalize(sums).numpy(), strict=True)
                advance(len(batch))


_encoder = cache(_Encoder)
