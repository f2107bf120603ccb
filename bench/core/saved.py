"""Opening a folder that `System.save` wrote."""

from pathlib import Path

from bench.core.errors import BenchError, InputError
from bench.core.registry import Recipe, Reference, registered
from bench.core.system import MANIFEST, MODEL_FORMAT, System
from bench.io import files
from bench.text.languages import ENGLISH, find_language


def is_saved_model(path: str | Path) -> bool:
    return Path(path).expanduser().joinpath(MANIFEST).is_file()


def open_model(folder: Path, reference: Reference | None, device: str) -> System:
    """A folder never makes code run: a class that is not installed has to be named by the caller."""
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
            f"--system FILE.py:CLASS --model {folder}"
        )
    recipe = Recipe(reference or name, "paper", settings, language)
    if recipe.name != name:
        raise InputError(f"{folder} holds a model of {name}, not of {recipe.name}.")
    system = recipe.build(device)
    try:
        system.load_state(folder)
    except BenchError:
        raise
    except Exception as error:
        raise InputError(f"The model in {folder} is incomplete or damaged: {error}") from error
    return system
