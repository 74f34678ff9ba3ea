"""Skip-thoughts (Kiros et al. 2015): GRU sentence encoders that predict the adjacent sentences."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import normalize, softplus

from lexdiff.config.models import RecurrentTraining
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.data.datasets.usages import Usage
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.batches import PaddedBatch, group_by_length
from lexdiff.models.devices import select_device
from lexdiff.models.encoder import LoadOptions
from lexdiff.models.recurrent.training import Objective, Sentences, fit_model, prepare_training
from lexdiff.models.recurrent.word_model import WordModel, load_word_model
from lexdiff.stats.arrays import Floats, Integers

SPECIALS = ("<eos>", "UNK")
END_ID, UNKNOWN_ID = range(2)
MAX_NEIGHBOUR_LENGTH = 24  # in words; a longer adjacent sentence is truncated
SOFTMAX_SAMPLES = 128


class SkipThoughts(nn.Module):
    """A unidirectional GRU of width `uni`, and a bidirectional one of width `bi` per direction.

    `words` is the vocabulary size. Parameter and attribute names are stored in model directories.
    """

    def __init__(self, words: int, embedding: int, uni: int, bi: int) -> None:
        super().__init__()
        self.uni_embed = nn.Embedding(words, embedding, sparse=True)
        self.bi_embed = nn.Embedding(words, embedding, sparse=True)
        self.uni = nn.GRU(embedding, uni, batch_first=True)
        self.ahead, self.back = (nn.GRU(embedding, bi, batch_first=True) for _ in range(2))

    def encode_halves(self, batch: PaddedBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the two halves of the vectors of `batch`: unidirectional, and bidirectional."""
        uni = batch.select_last_states(self.uni(self.uni_embed(batch.ids))[0])
        forward = batch.select_last_states(self.ahead(self.bi_embed(batch.ids))[0])
        backward = batch.select_last_states(self.back(self.bi_embed(batch.reverse_rows().ids))[0])
        return uni, torch.cat([forward, backward], 1)

    def forward(self, batch: PaddedBatch) -> torch.Tensor:
        """Return both vectors of each sentence in `batch`, L2-normalised and concatenated."""
        return torch.cat([normalize(half) for half in self.encode_halves(batch)], 1)


class Decoders(nn.Module):
    """Predicts the previous and the next sentence from each half of the encoder's output.

    The sentence vector is added to the decoder state at every word. One decoder pass therefore
    serves both halves, and the encoder gets a gradient from the first step on.
    """

    def __init__(
        self, word_count: int, embedding: int, hidden: int, unigram_counts: torch.Tensor
    ) -> None:
        super().__init__()
        self.embed = nn.Embedding(word_count, embedding, sparse=True)
        self.readers = nn.ModuleList(nn.LSTM(embedding, hidden, batch_first=True) for _ in range(2))
        self.output = nn.Embedding(word_count, hidden, sparse=True)
        self.unigram_counts = unigram_counts
        nn.init.zeros_(self.output.weight)

    def forward(
        self, halves: Sequence[torch.Tensor], neighbours: Sequence[PaddedBatch]
    ) -> torch.Tensor:
        """Return the sampled softmax loss of `neighbours`, given the sentence vectors `halves`.

        Negatives are drawn by `unigram_counts`, so scores are relative to that distribution.
        """
        negatives = self.output(
            torch.multinomial(self.unigram_counts, SOFTMAX_SAMPLES, replacement=True)
        ).T
        losses = []
        for lstm, neighbour in zip(self.readers, neighbours, strict=True):
            rows, positions = neighbour.mask.nonzero(as_tuple=True)
            states = lstm(self.embed(neighbour.shift_right(END_ID)))[0].flatten(0, 1)
            states = states.index_select(0, rows * neighbour.ids.shape[1] + positions)
            targets, state_scores = self.output(neighbour.ids[rows, positions]), states @ negatives
            for half in halves:
                target_scores = ((states + half.index_select(0, rows)) * targets).sum(1)
                negative_scores = state_scores + (half @ negatives).index_select(0, rows)
                losses.append(softplus(negative_scores.logsumexp(1) - target_scores))
        return torch.cat(losses).mean()


