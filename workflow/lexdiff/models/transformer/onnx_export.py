"""Exports torch networks to the files that ONNX Runtime runs."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import nn

from lexdiff.io.files import write_json
from lexdiff.models.transformer.huggingface import trim_relative_positions
from lexdiff.models.transformer.quantization import EPSILON, Int8Linear, sample_linear_inputs
from lexdiff.models.transformer.text_network import TextNetwork
from lexdiff.models.transformer.torch_backend import TorchBackend

MAX_WEIGHT_CODE = 64  # without VNNI, a CPU adds two products in 16 bits, which 127 would overflow


class _OnnxLinear(Int8Linear):
    """The layer `linear` in int8. Each subword's activations are quantised over their own range.

    A few activations are extreme outliers, so one scale for a whole usage would lower rho by 0.1.
    """

    def __init__(self, linear: nn.Linear, sample: torch.Tensor | None) -> None:
        super().__init__(linear, sample, MAX_WEIGHT_CODE)
        self.sums = nn.Buffer(self.codes.sum(0) * self.scales)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.is_smoothed:
            inputs = inputs * self.factors + self.shifts
        minimum = inputs.amin(-1, keepdim=True)
        step = (inputs.amax(-1, keepdim=True) - minimum + EPSILON) / 254
        # An integer offset keeps 0 exact. Many activations are 0, so their errors would add up.
        offset = (minimum / step).floor()
        products = self._multiply_quantized(inputs / step - offset)
        return (products + offset * self.sums) * step + self.bias

    def _multiply_quantized(self, levels: torch.Tensor) -> torch.Tensor:
        """Round `levels`, which lie in [0, 255], and multiply them by the weights."""
        # Only the position embeddings have a static length. Their products are the same for every
        # usage, and ONNX Runtime folds them into constants if the operators are standard ones.
        if isinstance(levels.shape[-2], int):
            return levels.round() @ self.codes.float() * self.scales
        unit_scale = torch.tensor(1.0)
        codes = torch.onnx.ops.symbolic(
            "QuantizeLinear", (levels, unit_scale), dtype=torch.uint8, shape=levels.shape
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (codes, self.codes, unit_scale, self.scales),
            dtype=levels.dtype,
            shape=(*levels.shape[:-1], len(self.scales)),
            version=1,
        )


class _SingleUsageEncoder(nn.Module):
    """The graph to export. It excludes the embedding table, which is memory-mapped instead."""

    def __init__(self, backend: TorchBackend) -> None:
        super().__init__()
        self.network, self.head, self.layers = backend.network, backend.head, backend.layers

    def forward(self, words: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        """Map the input embeddings `words` and the subword indices `target` to a usage vector."""
        # After the last attention no subword affects another, so only the target's are computed.
        attention = self.network.encoder.layer[-1].attention
        with attention.register_forward_hook(lambda _, __, output: (output[0][:, target], None)):
            *lower, top = self.network(inputs_embeds=words, output_hidden_states=True).hidden_states
        states = [*(layer_states[:, target] for layer_states in lower), top]
        pooled = torch.stack([states[index].mean(1) for index in self.layers], 1)
        vectors: torch.Tensor = self.head(pooled) if self.head else pooled.mean(1)
        return vectors


def save_embeddings(backend: TorchBackend, path: Path) -> None:
    """Write the input embeddings of `backend` to `path` in float16."""
    np.save(path, backend.network.get_input_embeddings().weight.detach().half().numpy())


def export_network(backend: TorchBackend, output_directory: Path) -> None:
    """Export `backend` to `output_directory` as int8 ONNX. Replaces its linear layers in place."""
    window_settings = dict(vars(backend.windows))
    window_settings.pop("tokenizer").save(str(output_directory / "tokenizer.json"), pretty=False)
    write_json(output_directory / "windows.json", window_settings)
    write_json(output_directory / "layers.json", backend.layers)
    for name, sample in sample_linear_inputs(network := backend.network).items():
        network.set_submodule(name, _OnnxLinear(network.get_submodule(name), sample))
    width = backend.network.get_input_embeddings().embedding_dim
    dynamic, unoptimized_path = torch.export.Dim.DYNAMIC, output_directory / "plain.onnx"
    with _disable_warnings(), torch.no_grad():
        program = torch.onnx.export(
            _SingleUsageEncoder(backend).eval(),
            (torch.zeros(1, 7, width), torch.arange(2)),
            dynamic_shapes=({1: dynamic}, {0: dynamic}),
            verbose=False,
        )
        assert program
        program.save(unoptimized_path, external_data=False)
        _fold_constants(unoptimized_path, output_directory / "network.onnx")
    unoptimized_path.unlink()


def export_text_network(network: TextNetwork, output_directory: Path) -> None:
    """Export `network` and its tokeniser to `output_directory`, in float32."""
    tokenizer = network.tokenizer.backend_tokenizer
    tokenizer.enable_truncation(network.max_length)
    tokenizer.enable_padding(pad_id=network.tokenizer.pad_token_id)
    tokenizer.save(str(output_directory / "tokenizer.json"), pretty=False)
    trim_relative_positions(network.network, network.max_length)
    shape = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    with _disable_warnings(), torch.no_grad():
        torch.onnx.export(
            network.eval(),
            (torch.full((2, 7), 5), torch.full((2, 7), 1)),
            output_directory / "network.onnx",
            dynamic_shapes=(shape, shape),
            verbose=False,
        )


def _fold_constants(input_path: Path, output_path: Path) -> None:
    """Write the constant-folded graph, so that each session need not fold it again."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(output_path), 3
    onnxruntime.InferenceSession(input_path, options, ["CPUExecutionProvider"])


@contextmanager
def _disable_warnings() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
