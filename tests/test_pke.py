"""The pke adapter. pke is not on PyPI, so most of these run only where a user has installed it."""

from importlib.util import find_spec

import pytest
from helpers import TEXT, read_lines

import bench

INSTALLED = find_spec("pke") is not None
needs_pke = pytest.mark.skipif(not INSTALLED, reason="pke is not installed")


@pytest.mark.skipif(INSTALLED, reason="pke is installed")
def test_without_pke_its_cell_fails_with_the_remedy_and_the_others_run(cli):
    result = cli("run --systems pke:TopicRank,textrank --datasets demo --json", status=1)
    assert [(cell["system"], cell["status"]) for cell in result.json] == [
        ("pke:TopicRank", "failed"),
        ("textrank", "ok"),
    ]
    assert "pip install" in result.err


@needs_pke
@pytest.mark.parametrize(
    "model",
    [
        "FirstPhrases",
        "Kea",
        "KPMiner",
        "MultipartiteRank",
        "PositionRank",
        "SingleRank",
        "TextRank",
        "TfIdf",
        "TopicalPageRank",
        "TopicRank",
        "WINGNUS",
        "YAKE",
    ],
)
def test_every_model(model):
    system = bench.load_system(f"pke:{model}", trained_on="demo")
    found = system.extract(f"{TEXT} {TEXT}", 3)
    assert found
    assert [phrase.score for phrase in found] == sorted((phrase.score for phrase in found), reverse=True)
    assert [system.extract(passage) for passage in ("", "?!")] == [[], []]
    assert all(len(system.extract(passage)) <= 1 for passage in ("Turbines", "the of and"))
    assert system.extract(f"{TEXT} {TEXT}", 3) == found


@needs_pke
def test_a_misspelt_model(cli):
    assert "Did you mean 'TextRank'" in cli("run --systems pke:TextRnk --datasets demo", status=2).err


@needs_pke
@pytest.mark.parametrize("model", ["TextRank", "TfIdf"])
def test_it_gives_what_pke_gives_directly(data_dir, reference_dir, model):
    (result,) = bench.run(f"pke:{model}", "inspec", data_dir=data_dir, limit=50, reports=None)
    expected = read_lines(reference_dir / f"inspec/pke-{model.lower()}.jsonl.gz")[:50]
    same = [
        ours["keyphrases"] == theirs["keyphrases"]
        for ours, theirs in zip(read_lines(result.predictions), expected, strict=True)
    ]
    assert sum(same) >= 48
