"""Fetching one file: it waits, resumes and verifies, and the file appears only when it has passed."""

import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import NamedTuple

import httpx
from filelock import FileLock

from bench.core import progress
from bench.io import files, hub_files
from bench.io.checksums import mismatch
from bench.io.download_errors import (
    ContentError,
    DownloadError,
    TransientError,
    UnreachableError,
    request_error,
    status_error,
)

__all__ = ["ContentError", "DownloadError", "Pins", "UnreachableError", "download"]

WAITS = (1, 2, 4, 8, 15, 30, 60)
"""The seconds between attempts that bring nothing new. Any progress starts the list again."""
SLOW_CONNECTS = 3
LONGEST_WAIT = 15 * 60
TIMEOUT = httpx.Timeout(60, connect=15)

log = logging.getLogger("bench")


class Pins(NamedTuple):
    """What a file has to match."""

    git_blob: str | None = None
    sha256: str | None = None
    commit: str | None = None


UNPINNED = Pins()


def download(
    url: str, target: Path, pins: Pins = UNPINNED, validate: Callable[[Path], None] = lambda path: None
) -> None:
    """Store `url` at `target`, or raise `DownloadError`. `validate` raises `ContentError` for a wrong file.

    What has arrived is kept beside the target, so that even a killed command goes on where it stopped.
    """
    folder = target.with_name(f".partial-{files.digest(url, pins, target.name)}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.exists():
            return  # Another process has fetched it meanwhile.
        folder.mkdir(exist_ok=True)
        transfer = _Transfer(url, folder / target.name, pins, f"{target.parent.name}/{target.name}")
        try:
            transfer.verified(validate)
            transfer.draft.replace(target)
        finally:
            if not transfer.size:
                shutil.rmtree(folder)


@dataclass
class _Transfer:
    url: str
    draft: Path
    pins: Pins
    name: str
    sha256: str | None = None
    """The checksum that the Hub gives."""
    answered: bool = False
    """Whether the host has answered at all. If it has, a lost connection is worth waiting for."""

    @property
    def size(self) -> int:
        return self.draft.stat().st_size if self.draft.exists() else 0

    @property
    def _version(self) -> Path:
        """The file that holds the length and the tag of what is being transferred."""
        return self.draft.with_name(".version")

    def verified(self, validate: Callable[[Path], None]) -> None:
        """Transfer the file and check it. One that was damaged on its way gets a second chance."""
        if not (self.pins.git_blob or self.pins.sha256 or self._known()[1]):
            self.draft.unlink(missing_ok=True)  # Nothing could tell whether an earlier part still fits.
        for last in (False, True):
            self._persist()
            fault = mismatch(self.draft, self.pins.git_blob, self.pins.sha256 or self.sha256)
            try:
                if fault:
                    raise ContentError(fault)
                validate(self.draft)
            except ContentError:
                self.draft.unlink()
                if last or (not fault and (self.pins.git_blob or self.pins.sha256 or self.sha256)):
                    raise
            else:
                return

    def _persist(self) -> None:
        """Make attempts until the file is whole, for as long as they get further."""
        furthest, failures = self.size, 0
        while True:
            try:
                return self._attempt()
            except TransientError as error:
                if self.size > furthest:
                    furthest, failures = self.size, 0
                # With no network, trying again only keeps the user waiting.
                offline = isinstance(error, UnreachableError) and not self.answered
                tries = (SLOW_CONNECTS if getattr(error, "slow", False) else 1) if offline else len(WAITS) + 1
                if failures + 1 >= tries:
                    raise
                wait = max(error.wait or 0, WAITS[failures])
                if wait > LONGEST_WAIT:
                    raise DownloadError(f"{error}, and asks to wait {wait / 60:,.0f} minutes") from error
                log.warning("Downloading %s: %s. Trying again in %.0f s.", self.name, error, wait)
                failures += 1
                sleep(wait)

    def _attempt(self) -> None:
        try:
            location = hub_files.locate(self.url, self.pins.commit)
            self.sha256 = location.sha256
            length, tag = self._known()
            # Positions in a compressed answer would not be positions in the file.
            headers = location.headers | {"Accept-Encoding": "identity"}
            if self.size and length:
                headers |= {"Range": f"bytes={self.size}-"} | ({"If-Range": tag} if tag else {})
            with httpx.stream(
                "GET", location.url, headers=headers, follow_redirects=True, timeout=TIMEOUT
            ) as response:
                self.answered = True
                self._receive(response, location.url)
        except Exception as error:
            if explained := request_error(hub_files.first_address(self.url), error):
                raise explained from error
            raise

    def _receive(self, response: httpx.Response, asked: str) -> None:
        status, headers = response.status_code, response.headers
        if not response.is_success and status != 416:
            raise status_error(asked, str(response.url), status, headers)
        hub_files.check_commit(
            self.pins.commit, [*response.history, response][0].headers.get("x-repo-commit")
        )
        if status in (206, 416):
            length, _ = self._known()
            if status == 416 and length and self.size == length:
                return
            span = headers.get("content-range", "")
            if not (span.startswith(f"bytes {self.size}-") and span.endswith(f"/{length}")):
                self.draft.unlink(missing_ok=True)
                raise TransientError("the server would not go on where the transfer had stopped")
        else:
            encoded = headers.get("content-encoding", "identity") != "identity"
            length = 0 if encoded else int(headers.get("content-length", 0))
            strong = not headers.get("etag", "W/").startswith("W/")
            self.draft.write_bytes(b"")
            files.write_text(
                self._version, f"{length} {headers.get('etag' if strong else 'last-modified', '')}"
            )
        with (
            self.draft.open("ab") as file,
            progress.activity(f"downloading {self.name}", length or None, self.size) as advance,
        ):
            for chunk in response.iter_bytes():
                file.write(chunk)
                advance(len(chunk))
            file.flush()
            os.fsync(file.fileno())
        if self.size < length:
            raise TransientError("the transfer broke off")

    def _known(self) -> tuple[int, str]:
        """Return the whole file's length and its tag, as the server gave them when the transfer began."""
        length, _, tag = self._version.read_text().partition(" ") if self._version.exists() else ("0", "", "")
        return int(length), tag
