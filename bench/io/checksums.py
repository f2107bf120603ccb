"""Checking a file against the checksums that pin it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from bench.io.archives import open_listing
from bench.io.streams import BLOCK


def mismatch(path: Path, git_blob: str | None, sha256: str | None) -> str | None:
    """Say how the file differs from the checksums that are given, or return None if it has them."""
    blob_header = b"blob %d\0" % path.stat().st_size
    for expected, start in ((git_blob, lambda: hashlib.sha1(blob_header)), (sha256, hashlib.sha256)):
        if expected:
            with path.open("rb") as file:
                found = hashlib.file_digest(file, start).hexdigest()
            if found != expected.lower():
                return f"its checksum is {found}, not {expected}"
    return None


def members_checksum(path: Path, patterns: Sequence[str]) -> str:
    """Return the SHA-256 of an archive's chosen members, joined in the order of their names."""
    running = hashlib.sha256()
    with open_listing(path, patterns) as listing:
        for name in listing.names:
            with listing.file(name).open() as member:
                while block := member.read(BLOCK):
                    running.update(block)
    return running.hexdigest()
