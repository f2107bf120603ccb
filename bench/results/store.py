"""Reading and writing a results folder.

A cell's files are named after their content and its record is written last, in one rename. So a cell is
there whole or not at all, whenever a run is killed and however many write at once.
"""

import json
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from bench.core.errors import InputError
from bench.io import files
from bench.results.dataset_records import DatasetRecord
from bench.results.migration import migrated
from bench.results.records import FORMAT, CellRecord, now

log = logging.getLogger("bench")
_RECORDS = "[!.]*.json"
T = TypeVar("T")
R = TypeVar("R", CellRecord, DatasetRecord)


class DamagedError(InputError):
    """A stored file is not as it was written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault = f"{path} is {'damaged' if path.exists() else 'missing'}."
        super().__init__(f"{self.fault} Repeat the `bench run` that made it, or delete it.")


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, and results need a folder.")
        self._opened = now()
        self._records: dict[Path, tuple[object, CellRecord]] = {}
        self._left_out: set[Path] = set()

    def cells(self, dataset: str | None = None) -> list[CellRecord]:
        """Read all the cells' records, or those of the datasets with one name."""
        paths = sorted(self.folder.glob(f"cells/{_slug(dataset) if dataset else '*'}/*/{_RECORDS}"))
        records = map(self._cell, paths)
        return [
            own
            for own in records
            if self._dataset_path(own.dataset, own.data_hash or "") not in self._left_out
        ]

    def finished(self, wanted: CellRecord) -> Iterator[CellRecord]:
        """Yield the intact, successful cells of this place, series and seed, those of its origin first."""
        for record in sorted(
            self._twins(wanted), key=lambda own: (own.origin == wanted.origin, own.requested), reverse=True
        ):
            with suppress(DamagedError):
                if record.status == "ok":
                    for name in _attached(record):
                        self._attachment(record, name)
                    yield record

    def set_aside_damaged(self) -> None:
        """Set aside each cell whose record cannot be read."""
        for path in self.folder.glob(f"cells/*/*/{_RECORDS}"):
            try:
                self._cell(path)
            except DamagedError as error:
                with suppress(DamagedError):  # Another run has just removed it.
                    self.set_aside(error)

    def set_aside(self, error: DamagedError) -> None:
        """Go on without a damaged file. Its cell is computed again when a run next asks for it."""
        path = error.path
        if path.parent.name == "datasets" and path.parent.parent == self.folder:
            if path in self._left_out:
                raise error
            log.warning("%s Its cells are left out of the reports until a run on that dataset.", error.fault)
            self._left_out.add(path)
            return
        if not (record := path.with_name(f"{path.name.partition('.')[0]}.json")).exists():
            raise error
        log.warning("%s Its cell is set aside.", error.fault)
        files.set_aside(record)

    def put(
        self,
        record: CellRecord,
        predictions: Sequence[dict[str, Any]] = (),
        diagnostics: Sequence[Any] = (),
        attachments: Mapping[str, Any] = {},
    ) -> CellRecord:
        path = self._record_path(record)
        if predictions:
            lines = "".join(json.dumps(line) + "\n" for line in predictions)
            record = record.model_copy(update={"predictions": _attach(path, lines, "jsonl.gz")})
        if any(diagnostics):
            name = _attach(path, json.dumps(diagnostics), "diagnostics.json.gz")
            record = record.model_copy(update={"diagnostics": name})
        if attachments:
            names = {
                name: _attach(path, json.dumps(value), f"{_slug(name)}.json.gz")
                for name, value in attachments.items()
            }
            record = record.model_copy(update={"attachments": names})
        times, earlier = (
            {"created", "requested"},
            [own for own in self._twins(record) if own.origin == record.origin],
        )
        if same := [
            old for old in earlier if old.model_dump(exclude=times) == record.model_dump(exclude=times)
        ]:
            return self.request(same[0])
        self._write(record)
        if record.key:
            self._record_path(record.model_copy(update={"key": None})).unlink(missing_ok=True)
            # An earlier attempt that failed, or that this one replaces, leaves no files behind.
            for old in earlier:
                if old.key != record.key and old.status == "failed" and (predictions or not old.predictions):
                    self._record_path(old).unlink(missing_ok=True)
                elif old.key != record.key or (old.status == "ok" and old.created > self._opened):
                    continue
                for name in _attached(old) - _attached(record):
                    path.with_name(name).unlink(missing_ok=True)
        return record

    def copy(self, record: CellRecord, origin: str) -> CellRecord:
        """Store a cell again for a dataset of the same name and content that lies elsewhere."""
        update = {"origin": origin, "key": files.digest(record.key, origin), "requested": now()}
        attachments = {name: self.attachment(record, name) for name in record.attachments}
        return self.put(
            record.model_copy(update=update),
            list(self.predictions(record)),
            self.diagnostics(record),
            attachments,
        )

    def request(self, record: CellRecord) -> CellRecord:
        """Make a stored cell the newest for its place, and its version the newest of its system.

        It is left untouched if it still is.
        """

        def hides(other: CellRecord) -> bool:
            if not other.key or other.requested <= record.requested or other.profile != record.profile:
                return False
            same_place = (other.dataset, other.origin, other.limit) == (
                record.dataset,
                record.origin,
                record.limit,
            )
            rival = same_place and (other.seed == record.seed or other.series != record.series)
            return rival or not other.same_version(record)

        if any(map(hides, self._readable(self.folder.glob(f"cells/*/{_slug(record.label)}/{_RECORDS}")))):
            record = record.model_copy(update={"requested": now()})
            self._write(record)
        return record

    def predictions_path(self, record: CellRecord) -> Path | None:
        return self._record_path(record).with_name(record.predictions) if record.predictions else None

    def predictions(self, record: CellRecord) -> Iterator[dict[str, Any]]:
        """The file is read and checked at once, and each line parsed when it is reached."""
        return map(json.loads, self._attachment(record, record.predictions).splitlines())

    def diagnostics(self, record: CellRecord) -> list[dict[str, Any]]:
        """What the system handed back, for each fold."""
        return json.loads(self._attachment(record, record.diagnostics) or "[]")

    def attachment(self, record: CellRecord, name: str) -> Any:
        """What the system stored beside the cell under this name, or None."""
        return json.loads(self._attachment(record, record.attachments.get(name)) or "null")

    def dataset(self, name: str, data_hash: str) -> DatasetRecord:
        return _read_record(self._dataset_path(name, data_hash), DatasetRecord)

    def put_dataset(self, record: DatasetRecord) -> None:
        files.write_text(self._dataset_path(record.name, record.data_hash), record.model_dump_json())

    def _write(self, record: CellRecord) -> None:
        files.write_text(self._record_path(record), record.model_dump_json(indent=1) + "\n")

    def _twins(self, record: CellRecord) -> list[CellRecord]:
        """List the stored cells that answer the same request: they differ at most in inputs and outcome."""
        place = record.profile, record.limit, record.series, record.seed
        found = self._readable(self._record_path(record).parent.glob(_RECORDS))
        return [own for own in found if (own.profile, own.limit, own.series, own.seed) == place]

    def _readable(self, paths: Iterable[Path]) -> Iterator[CellRecord]:
        for path in paths:
            with suppress(DamagedError):
                yield self._cell(path)

    def _cell(self, path: Path) -> CellRecord:
        status = _guarded(path, Path.stat)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns
        if path not in self._records or self._records[path][0] != stamp:
            self._records[path] = stamp, _read_record(path, CellRecord)
        return self._records[path][1]

    def _attachment(self, record: CellRecord, name: str | None) -> str:
        def read(path: Path) -> str:
            content = files.read_bytes(path).decode()
            if f".{files.digest(content)[:8]}." not in path.name:
                raise ValueError("its content has changed")
            return content

        return _guarded(self._record_path(record).with_name(name), read) if name else ""

    def _record_path(self, record: CellRecord) -> Path:
        limit = f"-first{record.limit}" if record.limit else ""
        name = f"{record.profile or 'any'}-seed{record.seed}{limit}-{record.key or 'unavailable'}.json"
        return self.folder / "cells" / _slug(record.dataset) / _slug(record.label) / name

    def _dataset_path(self, name: str, data_hash: str) -> Path:
        return self.folder / "datasets" / f"{_slug(name)}-{data_hash}.json.gz"


def _attached(record: CellRecord) -> set[str]:
    return {name for name in (record.predictions, record.diagnostics, *record.attachments.values()) if name}


def _attach(record_path: Path, content: str, suffix: str) -> str:
    name = f"{record_path.stem}.{files.digest(content)[:8]}.{suffix}"
    files.write_text(record_path.with_name(name), content)
    return name


def _slug(name: str) -> str:
    """A folder name that is this name's alone, on any file system."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:48]
    return name if plain == name else f"{plain}-{files.digest(name)[:6]}"


def _read_record(path: Path, model: type[R]) -> R:
    stored = _guarded(path, lambda _: dict(files.read_json(path)))
    if isinstance(version := stored.get("format"), int) and version > FORMAT:
        raise InputError(f"{path} was written by a later keyphrase-bench. Upgrade to read it.")
    return _guarded(path, lambda _: model.model_validate(migrated(stored)))


def _guarded(path: Path, read: Callable[[Path], T]) -> T:
    try:
        return read(path)
    except (OSError, EOFError, ValueError, TypeError, zlib.error) as error:
        raise DamagedError(path) from error
