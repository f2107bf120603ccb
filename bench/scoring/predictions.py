"""Files of predictions: a `{"id", "keyphrases"}` line for each document."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.errors import InputError
from bench.jsonlines import read_id, read_records


def read_predictions(path: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}

    def convert(record: dict[str, Any], _: int) -> tuple[str, list[str]]:
        if not {"id", "keyphrases"} <= record.keys():
            raise ValueError(
                f'Expected the fields "id" and "keyphrases"; found {", ".join(record) or "none"}.'
            )
        identifier = read_id(record["id"])
        if identifier in found:
            raise ValueError(f"A second line for the id {identifier!r}. Keep one line for each document.")
        return identifier, _phrases(record["keyphrases"])

    for identifier, phrases in read_records(path, convert):
        found[identifier] = phrases
    return found


def check_predictions(given: Mapping[Any, object]) -> dict[str, list[str]]:
    """The same from a mapping of ids to phrases."""
    try:
        return {read_id(identifier): _phrases(phrases) for identifier, phrases in given.items()}
    except ValueError as error:
        raise InputError(str(error)) from None


def join(predictions: Mapping[str, list[str]], ids: Sequence[str], known: Collection[str]) -> list[list[str]]:
    """The predictions for `ids`, in order. Those for other `known` documents are ignored."""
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
        raise InputError(" ".join(["The predictions do not fit the dataset.", *faults]))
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
