"""The tokens that candidates are made of, in which a term such as "Parkinson's disease" holds together."""

from collections import Counter
from collections.abc import Sequence

from bench.text.lexicon import is_english_word

from .stopwords import STOP_WORDS
from .words import Token, has_letters, require_spaces, split_compounds


def terms(passage: str, language: str) -> list[Token]:
    """Split a text into compounds, and join a possessive to its name where the two begin a term."""
    require_spaces(passage, language)
    tokens = split_compounds(passage, language)
    if "'" not in passage and "’" not in passage:
        return tokens
    joined, copied = [], 0
    for at in _eponyms(tokens):
        name, ending = tokens[at : at + 2]
        key = f"{name.key} {ending.key}"
        joined += [
            *tokens[copied:at],
            Token(name.text + ending.text, name.normal + ending.normal, key, name.spaced, False),
        ]
        copied = at + 2
    return joined + tokens[copied:]


def is_possessive(word: str) -> bool:
    return len(word) > 2 and word.endswith(("'s", "’s", "s'", "s’"))


def _eponyms(tokens: Sequence[Token]) -> list[int]:
    """Find the names that at least half of the time own the same word.

    A person in the news owns many things and mostly none, while Parkinson has little but his disease.
    """
    endings = [
        at for at, token in enumerate(tokens[1:-1]) if token.normal in ("'s", "'") and not token.spaced
    ]
    owners = [at for at in endings if _can_own(*tokens[at : at + 3])]
    if not owners:
        return []
    names = Counter(token.key for token in tokens)
    pairs = Counter((tokens[at].key, tokens[at + 2].key) for at in owners)
    return [at for at in owners if 2 * pairs[tokens[at].key, tokens[at + 2].key] >= names[tokens[at].key]]


def _can_own(name: Token, ending: Token, owned: Token) -> bool:
    return (
        is_possessive(name.text + ending.text)
        and owned.spaced
        and (name.text[0].isupper() or not is_english_word(name.normal))
        and all(has_letters(token.text) and token.normal not in STOP_WORDS for token in (name, owned))
    )
