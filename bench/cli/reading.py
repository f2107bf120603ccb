"""The options that say how a user's files are read, added to each command that reads any."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bench.core.errors import InputError

if TYPE_CHECKING:
    from bench.running.request import Dataset

Given = dict[str, Any]
_OPTIONS = {
    "encoding": Annotated[str | None, Option(help="The encoding of your files. [default: utf-8]")],
    "columns": Annotated[
        list[str] | None,
        Option(help="Your files' names for id, title, text or keywords.", metavar="ROLE=NAME,..."),
    ],
    "separator": Annotated[
        str | None, Option(help="What stands between keywords in your files, or `none` if nothing does.")
    ],
    "sheet": Annotated[str | None, Option(help="The sheet of your workbook to read.")],
    "members": Annotated[
        list[str] | None,
        Option(help="The files of your archive or folder to read. Can be repeated.", metavar="PATTERN"),
    ],
    "language": Annotated[str | None, Option(help="The language of your documents. [default: english]")],
    "stemmed": Annotated[bool | None, Option("--stemmed", help="Your keywords are stemmed already.")],
}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `reading` parameter by the options, and pass it those that were given."""

    @functools.wraps(command)
    def wrapped(**options: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := options.pop(name)) not in (None, [])}
        if "columns" in given:
            given["columns"] = _parse_columns(given["columns"])
        command(**options, reading=given)

    own = [
        parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"
    ]
    added = [
        inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=a)
        for n, a in _OPTIONS.items()
    ]
    wrapped.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return wrapped


def described(datasets: str | list[str], reading: Given) -> "list[Dataset]":
    """Return the datasets, with the options applied to those that are paths."""
    from bench.data import cards
    from bench.running import request

    names = request.names(datasets)
    bundled = {*cards.bundled_cards(), *cards.groups()}
    own = [name for name in names if name.removesuffix("/valid") not in bundled]
    if reading and not own:
        raise InputError(f"--{next(iter(reading))} describes a dataset of your own, and none is named.")
    return [cards.find_card(name, **reading) if name in own else name for name in names]


def _parse_columns(values: list[str]) -> dict[str, str]:
    pairs = [pair.partition("=") for value in values for pair in value.split(",")]
    if not all(role and name for role, _, name in pairs):
        raise InputError("--columns takes ROLE=NAME pairs, as in text=Summary,keywords=Tags.")
    return {role.strip().lower(): name.strip() for role, _, name in pairs}
