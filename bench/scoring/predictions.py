"""Files of predictions: a `{"id", "keyphrases"}` line for each document, or a line of `a;b;c` for each."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.data.formats import json_files
from bench.data.formats.records import Fault
from bench.io.textfiles import format_suffix, located, read_id, read_lines

Source = str | Path | Mapping[Any, Sequence[Any]]


def predictions_for(source: Source, ids: Sequence[str], limit: int | None) -> list[list[str]]:
    """The phrases of each of the first `limit` documents. Any for later ones are ignored."""
    if isinstance(source, Mapping):
        with located("The predictions"):
            return _join(
                {read_id(name): _phrases(phrases) for name, phrases in source.items()}, ids[:limit], set(ids)
            )
    path = Path(source).expanduser()
    if format_suffix(path) in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(
            f'{path} is a table. Predictions are JSON Lines of {{"id", "keyphrases"}}, or lines of a;b;c.'
        )
    opening = next((line.strip() for line in read_lines(path) if line.strip()), "")
    if format_suffix(path) in (".json", ".jsonl", ".ndjson") or opening.startswith(('{"', '["', "[{")):
        given = read_predictions(path)
        with located(str(path)):
            return _join(given, ids[:limit], set(ids))
    return _in_order(path, len(ids[:limit]), len(ids))


def read_predictions(path: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for where, record in json_files.read_lines(read_lines(path), str(path), "utf-8"):
        with located(where):
            if isinstance(record, Fault):
                raise ValueError(record.reason)
            if not {"id", "keyphrases"} <= record.keys():
                raise ValueError(
                    f'Expected the fields "id" and "keyphrases"; found {", ".join(record) or "none"}.'
                )
            identifier = read_id(record["id"])
            if identifier in found:
                raise ValueError(f"A second line for the id {identifier!r}. Keep one line for each document.")
            found[identifier] = _phrases(record["keyphrases"])
    return found


def _in_order(path: Path, wanted: int, total: int) -> list[list[str]]:
    """With no ids to join on, only the number of lines can show that the file fits."""
    lines = list(read_lines(path))
    fits = len(lines) == total or (len(lines) >= wanted and not "".join(lines[wanted:]).strip())
    if not fits:
        raise InputError(
            f"{path} has {len(lines):,} lines for {wanted:,} documents. It needs one for each, "
            "in the dataset's order, and a blank one where there are no phrases."
        )
    return [
        [phrase for part in line.replace("<peos>", ";").split(";") if (phrase := part.strip())]
        for line in lines[:wanted]
    ]


def _join(
    predictions: Mapping[str, list[str]], ids: Sequence[str], known: Collection[str]
) -> list[list[str]]:
    missing = [identifier for identifier in ids if identifier not in predictions]
    foreign = [identifier for identifier in predictions if identifier not in known]
    faults = []
    if missing:
        faults.append(
            f"There is no prediction for {_some(missing)}; give an empty list where there are no phrases."
        )
    if foreign:
        faults.append(f"The dataset has no {_some(foreign)}.")
    if faults:
        raise ValueError(" ".join(faults))
    return [predictions[identifier] for identifier in ids]


def _phrases(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        phrases: list[Any] = [getattr(phrase, "text", phrase) for phrase in value]
        if all(isinstance(phrase, str) for phrase in phrases):
            return phrases
    raise ValueError(f"The keyphrases have to be a list of strings, best first, not {value!r:.60}.")


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - 5:,} more" if len(ids) > 5 else ""
    return f"id{'s' * (len(ids) > 1)} {', '.join(map(repr, ids[:5]))}{more}"
