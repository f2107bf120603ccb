"""The CRF beside pytorch-crf, with the two tags that the taggers use."""

from importlib.util import find_spec

from measuring import beside, seconds, show


def crf(options, folder):
    rows = [row for batch in (8, 32) for row in _compare(batch, 200, options.device)]
    show("The CRF, in milliseconds", ["Work", "Ours", "pytorch-crf", "Ratio"], rows)


def _compare(batch, length, device):
    import torch
    from bench.systems.neural.crf import Crf

    torch.manual_seed(0)
    emissions = torch.randn(batch, length, 2, device=device, requires_grad=True)
    tags = torch.randint(2, (batch, length), device=device)
    mask = (torch.arange(length) < torch.linspace(length / 2, length, batch)[:, None]).to(device)
    ours, theirs = Crf(2).to(device), None
    if find_spec("torchcrf"):
        from torchcrf import CRF

        theirs = CRF(2, batch_first=True).to(device)
    works = {
        "Loss and gradient": (
            lambda: torch.autograd.grad(ours.loss(emissions, tags, mask), emissions)[0].sum().item(),
            lambda: torch.autograd.grad(theirs(emissions, tags, mask), emissions)[0].sum().item(),
        ),
        "Decoding": (
            torch.no_grad()(lambda: ours.decode(emissions, mask).tolist()),
            torch.no_grad()(lambda: theirs.decode(emissions, mask)),
        ),
    }
    for name, (own, other) in works.items():
        times = 1000 * seconds(own, 20), theirs and 1000 * seconds(other, 20)
        yield [f"{name}, {batch} rows of up to {length}", *beside(*times, ".1f", rate=False)]
