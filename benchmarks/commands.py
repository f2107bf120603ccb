"""Whole commands, and the Python API on one short text."""

from pathlib import Path

from measuring import beside, command, python, show

ROOT = Path(__file__).absolute().parents[1]
SHORT = "Tidal turbines lose power as their blades erode."


def startup(options, folder):
    pandas = python(folder, "-c", "import pandas", repeats=20).seconds
    rows = [
        [f"`bench {line}`", *beside(command(folder, line, repeats=20).seconds, pandas, ".2f", rate=False)]
        for line in ("--help", "list")
    ]
    show("Starting, in seconds", ["Command", "Ours", "`import pandas`", "Ratio"], rows)


def commands(options, folder):
    (folder / "short.txt").write_text(SHORT)
    reference, run = ("--results", ROOT / "results/reference"), "run --systems classical --datasets inspec"
    lines = {
        f"`bench {run}`": (run,),
        "The same again, with nothing to do": (run,),
        "The same with `--dry-run`": (f"{run} --dry-run",),
        "`bench run --systems all --datasets demo --profile smoke`": (
            "run --systems all --datasets demo --profile smoke",
        ),
        "`bench report` of the reference results, with the explorer": ("report", *reference),
        "`bench compare spanrank tntkid` on them": ("compare spanrank tntkid", *reference),
        "`bench data stats inspec`": ("data stats inspec",),
        "`bench check`": ("check --baseline", ROOT / "baseline.json"),
        "`bench train` of a `maui` that is in the cache": (
            "train --system maui --dataset inspec --out maui-model",
        ),
        "`bench tune` of `yake` on Inspec, with three trials": (
            "tune --system yake --dataset inspec --grid n=1,2,3 --no-reports",
        ),
        "`bench cache`": ("cache",),
        "`bench extract`, one sentence": ("extract short.txt",),
        "`bench extract --system yake`, one sentence": ("extract --system yake short.txt",),
        "The same with a saved `maui`": ("extract --system maui-model short.txt",),
        "The same with a cached `spanrank` (`smoke`)": (
            "extract --system spanrank --trained-on demo --profile smoke short.txt",
        ),
    }
    costs = {name: command(folder, *line) for name, line in lines.items()}
    program = f"import bench; bench.load_system('textrank').extract({SHORT!r})"
    costs["Python: import, load `textrank`, extract from one sentence"] = python(folder, "-c", program)
    rows = [[name, f"{cost.seconds:.1f}", f"{cost.megabytes:,}"] for name, cost in costs.items()]
    show("Other commands", ["Work", "Seconds", "MB"], rows)
