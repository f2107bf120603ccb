"""Turning the records of upstream and users' files into documents and examples."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.documents import Document, Example
from bench.jsonlines import read_id, read_records

_ID = ("id", "name", "paper_id")
_BODY = ("abstract", "body", "text", "document")
_GOLD = ("keywords", "keyword", "keyphrases")
_GOLD_HALVES = ("extractive_keyphrases", "abstractive_keyphrases")
_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def read_documents(path: Path) -> Iterator[Document]:
    return read_records(path, lambda record, index: _document(_fold_names(record), index))


def read_examples(path: Path, *, stemmed: bool = False) -> Iterator[Example]:
    def convert(record: dict[str, Any], index: int) -> Example:
        record = _fold_names(record)
        return Example(_document(record, index), _gold(record), stemmed)

    return read_records(path, convert)


def _fold_names(record: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in record.items()}


def _first(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def _document(record: dict[str, Any], index: int) -> Document:
    if record.keys().isdisjoint(_BODY):
        raise ValueError(
            f"No text. Expected one of the fields {', '.join(_BODY)}; found {', '.join(record)}."
        )
    identifier = _first(record, _ID)
    return Document(
        str(index) if identifier is None else read_id(identifier),
        _text(record.get("title"), "title"),
        _text(_first(record, _BODY), "text"),
    )


def _text(value: object, what: str) -> str:
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return " ".join(_TREEBANK.get(token.upper(), str(token)) for token in value)
    if value is not None and not isinstance(value, str):
        raise ValueError(f"The {what} has to be a string, not {value!r:.40}.")
    return (value or "").strip()


def _gold(record: dict[str, Any]) -> tuple[tuple[str, ...], ...]:
    if not record.keys().isdisjoint(_GOLD):
        listed = _phrases(_first(record, _GOLD))
    elif not record.keys().isdisjoint(_GOLD_HALVES):
        listed = [phrase for name in _GOLD_HALVES for phrase in _phrases(record.get(name))]
    else:
        raise ValueError(
            f"No gold. Expected one of the fields {', '.join(_GOLD)}; found {', '.join(record)}."
        )
    phrases = (
        [_text(form, "keyword") for form in (phrase if isinstance(phrase, list) else [phrase])]
        for phrase in listed
    )
    return tuple(kept for forms in phrases if (kept := tuple(filter(None, forms))))


def _phrases(value: object) -> list[Any]:
    if isinstance(value, str):
        return value.split(";")
    if value is not None and not isinstance(value, list):
        raise ValueError(f"Keywords have to be a list or a string separated by ';', not {value!r:.40}.")
    return value or []
