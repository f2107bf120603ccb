"""Reading JSON Lines, with errors that name the file and the line."""

import bz2
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from bench.errors import InputError

T = TypeVar("T")
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def read_records(path: Path, convert: Callable[[dict[str, Any], int], T]) -> Iterator[T]:
    """Stream `convert(record, index)` over a file's records. `convert` raises ValueError on a bad one."""
    index = 0
    for number, line in enumerate(_lines(path), 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
            if not isinstance(record, dict):
                raise ValueError("Expected one JSON object on each line.")
            if "\\ud" in line or "\\uD" in line:
                json.dumps(record, ensure_ascii=False).encode()
            yield convert(record, index)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}: not JSON ({error.msg}). Each line has to hold one whole JSON object."
            ) from None
        except UnicodeEncodeError:
            raise InputError(f"{path}, line {number}: a \\u escape is half a character. Remove it.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        index += 1


def read_id(value: object) -> str:
    """Ids are strings, whether a file spells one as 7, 7.0 or "7"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"An id has to be a string or a whole number, not {value!r}.")
    return str(value).strip()


def _lines(path: Path) -> Iterator[str]:
    try:
        with _OPENERS.get(path.suffix, open)(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
