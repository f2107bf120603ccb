"""What only a GPU can show. Tests in other files also run on one, if they take a `device`."""

from pathlib import Path

import pytest
import torch
from bench.systems.neural import checkpoints, loop
from helpers import demo_records, phrases_of, training, write_dataset
from tiny_models import write_t5

import bench
from bench.core import progress
from bench.core.devices import gpu_count
from bench.results.store import Store

pytestmark = pytest.mark.skipif(not gpu_count(), reason="no GPU")
TRAINED = ["tntkid", "tntkid-maskedlm", "tntkid-lm-bpe-crf", "transkp", "bilstm-crf", "copyrnn", "catseqd"]
EXAMPLES = bench.load_dataset("demo", "valid")


def fit(name, folder, **settings):
    system = bench.load_system(name, profile="smoke", device="cuda", **settings)
    return system, system.fit(training(EXAMPLES[:48], EXAMPLES[48:], folder, device="cuda"))


def losses(diagnostics):
    return [loss for _, loss in diagnostics.get("pretraining", {"loss": []})["loss"] + diagnostics["loss"]]


def test_training_that_is_interrupted_goes_on_to_the_same_losses(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SAVING_SHARE", 1)
    monkeypatch.setattr(progress, "_INTERVAL", 0)

    def interrupt(update):
        if (update.activity, update.done) == ("training", 25):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(interrupt):
        fit("tntkid", tmp_path / "interrupted")
    (_, resumed), (_, straight) = (fit("tntkid", tmp_path / name) for name in ("interrupted", "straight"))
    assert losses(resumed) == pytest.approx(losses(straight), rel=1e-3)


@pytest.mark.parametrize("name", [*TRAINED, "gpt2", "gpt2-bilstm-crf", "spanrank"])
def test_a_model_from_a_gpu_gives_the_same_phrases_on_a_cpu(name, tiny_gpt2, tiny_bert, tmp_path):
    encoders = {"gpt2": tiny_gpt2, "gpt2-bilstm-crf": tiny_gpt2, "spanrank": tiny_bert}
    system, _ = fit(name, tmp_path, **({"weights": str(encoders[name])} if name in encoders else {}))
    system.save("saved")
    documents = [example.document for example in bench.load_dataset("demo")]
    here, there = (
        {(n, phrase.text) for n, found in enumerate(own.extract_batch(documents, 5)) for phrase in found}
        for own in (system, bench.load_system("saved", device="cpu"))
    )
    assert len(here) >= len(documents) / 2
    # Rounding may tip a word that lies on the threshold.
    assert len(here ^ there) <= len(here) / 20


def test_a_run_finds_the_gpu_and_records_it(tiny_gpt2, tiny_bert):
    data = write_dataset("papers", test=demo_records("test"), valid=demo_records("valid"))
    settings = {
        "gpt2": {"weights": str(tiny_gpt2), "frozen": False},
        "promptrank": {"weights": str(write_t5(Path("tiny-t5").absolute()))},
        **{name: {"weights": str(tiny_bert)} for name in ("spanrank", "keybert", "blendrank")},
    }
    systems = ["tfidf", "tntkid", "transkp", "catseqd", *settings]
    results = bench.run(systems, data, profile="smoke", jobs=1, settings=settings, reports=None)
    assert all(any(phrases_of(result)) for result in results)
    devices = {cell.system: cell.device for cell in Store("results/local").cells()}
    assert devices == dict.fromkeys(systems, torch.cuda.get_device_name()) | {"tfidf": "cpu"}
