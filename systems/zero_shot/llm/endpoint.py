"""Asking an endpoint many things at once, so that no answer is paid for twice."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import openai

from bench import BenchError, UnavailableError
from bench.core.secrets import redact
from bench.io import files
from bench.io.cache import Cache, default_root

if TYPE_CHECKING:
    from . import LlmSettings

_KIND, _FILE = "answers", "answer.json"
_RESUME = "The answers so far are cached, so running it again continues from here."


class Answer(NamedTuple):
    content: str
    refused: bool
    cut_short: bool
    """Whether the model was stopped at its limit of tokens."""
    prompt_tokens: int
    completion_tokens: int


class _Pacer:
    """Spaces out the requests of all this process's threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next = 0.0

    def wait(self, per_minute: float) -> None:
        with self._lock:
            time.sleep(max(0.0, self._next - time.monotonic()))
            self._next = time.monotonic() + 60 / per_minute


_PACER = _Pacer()


def ask_all(settings: "LlmSettings", prompts: Sequence[str], seed: int) -> list[Answer]:
    """Get each prompt's answer, from the cache or else from the endpoint."""
    key, cache = os.environ.get(settings.key_variable, "").strip(), Cache(default_root())
    if not (key.isascii() and key.isprintable()):
        raise UnavailableError(f"{settings.key_variable} holds characters that cannot be in a key")

    def answer(prompt: str) -> Answer:
        def build(folder: Path, _: Path) -> None:
            with _explained(settings, key):
                files.write_json(folder / _FILE, _ask(client, request)._asdict())

        request = _request(settings, prompt)
        # Sampled answers differ from run to run, so each seed has its own.
        identity = [settings.base_url, request, None if settings.temperature == 0 else seed]
        return Answer(**files.read_json(cache.get(_KIND, identity, build) / _FILE))

    def pace(_: object) -> None:
        if settings.requests_per_minute:
            _PACER.wait(settings.requests_per_minute)

    # The client retries with a growing delay, and waits as long as a Retry-After header says. It insists on
    # a key, which a local server has no use for.
    client = openai.OpenAI(
        base_url=settings.base_url,
        api_key=key or "none",
        timeout=settings.timeout,
        max_retries=settings.retries,
        http_client=openai.DefaultHttpxClient(event_hooks={"request": [pace]}),
    )
    with client, ThreadPoolExecutor(settings.concurrency) as pool:
        pending = [pool.submit(answer, prompt) for prompt in prompts]
        try:
            # One document's fault does not stop the others, whose answers go into the cache.
            for future in pending:
                if isinstance(error := future.exception(), UnavailableError):
                    raise error
        finally:
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in pending]


def _request(settings: "LlmSettings", prompt: str) -> dict[str, Any]:
    fields = {
        "model": settings.model,
        "messages": [{"role": "user", "content": prompt}],
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
        "extra_body": settings.extra_body or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _ask(client: openai.OpenAI, request: dict[str, Any]) -> Answer:
    completion = client.chat.completions.create(**request)
    if isinstance(completion, str):
        raise UnavailableError(
            "The endpoint did not answer in JSON", "Check base_url, which often ends in /v1."
        )
    if not completion.choices or not completion.choices[0].message:
        raise BenchError("The endpoint's answer holds no message.")
    choice, usage = completion.choices[0], completion.usage
    return Answer(
        choice.message.content or "",
        bool(choice.message.refusal) or choice.finish_reason == "content_filter",
        choice.finish_reason == "length",
        (usage and usage.prompt_tokens) or 0,
        (usage and usage.completion_tokens) or 0,
    )


@contextmanager
def _explained(settings: "LlmSettings", key: str) -> Iterator[None]:
    """Tell a fault of the endpoint, which ends the work, from a fault on one document.

    The client's errors are not chained, because a server's message may quote the key.
    """
    try:
        yield
    except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
        remedy = f"Check the key in {settings.key_variable}." if key else f"Set {settings.key_variable}."
        raise UnavailableError(f"The endpoint denied access (HTTP {error.status_code})", remedy) from None
    except openai.NotFoundError:
        raise UnavailableError(
            f"The endpoint does not serve {settings.model} (HTTP 404)",
            "Check model, and base_url, which often ends in /v1.",
        ) from None
    except openai.RateLimitError:
        raise UnavailableError(
            f"The endpoint's rate limit or quota still held after {settings.retries} retries",
            f"Lower concurrency or set requests_per_minute. {_RESUME}",
        ) from None
    except openai.APITimeoutError:
        raise BenchError(f"The endpoint gave no answer within {settings.timeout:g} seconds.") from None
    except openai.APIConnectionError:
        raise UnavailableError("The endpoint could not be reached", f"Check base_url. {_RESUME}") from None
    except openai.APIError as error:
        raise BenchError(f"The endpoint failed: {redact(error.message, [key] if key else [])}") from None
