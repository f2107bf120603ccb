"""Pretrained models, from a folder or from the Hugging Face Hub as `name` or `name@revision`.

A name always stands for one commit: the one given after `@`, the one in `PINNED`, or else the one that the
branch had when it was first fetched on this machine.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from bench import InputError, UnavailableError
from bench.io import files


class Pin(NamedTuple):
    commit: str
    megabytes: int


MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""The small encoder that systems choose for languages other than English."""
PINNED = {
    "FacebookAI/xlm-roberta-base": Pin("e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", 1116),
    "answerdotai/ModernBERT-base": Pin("8949b909ec900327062f0ebf497f51aef5e6f0c8", 599),
    "google-bert/bert-base-uncased": Pin("86b5e0934494bd15c9632b12f734a8a67f723594", 440),
    "google-t5/t5-base": Pin("a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1", 892),
    "google-t5/t5-small": Pin("df1b051c49625cf57a3d0d8d3863ed4d13564fe4", 242),
    "openai-community/gpt2": Pin("607a30d783dfa663caf39e06633721c8d4cfcd7e", 548),
    "sentence-transformers/all-MiniLM-L6-v2": Pin("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91),
    "sentence-transformers/all-mpnet-base-v2": Pin("e8c3b32edf5434bc2275fc9bab85f82640a19130", 438),
    MULTILINGUAL: Pin("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 471),
}

_NAME = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*(?:@\w[\w.-]*(?:/\w[\w.-]*)*)?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_CONFIG, _WEIGHTS, _TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
_SMALL_FILES = [_CONFIG, "tokenizer*.json", "*_tokens*.json", "vocab.*", "merges.txt", "*.model"]
_ABSENT = ".no_exist"
"""The folder in which the Hub's cache notes the files that a commit does not have."""


def _folder_or_name(value: str | Path) -> str | Path:
    return Path(value).expanduser().absolute() if Path(value).expanduser().is_dir() else str(value)


Pretrained = Annotated[str | Path, Field(union_mode="left_to_right"), AfterValidator(_folder_or_name)]
"""A setting that names a model. A folder becomes a `Path`, so that results are keyed on its content."""


def name_of(model: str | Path) -> str:
    """Give a model's name without its revision, or a folder's name without its location."""
    return model.name if isinstance(model, Path) else model.partition("@")[0]


def revisions(*models: str | Path) -> dict[str, str]:
    """Map each model on the Hub to its commit, for `System.revisions`. Folders are left out.

    Only a model that is neither pinned nor at hand costs a request, which may raise `UnavailableError`.
    """
    return {name_of(model): _commit(model) for model in models if isinstance(model, str)}


def identity(model: str | Path) -> str:
    """Identify a model for a cache key: `name@commit`, or a hash of a folder's content."""
    return files.path_digest(model) if isinstance(model, Path) else f"{name_of(model)}@{_commit(model)}"


def to_download(model: str | Path, also: Sequence[str] = ()) -> list[str]:
    """List what `fetch` would download, for `System.downloads`."""
    return [] if local_copy(model, also) else [str(model)]


def download_bytes(model: str | Path) -> dict[str, int]:
    """Give the size of a pinned model under the name that `to_download` uses, for `System.estimate_cost`."""
    pin = PINNED.get(name_of(model)) if isinstance(model, str) else None
    return {str(model): pin.megabytes * 10**6} if pin else {}


def local_copy(model: str | Path, also: Sequence[str] = ()) -> Path | None:
    """Find the model's folder if all of it is on this machine. This makes no request."""
    if isinstance(model, Path):
        return model
    if not (commit := _known_commit(model)):
        return None
    folder, absent = _repository(model) / "snapshots" / commit, _repository(model) / _ABSENT / commit
    settled = all((folder / name).exists() or (absent / name).exists() for name in (_TOKENIZER, *also))
    return folder if settled and (folder / _CONFIG).exists() and (folder / _WEIGHTS).exists() else None


def fetch(model: str | Path, also: Sequence[str] = ()) -> Path:
    """Return the model's folder, downloading its configuration, tokeniser and weights if need be.

    `also` names more files to fetch where the model has them, such as `1_Pooling/config.json`.
    """
    if folder := local_copy(model, also):
        return folder
    from huggingface_hub import hf_hub_download, list_repo_files

    name, commit = name_of(model), _commit(str(model))
    with _downloading(model):
        listed = list_repo_files(name, revision=commit)
    if _WEIGHTS not in listed:
        raise UnavailableError(
            f"{model} has no {_WEIGHTS}",
            "Save it to a folder with transformers' save_pretrained, and set weights=FOLDER.",
        )
    with _downloading(model):
        for file in listed:
            if file in also or ("/" not in file and any(fnmatch(file, form) for form in _SMALL_FILES)):
                hf_hub_download(name, file, revision=commit)
        for file in {_TOKENIZER, *also}.difference(listed):
            files.write_text(_repository(name) / _ABSENT / commit / file, "")
        # The weights come last, so that an interrupted download never looks whole.
        return Path(hf_hub_download(name, _WEIGHTS, revision=commit)).parent


def _commit(model: str) -> str:
    if commit := _known_commit(model):
        return commit
    from huggingface_hub import hf_hub_download

    # Fetching one small file records the branch's commit in the Hub's cache, where every worker finds it.
    with _downloading(model):
        return Path(hf_hub_download(name_of(model), _CONFIG, revision=_revision(model))).parent.name


def _known_commit(model: str) -> str | None:
    if not _NAME.fullmatch(model):
        raise InputError(f"{model} is neither a folder nor the name of a model on the Hub.")
    if _COMMIT.fullmatch(revision := _revision(model)):
        return revision
    reference = _repository(model) / "refs" / revision
    return reference.read_text().strip() if reference.is_file() else None


def _revision(model: str) -> str:
    name, _, revision = model.partition("@")
    return revision or (PINNED[name].commit if name in PINNED else "main")


def _repository(model: str) -> Path:
    # The cache's layout is documented, and reading it directly avoids importing the client's HTTP library.
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{name_of(model).replace('/', '--')}")


@contextmanager
def _downloading(model: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub's client raises its own, its HTTP library's and the system's.
        raise UnavailableError(
            f"{model} could not be downloaded from the Hugging Face Hub",
            f"With a copy in a folder, set weights=FOLDER. ({type(error).__name__})",
        ) from error
