"""Documents, their gold, and the phrases that systems return."""

from dataclasses import dataclass
from typing import NamedTuple

import regex

from bench import text
from bench.core.errors import InputError
from bench.text import KeyedText
from bench.text.languages import ENGLISH, UNSPACED

MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_TOKEN_CHARACTERS = 2_000
_UNBROKEN = regex.compile(rf"[\S--{UNSPACED}]+", regex.V1)


class _CleanedField:
    """A field that stores a text as it was given, and cleans it when it is read.

    A large dataset would take twice the memory if it held both, and most of it is never read.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._stored = f"_{name}"

    def __get__(self, document: object, owner: type | None = None) -> str:
        return "" if document is None else text.clean(getattr(document, self._stored))

    def __set__(self, document: object, given: str) -> None:
        object.__setattr__(document, self._stored, given or "")


@dataclass(frozen=True)
class Document:
    """What a system reads. It carries no gold.

    `title`, `body` and `text` are cleaned of markup, invisible characters and broken words
    (docs/matching.md). `original` has the title and the body as they were given.

    Args:
        id: Its name within its dataset.
        title: Its title, if it has one.
        body: The rest of its text.

    Example:
        >>> Document(title="Kelp", body="It <i>grows</i>.").text
        'Kelp. It grows.'
    """

    id: str = ""
    title: _CleanedField = _CleanedField()
    body: _CleanedField = _CleanedField()

    def __post_init__(self) -> None:
        given = _join(*self.original)
        if len(given) > MAX_DOCUMENT_CHARACTERS:
            raise InputError(
                f"The text has {len(given):,} characters, and the limit is {MAX_DOCUMENT_CHARACTERS:,}. "
                "Split it into several documents."
            )
        # Cleaning may remove the run, as it does an image within a web page.
        if _overlong_run(given) and (length := _overlong_run(self.text)):
            raise InputError(
                f"The text has {length:,} characters in a row with no space, and the limit is "
                f"{MAX_TOKEN_CHARACTERS:,}. Remove that run; it is probably embedded data."
            )

    @property
    def original(self) -> tuple[str, str]:
        """The title and the body as they were given."""
        return self._title, self._body  # type: ignore[attr-defined]

    @property
    def text(self) -> str:
        """The cleaned title and body, with a full stop between them."""
        return _join(self.title, self.body)

    def keyed_text(self, language: str = ENGLISH) -> KeyedText:
        """Prepare the text for finding phrases in it, in every way that it can be read."""
        if text.is_clean(whole := _join(*self.original)):
            return KeyedText.of_readings([whole], language)
        titles, bodies = ([cleaned.text for cleaned in text.readings(part)] for part in self.original)
        pairs = [(title, bodies[0]) for title in titles] + [(titles[0], body) for body in bodies[1:]]
        return KeyedText.of_readings([_join(*pair) for pair in pairs], language)


def _join(title: str, body: str) -> str:
    if not title:
        return body
    # After "U.S", a full stop would be read as a part of that word.
    return f"{title} . {body}" if title[-2:-1] == "." and title[-1].isalpha() else f"{title}. {body}"


def _overlong_run(passage: str) -> int:
    """Measure the longest run with no space, if it is over the limit. Unspaced scripts are exempt."""
    if len(passage) <= MAX_TOKEN_CHARACTERS:
        return 0
    # Such a run covers one of these windows, so a space in each rules it out.
    half = MAX_TOKEN_CHARACTERS // 2
    if all(passage.find(" ", at, at + half) >= 0 for at in range(0, len(passage) - half + 1, half)):
        return 0
    longest = max(map(len, _UNBROKEN.findall(passage)), default=0)
    return longest if longest > MAX_TOKEN_CHARACTERS else 0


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
        """List the distinct keys of each gold phrase's forms. Blank phrases are left out."""
        language, stemmed = self.language, self.stemmed
        keyed = [[text.key(form, language, stemmed=stemmed) for form in forms] for forms in self.gold]
        return [keys for forms in keyed if (keys := tuple(dict.fromkeys(filter(None, forms))))]

    def all_gold_keys(self) -> frozenset[str]:
        return frozenset(key for forms in self.gold_keys() for key in forms)
