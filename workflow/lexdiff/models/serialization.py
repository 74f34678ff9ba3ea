"""Saving and loading torch weights as safetensors."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from lexdiff.errors import LexdiffError
from lexdiff.io.model_directories import WEIGHTS_FILE


def save_weights(directory: Path, weights: Mapping[str, torch.Tensor]) -> None:
    """Write `weights` to the weights file in `directory`."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in weights.items()}
    try:
        save_file(tensors, directory / WEIGHTS_FILE)
    except SafetensorError as error:
        raise LexdiffError(f"{directory / WEIGHTS_FILE}: cannot be written ({error})") from None


def load_weights(directory: Path) -> dict[str, torch.Tensor]:
    """Return the tensors of the weights file in `directory`, on the CPU."""
    try:
        return load_file(directory / WEIGHTS_FILE)
    except SafetensorError as error:
        raise LexdiffError(f"{directory / WEIGHTS_FILE}: damaged ({error})") from None
