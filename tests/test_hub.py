"""Models on the Hub are known by their commits."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bench.systems.common import hub
from helpers import TEXT, training
from hosts import COMMIT, file_host
from safetensors.torch import load_file, save_file

import bench

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def publish(monkeypatch, tmp_path):
    """Put two commits of `me/model` into the Hub's cache, and return a function that moves its branch."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository = tmp_path / "hub" / "models--me--model"

    def move(model, commit):
        if not (folder := repository / "snapshots" / commit).exists():
            shutil.copytree(model, folder)
            (repository / ".no_exist" / commit).mkdir(parents=True)
            (repository / ".no_exist" / commit / "tokenizer.json").touch()
            if commit == NEW:
                negate(folder)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    return move


def negate(folder):
    weights = {name: -value for name, value in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def python(program, **environment):
    """Run a program with none of this machine's Hub settings, and with its Hub cache in the test's folder."""
    environment |= {"HF_HOME": str(Path("home").absolute()), "HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.split()


def test_every_default_model_is_pinned_and_costs_no_heavy_import():
    program = """
import sys
from bench.core.registry import Recipe, groups
for name in groups()["all"]:
    for profile in ("paper", "cpu", "smoke"):
        print(*Recipe(name, profile).build().revisions().values())
assert not {"torch", "transformers", "huggingface_hub"} & sys.modules.keys()
"""
    commits = set(python(program, HF_HUB_OFFLINE="1"))
    assert len(commits) >= 3
    assert commits <= {pin.commit for pin in hub.PINNED.values()}


def test_a_model_is_downloaded_at_one_commit_and_then_costs_no_request():
    served = [
        "config.json",
        "vocab.txt",
        "model.safetensors",
        "pytorch_model.bin",
        "onnx/config.json",
        "1/a.json",
    ]
    program = """
from bench.systems.common import hub
folder = hub.fetch("me/model@v1", ["1/a.json", "absent.json"])
print(*hub.revisions("me/model@v1").values(), *sorted(p.relative_to(folder) for p in folder.rglob("*.*")))
"""
    with file_host() as host:
        host.files |= {f"/me/model/resolve/{COMMIT}/{name}": name.encode() for name in served}
        host.files["/me/model/resolve/v1/config.json"] = b"config.json"
        listing = json.dumps([{"type": "file", "path": name, "size": 1, "oid": "0"} for name in served])
        host.files[f"/api/models/me/model/tree/{COMMIT}?recursive=true&expand=false"] = listing.encode()
        expected = [COMMIT, "1/a.json", "config.json", "model.safetensors", "vocab.txt"]
        assert python(program, HF_ENDPOINT=host.url) == expected
        host.requests.clear()
        assert python(program, HF_ENDPOINT=host.url) == expected
        assert not host.requests


@pytest.mark.parametrize("name", ["./gone", "a/b/c", "me/model@", "me/model@../../x", "two words"])
def test_a_malformed_name_is_refused(name):
    with pytest.raises(bench.InputError, match="neither a folder nor"):
        hub.revisions(name)


def test_a_moved_branch_makes_the_first_stage_again_and_a_named_commit_does_not(publish, tiny_bert, tmp_path):
    given, stages = training(bench.load_dataset("demo", "valid")[:6], [], tmp_path), []
    for commit, weights in ((OLD, "me/model"), (NEW, f"me/model@{OLD}"), (NEW, "me/model")):
        publish(tiny_bert, commit)
        system = bench.load_system("spanrank", profile="smoke", weights=weights, first_epochs=1)
        system.pretrain(given)
        stages.append(
            (system.revisions(), sum(path.is_dir() for path in Path("cache/span-rankers").iterdir()))
        )
    assert stages == [({"me/model": OLD}, 1), ({"me/model": OLD}, 1), ({"me/model": NEW}, 2)]


def trained_on_frozen(weights, tmp_path):
    system = bench.load_system("gpt2", profile="smoke", weights=weights, epochs=1)
    system.fit(training(bench.load_dataset("demo", "valid")[:6], [], tmp_path))
    return system


def test_a_saved_head_finds_the_commit_of_its_frozen_gpt2_again(publish, tiny_gpt2, tmp_path):
    publish(tiny_gpt2, OLD)
    system = trained_on_frozen("me/model", tmp_path)
    system.save("saved")
    expected = system.extract(TEXT)
    publish(tiny_gpt2, NEW)
    assert bench.load_system("saved").extract(TEXT) == expected != []
    assert trained_on_frozen("me/model", tmp_path).extract(TEXT) != expected
    assert len(list(Path("cache/gpt2-features").iterdir())) == 12


def test_a_saved_head_refuses_a_folder_whose_gpt2_has_changed(tiny_gpt2, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    trained_on_frozen(str(shutil.copytree(tiny_gpt2, "mine")), tmp_path).save("saved")
    assert json.loads(Path("saved/system.json").read_text())["settings"]["weights"] == "~/mine"
    assert bench.load_system("saved").extract(TEXT)
    negate(Path("mine"))
    with pytest.raises(bench.InputError, match="files have changed"):
        bench.load_system("saved")
