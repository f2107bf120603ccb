"""The languages that have a stemmer: Porter's for English, and Snowball's for the others."""

from bench.core.errors import unknown

ENGLISH = "english"
CODES = {
    "arabic": "ar",
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "hungarian": "hu",
    "italian": "it",
    "norwegian": "no",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
}


def find_language(name: str) -> str:
    """A language's English name, from that or from its ISO 639-1 code."""
    for language, code in CODES.items():
        if name.lower() in (language, code):
            return language
    raise unknown("language", name, CODES)


def stemmer_name(language: str) -> str:
    return "nltk-porter" if language == ENGLISH else f"snowball-{language}"
