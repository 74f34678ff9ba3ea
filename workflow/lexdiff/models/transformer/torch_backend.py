"""The transformer encoder on torch: a pretrained network, with an optional adapter and head."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import nn

from lexdiff.config.models import TransformerEncoderConfig
from lexdiff.config.tuning import AdapterConfig
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.models.serialization import load_weights, save_weights
from lexdiff.models.transformer.architectures import TRUNCATABLE_ARCHITECTURES
from lexdiff.models.transformer.huggingface import (
    build_network_inputs,
    load_pretrained,
    run_in_batches,
    trim_relative_positions,
)
from lexdiff.models.transformer.windows import SubwordWindow, WindowBuilder
from lexdiff.stats.arrays import Floats

MAX_SPECIAL_TOKENS = 4  # that a tokeniser adds around a text


class LoraAdapter(nn.Module):
    """A low-rank update (Hu et al. 2022) of each linear layer in `blocks`."""

    def __init__(self, blocks: nn.Module, rank: int) -> None:
        super().__init__()
        self.linears = [module for module in blocks.modules() if isinstance(module, nn.Linear)]
        if not self.linears:
            raise LexdiffError("This model has no linear layers that lexdiff can adapt")
        self.down = nn.ModuleList(nn.Linear(m.in_features, rank, bias=False) for m in self.linears)
        self.up = nn.ParameterList(torch.zeros(m.out_features, rank) for m in self.linears)
        self.hooks = [
            linear.register_forward_hook(partial(self._add_update, index))
            for index, linear in enumerate(self.linears)
        ]

    def _add_update(
        self, index: int, _: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor
    ) -> torch.Tensor:
        update: torch.Tensor = self.down[index](inputs[0]) @ self.up[index].T
        return output + update

    @torch.no_grad()
    def merge_weights(self) -> None:
        """Add the updates into the layers' own weights, after which they cost nothing to run."""
        for linear, down, up, hook in zip(
            self.linears, self.down, self.up, self.hooks, strict=True
        ):
            linear.weight += up @ down.weight
            hook.remove()


