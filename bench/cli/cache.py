"""`bench cache` and `bench cache clear`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Context

from bench.cli import console
from bench.cli import options as o


def show(context: Context, as_json: o.Json = False) -> None:
    """Show or clear the trained models, shared work and downloads that are kept between runs."""
    from bench.io import housekeeping
    from bench.io.cache import Cache, default_root

    if context.invoked_subcommand:
        return
    found = housekeeping.usage(Cache(default_root()))
    if as_json:
        console.print_json([asdict(own) for own in found])
        return
    rows = ([own.kind, f"{own.entries:,}", console.size(own.bytes)] for own in found)
    console.print_rows(["kind", "entries", "size"], rows)
    print(f"\n{console.size(sum(own.bytes for own in found))} in {default_root()}")


def clear(
    kinds: Annotated[
        list[str] | None,
        Argument(
            help="The kinds that `bench cache` shows. [default: all but data and answers]", metavar="[KINDS]"
        ),
    ] = None,
) -> None:
    """Remove what is kept. No stored result depends on it, and what a run is making now is left."""
    from bench.io import housekeeping
    from bench.io.cache import Cache, default_root

    cleared = housekeeping.clear(Cache(default_root()), kinds or [])
    entries, size = sum(own.entries for own in cleared), sum(own.bytes for own in cleared)
    console.say(f"Removed {entries:,} entries, {console.size(size)}.")
