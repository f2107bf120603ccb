"""The layouts that documents come in. Each reader yields records, after where they stand."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bench.core.errors import InputError
from bench.data.formats import folders, json_files, tables
from bench.data.reading import Reading
from bench.io.textfiles import Located, format_suffix

READERS: dict[str, Callable[[Path, Reading], Iterator[Located]]] = {
    ".jsonl": json_files.read,
    ".ndjson": json_files.read,
    ".json": json_files.read,
    ".csv": tables.read_delimited,
    ".tsv": tables.read_delimited,
    ".xlsx": tables.read_workbook,
    ".parquet": tables.read_parquet,
}


def read_records(path: Path, reading: Reading) -> Iterator[Located]:
    if path.is_dir():
        return folders.read_folder(path, reading)
    if folders.targets_of(path):
        return folders.read_parallel(path, reading)
    # Web of Science calls its tab-separated exports .txt.
    reader = READERS.get(format_suffix(path).replace(".txt", ".tsv"))
    if reader is None:
        raise InputError(f"{path} is of no known kind. Save it as one of {', '.join(READERS)}.")
    return reader(path, reading)
