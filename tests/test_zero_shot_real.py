"""Checks against the real things: the keybert package, and a real server with a real language model."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec

import httpx
import pytest
from bench.systems.common import hub
from bench.systems.zero_shot.base import MINILM
from helpers import TEXT, lacking, wait_for

import bench
from bench import text

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}


def fetched(model, *also):
    """The model's folder. It is downloaded by another process, since this one is kept offline."""
    if not hub.local_copy(model, also):
        program = f"from bench.systems.common import hub; hub.fetch({model!r}, {also!r})"
        online = os.environ | QUIET | {"HF_HUB_OFFLINE": "0"}
        subprocess.run([sys.executable, "-c", program], env=online, capture_output=True, check=False)
    return hub.local_copy(model, also) or lacking(f"needs {model}, which could not be downloaded")


@pytest.fixture(scope="module")
def package():
    if not find_spec("keybert"):
        lacking("needs the keybert package")
    folder = fetched(MINILM, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
    from keybert import KeyBERT
    from sentence_transformers import SentenceTransformer

    return KeyBERT(SentenceTransformer(str(folder), device="cpu"))


@pytest.mark.parametrize(
    ("count", "ours", "theirs"),
    [
        (100, {}, {}),
        (6, {"n": 3, "shortest": 2}, {"keyphrase_ngram_range": (2, 3)}),
        (12, {"diversity": 0.6}, {"use_mmr": True, "diversity": 0.6}),
    ],
    ids=["defaults", "ngrams", "mmr"],
)
def test_keybert_gives_the_packages_phrases(package, data_dir, count, ours, theirs):
    examples = bench.load_dataset("inspec", "valid", data_dir=data_dir)[:count]
    passages = [example.document.text for example in examples]
    system = bench.load_system("keybert", device="cpu", **ours)
    system.benchmarking = True  # As in a run, the model reads only its first window, which the package does.
    same = 0
    for found, expected in zip(
        system.extract_batch(passages), package.extract_keywords(passages, top_n=10, **theirs), strict=True
    ):
        # Every system here returns only the first of two phrases with the same stems.
        by_key = {}
        for phrase, score in expected:
            by_key.setdefault(text.key(phrase), (phrase, pytest.approx(score, abs=1e-4)))
        same += found == list(by_key.values())
    assert same >= 0.98 * count


@pytest.fixture
def served(tmp_path):
    if not all(map(find_spec, ("fastapi", "uvicorn", "accelerate"))):
        lacking("needs transformers[serving]")
    folder = str(fetched(SMOLLM))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path / "server.log"

    def is_up():
        assert server.poll() is None, log.read_text()
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health").is_success
        except httpx.TransportError:
            return False

    with (
        log.open("w") as output,
        subprocess.Popen(command, env=os.environ | QUIET, stdout=output, stderr=output) as server,
    ):
        try:
            wait_for(is_up, 300)
            yield {"base_url": f"http://127.0.0.1:{port}/v1", "model": folder}
        finally:
            server.kill()


def test_llm_gets_phrases_and_token_counts_from_a_real_server(served, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    prompt = "{text}\n\nWhat are the {k} main keywords of this text? Give a numbered list of short keywords."
    system = bench.load_system(
        "llm", settings=served | {"prompt": prompt, "phrases": 5, "max_tokens": 48, "timeout": 200}
    )
    documents = [
        bench.Document(body=TEXT),
        bench.Document(body="Sea otters protect kelp forests by eating sea urchins."),
    ]
    for document, found in zip(documents, system.extract_batch(documents, 5), strict=True):
        assert any(text.key(phrase.text) in document.keyed_text("english") for phrase in found), found
    counts = system.diagnose(documents)
    assert counts["prompt_tokens"] > 80
    assert 0 < counts["completion_tokens"] <= 96
