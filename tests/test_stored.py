"""What every release stored still opens, whole. The samples are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, read_lines

import bench

RELEASES = sorted(path.parent for path in ROOT.glob("tests/stored/*/expected.json"))
MODELS = [model for release in RELEASES for model in sorted(release.glob("models/*"))]


def expected(release):
    return json.loads((release / "expected.json").read_text())


def approximately(release):
    return {name: pytest.approx(own) for name, own in expected(release)["scores"].items()}


def stored_scores(results, release):
    """The scores that the release itself computed. Later releases add metrics."""
    known = expected(release)["scores"]
    return {
        r.system: {name: r.scores[name] for name in known[r.system]} for r in results if r.system in known
    }


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_results_keep_their_phrases_and_scores_when_a_new_run_joins_them(release):
    shutil.copytree(release / "results", "results/local")

    def phrases(results):
        return {r.system: [line["keyphrases"] for line in read_lines(r.predictions)] for r in results}

    before = phrases(bench.report(reports=None))
    (new,) = bench.run("singlerank", "demo", profile="smoke")
    after = bench.report(reports=None)
    assert stored_scores(after, release) == approximately(release)
    assert all(phrases(after)[name] == own for name, own in before.items())
    assert {result.signature for result in after} == {new.signature}


@pytest.mark.figures
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_results_give_their_scores_and_figures(release):
    assert stored_scores(bench.report(release / "results"), release) == approximately(release)
    drawn = {path.stem for path in Path("reports/local/figures").glob("*.png")}
    assert {"fine-tuning", "attention-diagonal", "keyword-positions"} <= drawn


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def test_models_give_their_phrases(model):
    stored = expected(model.parents[1])
    found = bench.load_system(model, device="cpu").extract_batch(stored["texts"], 3)
    assert any(found)
    assert [[phrase.text for phrase in own] for own in found] == stored["phrases"][model.name]
