"""Locating a file on the Hugging Face Hub with its client, which knows tokens, mirrors and rate limits."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from bench.io.download_errors import DownloadError, status_error

_ADDRESS = re.compile(
    r"https://(?:huggingface\.co|hf\.co)/(?:(?P<kind>dataset|space)s/)?"
    r"(?P<repository>[^/]+(?:/[^/]+)?)/resolve/(?P<revision>[^/]+)/(?P<file>[^?#]+)"
)


class Location(NamedTuple):
    url: str
    headers: dict[str, str]
    sha256: str | None = None


def locate(url: str, commit: str | None) -> Location:
    """Say where and how to ask for a file. An address that is not the Hub's is left as it is."""
    if not (address := _ADDRESS.match(url)):
        return Location(url, {})
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None

    def at(revision: str) -> str:
        repository, file = address["repository"], unquote(address["file"])
        return hf_hub_url(repository, file, repo_type=address["kind"], revision=revision, endpoint=endpoint)

    asked = at(unquote(address["revision"]))
    try:
        try:
            found = get_hf_file_metadata(asked, endpoint=endpoint)
        except HfHubHTTPError as error:
            if error.response.status_code != 429:
                raise
            # The client waits as the Hub's rate limit says. It is not asked to at first, since it would
            # then also keep a user with no network waiting.
            found = get_hf_file_metadata(asked, endpoint=endpoint, retry_on_errors=True)
    except OfflineModeIsEnabled:
        raise DownloadError("HF_HUB_OFFLINE is set") from None
    except HfHubHTTPError as error:
        response = error.response
        if response.status_code in (401, 403):
            raise DownloadError(
                f"the Hub answered {response.status_code}; a private or gated repository needs HF_TOKEN"
            ) from error
        raise status_error(asked, str(response.url), response.status_code, response.headers) from error
    check_commit(commit, found.commit_hash)
    # The Hub tags a large file with its SHA-256.
    sha256 = found.etag if re.fullmatch(r"[0-9a-f]{64}", found.etag or "") else None
    return Location(at(found.commit_hash) if found.commit_hash else asked, build_hf_headers(), sha256)


def first_address(url: str) -> str:
    """Return an address on the host that is asked first, which for the Hub may be a mirror."""
    return (_ADDRESS.match(url) and os.environ.get("HF_ENDPOINT")) or url


def check_commit(expected: str | None, served: str | None) -> None:
    if expected and served and not served.startswith(expected):
        raise DownloadError(f"its repository has moved from commit {expected} to {served[:7]}")
