"""Opening a file that may be compressed or lie in an archive, with a limit on how far it expands."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from bench.core.errors import InputError
from bench.io.terminal import printable

COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}
MAX_EXPANSION = 100
FREE_EXPANSION_BYTES = 128 * 2**20
"""A file may expand to this size, or to `MAX_EXPANSION` times its own if that is more."""
BLOCK = 2**20
_DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


def format_suffix(path: PurePath) -> str:
    """Return `.jsonl` for both `a.JSONL` and `a.jsonl.gz`."""
    suffix = path.suffix.lower()
    if suffix == ".tgz":
        return ".tar"
    return PurePath(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def base_name(path: PurePath) -> str:
    """Return a file's name without the suffixes of its format and its compression."""
    compressed = path.suffix.lower() in COMPRESSIONS.keys() - {".tgz"}
    return PurePath(path.stem).stem if compressed else path.stem


def room_for(size: int) -> int:
    """Return the number of bytes to which a compressed file of this size may expand."""
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION * size)


def too_expanded(label: str, room: int) -> InputError:
    return InputError(
        f"{label} expands to more than {room / 2**20:,.0f} MB, which is the limit for a file of its size. "
        "If you trust it, unpack it first."
    )


@contextmanager
def reading_errors(label: str) -> Iterator[None]:
    """Report a missing or damaged file in one message."""
    try:
        yield
    except _DAMAGE as error:
        reason = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise InputError(f"Cannot read {label}: {reason.rstrip('.:')}.") from None


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive, which can be opened any number of times."""

    name: PurePath
    label: str
    """How messages refer to it."""
    open_raw: Callable[[], IO[bytes]]
    room: Callable[[], int]
    """Gives the number of bytes to which it may expand."""

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path, printable(str(path)), lambda: path.open("rb"), lambda: room_for(path.stat().st_size))

    @property
    def suffix(self) -> str:
        return format_suffix(self.name)

    @property
    def compressed(self) -> bool:
        return self.name.suffix.lower() in COMPRESSIONS

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yield its content, decompressed if its name says so."""
        with reading_errors(self.label), self.open_raw() as raw:
            if self.compressed:
                with self._decompress(raw) as content:
                    yield io.BufferedReader(_Limited(content, self), 2**16)
            else:
                yield raw

    def check_expansion(self) -> None:
        """Refuse the file if it expands too far, which is much quicker to find out than to parse it."""
        left = self.room()
        with self.open_raw() as raw, self._decompress(raw) as content:
            while block := content.read(BLOCK):
                left -= len(block)
                if left < 0:
                    raise too_expanded(self.label, self.room())

    def _decompress(self, raw: IO[bytes]) -> IO[bytes]:
        return COMPRESSIONS[self.name.suffix.lower()](raw)


class _Limited(io.RawIOBase):
    """Decompressed content. The file is measured once a tenth of its room is used, as real text seldom is."""

    def __init__(self, content: IO[bytes], file: File) -> None:
        self._content, self._file = content, file
        self._unmeasured: float = file.room() // 10

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._content.read(len(buffer))
        self._unmeasured -= len(block)
        if self._unmeasured < 0:
            self._file.check_expansion()
            self._unmeasured = float("inf")
        buffer[: len(block)] = block
        return len(block)
