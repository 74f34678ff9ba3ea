"""Linear layers with int8 weights, and their products for training an adapter on a CPU."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numba
import numpy as np
import torch
from torch import nn

from lexdiff.models.transformer.architectures import INT8_ARCHITECTURES, SMOOTHED_ARCHITECTURES
from lexdiff.stats.arrays import Floats

EPSILON = 1e-12
MAX_CODE = 127
CALIBRATION_SHAPE, MAX_CALIBRATION_ID = (8, 24), 30_000


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def _quantize_rows(rows: Floats, factors: Floats, shifts: Floats) -> tuple[Any, Any]:
    """Return int8 codes and a scale for each row, whose product is `rows * factors + shifts`."""
    codes, scales = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
    values = np.empty(rows.shape[1], np.float32)
    bits = values.view(np.int32)  # an integer maximum is vectorised, and orders magnitudes alike
    for row in range(len(rows)):
        for column in range(len(values)):
            values[column] = rows[row, column] * factors[column] + shifts[column]
        largest = np.int32(0)
        for column in range(len(values)):
            largest = max(largest, np.int32(bits[column] & 0x7FFFFFFF))
        scales[row] = max(float(np.int32(largest).view(np.float32)), EPSILON) / MAX_CODE
        inverse = np.float32(1) / scales[row]
        for column in range(len(values)):
            codes[row, column] = np.int32(np.rint(values[column] * inverse))
    return codes, scales


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def _rescale_products(products: Any, scales: Floats, factors: Floats, shifts: Floats) -> Any:
    """Return the int32 `products` times each row's scale, times `factors`, plus `shifts`."""
    values = np.empty(products.shape, np.float32)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value = np.float32(products[row, column]) * scales[row]
            values[row, column] = value * factors[column] + shifts[column]
    return values


def _compute_int8_product(
    rows: torch.Tensor, before: Sequence[Floats], codes: torch.Tensor, after: Sequence[Floats]
) -> torch.Tensor:
    """Return `rows @ codes` in int8, with the factors and shifts `before` and `after` it."""
    row_codes, scales = _quantize_rows(rows.detach().flatten(0, -2).contiguous().numpy(), *before)
    products = torch._int_mm(torch.from_numpy(row_codes), codes).numpy()
    return torch.from_numpy(
        _rescale_products(products, scales, *after).reshape(*rows.shape[:-1], -1)
    )


@torch.no_grad()
def sample_linear_inputs(network: Any) -> dict[str, torch.Tensor | None]:
    """Map the name of each linear layer in `network` to sample inputs, if it needs smoothing.

    The outlier channels do not depend on the text, so the sample is from seeded random subwords.
    """
    names = [name for name, module in network.named_modules() if isinstance(module, nn.Linear)]
    samples: dict[str, torch.Tensor | None] = dict.fromkeys(names)
    if network.config.model_type not in SMOOTHED_ARCHITECTURES:
        return samples

    def record_inputs(name: str, _: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        samples[name] = inputs[0].flatten(0, -2)

    hooks = [
        network.get_submodule(name).register_forward_pre_hook(partial(record_inputs, name))
        for name in names
        if "output" not in name  # the others read a layer norm
    ]
    id_count = min(MAX_CALIBRATION_ID, network.config.vocab_size)
    ids = torch.randint(id_count, CALIBRATION_SHAPE, generator=torch.Generator().manual_seed(0))
    ids[:, 0], ids[:, -1] = network.config.bos_token_id, network.config.eos_token_id
    network(input_ids=ids)
    for hook in hooks:
        hook.remove()
    return samples


class Int8Linear(nn.Module):
    """The weights of `linear` as int8 codes up to `max_code`, with a scale for each output.

    With a `sample` of inputs, each input channel is centred, and half of its range (in log scale)
    is moved into the weights, as in SmoothQuant (Xiao et al. 2023).
    """

    def __init__(self, linear: nn.Linear, sample: torch.Tensor | None, max_code: int) -> None:
        super().__init__()
        weight, self.is_smoothed = linear.weight.detach(), sample is not None
        bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        mean, divisors = torch.zeros(weight.shape[1]), torch.ones(weight.shape[1])
        if sample is not None:
            mean = sample.mean(0)
            divisors = (sample - mean).abs().amax(0).clamp(min=1e-4).sqrt()
            weight, bias = weight * divisors, bias + weight @ mean
        self.factors, self.shifts = nn.Buffer(1 / divisors), nn.Buffer(-mean / divisors)
        scales = weight.abs().amax(1).clamp(min=EPSILON) / max_code
        self.codes = nn.Buffer((weight.T / scales).round_().to(torch.int8).contiguous())
        self.scales, self.bias = nn.Buffer(scales), nn.Buffer(bias)


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layer: Int8Linear, inputs: torch.Tensor) -> torch.Tensor:
        context.layer = layer
        before = layer.factors.numpy(), layer.shifts.numpy()
        return _compute_int8_product(
            inputs, before, layer.codes, (layer.scales.numpy(), layer.bias.numpy())
        )

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        scales, factors = context.layer.scales.numpy(), context.layer.factors.numpy()
        before, after = (scales, 0 * scales), (factors, 0 * factors)
        return None, _compute_int8_product(gradient, before, context.layer.codes.T, after)


def supports_int8_training(network: Any) -> bool:
    """Return whether int8 is accurate enough for `network`, and faster on this CPU (with VNNI)."""
    return network.config.model_type in INT8_ARCHITECTURES and torch.cpu._is_vnni_supported()


def use_int8_products(network: Any) -> None:
    """Make the frozen linear layers of `network` multiply in int8. Their hooks still run."""
    for name, sample in sample_linear_inputs(network).items():
        linear = network.get_submodule(name)
        linear.forward = partial(_Int8Product.apply, Int8Linear(linear, sample, MAX_CODE))
