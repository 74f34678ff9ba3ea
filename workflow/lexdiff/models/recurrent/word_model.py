"""A recurrent network with its vocabulary and tokeniser, and its model directory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from lexdiff.errors import LexdiffError
from lexdiff.io.model_directories import read_card, read_words, write_card, write_words
from lexdiff.models.devices import select_device
from lexdiff.models.serialization import load_weights, save_weights
from lexdiff.text.tokenizers import NORMALIZATION_VERSION, get_normalization_version, get_tokenizer


def build_network[Network: torch.nn.Module](
    network_class: Callable[..., Network],
    sizes: Mapping[str, Any],
    weights: Mapping[str, torch.Tensor],
    source: Path,
) -> Network:
    """Return `network_class(**sizes)` with `weights`. Errors name the path `source`.

    The tensors are not copied, because a published embedding table takes gigabytes.
    """
    with torch.device("meta"):
        network = network_class(**sizes)
    for name, tensor in network.state_dict().items():
        expected = tuple(tensor.shape)
        actual = tuple(weights[name].shape) if name in weights else "no such tensor"
        if actual != expected:
            raise LexdiffError(f"{source}: {name} must have the shape {expected}, got {actual}")
    network.load_state_dict(weights, assign=True)
    return network


@dataclass
class WordModel[Network: torch.nn.Module]:
    """A `network` whose token ids index `words`."""

    network: Network
    sizes: dict[str, Any]  # the keyword arguments of the network's constructor
    words: list[str]
    tokenizer: str
    metadata: dict[str, Any]
    normalization_version: int = NORMALIZATION_VERSION

    @cached_property
    def index(self) -> dict[str, int]:
        """The id of each word. A duplicate maps to its last id, as in the published programs."""
        return {word: word_id for word_id, word in enumerate(self.words)}

    def tokenize_to_ids(self, text: str, unknown_id: int) -> list[int]:
        """Return the token ids of `text`, with `unknown_id` for out-of-vocabulary words."""
        tokenize = get_tokenizer(self.tokenizer, self.normalization_version)
        return [self.index.get(word, unknown_id) for word in tokenize(text)]

    def save(self, directory: Path, kind: str) -> None:
        """Write the model to `directory`, as an encoder of `kind`."""
        save_weights(directory, self.network.state_dict())
        write_words(directory, self.words)
        write_card(
            directory,
            kind,
            sizes=self.sizes,
            tokenizer=self.tokenizer,
            spelling=self.normalization_version,
            facts=self.metadata,
        )


def load_word_model[Network: torch.nn.Module](
    directory: Path, network_class: Callable[..., Network], device: str | None
) -> WordModel[Network]:
    """Return the `network_class` model in `directory` on `device`, by default a usable GPU."""
    device, card = select_device(device), read_card(directory)
    sizes, version = card["sizes"], get_normalization_version(card)
    network = build_network(network_class, sizes, load_weights(directory), directory).to(device)
    words = read_words(directory)
    return WordModel(network, sizes, words, card["tokenizer"], card["facts"], version)
