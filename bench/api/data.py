"""Describing and loading datasets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.core.documents import Example
from bench.data.cards import Card, find_card
from bench.data.loader import DatasetLoader


def dataset(
    path: str | Path,
    *,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    members: str | Sequence[str] | None = None,
    stemmed: bool | None = None,
    language: str | None = None,
) -> Card:
    """Describe a dataset of your own. The result can stand wherever a dataset is named.

    Args:
        path: A file of documents, an archive, a folder or a card. With `/valid` added, its validation data.
        encoding: The encoding of its text files, such as `"cp1252"`. The default is UTF-8.
        columns: The column for any of `id`, `title`, `text` and `keywords` whose name is not a usual one.
        separator: What stands between the keywords in a string.
        sheet: The sheet of a workbook.
        members: Patterns for the members of an archive or folder that are to be read.
        stemmed: Whether the gold is stemmed already.
        language: The language of the documents, as a name or a code. The default is English.

    Example:
        >>> papers = bench.dataset("papers.csv", columns={"text": "Summary"}, separator=",")
        >>> bench.run("yake", papers)
    """
    given = {
        "encoding": encoding,
        "columns": columns,
        "separator": separator,
        "sheet": sheet,
        "members": members,
        "stemmed": stemmed,
        "language": language,
    }
    return find_card(path, **{name: value for name, value in given.items() if value is not None})


def load_dataset(
    dataset: str | Path | Card, split: str = "test", *, data_dir: str | Path | None = None
) -> list[Example]:
    """Return a split's documents with their gold, downloaded if need be.

    Args:
        dataset: The name of a benchmark, a path, or what `bench.dataset` returned.
        split: `"train"`, `"valid"` or `"test"`.
        data_dir: The folder of downloads and local copies. The default is `BENCH_DATA_DIR`, or the cache's.

    Example:
        >>> example = bench.load_dataset("demo", "valid")[0]
        >>> example.document.title, example.gold
    """
    return list(DatasetLoader(data_dir).examples(find_card(dataset), split))
