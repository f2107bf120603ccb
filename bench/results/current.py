"""Choosing the cells that tables show, and keeping apart the versions of a system and of a dataset."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from bench.results.records import CellRecord


class Place(NamedTuple):
    """A system on one set of documents. The documents are known by their content, not by a title."""

    label: str
    dataset: str
    data_hash: str
    """It is empty if the dataset could never be read."""
    limit: int | None


def current_cells(records: Iterable[CellRecord]) -> dict[Place, list[CellRecord]]:
    """Give each place's cells, one for each seed. An earlier version of a system gets a label of its own."""
    places = _newest_by_place(sorted(records, key=_recency))
    shown = {place: cells for place, cells in places.items() if not _replaced(place, places)}
    versions: dict[str, list[list[CellRecord]]] = defaultdict(list)
    labelled = {}
    for place in sorted(shown, key=lambda place: max(map(_recency, shown[place])), reverse=True):
        age = _join_version(shown[place], versions[place.label])
        suffix = "" if age == 0 else " (earlier version)" if age == 1 else f" (earlier version {age})"
        labelled[place._replace(label=place.label + suffix)] = shown[place]
    return labelled


def latest_profile(records: Iterable[CellRecord]) -> str | None:
    sized = (record for record in records if record.profile)
    newest = max(sized, key=lambda record: (bool(record.predictions), record.requested), default=None)
    return newest.profile if newest else None


def _recency(record: CellRecord) -> tuple[bool, datetime]:
    """Order cells by age, so that one that was unavailable never hides one that was computed."""
    return record.key is not None, record.requested


def _one_version(first: CellRecord, second: CellRecord) -> bool:
    return first.imported == second.imported and first.same_version(second)


def _newest_by_place(oldest_first: Sequence[CellRecord]) -> dict[Place, list[CellRecord]]:
    content = {(r.dataset, r.origin): r.data_hash for r in oldest_first if r.data_hash}
    hashes = [r.data_hash or content.get((r.dataset, r.origin), "") for r in oldest_first]
    # A system's run on newer content from an origin supersedes its run on older content from there.
    newest = {(r.label, r.dataset, r.origin, r.limit): h for r, h in zip(oldest_first, hashes, strict=True)}
    found = defaultdict(list)
    for record, data_hash in zip(oldest_first, hashes, strict=True):
        if data_hash == newest[record.label, record.dataset, record.origin, record.limit]:
            found[Place(record.label, record.dataset, data_hash, record.limit)].append(record)
    places = {}
    for place, cells in found.items():
        seeds = {c.seed: c for c in cells if c.series == cells[-1].series and _one_version(c, cells[-1])}
        places[place] = [seeds[seed] for seed in sorted(seeds)]
    return places


def _replaced(place: Place, places: dict[Place, list[CellRecord]]) -> bool:
    """Tell whether a `--limit` run was followed by a full run, or has one of exactly its code beside it."""
    whole = [cell for cell in places.get(place._replace(limit=None), ()) if cell.predictions]
    if place.limit is None or not whole:
        return False
    part = max(places[place], key=_recency)
    same_code = part.fingerprint is not None and _one_version(part, whole[0])
    return same_code or max(map(_recency, whole)) > _recency(part)


def _join_version(cells: list[CellRecord], versions: list[list[CellRecord]]) -> int:
    """Add cells to the newest version that they agree with, or start another. Return its index."""
    if cells[0].key is None:  # Its system may never have been loaded, so it has no version to compare.
        return 0
    for age, known in enumerate(versions):
        if all(_one_version(cell, other) for cell in cells for other in known):
            known += cells
            return age
    versions.append(list(cells))
    return len(versions) - 1
