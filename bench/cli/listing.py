"""`bench list`."""

from typing import Annotated

from typer import Argument

from bench.cli import console
from bench.cli import options as o
from bench.core.errors import BenchError, unknown


def list_all(
    what: Annotated[
        str | None, Argument(help="systems, datasets, protocols or metrics; or one system or dataset.")
    ] = None,
    data_dir: o.DataDir = None,
) -> None:
    """Show the systems, datasets, protocols and metrics, or one system's settings or dataset's sources."""
    from bench.core import registry
    from bench.data.cards import bundled_cards

    sections = {
        "systems": _systems,
        "datasets": lambda: _datasets(data_dir),
        "protocols": _protocols,
        "metrics": _metrics,
    }
    if what is None:
        for section in sections.values():
            section()
            print()
    elif what in sections:
        sections[what]()
    elif what in registry.registered() or ":" in what:
        _settings(what)
    elif what in bundled_cards():
        _sources(what)
    else:
        raise unknown("topic", what, [*sections, *registry.registered(), *bundled_cards()])


def _systems() -> None:
    from bench.core import registry

    rows = []
    for name in registry.registered():
        try:
            cls = registry.find_class(name)
        except BenchError as error:
            rows.append([name, "", str(error)])
        else:
            spelled = f"{name}:{cls.argument.upper()}" if cls.argument else name
            rows.append([spelled, ", ".join(cls.groups), (cls.__doc__ or "").strip().partition("\n")[0]])
    console.print_rows(
        ["system", "groups", "description"], sorted(rows, key=lambda row: (row[1] or "~", row[0]))
    )


def _datasets(data_dir: o.DataDir) -> None:
    from bench.data.cards import bundled_cards
    from bench.data.loader import DatasetLoader

    loader = DatasetLoader(data_dir)
    rows = (
        [
            card.name,
            card.language.capitalize(),
            card.domain,
            f"{card.splits['test'].documents:,}",
            card.learns_from or f"{card.folds} folds",
            ", ".join(split for split in card.splits if loader.local_path(card, split)) or "no",
            card.description,
        ]
        for card in bundled_cards().values()
    )
    console.print_rows(["dataset", "language", "domain", "test", "learns from", "here", "description"], rows)
    print("`bench list DATASET` shows a dataset's credit, addresses and checksums.")


def _sources(name: str) -> None:
    from bench.data.cards import bundled_cards

    card = bundled_cards()[name]
    print(*filter(None, [f"{card.title}: {card.description}", card.credit, card.caveat]), sep="\n")
    for split, source in card.splits.items():
        facts = source.model_dump(include={"url", "sha256", "git_blob", "members_sha256", "commit"})
        if source.keywords:
            facts |= {"keywords.url": source.keywords.url, "keywords.sha256": source.keywords.sha256}
        print(f"\n{split}: {source.documents:,} documents")
        for fact, value in facts.items():
            if value:
                print(f"  {fact}: {value}")


def _protocols() -> None:
    from bench.scoring.protocols import PROTOCOLS

    rows = ([p.name, p.repeats, p.unmatched, p.precision, p.no_gold, p.average] for p in PROTOCOLS.values())
    console.print_rows(
        ["protocol", "repeated gold", "not in the text", "precision over", "no gold", "F1"], rows
    )


def _metrics() -> None:
    from bench.scoring.selection import describe_metrics

    console.print_rows(["metric", "description"], describe_metrics().items())


def _settings(name: str) -> None:
    from bench.core import registry
    from bench.core.secrets import HIDDEN, public_json
    from bench.core.system import PROFILES

    cls = registry.find_class(name)
    profiles = PROFILES if cls.profiles else ("default",)
    columns = [public_json(cls.configure(cls.profiles.get(profile, {}))) for profile in profiles]
    console.print_rows(
        ["setting", *profiles],
        ([key, *(str(column.get(key, HIDDEN)) for column in columns)] for key, _ in cls.settings),
    )
