"""Which device to run on, found without importing torch on machines that have no GPU."""

import ctypes
import re
import sys
from functools import cache

from bench.core.errors import InputError, unknown
from bench.core.system import PROFILES


@cache
def gpu_count() -> int:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def resolve(device: str | None) -> list[str]:
    """The devices that a `--device` value stands for. `cuda` is every GPU, and the default if any."""
    if device == "cpu":
        return ["cpu"]
    gpus = [f"cuda:{index}" for index in range(gpu_count())]
    if device in (None, "auto"):
        return gpus or ["cpu"]
    if not re.fullmatch(r"cuda(:\d+)?", device or ""):
        raise unknown("device", str(device), ["auto", "cpu", "cuda", "cuda:N"])
    chosen = [gpu for gpu in gpus if device in ("cuda", gpu)]
    if not chosen:
        raise InputError(f"There is no {device}: torch sees {len(gpus)} GPUs here. Use --device cpu.")
    return chosen


def resolve_profile(profile: str | None, device: str | None) -> str:
    if profile is None:
        return "cpu" if resolve(device) == ["cpu"] else "paper"
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    return profile
