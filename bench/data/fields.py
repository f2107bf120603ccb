"""Which of a record's fields are its id, title, text and keywords, and what their values mean."""

import ast
import re
import warnings
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from bench.data.reading import Role
from bench.io.terminal import printable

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
ABSENT_HALF = "abstractive_keyphrases"
"""midas' files have the absent gold under this name, beside the present gold in `extractive_keyphrases`."""
_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_LIST = re.compile(r"""\s*\[[\s\[]*+(['"].*)?\]\s*""", re.DOTALL)
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(?:\s*,)?""")


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Reduce a name so that `Author Keywords`, `author_keywords` and `AuthorKeywords` are equal."""
    return re.sub(r"[\W_]+", "", name.casefold())


def candidates(names: Iterable[str], role: Role, chosen: Mapping[Role, str]) -> list[str]:
    """Return the names that could have this role."""
    if role in chosen:
        return [name for name in names if fold(name) == fold(chosen[role])]
    free = [name for name in names if fold(name) not in map(fold, chosen.values())]
    tiers = ([name for name in free if fold(name) in map(fold, tier.split("|"))] for tier in _NAMES[role])
    return next(filter(None, tiers), [])


@lru_cache(maxsize=256)
def assign(names: tuple[str, ...], chosen: tuple[tuple[Role, str], ...], labelled: bool) -> dict[Role, str]:
    """Return the name of the field for each role that has one."""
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
            listed = printable(", ".join(filter(None, names))[:300]) or "none"
            raise ValueError(
                f"No {role}{wanted} among the fields {listed}. Name the right one with --columns {role}=NAME."
            )
    return roles


def read_text(value: object, what: str) -> str:
    """Read a title, a text or a keyword. A list of tokens is joined, even if it was saved into a cell."""
    if isinstance(value, str):
        if not (value.startswith("[") and (tokens := _token_list(value)) is not None):
            return value
        value = tokens
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return " ".join(_TREEBANK.get(token.upper(), str(token)) for token in value)
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise ValueError(f"The {what} has to be text, not {value!r:.40}.")
    return "" if value is None else str(value)


def _token_list(value: str) -> list[Any] | None:
    try:
        parsed = parse_list(value)
    except ValueError:
        return None  # Prose can start with a bracket and a quotation mark too.
    return parsed if isinstance(parsed, list) else None


def parse_list(value: object) -> object:
    """Parse a list that was saved into a table's cell, as Python, numpy or JSON print it."""
    if not (isinstance(value, str) and _LIST.fullmatch(value)):
        return value
    # numpy leaves out the commas, and Python would then join the strings.
    separated = _STRING.sub(r"\1,", value.strip())
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of escapes that it does not know.
            return _joined_surrogates(ast.literal_eval(separated))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError(f"The keywords {value!r:.60} start like a list, but are not one.") from None


def _joined_surrogates(value: Any) -> Any:
    """JSON writes a character beyond 16 bits as two escapes, which Python reads as two characters."""
    if isinstance(value, list):
        return list(map(_joined_surrogates, value))
    return value.encode("utf-16", "surrogatepass").decode("utf-16") if isinstance(value, str) else value
