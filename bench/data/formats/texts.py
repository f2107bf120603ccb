"""Text files that each hold one document, alone or with their keywords in a file beside them."""

import logging
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from bench.core.errors import InputError
from bench.data.formats.records import Fault, Lines, Located, by_role
from bench.data.reading import Reading
from bench.io.archives import Listing
from bench.io.streams import File
from bench.io.textfiles import read_text

SUFFIXES = (".txt", ".text", ".md", ".abstr")
_KEYWORD_SUFFIXES = {".txt": (".key", ".ann"), ".abstr": (".uncontr",)}
KEYWORD_SUFFIXES = (".key", ".ann", ".uncontr", ".contr")
WHOLE_TEXT = "whole file"
"""The field in which a text file's record also has the file's content, for offsets to refer to."""
_LIAAD_TEXTS, _LIAAD_KEYS = "docsutf8", "keys"
_BRAT_SPAN = re.compile(r"^T\d+\t[^\t\n]*\t(.*)", re.MULTILINE)
_NARROWEST_WRAP = 40
_LONGEST_HEADLINE = 300

log = logging.getLogger(__name__)


def keywords_of(name: str, names: Collection[str]) -> str | None:
    """Return the name of the file that holds a text file's keywords, if there is one."""
    stem, suffix = posixpath.splitext(name)
    folder, base = posixpath.split(stem)
    places = [stem + ending for ending in _KEYWORD_SUFFIXES.get(suffix.lower(), ())]
    if places and posixpath.basename(folder) == _LIAAD_TEXTS:
        places.append(posixpath.join(posixpath.dirname(folder), _LIAAD_KEYS, f"{base}.key"))
    return next((place for place in places if place in names), None)


def home_of(name: str) -> str:
    """Return the folder of the dataset that a text file belongs to, which in LIAAD's layout is one up."""
    folder = posixpath.dirname(name)
    return posixpath.dirname(folder) if posixpath.basename(folder) == _LIAAD_TEXTS else folder


def without_notes(names: Sequence[str]) -> list[str]:
    """Leave out the files beside LIAAD's folder of texts, which describe the dataset."""
    described = {home_of(name) for name in names if home_of(name) != posixpath.dirname(name)}
    return [name for name in names if posixpath.dirname(name) not in described]


def common_folder(names: Sequence[str]) -> str:
    """Return the folder that holds all these files, with a final slash unless it is the top."""
    shared = posixpath.commonprefix([min(names, default=""), max(names, default="")])
    return shared[: shared.rfind("/") + 1]


def document_id(name: str, folder: str) -> str:
    return re.sub(r"(?i)\.\w+(?:\.gz|\.xz|\.bz2)?$", "", name.removeprefix(folder), count=1)


def read_pairs(listing: Listing, reading: Reading) -> Iterator[Located]:
    """Read texts with their keywords: LIAAD's, Hulth's and brat's layouts, and `X.txt` beside `X.key`."""
    names = set(listing.names)
    pairs = {name: keys for name in listing.names if (keys := keywords_of(name, names))}
    _refuse_unpaired(listing, pairs)
    folder, joined = common_folder(list(pairs)), 0
    for name in sorted(pairs, key=lambda name: document_id(name, folder)):
        where, record = read_document(listing.file(name), document_id(name, folder), reading)
        if not isinstance(record, Fault):
            try:
                gold = _read_keywords(listing.file(pairs[name]), reading)
            except InputError as error:
                record = Fault(str(error), document_id(name, folder))
            else:
                record |= by_role(reading, {"keywords": gold})
                joined += len(gold) == 1 and bool(re.search("[;,] ?.*[;,]|;", gold[0]))
        yield where, record
    if joined > len(pairs) / 2 and reading.separator is None:
        example = listing.file(next(iter(pairs.values()))).label
        log.warning(
            f"Most files of keywords, such as {example}, have a single line, which is read as one keyword. "
            "If it holds several, name what divides them with --separator."
        )


def _refuse_unpaired(listing: Listing, pairs: dict[str, str]) -> None:
    def kind(name: str) -> tuple[str, str]:
        return posixpath.dirname(name), name.rpartition(".")[2]

    lacks = dict.fromkeys(map(kind, pairs), "keywords") | dict.fromkeys(map(kind, pairs.values()), "text")
    paired = {*pairs, *pairs.values()}
    for name in listing.names:
        if name not in paired and kind(name) in lacks and not is_about_the_data(name):
            raise InputError(f"{listing.file(name).label} has no file of {lacks[kind(name)]} to go with it.")


def is_about_the_data(name: str) -> bool:
    return bool(re.match(r"(?i)(readme|licen[cs]e|copying)(\.|$)", posixpath.basename(name)))


def _read_keywords(file: File, reading: Reading) -> Sequence[str]:
    content = read_text(file, reading.encoding)
    if file.suffix == ".uncontr":
        return " ".join(content.split()).split(";")
    if file.suffix == ".ann":  # brat marks each mention, and a phrase is one keyword however often it occurs.
        return list(dict.fromkeys(span.strip() for span in _BRAT_SPAN.findall(content)))
    return Lines(line for line in content.split("\n") if line.strip())


def read_document(file: File, identifier: str, reading: Reading) -> Located:
    try:
        content = read_text(file, reading.encoding)
    except InputError as error:
        return file.label, Fault(str(error), identifier)
    return file.label, as_record(identifier, content, reading, hulth=file.suffix == ".abstr")


def as_record(identifier: str, content: str, reading: Reading, *, hulth: bool = False) -> dict[str, object]:
    """Make the record of a text file, whose first line is its title if it reads as a headline."""
    # Hulth's files are hard-wrapped, with a tab at the start of each continued line.
    title, _, body = (content.replace("\n\t", " ") if hulth else content).strip().partition("\n")
    if not hulth and not _is_headline(title.strip(), body):
        title, body = "", content
    return by_role(reading, {"id": identifier, "title": title, "text": body}) | {WHOLE_TEXT: content}


def _is_headline(first: str, body: str) -> bool:
    """Tell a headline from the first line of a paragraph that was wrapped."""
    following = [line.strip() for line in body.split("\n", 4)[:4]]
    second = following[0]
    if len(first) > _LONGEST_HEADLINE:
        return False
    if not second:
        return bool(body.strip())
    if first.endswith(("-", "\u2010", "\xad", ",")):
        return False
    if second[0].islower() and second.split(maxsplit=1)[0].islower() and not first.islower():
        return False
    width = max(map(len, following))
    full = width >= _NARROWEST_WRAP and width - len(second.split(maxsplit=1)[0]) <= len(first) <= width + 15
    wrapped = len(following) > 1 and following[1] and not second.endswith((".", "!", "?"))
    return not (full and wrapped)