class Head(nn.Module):
    """Mixes layers into a unit vector. Its statistics are fixed, so no usage affects another."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, layer_count: int, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(layer_count, width))
        self.register_buffer("deviation", torch.ones(layer_count, width))
        self.mix = nn.Parameter(torch.zeros(layer_count, 1))
        self.correction = nn.Parameter(torch.zeros(width, width))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """Map `states` of shape (usages, layers, width) to shape (usages, width)."""
        mixed = ((states - self.mean) / self.deviation * self.mix.softmax(0)).sum(1)
        return nn.functional.normalize(mixed + mixed @ self.correction)


class TorchBackend(nn.Module):
    """The network in `base_directory` on `device`, with the parts that `settings` asks for.

    An AdapterConfig adds `head`, and `adapters` if it has `tuned_layers`. Those names are stored.
    """

    def __init__(
        self,
        base_directory: Path,
        settings: TransformerEncoderConfig | AdapterConfig,
        device: str,
    ) -> None:
        super().__init__()
        self.device = device
        self.tokenizer, network = load_pretrained(base_directory, device)
        is_encoder_decoder = {"encoder", "decoder"} <= dict(network.named_children()).keys()
        self.network = network.encoder if is_encoder_decoder else network
        if not self.tokenizer.is_fast:
            raise LexdiffError(
                f"{base_directory}: its tokeniser is a slow one, which gives no character offsets. "
                "Use a model that has a tokenizer.json."
            )
        config = self.network.config
        depth = config.num_hidden_layers
        layers = settings.layers or range(-min(4, depth), 0)
        if invalid := [layer for layer in layers if not -depth - 1 <= layer <= depth]:
            raise LexdiffError(
                f"{base_directory}: there is no layer {invalid[0]} in a model of {depth} layers"
            )
        self.layers = [layer % (depth + 1) for layer in layers]
        max_positions = getattr(config, "max_position_embeddings", 512)  # T5 has no such limit
        max_length, context = min(self.tokenizer.model_max_length, max_positions), settings.context
        context = min(context, max_length - MAX_SPECIAL_TOKENS) if max_length > 0 else context
        trim_relative_positions(self.network, context + MAX_SPECIAL_TOKENS)
        self.tokenizer.backend_tokenizer.no_padding()
        self.tokenizer.backend_tokenizer.no_truncation()
        self.windows = WindowBuilder(
            self.tokenizer.backend_tokenizer,
            context,
            self.tokenizer.unk_token_id,
            self._detect_causal_attention(),
            self.network.get_input_embeddings().num_embeddings,
            isinstance(settings, AdapterConfig) and settings.as_lemma,
        )
        if config.model_type in TRUNCATABLE_ARCHITECTURES:
            del self._find_blocks()[max(1, *self.layers) :]
            config.num_hidden_layers = max(1, *self.layers)
        self.head: Head | None = None
        self.adapters: LoraAdapter | None = None
        if isinstance(settings, AdapterConfig):
            self.head = Head(len(self.layers), config.hidden_size).to(device)
            if settings.tuned_layers:
                blocks = self._find_blocks()[: max(self.layers)][-settings.tuned_layers :]
                self.adapters = LoraAdapter(blocks, settings.rank).to(device)

    @torch.no_grad()
    def _detect_causal_attention(self) -> bool:
        """Test whether a token's state ignores the next token. A config does not reliably say."""
        special_ids = set(self.tokenizer.all_special_ids)
        first, second = [n for n in range(len(special_ids) + 2) if n not in special_ids][:2]
        inputs = build_network_inputs(
            [[first, first], [first, second]], self.tokenizer, self.device
        )
        states = self.network(**inputs).last_hidden_state
        return bool(torch.allclose(states[0, 0], states[1, 0], atol=1e-6))

    def _find_blocks(self) -> nn.ModuleList:
        depth = self.network.config.num_hidden_layers
        lists = (module for module in self.network.modules() if isinstance(module, nn.ModuleList))
        return next((modules for modules in lists if len(modules) == depth), nn.ModuleList())

    def pool_targets(self, windows: Sequence[SubwordWindow]) -> torch.Tensor:
        """Return the mean state of the targets in `windows`, with shape (usages, layers, width)."""
        inputs = build_network_inputs([w.ids for w in windows], self.tokenizer, self.device)
        states = self.network(**inputs, output_hidden_states=True).hidden_states
        weights = torch.zeros(inputs["input_ids"].shape)
        for row, (_, start, end, _) in enumerate(windows):
            weights[row, start:end] = 1 / (end - start)
        weights = weights.to(self.device)[:, None]
        return torch.cat([weights @ states[layer] for layer in self.layers], 1)

    def forward(self, windows: Sequence[SubwordWindow]) -> torch.Tensor:
        """Return a vector for each of `windows`: the head's, or else the mean of the layers."""
        states = self.pool_targets(windows)
        vectors: torch.Tensor = self.head(states) if self.head else states.mean(1)
        return vectors

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        windows = self.windows.build_windows(usages)
        lengths = [len(window.ids) for window in windows]
        vectors = run_in_batches(
            "Encoding", lengths, lambda batch: self([windows[i] for i in batch]), self.device
        )
        return self.windows.zero_unknown_rows(vectors, windows)

    def _get_tuned_state(self) -> Mapping[str, torch.Tensor]:
        """The head and the adapter. Without an adapter, the head's names have no prefix."""
        module = self if self.adapters or not self.head else self.head
        return {n: w for n, w in module.state_dict().items() if not n.startswith("network.")}

    def save_tuned_weights(self, directory: Path) -> None:
        """Write the head and any adapter into `directory`, without their all-zero tensors."""
        weights = {
            name: tensor.half() if name.startswith("adapters.") else tensor
            for name, tensor in self._get_tuned_state().items()
            if tensor.any()
        }
        save_weights(directory, weights)

    def load_tuned_weights(self, directory: Path) -> None:
        """Read the head and any adapter from `directory`, where all-zero tensors may be absent."""
        stored, state = load_weights(directory), self._get_tuned_state()
        mismatched = [n for n, w in state.items() if n not in stored and w.any()]
        mismatched += [n for n, w in stored.items() if n not in state or w.shape != state[n].shape]
        if mismatched:
            raise LexdiffError(
                f"{directory}: its weights do not match its settings or its base model: "
                f"{mismatched[0]} differs"
            )
        for name, tensor in stored.items():
            state[name].copy_(tensor)
