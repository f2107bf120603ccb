"""The peak memory of each neural system under `paper`, with the batch sizes that it would use on a GPU.

    python benchmarks/memory.py [--device cuda] [SYSTEM ...]

Each system takes a few training steps and then validates a full batch, with documents that fill its context.
On a GPU, the figure is the most that torch reserves. On a CPU, it is how far the process grows in float32,
with attention on torch's plain path, which needs the most memory. Neither counts CUDA's own context.
"""

import argparse
import os
import random
import resource
import string
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from measuring import give_full_vocabulary, show

import bench
from bench.io.cache import Cache

SYSTEMS = {
    "tntkid": (1_000, {"lm_pieces": 6 * 2_048}),
    "tntkid-lm-rnn": (1_000, {"lm_pieces": 6 * 2_048}),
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


def imitate_a_gpu(stack):
    import torch
    from bench.systems.neural import network
    from bench.systems.neural.generator import network as generator
    from torch.nn.attention import SDPBackend, sdpa_kernel

    torch.backends.mkldnn.is_available = lambda: False  # Its copies of the inputs have no like on a GPU.
    network.BATCH_PIECES["cpu"] = network.BATCH_PIECES["cuda"]
    generator.DECODING_BYTES["cpu"] = generator.DECODING_BYTES["cuda"]
    stack.enter_context(sdpa_kernel(SDPBackend.MATH))
    stack.enter_context(without_products())


def measure(title, device):
    import torch
    import transformers
    from bench.systems.common import hub

    from bench.data.domain import Domain
    from bench.data.splits import Split

    name, (length, settings), on_gpu = title.split()[0], SYSTEMS[title], device != "cpu"
    # On a GPU, the later epochs replay graphs, which keep memory of their own.
    settings = settings | {"epochs": 5 if on_gpu else 1, "mixed_precision": on_gpu and name != "catseqd"}
    system = bench.load_system(name, profile="paper", device=device, **settings)
    give_full_vocabulary(system)
    words = ["".join(random.Random(seed).choices(string.ascii_lowercase, k=3)) for seed in range(200)]
    if hasattr(system.settings, "weights"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(hub.fetch(system.settings.weights))
        words = [word for word in words if len(tokenizer.tokenize(f" {word}")) == 1]
    windows = {"transkp": 7, "bilstm-crf": 7}.get(name, 1)
    train = tuple(examples(-(-2 * system.settings.batch_size // windows), length, words))
    held = {"transkp": 60, "bilstm-crf": 15, "spanrank": 9, "catseqd": 60}.get(name, 64)
    domain = Domain((Split("generated", train, None),)) if name.startswith("tntkid") else None
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if not on_gpu:
            imitate_a_gpu(stack)
        selection = tuple(examples(held, length, words))
        system.fit(bench.Training(train, selection, 0, device, Cache(Path(folder)), Path(folder), domain))
    parameters = sum(parameter.numel() for parameter in system.model.parameters())
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024
    print(parameters, torch.cuda.max_memory_reserved(device) if on_gpu else grown)


def main(titles, device):
    rows = []
    # glibc would otherwise keep freed blocks, and the peak would be that of its heap.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "1048576", "THP_MEM_ALLOC_ENABLE": "1"}
    for title in titles or SYSTEMS:
        command = [sys.executable, __file__, "--device", device, "--measure", title]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
        parameters, size = map(int, done.stdout.split())
        rows.append([title, f"{parameters / 1e6:.0f}", f"{size / 2**30:.1f}"])
        print(*rows[-1], file=sys.stderr, flush=True)
    show("Peak memory under `paper`", ["System", "Million parameters", "GiB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("titles", nargs="*", metavar="SYSTEM")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    measure(options.measure, options.device) if options.measure else main(options.titles, options.device)
