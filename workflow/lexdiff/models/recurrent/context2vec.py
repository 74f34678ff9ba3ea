"""context2vec (Melamud et al. 2016): an LSTM from each side of a gap, joined by an MLP."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import logsigmoid

from lexdiff.config.models import RecurrentTraining
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.data.datasets.usages import Usage
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.batches import PaddedBatch, group_by_length
from lexdiff.models.devices import select_device
from lexdiff.models.encoder import LoadOptions
from lexdiff.models.recurrent.training import Objective, Sentences, fit_model, prepare_training
from lexdiff.models.recurrent.word_model import WordModel, load_word_model
from lexdiff.stats.arrays import Floats

SPECIALS = ("<UNK>", "<BOS>", "<EOS>")
UNKNOWN, START, END = range(3)
NEGATIVES = 10  # per word, in the objective
SHARED_NEGATIVES = 128  # per batch, drawn to estimate it


class EmbeddingLstm(nn.Module):
    """An embedding table of `word_count` rows, followed by an LSTM."""

    def __init__(self, word_count: int, embedding: int, hidden: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(word_count, embedding, sparse=True)
        self.lstm = nn.LSTM(embedding, hidden, batch_first=True)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Return the hidden state at each position of `ids`."""
        states: torch.Tensor = self.lstm(self.embed(ids))[0]
        return states


class Context2Vec(nn.Module):
    """The network. The names of its parameters and attributes are stored in model directories.

    `words` is the vocabulary size, and `deep` adds a hidden layer to the MLP. `smooth` replaces
    its ReLU by GELU, because a rounding error at ReLU's kink changes the course of training.
    """

    def __init__(
        self, words: int, embedding: int, hidden: int, deep: bool = True, smooth: bool = False
    ) -> None:
        super().__init__()
        self.left, self.right = (EmbeddingLstm(words, embedding, hidden) for _ in range(2))
        activation = nn.GELU() if smooth else nn.ReLU()
        hidden_layer = [nn.Linear(2 * hidden, 2 * hidden), activation] if deep else []
        self.join = nn.Sequential(*hidden_layer, nn.Linear(2 * hidden, hidden))
        self.targets = nn.Embedding(words, hidden, sparse=True)

    def forward(self, left: PaddedBatch, right: PaddedBatch) -> torch.Tensor:
        """Encode one gap per row. `left` runs from START to the gap, and `right` from END to it."""
        states = (
            left.select_last_states(self.left(left.ids)),
            right.select_last_states(self.right(right.ids)),
        )
        contexts: torch.Tensor = self.join(torch.cat(states, 1))
        return contexts

    def encode_all_gaps(self, batch: PaddedBatch) -> torch.Tensor:
        """Return the context vector of every word, in the order of `batch.ids[batch.mask]`."""
        left = self.left(batch.shift_right(START)).flatten(0, 1)
        right = self.right(batch.reverse_rows().shift_right(END)).flatten(0, 1)
        rows, positions = batch.mask.nonzero(as_tuple=True)
        row_starts = rows * batch.ids.shape[1]
        left = left.index_select(0, row_starts + positions)
        right = right.index_select(0, row_starts + batch.reversed_positions[rows, positions])
        contexts: torch.Tensor = self.join(torch.cat([left, right], 1))
        return contexts


def compute_negative_sampling_loss(
    model: Context2Vec, batch: PaddedBatch, noise: torch.Tensor
) -> torch.Tensor:
    """Return the mean loss per word of `batch`, with negatives drawn by the weights `noise`.

    The batch shares its negatives, weighted as NEGATIVES per word, so one matmul scores them.
    """
    contexts = model.encode_all_gaps(batch)
    negatives = torch.multinomial(noise, SHARED_NEGATIVES, replacement=True)
    positive_terms = logsigmoid((contexts * model.targets(batch.ids[batch.mask])).sum(1))
    negative_terms = logsigmoid(contexts @ -model.targets(negatives).T)
    return -positive_terms.mean() - NEGATIVES * negative_terms.mean()


