"""The errors that a user is told about in one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class BenchError(Exception):
    """Something went wrong that is not a fault of this program. The command exits with 1."""

    exit_status = 1


class InputError(BenchError, ValueError):
    """Bad usage or input. The message names the cause and the remedy, and the command exits with 2."""

    exit_status = 2


class UnavailableError(BenchError):
    """A dataset, library or pretrained model cannot be had on this machine.

    The reason is stored with results, which get shared, so local paths belong in the remedy.
    """

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason, remedy)
        self.reason = reason
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.reason}. {self.remedy}".rstrip()


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Known: {', '.join(names) or 'none'}.")


def explain(error: "ValidationError") -> str:
    """A validation error on one line."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ") for fault in error.errors()
    )
