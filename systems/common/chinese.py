"""Finding the words of Chinese text, with jieba's dictionary."""

import regex

HAN = r"\p{Han}+"
is_han, has_han = regex.compile(HAN).match, regex.compile(HAN).search


def segment(characters: str) -> list[str]:
    """Divide a run of Chinese characters into words."""
    import rjieba

    return rjieba.cut(characters)
