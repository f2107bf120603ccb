"""Why a download failed, in words that a user can act on. The messages name no local path."""

import ssl
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit


class DownloadError(Exception):
    """The file could not be had."""


class TransientError(DownloadError):
    """Another attempt may succeed, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class UnreachableError(TransientError):
    """No connection could be made. `slow` tells a time-out from an outright refusal."""

    def __init__(self, message: str, *, slow: bool = False) -> None:
        super().__init__(message)
        self.slow = slow


class ContentError(DownloadError):
    """The whole file arrived, but it is not the one that was asked for."""


def status_error(url: str, answered_by: str, status: int, headers: Mapping[str, str]) -> DownloadError:
    """Explain an HTTP status that is not a success."""
    message = f"{_redirection(url, answered_by) or 'the server'} answered {status}"
    if status >= 500 or status in (408, 425, 429):
        return TransientError(message, _retry_after(headers.get("retry-after", "")))
    return DownloadError(message)


def request_error(url: str, error: Exception) -> DownloadError | None:
    """Explain an error of httpx, or return None if it is not about the network.

    Errors are told by their classes' names, since huggingface_hub brings its own fork of httpx.
    """
    kinds = {cls.__name__ for cls in type(error).__mro__}
    if isinstance(error, ImportError | ValueError) and "socks" in str(error).lower():
        return DownloadError(
            "the proxy in the environment is a SOCKS proxy, which needs an address that starts with "
            "socks5:// and the package socksio (pip install socksio)"
        )
    if kinds & {"UnsupportedProtocol", "InvalidURL"}:
        return DownloadError("its URL is not valid")
    if "RequestError" not in kinds:
        return None
    reached = str(getattr(getattr(error, "_request", None), "url", url))
    host = urlsplit(reached).hostname
    redirection = _redirection(url, reached)
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return DownloadError(
                f"the certificate of {host} is not trusted ({cause.verify_message}); if your network has its "
                "own certificate authority, name its file in SSL_CERT_FILE"
            )
    if "TooManyRedirects" in kinds:
        return DownloadError("the server redirects in a circle")
    if "ProxyError" in kinds:
        subject = f"{redirection} is blocked by" if redirection else f"{host} is blocked by"
        return DownloadError(f"{subject} the proxy ({error})")
    if kinds & {"ConnectError", "ConnectTimeout"}:
        if redirection:
            return TransientError(f"{redirection} cannot be reached; a firewall may have to allow it too")
        return UnreachableError(f"no connection to {host}", slow="ConnectTimeout" in kinds)
    return TransientError(f"the transfer broke off ({error or type(error).__name__})")


def _redirection(url: str, reached: str) -> str | None:
    first, last = (urlsplit(address).netloc.rpartition("@")[2] for address in (url, reached))
    return None if first == last else f"{first} redirects to {last}, which"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(value: str) -> float | None:
    """Read the header as seconds or as a date."""
    try:
        return (
            int(value) if value.isdigit() else max(0, parsedate_to_datetime(value).timestamp() - time.time())
        )
    except ValueError:
        return None
