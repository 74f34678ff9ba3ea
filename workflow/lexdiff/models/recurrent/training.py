"""The sentence sampler and the training loop that context2vec and skip-thoughts share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from lexdiff.config.models import RecurrentTraining
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.errors import LexdiffError
from lexdiff.hardware import require_memory
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.batches import PaddedBatch
from lexdiff.models.optimization import TrainingState, set_learning_rate
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Integers, require_finite

MIN_SENTENCES = 40
MAX_HELD_OUT_SENTENCES = 2000
MAX_SENTENCE_LENGTH = 64  # in words; longer sentences are truncated
BATCHES_PER_ROUND = 50
MAX_GRADIENT_NORM = 5.0


class Sentences:
    """The sentences of `corpus`, addressed by index. The last ones are held out of training.

    The vocabulary is `special_tokens`, then up to `max_words` words. Others map to `unknown_id`.
    """

    def __init__(
        self,
        corpus: Corpus,
        max_words: int,
        special_tokens: Sequence[str],
        unknown_id: int,
        device: str | torch.device,
    ) -> None:
        self.corpus, self.unknown_id, self.device = corpus, unknown_id, device
        self.word_count = min(max_words, corpus.get_vocabulary_size(2))
        self.special_count = len(special_tokens)
        self.words = [*special_tokens, *corpus.words[: self.word_count]]
        self.counts = np.append(np.zeros(self.special_count), corpus.counts[: self.word_count])
        self.counts[unknown_id] = len(corpus.ids) - self.counts.sum()
        sentence_count = len(corpus.sentence_ends)
        if sentence_count < MIN_SENTENCES:
            raise LexdiffError(
                f"{corpus.metadata['name']} must have at least {MIN_SENTENCES} sentences, got "
                f"{sentence_count}. Use text with sentence punctuation or short lines."
            )
        self.training = sentence_count - min(MAX_HELD_OUT_SENTENCES, sentence_count // 10)
        self.held_out = np.arange(self.training + 1, sentence_count - 1)

    def get_spans(self, indices: Integers) -> tuple[Integers, Integers]:
        """Return the start position and the length of the sentences at `indices`."""
        ends = self.corpus.sentence_ends
        starts = np.where(indices > 0, ends[indices - 1], 0)
        return starts, ends[indices] - starts

    def build_batch(self, indices: Integers, max_length: int = MAX_SENTENCE_LENGTH) -> PaddedBatch:
        """Return the sentences at `indices` as a batch, truncated to `max_length` words."""
        starts, lengths = self.get_spans(indices)
        lengths = np.minimum(lengths, max_length)
        positions = starts[:, None] + np.arange(lengths.max())
        ids = self.corpus.ids.take(positions, mode="clip").astype(np.int64)
        ids = np.where(ids < self.word_count, ids + self.special_count, self.unknown_id)
        return PaddedBatch(*(torch.from_numpy(array).to(self.device) for array in (ids, lengths)))

    def filter_document_interior(self, indices: Integers) -> Integers:
        """Return those `indices` whose previous and next sentences are in the same document."""
        starts, lengths = self.get_spans(indices)
        ends = self.corpus.document_ends
        is_inner = np.searchsorted(ends, starts + lengths, "right") == np.searchsorted(ends, starts)
        return indices[np.flatnonzero((indices > 0) & is_inner)]

    def draw_indices(self, round_index: int, count: int, seed: int) -> Integers:
        """Return slice `round_index`, of length `count`, of a cyclic permutation of the sentences.

        `seed` selects the permutation. Held-out sentences and their neighbours are excluded.
        """
        total = self.training - 1  # the last training sentence has a held-out neighbour
        stride = int(total * (0.3 + 0.4 * np.random.default_rng(seed).random()))
        while math.gcd(stride, total) != 1:
            stride += 1
        return ((round_index * count) % total + np.arange(count)) * stride % total


@dataclass(frozen=True)
class Objective:
    """A training objective, as two functions of an array of sentence indices."""

    filter_trainable: Callable[[Integers], Integers]
    compute_loss: Callable[[Integers], torch.Tensor]  # the mean per predicted word


def _split_batches(sentences: Sentences, indices: Integers, batch_size: int) -> list[Integers]:
    by_length = indices[np.argsort(sentences.get_spans(indices)[1], kind="stable")]
    return [by_length[start : start + batch_size] for start in range(0, len(indices), batch_size)]


@torch.no_grad()
def _compute_held_out_loss(sentences: Sentences, objective: Objective) -> float | None:
    torch.manual_seed(0)  # draw the same negatives in every evaluation
    batches = _split_batches(sentences, objective.filter_trainable(sentences.held_out), 64)
    losses = [objective.compute_loss(batch).item() for batch in batches]
    return float(np.mean(losses)) if losses else None


def prepare_training(settings: RecurrentTraining, seed: int, label: str) -> None:
    """Check that the model `label` fits in memory, and configure torch by `settings` and `seed`."""
    require_memory(label, 16 * settings.weights, "Lower vocabulary, embedding or hidden.")
    torch.set_num_threads(settings.threads)
    torch.set_flush_denormal(True)  # vanishing gradients would otherwise slow the CPU tenfold
    torch.manual_seed(seed)


def fit_model(
    model: torch.nn.Module,
    objective: Objective,
    sentences: Sentences,
    settings: RecurrentTraining,
    seed: int,
    label: str,
    checkpoint: Checkpoint,
) -> dict[str, Any]:
    """Train `model` on `settings.tokens` tokens of `sentences`, and return its card's metadata."""
    tables = [module.weight for module in model.modules() if isinstance(module, torch.nn.Embedding)]
    dense = [weight for weight in model.parameters() if all(weight is not t for t in tables)]
    optimizers = [torch.optim.Adam(dense, fused=True), torch.optim.SparseAdam(tables)]
    initial_loss = _compute_held_out_loss(sentences, objective)
    state = TrainingState(optimizers, checkpoint)
    round_index, done_tokens = state.restore(), state.counters
    with create_progress_bar(label, settings.tokens, "tokens", int(done_tokens[0])) as bar:
        while done_tokens[0] < settings.tokens:
            # Each round is seeded by its index, so a resumed run repeats it exactly.
            rng = np.random.default_rng([seed, round_index])
            torch.manual_seed(int(rng.integers(2**62)))
            indices = sentences.draw_indices(round_index, settings.batch * BATCHES_PER_ROUND, seed)
            batches = _split_batches(sentences, objective.filter_trainable(indices), settings.batch)
            if not batches:
                raise LexdiffError(f"{label}: too few documents have at least 3 sentences")
            for batch in (batches[index] for index in rng.permutation(len(batches))):
                if done_tokens[0] >= settings.tokens:
                    break
                tokens = int(np.minimum(sentences.get_spans(batch)[1], MAX_SENTENCE_LENGTH).sum())
                progress = (done_tokens[0] + tokens / 2) / settings.tokens
                set_learning_rate(optimizers, settings.rate, progress)
                model.zero_grad()
                torch.autograd.backward(objective.compute_loss(batch))
                gradient_norm = torch.nn.utils.clip_grad_norm_(dense, MAX_GRADIENT_NORM)
                require_finite(np.array(gradient_norm.item()))
                for optimizer in optimizers:
                    optimizer.step()
                done_tokens += tokens
                bar.update(tokens)
            round_index += 1
            state.save_if_due(round_index)
    final_loss = _compute_held_out_loss(sentences, objective)
    sizes = f"embedding {settings.embedding}, hidden {settings.hidden}"
    return {
        "description": f"{label} ({int(done_tokens[0]):,} tokens, {sizes})",
        "corpus": sentences.corpus.metadata,
        "settings": settings.model_dump() | {"seed": seed},
        "held_out_loss": {"before": initial_loss, "after": final_loss},
    }
