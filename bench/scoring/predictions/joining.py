"""Pairing predictions with documents, by id or by order."""

from collections.abc import Collection, Sequence
from pathlib import PurePath

from bench.core.errors import InputError
from bench.data.formats import texts
from bench.io.streams import base_name, format_suffix
from bench.scoring.predictions.entries import Entry


def join(entries: Sequence[Entry], ids: Sequence[str], limit: int | None, label: str) -> list[Entry]:
    """Return the entry of each of the first `limit` documents. Any for later ones are ignored."""
    wanted, known = ids[:limit], set(ids)
    if entries and all(entry.id is None for entry in entries):
        return _in_order(entries, len(wanted), len(ids), label)
    by_id: dict[str, Entry] = {}
    for entry in entries:
        if entry.id is None:
            raise InputError(f"{entry.where}: there is no id, although other predictions have one.")
        if by_id.setdefault(_dataset_id(entry.id, known), entry) is not entry:
            raise InputError(
                f"{entry.where}: A second line for the id {entry.id!r}. Keep one line for each document."
            )
    faults = []
    if missing := [identifier for identifier in wanted if identifier not in by_id]:
        faults.append(
            f"There is no prediction for {_some(missing)}; give an empty list where there are no phrases."
        )
    if foreign := [identifier for identifier in by_id if identifier not in known]:
        faults.append(f"The dataset has no {_some(foreign)}.")
    if faults:
        raise InputError(f"{label}: {' '.join(faults)}")
    return [by_id[identifier] for identifier in wanted]


def _dataset_id(identifier: str, known: Collection[str]) -> str:
    """The path of a text file stands for the document that the file holds."""
    if identifier in known:
        return identifier
    path = PurePath(identifier)
    return (
        base_name(path) if format_suffix(path) in texts.SUFFIXES and base_name(path) in known else identifier
    )


def _in_order(entries: Sequence[Entry], wanted: int, total: int, label: str) -> list[Entry]:
    """With no ids to join on, only their number can show that the entries fit."""
    fits = len(entries) == total or (len(entries) >= wanted and not any(e.phrases for e in entries[wanted:]))
    if not fits:
        raise InputError(
            f"{label} has {len(entries):,} lines for {wanted:,} documents. It needs one for each, "
            "in the dataset's order, and a blank one where there are no phrases."
        )
    return list(entries[:wanted])


def _some(ids: Sequence[str]) -> str:
    listed = ", ".join(map(repr, ids[:5])) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
    return f"ids {listed}" if len(ids) > 1 else f"id {listed}"
