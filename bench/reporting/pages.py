"""The two self-contained pages: index.html, which holds no document text, and explorer.html, which does."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.io import files
from bench.reporting.drawing import Outcome
from bench.reporting.explorer import Dataset
from bench.reporting.table import Table


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def write_index(
    path: Path,
    profile: str,
    protocol: str,
    by_protocol: Mapping[str, Mapping[str, Table]],
    fixed: Mapping[str, Table],
    figures: Sequence[Outcome],
) -> None:
    page = _templates().get_template("index.html")
    files.write_text(
        path,
        page.render(
            profile=profile, protocol=protocol, by_protocol=by_protocol, fixed=fixed, figures=figures
        ),
    )


def write_explorer(path: Path, signature: str, metric: str, datasets: Sequence[Dataset]) -> None:
    page = _templates().get_template("explorer.html")
    page.stream(signature=signature, metric=metric, datasets=datasets).dump(str(path), "utf-8")
