"""What the wrappers of `yake` and `rakun2` share, so that both get a text that they can read."""

import re

import regex

from bench import Document
from bench.text.languages import UNSPACED
from bench.text.rules import MASKED_NUMBER

from ..common.words import LEFTOVER, require_spaces

_NO_WORDS = regex.compile(rf"{LEFTOVER}|{UNSPACED}+")
_PARAGRAPH_END = re.compile(r"\.?(?<![ \t])[ \t]*\n[ \t]*\n")


def readable_parts(doc: Document, language: str) -> list[str]:
    """Give the title and each paragraph, with punctuation for whatever a package would mistake for a word."""
    require_spaces(doc.text, language)
    return [_readable(part) for part in (doc.title, *_PARAGRAPH_END.split(doc.body)) if part.strip()]


def _readable(passage: str) -> str:
    if passage.isascii() and "\\" not in passage and "&" not in passage:
        return passage
    return _NO_WORDS.sub(f" {MASKED_NUMBER} ", passage).replace("’", "'")
