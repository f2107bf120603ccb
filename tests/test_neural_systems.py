"""Every neural system, through `fit`, `extract` and `bench run`."""

import shutil
from pathlib import Path

import pytest
import torch
from bench.systems.neural import checkpoints, loop
from helpers import DEVICES, TEXT, demo_records, read_lines, start, training, wait_for, write_dataset

import bench
from bench import text
from bench.core import progress, registry
from bench.results.store import Store

NEURAL = [*registry.groups()["neural"], "gpt2/unfrozen", "gpt2-bilstm-crf/unfrozen"]
NEURAL.remove("transkp-glove")
EXTRACTORS = [name for name in NEURAL if name not in ("copyrnn", "catseqd")]
TINY = [
    bench.Example(bench.Document(str(number), "", passage), tuple((phrase,) for phrase in gold))
    for number, (passage, *gold) in enumerate(
        [
            ("We study blade erosion in tidal turbines at sea.", "blade erosion", "tidal turbines"),
            ("A model of kelp is given, and the reef is mapped.", "kelp"),
            ("Real-time control helps the café to brew coffee.", "real time control", "café"),
            ("The reef shelters fish, and the model ignores kelp.", "reef", "fish"),
        ]
    )
]


@pytest.fixture(scope="module")
def load(tiny_gpt2, tiny_bert):
    def load_tiny(name, **settings):
        name, _, unfrozen = name.partition("/")
        if name.startswith("gpt2"):
            settings |= {"weights": str(tiny_gpt2), "frozen": not unfrozen}
        if name == "spanrank":
            settings |= {"weights": str(tiny_bert)}
        return bench.load_system(name, **{"profile": "smoke", "device": "cpu", **settings})

    return load_tiny


def texts(found):
    return [[phrase.text for phrase in phrases] for phrases in found]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", EXTRACTORS)
def test_it_can_fit_a_tiny_set(name, device, load, tmp_path):
    rate = {"learning_rate": 0.1} if name == "gpt2" else {}
    system = load(name, device=device, epochs=60, dropout=0, mixed_precision=device == "cuda", **rate)
    diagnostics = system.fit(training(TINY * 2, TINY, tmp_path, device=device))
    assert max(diagnostics["validation"]) == 1
    assert diagnostics["loss"][-1][1] < diagnostics["loss"][0][1] / 2
    for example in TINY:
        assert {
            text.key(phrase.text) for phrase in system.extract(example.document)
        } == example.all_gold_keys()


@pytest.fixture(scope="module", params=NEURAL)
def trained(request, load):
    return load(request.param, trained_on="demo")


@pytest.fixture(scope="module")
def documents():
    return [example.document for example in bench.load_dataset("demo")]


def test_smoke_learns_enough_to_return_phrases_from_the_text(trained, documents):
    found = trained.extract_batch(documents, None)
    assert sum(map(bool, found)) >= len(documents) / 2
    for document, phrases in zip(documents, found, strict=True):
        assert trained.generates or all(phrase.text in document.text for phrase in phrases)
        assert [phrase.score for phrase in phrases] == sorted(
            (phrase.score for phrase in phrases), reverse=True
        )


def test_predictions_do_not_depend_on_padding_or_on_the_other_documents_in_a_batch(trained, documents):
    mixed = [*documents[:6], "", "Turbines", "the of and", "?! --", "\u200b", "tide 潮 🌊", TEXT * 20]
    assert texts(trained.extract_batch(mixed, None)) == texts(trained.extract(doc, None) for doc in mixed)
    assert trained.extract("") == trained.extract("?! --") == []


def test_a_saved_model_gives_the_same_phrases_elsewhere(trained, documents, tmp_path):
    trained.save("saved")
    shutil.move("saved", "moved")
    assert bench.load_system("moved", device="cpu").extract_batch(documents) == trained.extract_batch(
        documents
    )
    assert {path.suffix for path in Path("moved").iterdir()} <= {".json", ".gz", ".safetensors", ".model"}
    named = [path.name for path in Path("moved").glob("*.json") if str(tmp_path.parent) in path.read_text()]
    assert named == (["system.json"] if getattr(trained.settings, "frozen", False) else [])


def test_a_users_text_is_read_to_its_end(trained):
    filler = "And so it was. " * 200
    assert trained.characters_read(bench.Document(body=filler + TEXT)) == len(filler + TEXT)
    learnt = " ".join(example.document.text for example in bench.load_dataset("demo", "valid")[:12])
    found = trained.extract(filler + learnt, None)
    assert any(phrase.text not in filler for phrase in found)


