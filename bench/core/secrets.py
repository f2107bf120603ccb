"""Keeping the secrets among a system's settings out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr

HIDDEN = "***"
_SECRET_TYPES = (Secret, SecretStr, SecretBytes)
_OWNERS = (
    "api|access|auth|bearer|client|private|secret|session|refresh|licen[cs]e|subscription|service|app"
    "|hf|hub|huggingface|openai|openrouter|anthropic|azure|google|gemini|cohere|mistral|github"
)
_SECRET_NAME = re.compile(
    rf"(?:^|_)(?:(?:{_OWNERS})_?(?:key|token)s?|secrets?|pass(?:word|wd|phrase)|pwd|credentials?"
    r"|auth|authori[sz]ation|cookies?)(?:_id|_\d+)?$"
)
_DOUBTFUL_NAMES = {
    re.compile(r"^(?:key|token)$"): re.compile(r"^\S{10,}$"),
    re.compile(r"_(?:key|token)$"): re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{12}"),
}
"""A setting of such a name, such as `sort_key`, may be a secret if its value looks like one."""
_IN_ADDRESS = re.compile(
    rf"(?i)(://)([^/@\s]+)(?=@)|([?&](?:[\w-]*(?:{_OWNERS})[_-]?)?(?:key|token|secret|password|sig)=)([^&\s'\"]+)"
)
_WELL_KNOWN = re.compile(r"\b(?:sk-|hf_|gsk_|ghp_|AIza|Bearer )[\w.-]{12,}")
_SHORTEST = 4
"""Shorter secrets are not looked for in messages, where they would match by chance."""


def is_secret(name: str, value: object, *, surely: bool = False) -> bool:
    """Tell a secret by its type or by its name, such as `api_key`, `hf_token` or `password`.

    What only may be a secret is hidden too. It is not `surely` one, so it stays in the hash of a cell's key.
    """
    if isinstance(value, _SECRET_TYPES):
        return True
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()
    if isinstance(value, str) and any(
        n.search(words) and v.search(value) for n, v in _DOUBTFUL_NAMES.items()
    ):
        return not surely or bool(_SECRET_NAME.search(words))
    return not isinstance(value, bool | int | float | os.PathLike) and bool(_SECRET_NAME.search(words))


def is_secret_file(path: Path) -> bool:
    """Tell a file that holds a secret by its name, such as `api_key.txt` or `.netrc`."""
    return path.stem.lstrip(".") in ("netrc", "token") or is_secret(path.stem, "")


def without_secrets(value: Any, *, surely: bool = False) -> Any:
    """Copy settings as plain containers, leaving out the secrets at any depth."""
    if isinstance(value, BaseModel | Mapping):
        kept = {
            name: own for name, own in dict(value).items() if not is_secret(str(name), own, surely=surely)
        }
        return {name: without_secrets(own, surely=surely) for name, own in kept.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(own, surely=surely) for own in value if not isinstance(own, _SECRET_TYPES)]
    return _without_credentials(value) if isinstance(value, str) and "://" in value else value


def public_json(settings: BaseModel) -> dict[str, Any]:
    """Give settings as JSON values, without their secrets."""
    hidden = {name for name, value in settings if is_secret(name, value)}
    return without_secrets(settings.model_dump(mode="json", exclude=hidden))


def secrets_of(settings: object) -> list[str]:
    """List the secrets in these settings and in the environment, longest first, for `redact`."""
    variables = {name: value for name, value in os.environ.items() if len(value) >= 2 * _SHORTEST}
    found = {*_secrets("", settings), *_secrets("", variables | {"PWD": ""})}
    return sorted((secret for secret in found if len(secret) >= _SHORTEST), key=len, reverse=True)


def redact(value: Any, secrets: Sequence[str]) -> Any:
    """Hide the secrets in a message, or in each string of a JSON value."""
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, HIDDEN)
        return _WELL_KNOWN.sub(HIDDEN, _without_credentials(value))
    if isinstance(value, list):
        return [redact(member, secrets) for member in value]
    if isinstance(value, dict):
        return {name: redact(member, secrets) for name, member in value.items()}
    return value


def _without_credentials(text: str) -> str:
    return _IN_ADDRESS.sub(lambda found: (found[1] or found[3]) + HIDDEN, text)


def _secrets(name: str, value: object) -> Iterator[str]:
    if isinstance(value, _SECRET_TYPES):
        yield from _secrets("secret", value.get_secret_value())
    elif isinstance(value, BaseModel | Mapping):
        for inner, own in dict(value).items():
            yield from _secrets(name if is_secret(name, value) else str(inner), own)
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _secrets(name, member)
    elif isinstance(value, bytes):
        yield from _secrets(name, value.decode(errors="replace"))
    elif isinstance(value, str) and is_secret(name, value):
        yield from (value, value.removeprefix("Bearer "))
    elif isinstance(value, str) and "://" in value:
        yield from (found[2] or found[4] for found in _IN_ADDRESS.finditer(value))
