"""An adapter for any model of pke (Boudin, 2016), where the user has installed it."""

import inspect
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench import Document, Keyphrase, LearnsFrom, Settings, System, Training, UnavailableError, text
from bench.core.documents import as_document
from bench.core.errors import unknown
from bench.text.languages import ENGLISH

from ..common.words import require_spaces

_LEARNT = frozenset({"df", "model_file", "lda_model"})
"""Arguments for which pke would otherwise fall back on what it learnt from SemEval."""


class PkeSettings(Settings):
    model: str = "TopicRank"
    spacy_model: str = "en_core_web_sm"


class Pke(System):
    """Any model of pke, such as pke:TopicRank. It needs pke and a spaCy model."""

    settings: PkeSettings = PkeSettings()
    argument = "model"
    languages = (ENGLISH,)
    stable_ranking = True
    words_per_second = 10_000
    version = 1

    _learnt: dict[str, Any] | None = None

    @property
    def libraries(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("pke", "spacy", self.settings.spacy_model)

    @property
    def learns_from(self) -> LearnsFrom | None:
        return LearnsFrom() if self._needs else None

    def require(self) -> None:
        if find_spec("pke") is None:
            raise UnavailableError(
                "pke is not installed", "Run: pip install git+https://github.com/boudinfl/pke"
            )
        if find_spec(self.settings.spacy_model) is None:
            raise UnavailableError(
                f"spaCy's model {self.settings.spacy_model} is not installed",
                f"Run: python -m spacy download {self.settings.spacy_model}",
            )

    def fit(self, training: Training) -> None:
        import pke

        parsed = list(_pipeline(self.settings.spacy_model).pipe(e.document.text for e in training.labelled))
        self._folder = TemporaryDirectory()
        paths = {name: str(Path(self._folder.name, f"{name}.gz")) for name in _LEARNT}
        learnt = {}
        if "df" in self._needs:
            # KPMiner and WINGNUS have longer candidates than the default of three words.
            pke.compute_document_frequency(parsed, paths["df"], n=5)
            learnt["df"] = pke.load_document_frequency_file(paths["df"])
        if "lda_model" in self._needs:
            pke.compute_lda_model(parsed, paths["lda_model"])
            learnt["lda_model"] = pke.load_lda_model(paths["lda_model"])
        if "model_file" in self._needs:
            gold = {
                index: self._gold_candidates(doc, e.all_gold_keys())
                for index, (doc, e) in enumerate(zip(parsed, training.labelled, strict=True))
            }
            pke.train_supervised_model(
                enumerate(parsed), gold, paths["model_file"], df=learnt.get("df"), model=self._model()
            )
            learnt["model_file"] = paths["model_file"]
        self._learnt = learnt

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        return self.extract_batch([doc], k)[0]

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        if self.learns_from and self._learnt is None:
            raise self.untrained()
        passages = [as_document(doc).text for doc in docs]
        for passage in passages:
            require_spaces(passage, self.language)
        parsed = _pipeline(self.settings.spacy_model).pipe(passages)
        return [self._rank(self._select(doc), k) for doc in parsed]

    def _rank(self, extractor: Any, k: int | None) -> list[Keyphrase]:
        if not extractor.candidates:
            return []
        extractor.candidate_weighting(**(self._learnt or {}))
        best = extractor.get_n_best(n=len(extractor.candidates) if k is None else k)
        sign = -1 if best and best[0][1] < best[-1][1] else 1  # Its YAKE is lower-is-better.
        return [Keyphrase(phrase, sign * float(score)) for phrase, score in best]

    def _select(self, parsed: Any) -> Any:
        extractor = self._model()
        extractor.load_document(input=parsed, language="en")
        extractor.candidate_selection()
        return extractor

    def _gold_candidates(self, parsed: Any, gold: frozenset[str]) -> set[str]:
        """Find the gold candidates by their spelling, because pke stems in its own way."""
        candidates = self._select(parsed).candidates
        return {
            name for name, found in candidates.items() if text.key(" ".join(found.surface_forms[0])) in gold
        }

    @cached_property
    def _needs(self) -> frozenset[str]:
        return _LEARNT.intersection(inspect.signature(self._model.candidate_weighting).parameters)

    @cached_property
    def _model(self) -> Any:
        self.require()
        import pke

        members = vars(pke.unsupervised) | vars(pke.supervised)
        models = {name: cls for name, cls in members.items() if hasattr(cls, "candidate_selection")}
        if self.settings.model not in models:
            raise unknown("pke model", self.settings.model, sorted(models))
        return models[self.settings.model]


@cache
def _pipeline(name: str) -> Any:
    """Load spaCy as pke's own reader sets it up, which it would do again for every document."""
    import spacy
    from pke.readers import infix_re

    pipeline = spacy.load(name, disable=["ner", "textcat", "parser"])
    pipeline.add_pipe("sentencizer")
    pipeline.tokenizer.infix_finditer = infix_re.finditer
    return pipeline
