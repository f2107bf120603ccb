"""Choosing a GPU, with a stand-in for torch that fails as real installations do."""

from pathlib import Path

import pytest

import bench
from bench.core import devices

TORCH = """
import os, types
__version__, version = "2.13.0", types.SimpleNamespace(cuda={cuda!r})
cuda = types.SimpleNamespace(device_count=lambda: len({faults!r}))
def ones(*_, device):
    if (fault := {faults!r}[int(device[-1])]) == "crash":
        os._exit(3)
    if fault:
        raise RuntimeError(fault)
    return type("Tensor", (), dict.fromkeys(["__matmul__", "sum", "item"], lambda self, *_: self))()
"""
OLD_CARD = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def install(*faults, cuda="13.0"):
        Path("torch.py").write_text(TORCH.format(faults=faults, cuda=cuda))

    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    devices._probe.cache_clear()
    yield install
    devices._probe.cache_clear()


def test_only_the_gpus_that_compute_are_chosen(machine, caplog):
    machine(None, OLD_CARD, None)
    assert devices.resolve("cuda:2") == ["cuda:2"]
    assert not caplog.text
    assert devices.resolve(None) == devices.resolve("cuda") == ["cuda:0", "cuda:2"]
    assert caplog.text.count("cuda:1 cannot be used") == 1
    with pytest.raises(bench.InputError, match="no kernel image"):
        devices.resolve("cuda:1")
    with pytest.raises(bench.InputError, match="torch sees 3 GPUs"):
        devices.resolve("cuda:3")


@pytest.mark.parametrize(
    ("faults", "cuda", "remedy"),
    [
        ([OLD_CARD], "13.0", "whl/cu126"),
        (["The NVIDIA driver on your system is too old (found version 12040)."], "13.0", "driver 580"),
        (["CUDA error: out of memory"], "13.0", "Another program"),
        (["crash"], "13.0", "torch crashed"),
        ([], None, "built without CUDA"),
    ],
)
def test_an_unusable_gpu_gives_the_cpu_profile_and_says_what_to_do(machine, caplog, faults, cuda, remedy):
    machine(*faults, cuda=cuda)
    assert devices.resolve_profile(None, None) == "cpu"
    assert remedy in caplog.text
    with pytest.raises(bench.InputError, match=remedy):
        devices.resolve("cuda")
