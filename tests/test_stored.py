"""What every release stored still opens, whole. The samples are never rewritten."""

import json
from pathlib import Path

import pytest
from helpers import ROOT

import bench

RELEASES = sorted(path.parent for path in ROOT.glob("tests/stored/*/expected.json"))
MODELS = [model for release in RELEASES for model in sorted(release.glob("models/*"))]


def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.mark.figures
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_results_give_their_scores_and_figures(release):
    scores = {result.system: result.scores for result in bench.report(release / "results")}
    assert scores == {name: pytest.approx(own) for name, own in expected(release)["scores"].items()}
    drawn = {path.stem for path in Path("reports/local/figures").glob("*.png")}
    assert {"fine-tuning", "attention-diagonal", "keyword-positions"} <= drawn


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def test_models_give_their_phrases(model):
    stored = expected(model.parents[1])
    found = bench.load_system(model, device="cpu").extract_batch(stored["texts"], 3)
    assert any(found)
    assert [[phrase.text for phrase in own] for own in found] == stored["phrases"][model.name]