@torch.no_grad()
def _compute_gap_accuracy(
    model: Context2Vec, sentences: Sentences, noise: torch.Tensor
) -> dict[str, float]:
    """Return the top-1 accuracy of `model` and of a unigram baseline on known held-out words."""
    # Negative sampling learns log odds against the noise, so the log noise is added back.
    prior = noise[len(SPECIALS) :].log().float()
    targets = model.targets.weight[len(SPECIALS) :]
    label_batches, prediction_batches = [], []
    for indices in np.array_split(sentences.held_out, len(sentences.held_out) // 16 + 1):
        batch = sentences.build_batch(indices)
        label_batches.append(batch.ids[batch.mask] - len(SPECIALS))
        prediction_batches.append((model.encode_all_gaps(batch) @ targets.T + prior).argmax(1))
    labels, predictions = torch.cat(label_batches), torch.cat(prediction_batches)
    is_known = labels >= 0
    return {
        "model": (predictions == labels)[is_known].double().mean().item(),
        "commonest_word": (labels == 0)[is_known].double().mean().item(),
    }


def train_context2vec(
    corpus: Corpus, settings: RecurrentTraining, seed: int, checkpoint: Checkpoint
) -> WordModel[Context2Vec]:
    """Train context2vec on `corpus` with `settings` and `seed`, resuming from `checkpoint`."""
    label = f"context2vec on {corpus.metadata['name']}"
    prepare_training(settings, seed, label)
    sentences = Sentences(corpus, settings.vocabulary, SPECIALS, UNKNOWN, select_device())
    sizes: dict[str, Any] = {
        "words": len(sentences.words),
        "embedding": settings.embedding,
        "hidden": settings.hidden,
        "smooth": True,
    }
    model = Context2Vec(**sizes)
    nn.init.zeros_(model.targets.weight)
    for side in (model.left, model.right):
        nn.init.normal_(side.embed.weight, std=0.1)
    model.to(sentences.device)
    noise = torch.tensor(sentences.counts**0.75, device=sentences.device)
    objective = Objective(
        lambda indices: indices[sentences.get_spans(indices)[1] >= 2],
        lambda indices: compute_negative_sampling_loss(
            model, sentences.build_batch(indices), noise
        ),
    )
    metadata = fit_model(model, objective, sentences, settings, seed, label, checkpoint)
    metadata["gap_accuracy"] = _compute_gap_accuracy(model, sentences, noise)
    return WordModel(model, sizes, sentences.words, corpus.tokenizer, metadata)


class Context2VecEncoder:
    """Encodes a usage as the context vector that `model` gives to the gap at its target."""

    def __init__(self, model: WordModel[Context2Vec]) -> None:
        self.model, self.description = model, str(model.metadata["description"])

    @torch.inference_mode()
    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        network, tokenize = self.model.network, self.model.tokenize_to_ids
        lefts = [[START, *tokenize(usage.before, UNKNOWN)] for usage in usages]
        rights = [[END, *reversed(tokenize(usage.after, UNKNOWN))] for usage in usages]
        lengths = [len(left) + len(right) for left, right in zip(lefts, rights, strict=True)]
        device = network.targets.weight.device
        vectors = np.zeros((len(usages), self.model.sizes["hidden"]), np.float32)
        for indices in group_by_length(lengths):
            left = PaddedBatch.from_rows([lefts[index] for index in indices], device)
            right = PaddedBatch.from_rows([rights[index] for index in indices], device)
            vectors[indices] = network(left, right).cpu().numpy()
        return vectors


def load_encoder(model_directory: Path, options: LoadOptions) -> Context2VecEncoder:
    """Return the encoder in `model_directory`, on `options.device`."""
    return Context2VecEncoder(load_word_model(model_directory, Context2Vec, options.device))
