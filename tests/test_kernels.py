"""The faster kernels compute what torch's own do."""

import pytest
import torch
from bench.systems.common.kernels import Dropout, attend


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
