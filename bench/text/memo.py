"""Remembering what was worked out for each word, which is most of the speed of matching and tokenising."""

from collections.abc import Callable
from typing import TypeVar

_Value = TypeVar("_Value")
_MOST_ENTRIES = 1 << 16
_LONGEST = 40


class Memo(dict[str, _Value]):
    """The results of a function of a string, in bounded memory.

    A look-up is quicker than a call through `lru_cache`. A long string, such as a Chinese paragraph, is
    unlikely to come again and is not kept.
    """

    def __init__(self, function: Callable[[str], _Value], most: int = _MOST_ENTRIES) -> None:
        self._function, self._most = function, most

    def __missing__(self, argument: str) -> _Value:
        value = self._function(argument)
        if len(argument) <= _LONGEST:
            if len(self) >= self._most:
                self.clear()
            self[argument] = value
        return value
