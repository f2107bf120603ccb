"""The languages that the matching rule knows, and the scripts that are written without spaces."""

from bench.core.errors import unknown

ENGLISH, CHINESE = "english", "chinese"
CODES = {
    "arabic": "ar",
    "chinese": "zh",
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "hungarian": "hu",
    "italian": "it",
    "japanese": "ja",
    "norwegian": "no",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "thai": "th",
}
UNSPACED_LANGUAGES = frozenset({"chinese", "japanese", "thai"})
"""These need no stemmer of their own. The Latin words in their texts are stemmed as English."""
SPACED_LANGUAGES = tuple(language for language in CODES if language not in UNSPACED_LANGUAGES)
SEGMENTED_LANGUAGES = (*SPACED_LANGUAGES, CHINESE)
"""The languages whose words the built-in systems can tell apart."""
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ〆]"
"""A pattern for one character of a script that puts no spaces between its words."""


def find_language(name: str) -> str:
    """Find a language's English name, from that or from its ISO 639-1 code."""
    for language, code in CODES.items():
        if name.lower() in (language, code):
            return language
    raise unknown("language", name, CODES)


def uses_porter(language: str) -> bool:
    return language == ENGLISH or language in UNSPACED_LANGUAGES


def stemmer_name(language: str) -> str:
    return "nltk-porter" if uses_porter(language) else f"snowball-{language}"
