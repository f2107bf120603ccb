"""`bench data fetch` and `bench data stats`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, described, with_reading
from bench.core.errors import UnavailableError

if TYPE_CHECKING:
    from bench.data.cards import Card
    from bench.data.loader import DatasetLoader
    from bench.data.statistics import Flaws

Names = Annotated[list[str] | None, Argument(help=f"{o.DATASETS} [default: all]", metavar="[DATASETS]")]
Datasets = Annotated[str | None, Option(help="The same, as an option.")]


def fetch(
    names: Names = None,
    datasets: Datasets = None,
    data_dir: o.DataDir = None,
    large: Annotated[
        bool, Option("--large", help="Also the large train splits (2 GB), for the neural systems.")
    ] = False,
) -> None:
    """Download datasets that are not in the data folder yet."""
    from bench.data.loader import DatasetLoader

    loader = DatasetLoader(data_dir)
    cards, complete = _obtain(loader, _named(names, datasets), large=large)
    for card in cards:
        for split in card.splits:
            if path := loader.local_path(card, split):
                print(path)
    if not complete:
        raise Exit(1)


@with_reading
def stats(
    names: Names = None,
    datasets: Datasets = None,
    data_dir: o.DataDir = None,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Print TNT-KID's Table 1 with the counts behind it, and each split's duplicates and hollow texts."""
    from bench.data.loader import DatasetLoader
    from bench.data.statistics import find_flaws, local_statistics
    from bench.reporting.dataset_table import statistics_table

    loader = DatasetLoader(data_dir)
    cards, complete = _obtain(loader, described(_named(names, datasets), reading), large=False)
    with console.working():
        measured = [(card, local_statistics(loader, card)) for card in cards]
        flaws = {
            (card.key, owner.name, split): find_flaws(loader, card, owner, split)
            for card in cards
            for owner, split in card.used_splits()
            if loader.local_path(owner, split)
        }
    if as_json:
        console.print_json(
            [
                counts.model_dump() | flaws[card.key, card.name, counts.split]._asdict()
                for card, splits in measured
                for counts in splits
            ]
        )
    elif cards:
        table = statistics_table([(card.title or card.name, splits) for card, splits in measured])
        table.notes += [*(card.caveat for card in cards if card.caveat), ""]
        console.print_table(table)
        named = {card.key: card.name for card in cards}
        _print_flaws([(named[key], f"{owner}/{split}", own) for (key, owner, split), own in flaws.items()])
    if not complete:
        raise Exit(1)


def _print_flaws(splits: "Sequence[tuple[str, str, Flaws]]") -> None:
    from bench.data.statistics import FEWEST_WORDS

    console.print_rows(
        ["dataset", "split", "duplicates", "overlap with test (never learnt from)"],
        (
            [name, split, *("" if count is None else str(count) for count in (own.duplicates, own.in_test))]
            for name, split, own in splits
        ),
    )
    remarks = []
    for _, split, own in splits:
        if own.placeholders:
            remarks.append(
                f"{split}: {own.placeholders:,} of the texts are placeholders, or are repeated under other "
                f"titles. The commonest is {own.commonest_placeholder!r:.100}"
            )
        if own.near_empty:
            remarks.append(
                f"{split}: {own.near_empty:,} of the texts are nearly empty, with fewer than {FEWEST_WORDS} "
                "words besides the title."
            )
    if remarks:
        print("", *dict.fromkeys(remarks), sep="\n")


def _named(names: list[str] | None, datasets: str | None) -> list[str]:
    from bench.running import request

    return [name for part in (*(names or ()), datasets) if part for name in request.names(part)] or ["all"]


def _obtain(loader: "DatasetLoader", datasets: Sequence[Any], *, large: bool) -> "tuple[list[Card], bool]":
    """Return the cards whose test split is at hand, and whether all that was asked for by name is."""
    from bench.data.folds import learning_splits
    from bench.running import request

    cards, lacking = [], dict[str, bool]()
    with console.working():
        for wanted in request.resolve_datasets(datasets):
            for owner, split in [*wanted.item.used_splits(), *learning_splits(wanted.item)]:
                if owner.is_large(split) and not large:
                    continue
                try:
                    loader.path(owner, split)
                except UnavailableError as error:
                    lacking[str(error)] = wanted.by_name or lacking.get(str(error), False)
            cards += [wanted.item] if loader.local_path(wanted.item, "test") else []
    for message, by_name in lacking.items():
        console.say(f"{'Failed' if by_name else 'Skipped'}: {message}")
    return cards, bool(cards) and not any(lacking.values())
