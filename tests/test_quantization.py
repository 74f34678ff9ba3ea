"""The int8 layers that adapters are trained through, against torch's float32 ones."""

import pytest
import torch

from lexdiff.models.transformer.quantization import MAX_CODE, Int8Linear, _Int8Product


def compute_relative_error(actual, expected):
    return float((actual - expected).norm() / (expected - expected.mean((0, 1))).norm())


@pytest.mark.parametrize("seed", range(5))
def test_int8_product_and_gradient_match_float32(seed):
    torch.manual_seed(seed)
    linear = torch.nn.Linear(37 + seed, 50 - seed).requires_grad_(False)
    inputs = torch.randn(3, 7, linear.in_features) * torch.rand(3, 7, 1)
    inputs[0, 0] = 0  # a row without a scale
    gradient = torch.randn(3, 7, linear.out_features) * 1e-6
    layer = Int8Linear(linear, inputs[1] if seed % 2 else None, MAX_CODE)
    actual, expected = _Int8Product.apply(layer, inputs.requires_grad_()), linear(inputs)
    assert compute_relative_error(actual.detach(), expected.detach()) < 0.02
    gradients = [torch.autograd.grad(output, inputs, gradient)[0] for output in (actual, expected)]
    assert compute_relative_error(*gradients) < 0.02


def test_smoothing_removes_error_of_constant_outlier_channel():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(64, 64).requires_grad_(False), torch.randn(4, 20, 64)
    inputs[..., 5] += 60
    plain, smoothed = (
        compute_relative_error(
            _Int8Product.apply(Int8Linear(linear, sample, MAX_CODE), inputs), linear(inputs)
        )
        for sample in (None, inputs[0])
    )
    assert smoothed < 0.02 < 0.1 < plain
