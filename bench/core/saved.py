"""Opening a folder that `System.save` wrote."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError, InputError
from bench.core.registry import Recipe, Reference, registered
from bench.core.secrets import is_secret, without_secrets
from bench.core.system import MANIFEST, MODEL_FORMAT, System
from bench.io import files
from bench.text.languages import ENGLISH, find_language


def is_saved_model(path: str | Path) -> bool:
    return Path(path).expanduser().joinpath(MANIFEST).is_file()


def saved_recipe(folder: Path, reference: Reference | None, secrets: Mapping[str, Any]) -> Recipe:
    """Give the recipe of a saved model. Secrets are never saved, so they are the only settings that it takes.

    A folder never makes code run: a class that is not installed has to be named by the caller.
    """
    try:
        manifest = files.read_json(folder / MANIFEST)
        stored, name, settings = int(manifest["format"]), str(manifest["system"]), dict(manifest["settings"])
        language = find_language(manifest.get("language", ENGLISH))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is not a saved model: its {MANIFEST} is missing or damaged.") from error
    if stored > MODEL_FORMAT:
        raise InputError(f"{folder} was saved by a later keyphrase-bench. Upgrade to open it.")
    if reference is None and (name.partition(":")[0] not in registered() or ".py:" in name):
        raise InputError(
            f"{folder} holds a model of {name!r}, which is not installed. Name its class too: "
            f"--system FILE.py:CLASS --model {folder}, or in a run 'FILE.py:CLASS[saved={folder}]'"
        )
    if fixed := [key for key, value in secrets.items() if key in settings and not _holds_secret(key, value)]:
        raise InputError(f"A saved model is used as it was trained, so {fixed[0]} cannot be changed.")
    recipe = Recipe(reference or name, "paper", settings | dict(secrets), language, folder.absolute())
    if recipe.name != name:
        raise InputError(f"{folder} holds a model of {name}, not of {recipe.name}.")
    return recipe


def load_saved_state(system: System, folder: Path) -> None:
    try:
        system.load_state(folder)
    except BenchError:
        raise
    except Exception as error:
        raise InputError(f"The model in {folder} is incomplete or damaged: {error}") from error


def _holds_secret(name: str, value: object) -> bool:
    return is_secret(name, value) or (isinstance(value, Mapping | str) and without_secrets(value) != value)
