"""The layouts that documents come in (docs/files.md). A new format is one module and one line here."""

import logging
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path, PurePath

from bench.core.errors import InputError
from bench.data import fields
from bench.data.formats import bibtex, delimited, json_files, parallel, parquet, ris, tables, texts, workbooks
from bench.data.formats.records import Located
from bench.data.reading import Reading
from bench.io import archives
from bench.io.archives import Listing, some_names
from bench.io.streams import COMPRESSIONS, File, format_suffix
from bench.io.textfiles import open_text

Reader = Callable[[File, Reading], Iterator[Located]]

TABLES: dict[str, tables.RowReader] = {
    ".csv": delimited.read_rows,
    ".tsv": delimited.read_rows,
    ".xlsx": workbooks.read_rows,
    ".parquet": parquet.read_rows,
}
READERS: dict[str, Reader] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".jsonlines", ".json"], json_files.read),
    **{suffix: partial(tables.read, read_rows) for suffix, read_rows in TABLES.items()},
    ".parquet": parquet.read,
    ".bib": bibtex.read,
    ".ris": ris.read,
}
KNOWN_LAYOUTS = (
    f"Known are files of {', '.join(READERS)}; X.txt with X.key or X.ann; X.abstr with X.uncontr; "
    "docsutf8 with keys; X_src.txt with X_trg.txt; and folders or zip or tar archives of those."
)
_NOT_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".xls", ".ods", ".7z", ".rar", ".zst", ".arrow")

log = logging.getLogger(__name__)


def known_suffix(name: str) -> str | None:
    """Return the end of a file's name that says how it is read, such as `.tar.gz`, or None if none does."""
    path = PurePath(name.lower())
    if format_suffix(path) not in (*READERS, *archives.ARCHIVES, ".txt"):
        return None
    return "".join(path.suffixes[-2:]) if path.suffix in COMPRESSIONS.keys() - {".tgz"} else path.suffix


def read_records(
    path: Path, reading: Reading, *, labelled: bool = True, ignore: Collection[Path] = ()
) -> Iterator[Located]:
    """Read a file, or the chosen files of a folder or an archive, as one run of records."""
    for _, records in read_files(path, reading, labelled=labelled, ignore=ignore):
        yield from records


def read_files(
    path: Path, reading: Reading, *, labelled: bool, ignore: Collection[Path] = ()
) -> Iterator[tuple[str, Iterator[Located]]]:
    """Yield the name and the records of each file at a path, other than those to `ignore`.

    Text files that have no keywords beside them are documents only where the records need no labels.
    """
    if not (path.is_dir() or archives.is_archive(path)):
        yield str(path), _read_alone(path, reading, labelled)
        return
    with archives.open_listing(path, reading.members) as listing:
        root = path.resolve()
        ignored = {other.relative_to(root).as_posix() for other in ignore if other.is_relative_to(root)}
        listing = Listing([name for name in listing.names if name not in ignored], listing.file)
        yield from (_labelled_files if labelled else _unlabelled_files)(path, listing, reading)


def find_reader(file: File, reading: Reading) -> Reader | None:
    """Return the reader of a file that holds many records. Those called `.txt` are told by how they start."""
    if file.suffix != ".txt":
        return READERS.get(file.suffix)
    try:
        with open_text(file, reading.encoding) as text:
            top = [line for line in text.read(2**14).split("\n")[: tables.TITLE_ROWS] if line.strip()]
    except InputError:
        return None  # Reading it as a text will report the cause.
    if any(ris.OPENING.match(line) for line in top[:5]):
        return ris.read
    if top and top[0].startswith('{"'):
        return json_files.read
    return READERS[".tsv"] if _has_header(top, reading) else None


def _has_header(lines: list[str], reading: Reading) -> bool:
    """Tell a table that is called `.txt`, as Web of Science's and Excel's are, from prose."""
    rows = [line.split("\t") for line in lines if "\t" in line.strip()]
    # Prose has commas too, so there only a first line that is mostly known names counts.
    first = (delimited.split_cells(line, delimiter) for line in lines[:1] for delimiter in ",;|")
    rows += [cells for cells in first if 2 * (tables.known_names(reading, cells) - 1) >= len(cells)]
    return any(
        fields.candidates(cells, "text", reading.columns) and tables.known_names(reading, cells) > 2
        for cells in rows
    )


def _read_alone(path: Path, reading: Reading, labelled: bool) -> Iterator[Located]:
    file = File.at(path)
    if targets := [path.with_name(name) for name in parallel.target_names(path.name)]:
        target = next((target for target in targets if target.exists()), targets[0])
        yield from parallel.read(file, File.at(target) if labelled else None, reading)
    elif reader := find_reader(file, reading):
        yield from reader(file, reading)
    elif file.suffix in _NOT_TEXT or (labelled and file.suffix != ".txt"):
        raise InputError(f"{path} has an unknown layout. {KNOWN_LAYOUTS}")
    elif labelled:
        yield from READERS[".tsv"](file, reading)
    else:
        yield texts.read_document(file, str(path), reading)


def _labelled_files(
    path: Path, listing: Listing, reading: Reading
) -> Iterator[tuple[str, Iterator[Located]]]:
    names = set(listing.names)
    if any(texts.keywords_of(name, names) for name in listing.names):
        yield str(path), texts.read_pairs(listing, reading)
        return
    found = False
    for name in listing.names:
        if records := _read_member(listing, name, names, reading):
            found = True
            yield name, records
    if not found:
        raise unknown_layout(path, listing)


def _unlabelled_files(
    path: Path, listing: Listing, reading: Reading
) -> Iterator[tuple[str, Iterator[Located]]]:
    targets = {target for name in listing.names for target in parallel.target_names(name)}
    names = [
        name for name in listing.names if name not in targets and not name.endswith(texts.KEYWORD_SUFFIXES)
    ]
    names = texts.without_notes([name for name in names if not texts.is_about_the_data(name)] or names)
    plain = [name for name in names if format_suffix(PurePath(name)) in texts.SUFFIXES]
    folder, skipped = texts.common_folder(plain), []
    for name in names:
        if records := _read_member(listing, name, None, reading):
            yield name, records
        elif format_suffix(PurePath(name)) in texts.SUFFIXES:
            yield (
                name,
                iter([texts.read_document(listing.file(name), texts.document_id(name, folder), reading)]),
            )
        else:
            skipped.append(name)
    if len(skipped) == len(names):
        raise unknown_layout(path, listing)
    if skipped:
        log.warning(f"Left out of {path}, because their format is unknown: {some_names(skipped)}.")


def _read_member(
    listing: Listing, name: str, with_labels: Collection[str] | None, reading: Reading
) -> Iterator[Located] | None:
    """Read a file that holds many records. `with_labels` names the files that may hold its keywords."""
    file = listing.file(name)
    if not (targets := parallel.target_names(name)):
        reader = find_reader(file, reading)
        return reader(file, reading) if reader else None
    target = next((target for target in targets if target in (with_labels or ())), None)
    if with_labels is not None and target is None:
        raise InputError(f"{file.label} has no file of keywords, such as {targets[0]}, to go with it.")
    return parallel.read(file, listing.file(target) if target else None, reading)


def unknown_layout(path: Path, listing: Listing) -> InputError:
    return InputError(f"{path} has an unknown layout: it holds {some_names(listing.names)}. {KNOWN_LAYOUTS}")
