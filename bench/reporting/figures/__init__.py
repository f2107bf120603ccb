"""The figures: each is a function from a board to a drawing, or says what has to be run first."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.io import files
from bench.reporting.figures import curves, rivalry, systems
from bench.reporting.figures.canvas import Drawing, MissingInputError, styled
from bench.reporting.formats import escape_markdown
from bench.reporting.result_set import ResultSet
from bench.scoring.protocols import Protocol


@dataclass(frozen=True)
class Outcome:
    name: str
    caption: str
    """For a figure that was left out, what to run."""
    png: bytes | None = None


def write_figures(
    result_set: ResultSet, protocol: Protocol, pair: tuple[str, str] | None, folder: Path
) -> list[Outcome]:
    makers: dict[str, Callable[[], Drawing]] = {
        "keyword-count": partial(rivalry.keyword_count, result_set, protocol, pair),
        "overlap": partial(rivalry.overlap, result_set, protocol, pair),
        "fine-tuning": partial(curves.fine_tuning, result_set, protocol),
        "attention-diagonal": partial(curves.attention_diagonal, result_set),
        "keyword-positions": partial(curves.keyword_positions, result_set),
        "loss": partial(curves.loss, result_set),
        "agreement": partial(systems.agreement, result_set),
        "quality-speed": partial(systems.quality_speed, result_set, protocol),
    }
    outcomes = [_write(name, make, folder, result_set.profile) for name, make in makers.items()]
    lines = [
        f"## {o.name}\n\n" + f"![{o.name}]({o.name}.png)\n\n" * bool(o.png) + escape_markdown(o.caption)
        for o in outcomes
    ]
    files.write_text(folder / "README.md", "\n\n".join(["# Figures", *lines]) + "\n")
    return outcomes


def _write(name: str, make: Callable[[], Drawing], folder: Path, profile: str) -> Outcome:
    paths = {form: folder / f"{name}.{form}" for form in ("pdf", "png")}
    try:
        with styled(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # A user's name in another script.
            drawing = make()
            for form, path in paths.items():
                content = io.BytesIO()
                # Without a date, the same results give the same bytes.
                drawing.figure.savefig(
                    content, format=form, metadata={"CreationDate": None} if form == "pdf" else {}
                )
                with files.atomic(path) as draft:
                    draft.write_bytes(content.getvalue())
    except MissingInputError as missing:
        for path in paths.values():
            path.unlink(missing_ok=True)
        return Outcome(name, f"Left out: {missing}")
    return Outcome(name, f"{drawing.caption} Profile: {profile}.", content.getvalue())
