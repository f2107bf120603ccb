"""Drawing each figure of a catalogue, or saying what has to be run before it can be drawn."""

import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bench.io import files
from bench.reporting.context import Context
from bench.reporting.formats import escape_markdown


@dataclass(frozen=True)
class Outcome:
    name: str
    caption: str
    """For a figure that was left out, it says what to run."""
    png: bytes | None = None


def write_figures(context: Context, folder: Path) -> list[Outcome]:
    folder.mkdir()
    outcomes = [_write(name, context, folder) for name in context.catalogue.figures]
    parts = ["# Figures"]
    for outcome in outcomes:
        picture = [f"![{outcome.name}]({outcome.name}.png)"] if outcome.png else []
        parts += [f"## {outcome.name}", *picture, escape_markdown(outcome.caption)]
    files.write_text(folder / "README.md", "\n\n".join(parts) + "\n")
    return outcomes


def _write(name: str, context: Context, folder: Path) -> Outcome:
    from bench.reporting import canvas  # It brings in matplotlib, which takes a second.

    try:
        with canvas.styled(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # A user's name in another script.
            drawing = import_module(context.catalogue.figures[name]).draw(context)
            # Without a date, the same results give the same bytes.
            drawing.figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
            drawing.figure.savefig(folder / f"{name}.png")
    except canvas.MissingInputError as missing:
        return Outcome(name, f"Left out: {missing}")
    caption = f"{drawing.caption} Profile: {context.result_set.profile}."
    return Outcome(name, caption, (folder / f"{name}.png").read_bytes())
