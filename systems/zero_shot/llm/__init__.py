"""Keyphrases from a language model behind any OpenAI-compatible endpoint."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from bench import Document, InputError, Keyphrase, Settings, System
from bench.core.answers import Ranking, as_keyphrases, distinct
from bench.core.documents import as_document
from bench.core.system import Diagnostics
from bench.io import files

from .parsing import is_refusal, read_phrases

if TYPE_CHECKING:
    from .endpoint import Answer

log = logging.getLogger("bench")

PROMPT = (
    "List up to {k} keyphrases of the text below, the most important first. Write them in the text's "
    "language, one on each line, and write nothing else.\n\nText: {text}"
)


class LlmSettings(Settings):
    base_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The endpoint's address, such as `http://localhost:8000/v1`. There is no default."""
    model: str | None = None
    prompt: str = PROMPT
    """The request, in which `{text}` stands for the document and `{k}` for the number of phrases."""
    phrases: PositiveInt = 15
    """How many phrases to ask for, unless the caller wants more."""
    key_variable: str = Field(default="OPENAI_API_KEY", pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds the key."""
    temperature: NonNegativeFloat | None = 0.0
    """None leaves it out of the request, as some models require."""
    max_tokens: PositiveInt | None = None
    extra_body: dict[str, JsonValue] = {}
    """Further fields of the request, such as `reasoning_effort`."""
    concurrency: PositiveInt = 8
    requests_per_minute: PositiveFloat | None = None
    retries: NonNegativeInt = 5
    """How often to ask again after a rate limit, a time-out or a server's error."""
    timeout: PositiveFloat = 60.0
    """The seconds to wait for one answer."""

    @field_validator("prompt")
    @classmethod
    def _check_prompt(cls, prompt: str) -> str:
        if "{text}" not in prompt:
            raise ValueError("it has to hold {text}, which stands for the document")
        return prompt


class Llm(System):
    """Asks a language model, at any OpenAI-compatible endpoint that you name."""

    settings: LlmSettings = LlmSettings()
    in_all = False
    imports = ("openai",)
    generates = True
    threaded = True  # One worker asks for all of a run, so the limits on its requests hold.
    version = 1

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._usage: dict[str, Counter[str]] = {}

    def require(self) -> None:
        if not (self.settings.base_url and self.settings.model):
            raise InputError(
                "llm has no default endpoint or model. Set base_url and model, as in "
                "llm[base_url=http://localhost:8000/v1,model=NAME]."
            )

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        return self.extract_batch([doc], k)[0]

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        return [found[:k] for found in self._answers([as_document(doc) for doc in docs], k)]

    def rank_batch(self, docs: Sequence[Document], k: int | None) -> list[Ranking]:
        """Take both the list and the longer ranking from one answer, since each request costs money."""
        return [Ranking.of(found[:k], found, self.language) for found in self._answers(docs, k)]

    def diagnose(self, docs: Sequence[Document]) -> Diagnostics:
        """Count the tokens behind the documents' answers, whether they were paid for now or earlier."""
        usages = [self._usage.get(text, Counter()) for text in {files.digest(doc.text) for doc in docs}]
        names = ("prompt_tokens", "completion_tokens", "refusals", "cut_short", "unreadable")
        return {name: sum(usage[name] for usage in usages) for name in names}

    def _answers(self, docs: Sequence[Document], k: int | None) -> list[list[Keyphrase]]:
        from .endpoint import ask_all

        self.require()
        # The text goes in last, so that a "{k}" in it stays as it is.
        request = self.settings.prompt.replace("{k}", str(max(k or 0, self.settings.phrases)))
        prompts = {doc.text: request.replace("{text}", doc.text) for doc in docs if doc.text.strip()}
        answers = ask_all(self.settings, list(prompts.values()), self.seed)
        found = {
            passage: self._read(passage, answer) for passage, answer in zip(prompts, answers, strict=True)
        }
        return [found.get(doc.text, []) for doc in docs]

    def _read(self, passage: str, answer: "Answer") -> list[Keyphrase]:
        refused = answer.refused or is_refusal(answer.content)
        phrases = [] if refused else read_phrases(answer.content, cut_short=answer.cut_short)
        if not phrases and not self.benchmarking:
            log.warning("The model %s for a document.", "refused to answer" if refused else "gave no list")
        self._usage[files.digest(passage)] = Counter(
            prompt_tokens=answer.prompt_tokens,
            completion_tokens=answer.completion_tokens,
            refusals=int(refused),
            cut_short=int(answer.cut_short),
            unreadable=int(not phrases and not refused),
        )
        return distinct(as_keyphrases(phrases), self.language)
