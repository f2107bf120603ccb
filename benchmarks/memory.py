"""The peak memory of each neural system under `paper`, with the batch sizes that it would use on a GPU.

    python benchmarks/memory.py [SYSTEM ...]

Each system takes two training steps and then validates a full batch, on the CPU and in float32, with
documents that fill its context. Attention takes torch's plain path, which needs the most memory. The figure
is how far the process grows, so it stands for tensors, and leaves out CUDA's own context and libraries.
"""

import os
import random
import resource
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import show

import bench
from bench.io.cache import Cache

SYSTEMS = {
    "tntkid": (1_000, {"lm_pieces": 2 * 2_048}),
    "tntkid-lm-rnn": (1_000, {"lm_pieces": 2 * 2_048}),
    "gpt2-bilstm-crf": (1_000, {}),
    "spanrank": (1_600, {"first_epochs": 0, "batch_size": 2}),  # Each document is a part by itself.
    "transkp": (1_000, {}),
    "bilstm-crf": (1_000, {}),
    "catseqd": (800, {"longest": 4}),  # Beam search needs no more memory for later words.
    "catseqd on short texts": (40, {"longest": 4}),
}
"""The words in each document, and the settings that shorten the run without lowering its peak."""


def examples(count, length, words):
    generator = random.Random(count)
    for _ in range(count):
        body = generator.choices(words, k=length)
        gold = tuple((f"{a} {b}",) for a, b in zip(body[0:40:2], body[1:40:2], strict=True))
        yield bench.Example(bench.Document(body=" ".join(body)), gold)


def without_products():
    """Return a mode in which matrix products take their memory but, to save time, are not computed."""
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode

    products = (torch.ops.aten.mm.default, torch.ops.aten.addmm.default, torch.ops.aten.bmm.default)

    class Mode(TorchDispatchMode):
        def __torch_dispatch__(self, operation, _, arguments=(), options=None):
            if operation not in products:
                return operation(*arguments, **options or {})
            left, right = arguments[-2:]
            return left.new_full((*left.shape[:-1], right.size(-1)), 0.01)

    return Mode()


def measure(title):
    import torch
    import transformers
    from bench.systems.common import hub
    from bench.systems.neural import network, vocabulary
    from bench.systems.neural.generator import network as generator
    from torch.nn.attention import SDPBackend, sdpa_kernel

    from bench.data.domain import Domain
    from bench.data.splits import Split

    torch.backends.mkldnn.is_available = lambda: False  # Its copies of the inputs have no like on a GPU.
    network.BATCH_PIECES["cpu"] = network.BATCH_PIECES["cuda"]
    generator.DECODING_BYTES["cpu"] = generator.DECODING_BYTES["cuda"]
    name, (length, settings) = title.split()[0], SYSTEMS[title]
    system = bench.load_system(
        name, profile="paper", device="cpu", epochs=1, mixed_precision=False, **settings
    )
    # Every table gets its full size, however few words these documents have.
    size = getattr(system.settings, "vocabulary_size", None) or getattr(system.settings, "words", 0)
    filler = [f"w{number}" for number in range(size)]
    learn = vocabulary.WordVocabulary.learn.__func__
    vocabulary.WordVocabulary.learn = classmethod(
        lambda cls, counts, most: learn(cls, dict.fromkeys(filler, 2) | dict(counts), most)
    )
    vocabulary.PieceVocabulary.__len__ = lambda _: size
    words = ["".join(random.Random(seed).choices(string.ascii_lowercase, k=3)) for seed in range(200)]
    if hasattr(system.settings, "weights"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(hub.fetch(system.settings.weights))
        words = [word for word in words if len(tokenizer.tokenize(f" {word}")) == 1]
    windows = {"transkp": 7, "bilstm-crf": 7}.get(name, 1)
    train = tuple(examples(-(-2 * system.settings.batch_size // windows), length, words))
    held = {"transkp": 60, "bilstm-crf": 15, "spanrank": 9, "catseqd": 60}.get(name, 64)
    domain = Domain((Split("generated", train, None),)) if name.startswith("tntkid") else None
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with tempfile.TemporaryDirectory() as folder, sdpa_kernel(SDPBackend.MATH), without_products():
        selection = tuple(examples(held, length, words))
        system.fit(bench.Training(train, selection, 0, "cpu", Cache(Path(folder)), Path(folder), domain))
    parameters = sum(parameter.numel() for parameter in system.model.parameters())
    print(parameters, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


def main(titles):
    rows = []
    # glibc would otherwise keep freed blocks, and the peak would be that of its heap.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "1048576", "THP_MEM_ALLOC_ENABLE": "1"}
    for title in titles or SYSTEMS:
        command = [sys.executable, __file__, "--measure", title]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
        parameters, kilobytes = map(int, done.stdout.split())
        rows.append([title, f"{parameters / 1e6:.0f}", f"{kilobytes / 2**20:.1f}"])
        print(*rows[-1], file=sys.stderr, flush=True)
    show("Peak memory under `paper`", ["System", "Million parameters", "GiB"], rows)


if __name__ == "__main__":
    measure(sys.argv[2]) if sys.argv[1:2] == ["--measure"] else main(sys.argv[1:])
