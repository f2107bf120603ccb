"""index.html: the leaderboard, then the tables and the figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.reporting.context import Context
from bench.reporting.drawing import Outcome
from bench.reporting.pages.leaderboard import leaderboard
from bench.reporting.pages.rendering import write_page
from bench.reporting.table import Table
from bench.scoring.protocols import find_protocol

_PROFILES = {
    "paper": "The neural systems have their published sizes and training data.",
    "cpu": "The neural systems are much smaller than in their papers and learn from less, to fit a laptop.",
    "smoke": "The neural systems are toys that train in seconds. Their scores are no evidence of quality.",
}


def write_index(
    folder: Path,
    context: Context,
    by_protocol: Mapping[str, Mapping[str, Table]],
    fixed: Mapping[str, Table],
    figures: Sequence[Outcome],
    *,
    explorer: bool,
) -> None:
    """`by_protocol` has the tables that follow the protocol switch, and `fixed` all the others."""
    result_set = context.result_set
    write_page(
        folder / "index.html",
        profile=result_set.profile,
        about_profile=_PROFILES[result_set.profile],
        sizes=context.catalogue.size_notes(result_set.profile, result_set.labels),
        protocol=context.protocol.name,
        protocols={name: find_protocol(name, context.gold) for name in by_protocol},
        leaderboard=leaderboard(context),
        by_protocol=by_protocol,
        fixed=fixed,
        figures=figures,
        explorer=explorer,
    )
