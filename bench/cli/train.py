"""`bench train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import bench
from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, with_reading
from bench.core.errors import InputError


@with_reading
def train(
    system: Annotated[str, Option(help="A system's name, or FILE.py:CLASS.")],
    dataset: Annotated[str, Option(help="The dataset to learn from: a name or a path.")],
    out: Annotated[Path, Option(help="A new folder for the model.")],
    data_dir: o.DataDir = None,
    profile: o.Profile = None,
    settings: o.Set = None,
    corpus: o.Corpus = None,
    seed: Annotated[int, Option(help="The seed to train with.")] = 0,
    device: o.Device = None,
    *,
    reading: Given,
) -> None:
    """Train a system and save it to a folder, for `bench extract --system FOLDER` on any machine."""
    from bench.core.registry import find_class
    from bench.core.system import System, require_vacant
    from bench.running.request import resolve_systems

    require_vacant(out)
    with console.working():
        cls = find_class(resolve_systems([system], "", {})[0].item.reference)
        if cls.fit is not System.fit and cls.save_state is System.save_state:
            raise InputError(f"{cls.__name__} cannot be saved: it has no save_state and load_state.")
        bench.load_system(
            system,
            trained_on=bench.dataset(dataset, **reading),
            settings=o.settings_of(system, settings),
            corpora=o.parse_corpora(corpus),
            data_dir=data_dir,
            profile=profile,
            seed=seed,
            device=device,
        ).save(out)
    console.say(f"Saved to {out}.")
