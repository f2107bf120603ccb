"""Pretrained models, by their name on the Hugging Face Hub or from a folder."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from bench import InputError, UnavailableError

_FILES = [
    "config.json",
    "model.safetensors",
    "tokenizer*.json",
    "special_tokens_map.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]


def _folder_or_name(value: str | Path) -> str | Path:
    return Path(value).expanduser().absolute() if Path(value).expanduser().is_dir() else str(value)


Pretrained = Annotated[str | Path, Field(union_mode="left_to_right"), AfterValidator(_folder_or_name)]
"""A setting that names a model. A folder becomes a `Path`, so that results are keyed on its content."""


def local_copy(model: str | Path) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    if isinstance(model, Path):
        return model
    try:
        found = [
            try_to_load_from_cache(model, name)
            for name in ("config.json", "model.safetensors", "tokenizer.json")
        ]
    except HFValidationError:
        raise InputError(f"{model} is neither a folder nor the name of a model on the Hub.") from None
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def to_download(model: str | Path) -> list[str]:
    return [] if local_copy(model) else [str(model)]


def fetch(model: str | Path) -> Path:
    """The model's folder. One that is at hand costs no request."""
    if folder := local_copy(model):
        return folder
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(str(model), allow_patterns=_FILES))
    except Exception as error:  # The Hub's client raises its own, its HTTP library's and the system's.
        raise UnavailableError(
            f"{model} could not be downloaded from the Hugging Face Hub",
            f"With a copy in a folder, set weights=FOLDER. ({type(error).__name__})",
        ) from error
