"""`bench extract` on single texts, `bench train` and `bench data stats`."""

import json
from pathlib import Path

import pytest
from helpers import ROOT, TEXT, write_system

import bench


def test_extract_reads_files_and_standard_input_alike(cli):
    Path("a.txt").write_bytes(b"\xef\xbb\xbf" + TEXT.replace(". ", ".\r\n").encode())
    lines = [
        json.loads(line)
        for line in cli("extract --system singlerank --k 3 --json a.txt -", stdin=TEXT).out.splitlines()
    ]
    expected = [phrase.text for phrase in bench.load_system("singlerank").extract(TEXT, 3)]
    assert [(line["id"], line["keyphrases"]) for line in lines] == [("a.txt", expected), ("-", expected)]
    assert expected[0] in cli("extract --system singlerank a.txt").out


def test_a_trained_model_gives_what_the_run_gave(cli):
    cli("train --system maui --dataset demo --out model --set maui.trees=3")
    Path("p.jsonl").write_text(cli("extract --system model --json", ROOT / "datasets/demo/test.jsonl").out)
    (cell,) = cli("run --systems maui --datasets demo --set maui.trees=3 --json").json
    scores = cli("score p.jsonl --dataset demo --json").json[0]["scores"]
    assert "F1@10" in scores
    assert scores.items() <= cell["scores"].items()
    assert "in use" in cli("train --system maui --dataset demo --out model", status=2).err


def test_a_saved_model_never_makes_a_file_run(cli):
    body = """
    def fit(self, training): self.word = "kelp"
    def extract(self, doc, k): return [bench.Keyphrase(self.word, 1)]
    def save_state(self, folder): (folder / "word").write_text(self.word)
    def load_state(self, folder): self.word = (folder / "word").read_text()
    """
    cli(f"train --system {write_system(body)} --dataset demo --out model")
    assert "kelp" in cli("extract --system mine.py:Mine --model model -", stdin=TEXT).out
    for name in ("mine.py:Mine", "yake:x.py:Mine"):
        Path("model/system.json").write_text(json.dumps({"format": 1, "system": name, "settings": {}}))
        assert "not installed" in cli("extract --system model -", stdin=TEXT, status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--system kea a.txt", "--trained-on"),
        ("--system yake gone.txt", "no file gone.txt"),
        ("--system yake latin.txt", "not UTF-8"),
        ("--system classical a.txt", "is a group"),
        ("--system yake --k -1 a.txt", "cannot be -1"),
        ("--system . a.txt", "not a saved model"),
    ],
)
def test_extract_names_a_mistake(cli, options, message):
    Path("a.txt").write_text(TEXT)
    Path("latin.txt").write_bytes("café".encode("latin-1"))
    assert message in cli(f"extract {options}", status=2).err


def test_stats_describe_each_split(cli):
    assert [(row["split"], row["documents"]) for row in cli("data stats demo --json").json] == [
        ("valid", 56),
        ("test", 24),
    ]
    assert "no evidence of quality" in cli("data stats --datasets demo").out
