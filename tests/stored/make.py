"""Store small results and models with the installed release, for every later one to open."""

import json
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import bench

HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(HERE.parent))

from tiny_models import write_bert, write_gpt2  # noqa: E402

LAYERS = {"width": 8, "heads": 2, "feed_forward": 8, "layers": 1, "learning_rate": 0.02}
SETTINGS = {
    "tfidf": {},
    "kea": {},
    "maui": {"more_stop_words": ["study", "results"]},
    "tntkid": LAYERS,
    "tntkid-lm-pos": LAYERS,
    "transkp": LAYERS,
    "bilstm-crf": {"width": 8, "learning_rate": 0.02},
    "gpt2-bilstm-crf": {"weights": "gpt2", "frozen": False, "width": 8},
    "catseqd": {"embedding": 8, "width": 8, "further_datasets": ["demo"]},
    "spanrank": {"weights": "bert", "width": 8},
}


def main():
    folder, documents = (
        HERE / version("keyphrase-bench"),
        [e.document for e in bench.load_dataset("demo")[:4]],
    )
    folder.mkdir()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        os.environ["BENCH_CACHE_DIR"] = "cache"
        write_gpt2(Path("gpt2"), width=8)
        write_bert(Path("bert"), width=8)
        phrases = {}
        for name, settings in SETTINGS.items():
            system = bench.load_system(
                name, profile="smoke", device="cpu", trained_on="demo", settings=settings
            )
            system.save(folder / "models" / name)
            manifest = folder / "models" / name / "system.json"
            manifest.write_text(manifest.read_text().replace(work, "/elsewhere"))
            phrases[name] = [
                [phrase.text for phrase in found] for found in system.extract_batch(documents, 3)
            ]
        results, run = folder / "results", ["kea", "tntkid", "catseqd"]
        settings = {name: SETTINGS[name] for name in run}
        bench.run(
            run, "demo", profile="smoke", device="cpu", settings=settings, results=results, reports=None
        )
        bench.score(
            {e.document.id: [e.document.title] for e in bench.load_dataset("demo")},
            "demo",
            name="titles",
            results=results,
        )
        scores = {result.system: result.scores for result in bench.report(results, None)}
    expected = {"texts": [document.text for document in documents], "phrases": phrases, "scores": scores}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
