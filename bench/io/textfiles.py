"""Reading text files and JSON Lines, with errors that name the file and the line."""

import bz2
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from bench.core.errors import InputError

COMPRESSIONS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
Located = tuple[str, dict[str, Any]]
"""A record, after where it stands: a file and a line, say."""
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def format_suffix(path: Path) -> str:
    """`.jsonl` for both `a.JSONL` and `a.jsonl.gz`."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def base_name(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).stem


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Lines with their ends, which are all `\\n`."""
    try:
        opener = COMPRESSIONS.get(path.suffix.lower(), open)
        with opener(path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
            for line in file:
                if "\0" in line:  # UTF-16 can pass for UTF-8.
                    raise InputError(
                        f"{path} has NUL characters. Remove them or, if it is UTF-16, pass --encoding utf-16."
                    )
                yield line
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text. Save it as UTF-8, or for documents name its encoding, "
            "as in --encoding cp1252."
        ) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def located(where: str) -> Iterator[None]:
    """Tell the user where a ValueError arose."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def parse_json(content: str, path: Path, line: int = 1) -> Any:
    try:
        value = json.loads(content, object_pairs_hook=_without_repeats, parse_constant=lambda _: None)
        if _SURROGATE.search(content):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {line + error.lineno - 1}: not JSON ({error.msg}).") from None
    except UnicodeEncodeError:
        raise InputError(f"{path}, line {line}: a \\u escape is half a character. Remove it.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {line}: {error}") from None
    return value


def read_json_lines(path: Path, encoding: str = "utf-8") -> Iterator[Located]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.isspace():
            record = parse_json(line.rstrip(), path, number)
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {number}: expected one JSON object on each line.")
            yield f"{path}, line {number}", record


def read_id(value: object) -> str:
    """Ids are strings, whether a file spells one as 7, 7.0 or "7"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"An id has to be a string or a number, not {value!r:.40}.")
    return str(value).strip()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"the name {max(record, key=names.count)!r} stands twice in one object.")
    return record
