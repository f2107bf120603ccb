"""`bench data fetch` and `bench data stats`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from bench.cli import console
from bench.cli import options as o
from bench.errors import UnavailableError

if TYPE_CHECKING:
    from bench.data.cards import Card
    from bench.data.library import Library

Names = Annotated[list[str] | None, Argument(help=f"{o.DATASETS} [default: all]", metavar="[DATASETS]")]
Datasets = Annotated[str | None, Option(help="The same, as an option.")]


def fetch(
    names: Names = None,
    datasets: Datasets = None,
    data_dir: o.DataDir = None,
    large: Annotated[
        bool, Option("--large", help="Also the large train splits (2 GB), for the paper profile.")
    ] = False,
) -> None:
    """Download datasets that are not in the data folder yet."""
    from bench.data.library import Library

    library = Library(data_dir)
    cards, complete = _obtain(library, names, datasets, large=large)
    for card in cards:
        for split in card.splits:
            if path := library.local_path(card, split):
                print(path)
    if not complete:
        raise Exit(1)


def stats(
    names: Names = None, datasets: Datasets = None, data_dir: o.DataDir = None, as_json: o.Json = False
) -> None:
    """Print TNT-KID's Table 1, with the counts behind it."""
    from bench.data.library import Library
    from bench.data.statistics import local_statistics
    from bench.reporting.dataset_table import statistics_table

    library = Library(data_dir)
    cards, complete = _obtain(library, names, datasets, large=False)
    measured = [(card.title or card.name, local_statistics(library, card)) for card in cards]
    if as_json:
        console.print_json([split.model_dump() for _, splits in measured for split in splits])
    elif cards:
        table = statistics_table(measured)
        table.notes += [card.caveat for card in cards if card.caveat]
        console.print_table(table)
    if not complete:
        raise Exit(1)


def _obtain(
    library: "Library", names: list[str] | None, datasets: str | None, *, large: bool
) -> "tuple[list[Card], bool]":
    """The cards whose test split is at hand, and whether all that was asked for by name is."""
    from bench.running import request

    given = [name for part in (*(names or ()), datasets) if part for name in request.names(part)]
    cards, said, complete = [], set[str](), True
    with console.working():
        for wanted in request.resolve_datasets(given or "all"):
            card = wanted.item
            splits = [(card, split) for split in card.splits if large or split != "train"]
            for owner, split in [*splits, *filter(None, [card.learning_split()])]:
                try:
                    library.path(owner, split)
                except UnavailableError as error:
                    if str(error) not in said:
                        console.say(f"{'Failed' if wanted.by_name else 'Skipped'}: {error}")
                    said.add(str(error))
                    complete &= not wanted.by_name
            cards += [card] if library.local_path(card, "test") else []
    return cards, complete and bool(cards)
