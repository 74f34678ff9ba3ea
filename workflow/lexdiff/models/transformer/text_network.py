"""A frozen Hugging Face network that maps whole texts, or pairs of texts, to vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from torch import nn

from lexdiff.errors import LexdiffError
from lexdiff.models.batches import PaddedBatch
from lexdiff.models.transformer.huggingface import (
    build_network_inputs,
    load_pretrained,
    run_in_batches,
    trim_relative_positions,
)
from lexdiff.stats.arrays import Floats

# The unit mean of the last states; an entailment model's first state, or its log probabilities
type TextOutput = Literal["mean", "state", "labels"]
type Texts = Sequence[str] | Sequence[tuple[str, str]]


def run_network(label: str, tokenizer: Any, network: Any, encoded: Any, forward: Any) -> Floats:
    """Call `forward` on padded batches of the tokeniser's output `encoded`, showing `label`."""
    token_ids, segment_ids = encoded["input_ids"], encoded.get("token_type_ids")

    def run_batch(batch: list[int]) -> Any:
        inputs = build_network_inputs([token_ids[i] for i in batch], tokenizer, network.device)
        if segment_ids and any(segment_ids[0]):  # text pairs, for a model with segment embeddings
            segments = PaddedBatch.from_rows([segment_ids[i] for i in batch], network.device)
            inputs["token_type_ids"] = segments.ids
        return forward(inputs)

    return run_in_batches(label, [len(ids) for ids in token_ids], run_batch, str(network.device))


class TextNetwork(nn.Module):
    """The network in `directory` on `device`. It gives `output` for up to `max_length` subwords."""

    def __init__(self, directory: Path, output: TextOutput, max_length: int, device: str) -> None:
        super().__init__()
        model_class = "AutoModel" if output == "mean" else "AutoModelForSequenceClassification"
        self.tokenizer, self.network = load_pretrained(directory, device, model_class)
        self.output, self.max_length, config = output, max_length, self.network.config
        self.labels = [str(config.id2label[i]).lower() for i in range(config.num_labels)]
        if output != "mean" and "entailment" not in self.labels:
            raise LexdiffError(
                f"{directory}: not an entailment model. "
                f"Expected the label 'entailment', got {self.labels}"
            )

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **inputs: torch.Tensor
    ) -> Any:
        """Return `output` for each row of `input_ids`."""
        inputs |= {"input_ids": input_ids, "attention_mask": attention_mask}
        if self.output == "labels":
            return self.network(**inputs).logits.log_softmax(1)
        states = self.network.base_model(**inputs).last_hidden_state
        if self.output == "state":
            return states[:, 0]
        return nn.functional.normalize((states * attention_mask[..., None]).sum(1))

    def encode(self, texts: Texts) -> Floats:
        """Return a row for each of `texts`. Call it only once: it trims the network to fit them."""
        encoded = self.tokenizer(list(texts), truncation=True, max_length=self.max_length)
        trim_relative_positions(self.network, max(map(len, encoded["input_ids"])))
        return run_network("Encoding", self.tokenizer, self.network, encoded, lambda x: self(**x))
