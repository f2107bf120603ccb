"""Reading and writing a results folder.

A cell's files are named after their content and its record is written last, in one rename. So a cell is
there whole or not at all, whenever a run is killed and however many write at once.
"""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from bench.core.errors import InputError
from bench.io import files
from bench.results.dataset_records import DatasetRecord
from bench.results.migration import migrated
from bench.results.records import FORMAT, CellRecord, now

T = TypeVar("T")
R = TypeVar("R", CellRecord, DatasetRecord)


class DamagedError(InputError):
    """A stored file is not as it was written."""

    def __init__(self, path: Path) -> None:
        self.fault = f"{path} is {'damaged' if path.exists() else 'missing'}."
        super().__init__(f"{self.fault} Repeat the `bench run` that made it, or delete it.")


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, and results need a folder.")

    def cells(self) -> list[CellRecord]:
        return [_read_record(path, CellRecord) for path in sorted(self.folder.glob("cells/*/*/[!.]*.json"))]

    def finished(self, wanted: CellRecord) -> CellRecord | None:
        """The stored cell with this place and key, if it needs no more work."""
        path = self._record_path(wanted)
        if not path.exists():
            return None
        record = _read_record(path, CellRecord)
        if record.status != "ok":
            return None
        self.predictions(record)
        self.diagnostics(record)
        for name in record.attachments:
            self.attachment(record, name)
        return record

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
        times = {"created", "requested"}
        same = (
            old
            for old in self._rivals(record)
            if old.model_dump(exclude=times) == record.model_dump(exclude=times)
        )
        if stored := next(same, None):
            return self.request(stored)
        self._write(record)
        if record.key:
            self._record_path(record.model_copy(update={"key": None})).unlink(missing_ok=True)
        return record

    def request(self, record: CellRecord) -> CellRecord:
        """Make a stored cell the newest for its place again. It is left untouched if it still is."""
        rivals = (
            r for r in self._rivals(record) if r.key and (r.seed == record.seed or r.series != record.series)
        )
        if any(rival.requested > record.requested for rival in rivals):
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

    def _rivals(self, record: CellRecord) -> list[CellRecord]:
        """The cells, of any seed, that could stand in the same place of a table."""
        rivals = []
        for path in self._record_path(record).parent.glob("[!.]*.json"):
            try:
                rivals.append(_read_record(path, CellRecord))
            except DamagedError:
                continue
        return [rival for rival in rivals if (rival.profile, rival.limit) == (record.profile, record.limit)]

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
