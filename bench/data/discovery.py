"""Finding the splits in a user's file, folder or archive."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from bench.core.errors import InputError
from bench.data import formats
from bench.data.formats import parallel, texts
from bench.data.reading import Reading
from bench.io import archives
from bench.io.streams import base_name

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
"""Hugging Face keeps these beside a dataset's files."""


class Part(NamedTuple):
    """Where a split is: a path, and for an archive or a folder the patterns that choose its files."""

    path: Path
    members: tuple[str, ...] = ()


def dataset_name(path: Path) -> str:
    if path.is_dir():
        return path.name
    name = base_name(path)
    if formats.known_suffix(name):  # As in news.jsonl.zip.
        name = base_name(PurePath(name))
    name = name.removesuffix("_src")
    return f"{path.parent.name}-{name}" if name.lower() in _SPLIT_WORDS else name


def find_parts(path: Path, members: tuple[str, ...] = ()) -> dict[str, Part]:
    """Find the splits at a path. One file or one set of texts is a test split, and otherwise names decide."""
    if not (path.is_dir() or archives.is_archive(path)):
        if members:
            raise InputError(f"--members chooses files in an archive or a folder, and {path} is neither.")
        return {"test": Part(path)}
    with archives.open_listing(path, members) as listing:
        entries = _entries(_documents(path, listing), chosen=bool(members))
        if not entries:
            raise formats.unknown_layout(path, listing)
    named = {entry: _split_named(entry) for entry in entries}
    if members and (len(entries) == 1 or not all(named.values())):
        return {"test": Part(path, members)}
    splits = {"test": list(entries)} if len(entries) == 1 else _group(path, named)
    return {
        split: _part(path, splits[split], members, listing.names)
        for split in ("train", "valid", "test")
        if split in splits
    }


def _documents(path: Path, listing: archives.Listing) -> dict[str, bool]:
    """Find the files of records and the folders of texts with keywords, and say which are such folders."""
    names, found = set(listing.names), {}
    for name in listing.names:
        if texts.keywords_of(name, names):
            found[texts.home_of(name)] = True
        elif PurePath(name).name not in _METADATA and (
            parallel.target_names(name)
            or formats.find_reader(listing.file(name), Reading())
            or (path.is_dir() and archives.is_archive(path / name) and _split_named(name))
        ):
            found[name] = False
    return found


def _entries(documents: dict[str, bool], *, chosen: bool) -> list[str]:
    """Return the files and folders, at the highest level that has any, of which each may be a split."""
    folder = texts.common_folder([name + "/" if of_texts else name for name, of_texts in documents.items()])
    if folder.rstrip("/") in documents or "" in documents:
        return ["" if "" in documents else folder.rstrip("/")]
    entries: dict[str, None] = {}
    others: dict[str, None] = {}
    for name, of_texts in documents.items():
        first, below, _ = name.removeprefix(folder).partition("/")
        # A folder of results or of notes may lie beside the splits.
        counts = chosen or of_texts or not below or _split_named(first)
        (entries if counts else others)[folder + first] = None
    return list(entries or others)


def _split_named(entry: str) -> str | None:
    words = re.split(r"[\W_]+", PurePath(entry).name.lower())
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def _group(path: Path, named: dict[str, str | None]) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = {}
    for entry, split in named.items():
        if split is None:
            raise InputError(
                f"The name of {path / entry} does not say whether it is train, valid or test. Rename or move "
                "it, or choose the files with --members, as in --members '*.csv' to read those as one."
            )
        shards = splits.setdefault(split, [])
        if shards and not _shard_name(shards[0]) == _shard_name(entry) != entry:
            raise InputError(
                f"Both {path / shards[0]} and {path / entry} could be the {split} split. Move one of them."
            )
        shards.append(entry)
    if "test" not in splits:
        raise InputError(
            f"{path} has no test split. A dataset folder holds test, and perhaps train and valid."
        )
    return splits


def _shard_name(entry: str) -> str:
    """Drop the numbering from a name such as `test-00001-of-00004.parquet`."""
    return re.sub(r"-\d+-of-\d+(?:-[\da-f]{8,})?", "", entry)


def _part(path: Path, entries: list[str], members: Sequence[str], names: Sequence[str]) -> Part:
    if entries == [""]:
        return Part(path)
    if path.is_dir() and len(entries) == 1 and not members:
        return Part(path / entries[0])
    wanted = [*entries, *(target for entry in entries for target in parallel.target_names(entry))]
    if members:  # A folder would bring back the files that the user's patterns left out.
        wanted = [
            name for name in names if name in wanted or name.startswith(tuple(f"{e}/" for e in entries))
        ]
    return Part(path, tuple(f"/{glob.escape(name)}" for name in wanted))
