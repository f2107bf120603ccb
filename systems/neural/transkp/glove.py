"""Downloading GloVe (Pennington, Socher and Manning, 2014)."""

import zipfile
import zlib
from pathlib import Path

from bench import UnavailableError
from bench.io import cache

MEMBER = "glove.6B.300d.txt"
BYTES = 862_000_000
"""The approximate size of the download."""
REMEDY = "To use a file of your own in GloVe's format, pass --set transkp-glove.vectors=PATH."
URL = "https://huggingface.co/stanfordnlp/glove/resolve/1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.6B.zip"


def archive() -> Path:
    return cache.default_root() / "vectors" / "glove.6B.zip"


def fetch() -> zipfile.Path:
    """Return the vectors inside the archive, which is downloaded if it is not in the cache."""
    from bench.io.download import ContentError, DownloadError, download

    def validate(path: Path) -> None:
        try:
            with zipfile.ZipFile(path) as bundle, bundle.open(MEMBER) as member:
                while member.read(1 << 20):  # Reading to the end checks the CRC.
                    pass
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
            raise ContentError("what arrived is not its archive") from error

    if not archive().exists():
        try:
            download(URL, archive(), validate=validate)
        except DownloadError as error:
            raise UnavailableError(
                f"GloVe could not be downloaded: {error}", f"Save {URL} as {archive()}. {REMEDY}"
            ) from error
    return zipfile.Path(archive(), MEMBER)
