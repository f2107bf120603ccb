"""Documents, their gold, and the phrases that systems return."""

from dataclasses import dataclass
from typing import NamedTuple

from bench import text
from bench.core.errors import InputError
from bench.text.languages import ENGLISH

MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_TOKEN_CHARACTERS = 2_000


@dataclass(frozen=True, slots=True)
class Document:
    """What a system reads. It carries no gold."""

    id: str = ""
    title: str = ""
    body: str = ""

    def __post_init__(self) -> None:
        whole = self.text
        if len(whole) > MAX_DOCUMENT_CHARACTERS:
            raise InputError(
                f"The text has {len(whole):,} characters, and the limit is {MAX_DOCUMENT_CHARACTERS:,}. "
                "Split it into several documents."
            )
        if len(whole) > MAX_TOKEN_CHARACTERS:
            longest = max(map(len, whole.split()), default=0)
            if longest > MAX_TOKEN_CHARACTERS:
                raise InputError(
                    f"The text has {longest:,} characters in a row with no space, and the limit is "
                    f"{MAX_TOKEN_CHARACTERS:,}. Remove that run; it is probably embedded data."
                )

    @property
    def original(self) -> tuple[str, str]:
        """The title and the body as they were given."""
        return self.title, self.body

    @property
    def text(self) -> str:
        return f"{self.title}. {self.body}" if self.title else self.body


def as_document(doc: Document | str) -> Document:
    if isinstance(doc, Document):
        return doc
    if isinstance(doc, str):
        return Document(body=doc)
    raise TypeError(f"Expected a bench.Document or a string, not {type(doc).__name__}.")


class Keyphrase(NamedTuple):
    """A phrase and its score. Higher is better, on a scale that is the system's own."""

    text: str
    score: float


@dataclass(frozen=True, slots=True)
class Example:
    """A document with its gold: each gold phrase is a tuple of its alternative forms."""

    document: Document
    gold: tuple[tuple[str, ...], ...]
    stemmed: bool = False
    language: str = ENGLISH

    def gold_keys(self) -> list[tuple[str, ...]]:
        """The distinct keys of each gold phrase's forms. Blank phrases are left out."""
        keyed = (
            (text.key(form, self.language, stemmed=self.stemmed) for form in forms) for forms in self.gold
        )
        return [keys for forms in keyed if (keys := tuple(dict.fromkeys(filter(None, forms))))]

    def all_gold_keys(self) -> frozenset[str]:
        return frozenset(key for forms in self.gold_keys() for key in forms)
