"""Makes a checkout's `systems` folder importable as `bench.systems`, which is where the wheel puts it."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "systems")]
