"""How a dataset's files are to be read, where they do not say so themselves."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from bench.core.errors import InputError, explain
from bench.text import languages

Role = Literal["id", "title", "text", "keywords"]
Year = Annotated[int, Field(ge=0, le=9999)]
NO_SEPARATOR = "none"
"""The separator of a file in which each string is one keyword."""


class Reading(BaseModel):
    """The options for reading a user's files (docs/files.md)."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: str = "utf-8"
    columns: dict[Role, str] = {}
    """The column or field for each role, where its name is not a usual one."""
    header: tuple[str, ...] = ()
    """The names of the columns of a CSV or TSV file that has no row of them."""
    separator: str | None = Field(default=None, min_length=1)
    """What stands between the keywords in a string. By default the file has to make that plain."""
    sheet: str | None = None
    members: tuple[str, ...] = ()
    """Patterns that choose among the files of an archive or a folder. By default all are read."""
    years: tuple[Year, Year] | None = None
    """The first and the last `year` of the records to read. Those with no year are left out."""
    complete_only: bool = False
    """Whether to leave out the records that lack a text or keywords, as a bibliography's often do."""
    stemmed: bool = False
    """Whether the gold is stemmed already. Where that is plain from the file, it need not be said."""
    language: str = languages.ENGLISH

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"there is no text encoding {name!r}") from None
        return codecs.lookup(name).name

    @field_validator("members", mode="before")
    @classmethod
    def _one_or_more_patterns(cls, patterns: object) -> object:
        return (patterns,) if isinstance(patterns, str) else patterns or ()

    @field_validator("separator")
    @classmethod
    def _unescaped(cls, separator: str | None) -> str | None:
        """A shell passes `\\n` and `\\t` on as two characters each."""
        return separator and separator.replace("\\r\\n", "\n").replace("\\n", "\n").replace("\\t", "\t")

    @field_validator("language")
    @classmethod
    def _known_language(cls, name: str) -> str:
        return languages.find_language(name)


def make_reading(options: Mapping[str, Any]) -> Reading:
    try:
        return Reading(**options)
    except ValidationError as error:
        raise InputError(f"Bad option: {explain(error).rstrip('.')}.") from None
