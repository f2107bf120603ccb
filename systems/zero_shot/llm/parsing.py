"""Reading a list of phrases out of whatever a language model wrote."""

import json
import re
from contextlib import suppress

_LONGEST = 10
"""Anything of more words is a sentence, and not a phrase."""

_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_JSON_LIST = re.compile(r'\[\s*["{]')
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"(?!\s*:)')
_ITEM = re.compile(r"(?:[-*•–+]\s+|•|\**\(?\d{1,3}(?:[.:](?!\d)|\)|\s-\s)\s*)(.*)")
_NEXT_NUMBER = re.compile(r"[,;]?\s+\d{1,3}[.)]\s+")
_GLOSS = re.compile(r"(?::\**|\s[-–—]|(?<=\*\*)\s*[(–—])(?:\s|(?<=[(–—])).*")
_LABEL = re.compile(
    r"(?i)[^:;]*\b(?:key ?(?:phrase|word|term)s?|answer|output)\b[^:;]*:\**\s*"
    r"|the\b[^:;,]*\bkey ?(?:phrase|word|term)s\b[^:;,]*\b(?:are|include)\s+"
)
_COMMA = re.compile(r',["”]?\s+(?:and\s+)?(?![^(]*\))|(?<=[^\W\d]),(?![^(]*\))|[，、]')
_OPENING = re.compile(
    r"(?i)\W*(?:(?:sure|certainly|okay|ok|of course|absolutely|sorry|unfortunately)[,.!]|note:"
    r"|(?:here|i|let me|these|this|hope|please|feel free|if you|would you|as an ai)[ '’])"
)
_REFUSAL = re.compile(
    r"(?i)\W*(?:(?:i['’]m|i am) (?:\w+ )?sorry|sorry,|i apologi[sz]e|as an ai\b|unfortunately,"
    r"|i (?:cannot|can['’]t|can not|won['’]t|will not)|(?:i['’]m|i am) (?:unable|not able))"
)


def is_refusal(content: str) -> bool:
    """Tell whether an answer is an apology with no list after it."""
    lines = _lines(_THINKING.sub("", content))
    listed = any(_ITEM.match(line) or line.endswith(":") or _LABEL.match(line) for line in lines)
    return bool(lines) and bool(_REFUSAL.match(lines[0])) and not listed


def read_phrases(content: str, *, cut_short: bool = False) -> list[str]:
    """Read a JSON list, a numbered or bulleted list, or plain lines, and leave out any chatter around it.

    If the answer was `cut_short`, a phrase that it ends in the middle of is left out too.
    """
    content = _THINKING.sub("", content)
    found = _from_json(content)
    if found is None:
        lines = _lines(content)
        found = _from_items(lines) or _from_lines(lines)
        if cut_short and found and content.rstrip(" ").endswith(found[-1]):
            found.pop()
    phrases = map(_tidy, found)
    return [phrase for phrase in phrases if any(map(str.isalnum, phrase)) and len(phrase.split()) <= _LONGEST]


def _lines(content: str) -> list[str]:
    lines = map(str.strip, content.splitlines())
    return [line for line in lines if line and not line.startswith(("```", "# ", "## ", "### "))]


def _from_json(content: str) -> list[str] | None:
    if not (opening := _JSON_LIST.search(content)):
        return None
    with suppress(ValueError):
        members = json.JSONDecoder().raw_decode(content, opening.start())[0]
        options = (member.values() if isinstance(member, dict) else [member] for member in members)
        return [next((value for value in values if isinstance(value, str)), "") for values in options]
    return _STRING.findall(content, opening.start())


def _from_items(lines: list[str]) -> list[str]:
    items = [
        item for line in lines if (marked := _ITEM.match(line)) for item in _NEXT_NUMBER.split(marked[1])
    ]
    # An item that ends in a colon is the heading of those below it.
    return [_GLOSS.sub("", item) for item in items if not item.rstrip("*").endswith(":")]


def _from_lines(lines: list[str]) -> list[str]:
    kept: list[str] = []
    for line in lines:
        if label := _LABEL.match(line):
            kept += _from_items([line[label.end() :]]) or [line[label.end() :]]
        elif not _is_chatter(line):
            kept.append(line)
    kept = [line for line in kept if line]
    if any(";" in line for line in kept):
        return [part for line in kept for part in line.split(";")]
    # Among phrases on their own lines, a comma is part of a phrase.
    if 2 * sum(bool(_COMMA.search(line)) for line in kept) >= len(kept):
        return [part for line in kept for part in _COMMA.split(line)]
    return [_GLOSS.sub("", line) for line in kept]


def _is_chatter(line: str) -> bool:
    is_sentence = line.endswith(".") or len(line.split()) > 4
    return line.rstrip("*").endswith((":", "!", "?")) or (is_sentence and bool(_OPENING.match(line)))


def _tidy(phrase: str) -> str:
    phrase = " ".join(phrase.replace("**", "").split()).strip(' ,;`"“”«»[]')
    if phrase.endswith(".") and not re.search(r"\b\w\.\w\.$", phrase):
        phrase = phrase[:-1].rstrip('`"”»')
    quoted = re.fullmatch(r"(['*_‘])(.+)(?:\1|’)", phrase)
    return quoted[2] if quoted else phrase
