"""The faster kernels compute what torch's own do."""

import pytest
import torch
from bench.systems.common.kernels import Dropout, Linear, attend, has_bfloat16, map_on_cores


@pytest.mark.parametrize("causal", [False, True])
def test_attention_in_bfloat16_has_the_values_and_gradients_of_float32(causal):
    torch.manual_seed(0)
    inputs, weights = torch.randn(3, 2, 4, 24, 16), torch.randn(2, 4, 24, 16)
    visible = None if causal else (torch.arange(24) < torch.tensor([[24], [9]]))[:, None, None]
    found = []
    for kind in (torch.float32, torch.bfloat16):
        leaf = inputs.to(kind, copy=True).requires_grad_()
        mixed = attend(*leaf, visible, causal=causal).float()
        found.append((mixed, torch.autograd.grad((mixed * weights).sum(), leaf)[0].float()))
    torch.testing.assert_close(*found, atol=0.05, rtol=0.02)


@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed(rate):
    layer, drawn = Dropout(rate), []
    for _ in range(2):
        torch.manual_seed(0)
        drawn.append(layer(torch.ones(333, 301)))
    assert torch.equal(*drawn)
    assert ((drawn[0] == 0).float().mean(), drawn[0].mean()) == pytest.approx((rate, 1), abs=0.01)
    assert layer.eval()(torch.ones(5)).tolist() == [1] * 5


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="no native bfloat16")
def test_prediction_in_bfloat16_always_uses_the_current_weights():
    torch.manual_seed(0)
    layer, states = Linear(32, 16).eval(), torch.randn(2, 8, 32)

    def check():
        with torch.no_grad(), torch.autocast("cpu", dtype=torch.bfloat16):
            expected = torch.nn.functional.linear(states, layer.weight, layer.bias)
            torch.testing.assert_close(layer(states), expected)

    check()
    layer.load_state_dict(Linear(32, 16).state_dict())
    check()
    layer.train()(states).sum().backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
    layer.eval()
    check()
    assert list(layer.state_dict()) == ["weight", "bias"]


def test_each_core_gets_whole_items_and_the_threads_are_given_back():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert map_on_cores(lambda n: (n, torch.get_num_threads()), range(9)) == [(n, 1) for n in range(9)]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
