"""Finding the splits in a user's file or folder."""

import re
from pathlib import Path

from bench.core.errors import InputError
from bench.data.formats import READERS, folders
from bench.io.textfiles import base_name, format_suffix

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def dataset_name(path: Path) -> str:
    if path.is_dir():
        return path.name
    name = base_name(path).removesuffix("_src")
    return f"{path.parent.name}-{name}" if name.lower() in _SPLIT_WORDS else name


def find_splits(path: Path) -> dict[str, Path]:
    """One file or one folder of texts is a test split; otherwise names say which split each part is."""
    if not path.is_dir() or folders.layout(path):
        return {"test": path}
    parts = sorted(
        part for part in path.iterdir() if not part.name.startswith((".", "~$")) and _holds_documents(part)
    )
    if len(parts) == 1:
        return {"test": parts[0]}
    splits: dict[str, Path] = {}
    for part in parts:
        words = re.split(r"[\W_]+", part.name.lower())
        named = [_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS]
        if not named:
            raise InputError(
                f"The name of {part} does not say whether it is train, valid or test. Rename or move it."
            )
        if splits.setdefault(named[-1], part) != part:
            raise InputError(
                f"Both {splits[named[-1]]} and {part} could be the {named[-1]} split. Move one of them."
            )
    if "test" not in splits:
        raise InputError(
            f"{path} has no test split. A dataset folder holds test, and perhaps train and valid."
        )
    return {name: splits[name] for name in ("train", "valid", "test") if name in splits}


def _holds_documents(path: Path) -> bool:
    return bool(
        folders.layout(path) if path.is_dir() else format_suffix(path) in READERS or folders.targets_of(path)
    )