def create_untrained_encoder(
    word_count: int, settings: RecurrentTraining
) -> tuple[SkipThoughts, dict[str, int]]:
    """Return an initialised encoder for `word_count` words, and its constructor's arguments."""
    bi = math.ceil(settings.hidden / 2)
    sizes = {"words": word_count, "embedding": settings.embedding, "uni": 2 * bi, "bi": bi}
    encoder = SkipThoughts(**sizes)
    for table in (encoder.uni_embed, encoder.bi_embed):
        nn.init.normal_(table.weight, std=0.1)
    for gru in (encoder.uni, encoder.ahead, encoder.back):
        # Bias the update gates to keep the state, so that early words affect the final state.
        nn.init.constant_(gru.get_parameter("bias_ih_l0").chunk(3)[1], 3)
    return encoder, sizes


@torch.no_grad()
def _score_next_sentence_ranking(encoder: SkipThoughts, sentences: Sentences) -> float | None:
    """Return how often a held-out sentence is closer to its successor than to another's.

    A random encoder scores 0.5.
    """
    indices = sentences.filter_document_interior(sentences.held_out)
    if len(indices) < 2:
        return None
    batches = np.array_split(indices, len(indices) // 64 + 1)
    vectors = torch.cat([encoder(sentences.build_batch(batch)) for batch in batches])
    next_vectors = torch.cat([encoder(sentences.build_batch(batch + 1)) for batch in batches])
    cosines = vectors @ next_vectors.T
    return float((cosines.diag()[:, None] > cosines).sum() / (len(indices) * (len(indices) - 1)))


def train_skip_thoughts(
    corpus: Corpus, settings: RecurrentTraining, seed: int, checkpoint: Checkpoint
) -> WordModel[SkipThoughts]:
    """Train skip-thoughts on `corpus` with `settings` and `seed`, resuming from `checkpoint`."""
    label = f"skip-thoughts on {corpus.metadata['name']}"
    prepare_training(settings, seed, label)
    sentences = Sentences(corpus, settings.vocabulary, SPECIALS, UNKNOWN_ID, select_device())
    encoder, sizes = create_untrained_encoder(len(sentences.words), settings)
    counts = torch.tensor(sentences.counts, device=sentences.device)
    decoders = Decoders(sizes["words"], settings.embedding, sizes["uni"], counts)
    nn.init.normal_(decoders.embed.weight, std=0.1)
    model = nn.ModuleList([encoder, decoders]).to(sentences.device)

    def compute_loss(indices: Integers) -> torch.Tensor:
        neighbours = [
            sentences.build_batch(indices + side, MAX_NEIGHBOUR_LENGTH) for side in (-1, 1)
        ]
        loss: torch.Tensor = decoders(
            encoder.encode_halves(sentences.build_batch(indices)), neighbours
        )
        return loss

    initial_score = _score_next_sentence_ranking(encoder, sentences)
    objective = Objective(sentences.filter_document_interior, compute_loss)
    metadata = fit_model(model, objective, sentences, settings, seed, label, checkpoint)
    final_score = _score_next_sentence_ranking(encoder, sentences)
    metadata["next_sentence_ranking"] = {"model": final_score, "untrained": initial_score}
    return WordModel(encoder, sizes, sentences.words, corpus.tokenizer, metadata)


class SkipThoughtsEncoder:
    """Encodes a usage as the sentence vector that `model` gives to its whole text."""

    def __init__(self, model: WordModel[SkipThoughts]) -> None:
        self.model, self.description = model, str(model.metadata["description"])

    @torch.inference_mode()
    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        unknown_id = self.model.index[SPECIALS[UNKNOWN_ID]]
        rows = [self.model.tokenize_to_ids(u.text, unknown_id) or [unknown_id] for u in usages]
        device, sizes = self.model.network.uni_embed.weight.device, self.model.sizes
        vectors = np.zeros((len(usages), sizes["uni"] + 2 * sizes["bi"]), np.float32)
        for indices in group_by_length([len(row) for row in rows]):
            batch = PaddedBatch.from_rows([rows[index] for index in indices], device)
            vectors[indices] = self.model.network(batch).cpu().numpy()
        return vectors


def load_encoder(model_directory: Path, options: LoadOptions) -> SkipThoughtsEncoder:
    """Return the encoder in `model_directory`, on `options.device`."""
    return SkipThoughtsEncoder(load_word_model(model_directory, SkipThoughts, options.device))
