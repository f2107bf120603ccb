"""Which of a record's fields are its id, title, text and keywords, and what their values mean."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from bench.data.reading import Role

# For each role, tiers of names. A later tier counts only if no earlier name is there, and two names of one
# tier are ambiguous. Those of Scopus, Web of Science, IEEE Xplore, Lens and Zotero are among them.
_NAMES: dict[Role, list[str]] = {
    # In Web of Science's exports, ID is a column of keywords and UT the id.
    "id": [
        "ut|ut unique wos id",
        "id",
        "doc id|document id|paper id|article id",
        "eid|lens id|pmid|key",
        "name",
    ],
    "title": ["title|document title|article title|paper title|ti", "headline"],
    "text": ["abstract|abstract note|ab|body|text|content|document", "summary|description|full text"],
    "keywords": [
        "keywords|keyword|keyphrases|keyphrase|author keywords|de|manual tags|extractive keyphrases",
        "index keywords|keywords plus|ieee terms|mesh terms|tags",
    ],
}
OTHER_HALF = "abstractive_keyphrases"
"""midas' files have the absent gold under this name, beside `extractive_keyphrases`."""
_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_SEPARATORS = {";": "';'", "\n": "line breaks", "|": "'|'", ",": "commas"}


def fold(name: str) -> str:
    """`Author Keywords`, `author_keywords` and `AuthorKeywords` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def candidates(names: Iterable[str], role: Role, chosen: Mapping[Role, str]) -> list[str]:
    """The names that could have this role."""
    if role in chosen:
        return [name for name in names if fold(name) == fold(chosen[role])]
    free = [name for name in names if fold(name) not in map(fold, chosen.values())]
    tiers = ([name for name in free if fold(name) in map(fold, tier.split("|"))] for tier in _NAMES[role])
    return next(filter(None, tiers), [])


@lru_cache(maxsize=256)
def assign(names: tuple[str, ...], chosen: tuple[tuple[Role, str], ...], labelled: bool) -> dict[Role, str]:
    """The field for each role that has one."""
    roles: dict[Role, str] = {}
    for role in _NAMES:
        if role == "keywords" and not labelled:
            continue
        found = candidates(names, role, dict(chosen))
        if len(found) > 1:
            raise ValueError(
                f"Both {found[0]!r} and {found[1]!r} could be the {role}. Choose with --columns {role}=NAME."
            )
        if found:
            roles[role] = found[0]
        elif role in dict(chosen) or role in ("text", "keywords"):
            wanted = f" called {dict(chosen)[role]!r}" if role in dict(chosen) else ""
            listed = ", ".join(filter(None, names))[:300] or "none"
            raise ValueError(
                f"No {role}{wanted} among the fields {listed}. Name the right one with --columns {role}=NAME."
            )
    return roles


def read_text(value: object, what: str) -> str:
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return " ".join(_TREEBANK.get(token.upper(), str(token)) for token in value)
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise ValueError(f"The {what} has to be text, not {value!r:.40}.")
    return "" if value is None else str(value).strip()


def parse_list(value: object) -> object:
    """A list that was saved into a table's cell, as Python, numpy or JSON print it."""
    if not (isinstance(value, str) and re.fullmatch(r"""\s*\[[\s\[]*(['"].*)?\]\s*""", value, re.DOTALL)):
        return value
    # numpy leaves out the commas, and Python would then join the strings.
    string = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
    separated = re.sub(rf"({string})(?:\s*,)?", r"\1,", value.strip())
    try:
        parsed = ast.literal_eval(separated)
        # JSON writes a character beyond 16 bits as two escapes.
        return _joined_surrogates(parsed)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError(f"The keywords {value!r:.60} start like a list, but are not one.") from None


def _joined_surrogates(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_joined_surrogates, value))
    return value.encode("utf-16", "surrogatepass").decode("utf-16") if isinstance(value, str) else value


def read_gold(value: object, separator: str) -> tuple[tuple[str, ...], ...]:
    listed = (
        value.split(separator) if isinstance(value, str) else value if isinstance(value, list) else [value]
    )
    phrases = ([read_text(form, "keyword") for form in (p if isinstance(p, list) else [p])] for p in listed)
    return tuple(kept for forms in phrases if (kept := tuple(filter(None, forms))))


def find_separator(strings: Sequence[tuple[str, str]]) -> tuple[str, str | None]:
    """A file's separator, from all its strings of keywords after where they stand; and why it is in doubt.

    Commas also occur within keywords, so they separate only if they do so in most strings.
    """
    filled = [(where, string.strip()) for where, string in strings if string.strip()]
    counts = {mark: sum(mark in string for _, string in filled) for mark in _SEPARATORS}
    commas = counts[","] >= max(3, len(filled) / 2)
    separator = next((mark for mark in ";\n|" if counts[mark]), "," if commas else ";")
    for where, string in filled:
        for mark, name in _SEPARATORS.items():
            # Where semicolons are in use, one comma is a name such as "Obama, Barack".
            least = 2 if mark == "," and counts[separator] else 1
            if separator not in string and string.count(mark) >= least:
                return separator, (
                    f"{where}: the keywords {string!r:.60} may be separated by {name}, or be one keyword. "
                    "Name the file's separator with --separator."
                )
    return separator, None
