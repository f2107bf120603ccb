"""Fetching one file: retried, verified, and written atomically."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx
import tenacity

from bench.core import progress
from bench.io import files

ATTEMPTS = 3
_TIMEOUT = httpx.Timeout(60, connect=5)


class DownloadError(Exception):
    """The file could not be had. The message says why, and names no local path."""


class TransientError(DownloadError):
    """A fault that another attempt may not have."""


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(TransientError),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=tenacity.wait_exponential(multiplier=0.25),
    reraise=True,
)
def download(
    url: str,
    target: Path,
    *,
    git_blob: str | None = None,
    sha256: str | None = None,
    commit: str | None = None,
    validate: Callable[[Path], None] = lambda path: None,
) -> None:
    """Store `url` at `target`, which exists afterwards only if it passed every check."""
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT) as response:
            _check_response(response, commit)
            size = int(response.headers.get("content-length", 0)) or None
            name = f"downloading {target.parent.name}/{target.name}"
            with files.atomic(target) as draft, progress.activity(name, size) as advance:
                with draft.open("wb") as file:
                    for chunk in response.iter_bytes():
                        file.write(chunk)
                        advance(len(chunk))
                _check_digests(draft, git_blob, sha256)
                validate(draft)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        # With no network, trying again only keeps the user waiting.
        raise DownloadError(f"no connection to {httpx.URL(url).host}") from error
    except (httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
        raise DownloadError("its URL is not valid") from error
    except httpx.RequestError as error:
        raise TransientError(f"the transfer broke off ({error})") from error


def _check_response(response: httpx.Response, commit: str | None) -> None:
    if not response.is_success:
        passing = response.is_server_error or response.status_code in (408, 429)
        raise (TransientError if passing else DownloadError)(f"the server answered {response.status_code}")
    served = [*response.history, response][0].headers.get("x-repo-commit")
    if commit and served and not served.startswith(commit):
        raise DownloadError(f"its repository has moved from commit {commit} to {served[:7]}")


def _check_digests(path: Path, git_blob: str | None, sha256: str | None) -> None:
    blob_header = b"blob %d\0" % path.stat().st_size
    for expected, start in ((git_blob, lambda: hashlib.sha1(blob_header)), (sha256, hashlib.sha256)):
        if expected:
            with path.open("rb") as file:
                found = hashlib.file_digest(file, start).hexdigest()
            if found != expected:
                raise TransientError(f"its checksum is {found}, not {expected}")
