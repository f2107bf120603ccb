"""Choosing the devices to run on. A GPU is used only once a small computation has worked on it."""

import ctypes
import json
import logging
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from bench.core.errors import InputError, unknown
from bench.core.system import PROFILES

log = logging.getLogger("bench")

_PROBE_SECONDS = 300
_OTHER_BUILDS = "https://pytorch.org/get-started/locally"
_OLD_HARDWARE = (
    "The build of torch on PyPI for Linux needs a Turing card (compute capability 7.5) or later, and "
    "driver 580 or later. Update the driver or, for an older card, install a build for CUDA 12.6: "
    "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu126 "
    f"({_OTHER_BUILDS} lists the builds)."
)


@dataclass(frozen=True)
class _Gpus:
    count: int = 0
    faults: dict[str, str] = field(default_factory=dict)
    """Why a GPU cannot be used, by its name. A fault that hides all of them is under `cuda`."""


def gpu_count() -> int:
    """Count the GPUs that torch sees, whether or not they work."""
    return _probe().count


def resolve(device: str | None) -> list[str]:
    """List the devices that a `--device` value stands for.

    `cuda` is every GPU that works, and is the default if there is one.
    """
    if device == "cpu":
        return ["cpu"]
    name = "cuda" if device is None or device == "auto" else device
    if not re.fullmatch(r"cuda(:\d+)?", name):
        raise unknown("device", name, ["auto", "cpu", "cuda", "cuda:N"])
    seen = [f"cuda:{index}" for index in range(gpu_count())]
    faults = {gpu: fault for gpu, fault in _probe().faults.items() if "cuda" in (name, gpu) or name == gpu}
    working = [gpu for gpu in seen if name in ("cuda", gpu) and gpu not in faults]
    reasons = " ".join(f"{gpu} cannot be used: {fault}" for gpu, fault in faults.items())
    if not working and device == name:
        missing = f"There is no {device}: torch sees {len(seen)} GPUs here."
        raise InputError(f"{reasons or missing} To go without a GPU, use --device cpu.")
    chosen = working or ["cpu"]
    if reasons:
        _warn_once(f"{reasons} Running on {', '.join(chosen)}.")
    return chosen


def resolve_profile(profile: str | None, device: str | None) -> str:
    if profile is None:
        return "cpu" if resolve(device) == ["cpu"] else "paper"
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    return profile


@cache
def _probe() -> _Gpus:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not _has_driver():
        return _Gpus()
    command = [sys.executable, "-P", str(Path(__file__).with_name("gpu_probe.py"))]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return _Gpus(0, {"cuda": f"it did not answer in {_PROBE_SECONDS} seconds. Check it with nvidia-smi."})
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        return _Gpus(0, {"cuda": f"torch crashed when trying it ({last}). {_OLD_HARDWARE}"})
    found = json.loads(done.stdout.splitlines()[-1])
    if not found["cuda"]:
        fault = f"torch {found['torch']} was built without CUDA. Install a build that has it: {_OTHER_BUILDS}"
        return _Gpus(0, {"cuda": fault})
    faults = {
        f"cuda:{index}": f"torch {found['torch']} reports: {fault.rstrip('.')}. {_remedy(fault)}"
        for index, fault in enumerate(found["faults"])
        if fault
    }
    return _Gpus(len(found["faults"]), faults)


def _remedy(fault: str) -> str:
    in_use = "out of memory" in fault or "busy" in fault
    return "Another program may be using it: see nvidia-smi." if in_use else _OLD_HARDWARE


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