def test_replacing_the_test_gold_changes_no_prediction(monkeypatch):
    test, valid = demo_records("test"), demo_records("valid")
    found, settings = [], {name: {"epochs": 3} for name in ("tntkid", "transkp", "catseqd")}
    for name, records in (
        ("true", test),
        ("false", [{**r, "keywords": r["abstract"].split()[:4]} for r in test]),
    ):
        monkeypatch.setenv("BENCH_CACHE_DIR", f"cache-{name}")
        data = write_dataset(name, test=records, valid=valid)
        results = bench.run(
            list(settings), data, profile="smoke", device="cpu", jobs=1, settings=settings, reports=None
        )
        found.append([read_lines(result.predictions) for result in results])
    assert all(any(line["keyphrases"] for line in lines) for lines in found[0])
    assert found[0] == found[1]


def test_one_language_model_serves_all_heads_and_seeds_and_cells_keep_what_figures_need(cli):
    options = "--profile smoke --set tntkid.context=64"
    line = f"run --systems tntkid,tntkid-lm-bpe --datasets demo --seeds 0,1 --jobs 1 {options} --json"
    cells = cli(line, "--set", "tntkid-lm-bpe.context=64").json
    assert cells[0]["scores"] != cells[1]["scores"]
    assert sum(path.is_dir() for path in Path("cache/language-models").iterdir()) == 1
    store = Store("results/local")
    record = next(cell for cell in store.cells() if cell.system == "tntkid")
    (kept,) = store.diagnostics(record)
    assert kept["pretraining"]["loss"][-1][1] < kept["pretraining"]["loss"][0][1]
    assert [head[0] for head in kept["attention"]["diagonal"]] == [1, 1]
    assert min(kept["parameters"], len(kept["loss"]), record.timings.fit_seconds, record.gold_unread) > 0

    models = sorted(Path("cache/models").iterdir())
    assert (
        len(
            cli(
                f"extract --system tntkid --trained-on demo {options} -",
                stdin=TEXT * 9,
            ).out.splitlines()
        )
        > 1
    )
    assert sorted(Path("cache/models").iterdir()) == models


def test_windows_leave_no_gold_unread():
    bench.run(
        "tntkid-nolm",
        "demo",
        profile="smoke",
        jobs=1,
        reports=None,
        settings={"tntkid-nolm": {"context": 32, "windows": True}},
    )
    assert Store("results/local").cells()[0].gold_unread == 0


@pytest.mark.parametrize(
    ("stage", "step"), [("pretraining", 7), ("training", 1), ("training", 12), ("training", 15)]
)
def test_training_that_is_interrupted_goes_on_to_the_same_weights(tmp_path, monkeypatch, stage, step):
    examples = bench.load_dataset("demo", "valid")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SAVING_SHARE", 1)
    monkeypatch.setattr(progress, "_INTERVAL", 0)

    def fit(folder, listener):
        system = bench.load_system("tntkid-lm-rnn", profile="smoke", epochs=3, lm_pieces=20_000)
        with progress.listening(listener):
            diagnostics = system.fit(training(examples[:45], examples[45:], tmp_path / folder))
        return system.model.state_dict(), diagnostics

    def interrupt(update):
        if (update.activity, update.done) == (stage, step + 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit("interrupted", interrupt)
    updates = []
    (resumed, after), (straight, before) = fit("interrupted", updates.append), fit("straight", lambda _: None)
    assert next(update.done for update in updates if update.activity == stage) == step
    assert all(torch.equal(resumed[name], straight[name]) for name in straight)
    assert (after["loss"], after["validation"]) == (before["loss"], before["validation"])


def test_a_run_killed_in_training_resumes_to_the_same_predictions(cli, monkeypatch):
    line = "run --systems tntkid-lm --datasets demo --profile smoke --device cpu --jobs 1 --json"
    with start(line) as process:
        wait_for(lambda: any(Path("cache/language-models").glob("*.scratch/*")))
        process.kill()
    (resumed,) = cli(line).json
    monkeypatch.setenv("BENCH_CACHE_DIR", "other-cache")
    assert read_lines(resumed["predictions"]) == read_lines(
        cli(line, "--results", "other").json[0]["predictions"]
    )


def test_the_paper_profile_has_the_published_sizes():
    tntkid, transkp = (bench.load_system(name, profile="paper").settings for name in ("tntkid", "transkp"))
    assert (tntkid.layers, tntkid.width, tntkid.heads, tntkid.feed_forward, tntkid.pieces) == (
        8,
        512,
        8,
        2048,
        32_000,
    )
    assert (tntkid.learning_rate, tntkid.batch_size, tntkid.gradient_norm, tntkid.biases) == (
        3e-4,
        8,
        0.25,
        (0,),
    )
    assert (transkp.layers, transkp.width, transkp.heads, transkp.large_splits) == (
        6,
        300,
        6,
        ("kp20k", "acm"),
    )


@pytest.mark.parametrize("name", ["tntkid", "transkp"])
def test_heads_have_to_divide_the_width(name):
    with pytest.raises(bench.InputError, match="not a multiple of heads 7"):
        bench.load_system(name, profile="smoke", heads=7)
