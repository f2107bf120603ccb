"""This project's baseline.json, which `make test` then checks."""

from helpers import ROOT

from bench.api.check.baseline import read_baseline
from bench.core import registry
from bench.io.cache import Cache
from bench.running.identity import fingerprint

SLICES = read_baseline(ROOT / "baseline.json").slices
NEED_MORE_THAN_PIP = {"llm", "pke"}


def test_it_has_every_built_in_system():
    built_in = {name for name, entry in registry.registered().items() if entry.module.startswith("bench.")}
    missing = built_in - NEED_MORE_THAN_PIP - {piece.system for piece in SLICES}
    assert not missing, "Add them as docs/checking.md says."


def test_it_has_a_stand_in_for_every_pretrained_model():
    for piece in SLICES:
        if "weights" in dict(registry.find_class(piece.system).settings):
            assert piece.settings["weights"].startswith("{prepared}/")


def test_each_exact_slice_is_of_todays_version(tmp_path):
    """Under any other fingerprint, the check would let its phrases change."""
    recipes = {
        piece.system: registry.Recipe(piece.system, piece.profile, piece.settings)
        for piece in SLICES
        if piece.exact
    }
    assert recipes.keys() >= set(registry.groups()["classical"])
    today = {
        name: fingerprint(recipe, recipe.build(), None, Cache(tmp_path)) for name, recipe in recipes.items()
    }
    assert {piece.system: piece.fingerprint for piece in SLICES if piece.exact} == today, (
        "Run: bench check --update"
    )


def test_each_slice_would_notice_a_system_that_finds_nothing():
    assert [piece.system for piece in SLICES if max(piece.scores.values()) <= piece.tolerance] == []
