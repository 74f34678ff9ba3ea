"""Screens a whole vocabulary for change, with King & Cook's representation of a usage.

One word2vec model is trained on all groups. A usage is the mean vector of its neighbours, less the
shift that all lemmas share in its group.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array

from lexdiff.config.models import Word2VecRun
from lexdiff.models.static.word2vec import train_word2vec
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats, Integers
from lexdiff.stats.contrasts import MIN_UNITS, MIN_VARIANCE, GroupComparison
from lexdiff.tasks.change.screen_corpus import ScreenCorpus
from lexdiff.tasks.change.units import MIN_USAGES

DIMENSIONS, TRAINING_TOKENS, MAX_EPOCHS = 100, 20_000_000, 5
RADIUS = 2
MAX_USAGES = 2000  # of a lemma, divided among the groups
MIN_GROUP_DOCUMENTS = 3  # in a group with fewer, the unit is the sentence
NOISE_MARGIN = 1.75  # times the squared distance that is expected without any change


def _train_word_vectors(text: ScreenCorpus, seed: int) -> Floats:
    """Return a centred unit vector for each frequent word, and then a zero row for the others."""
    corpus = text.corpus
    epochs = int(np.clip(round(TRAINING_TOKENS / len(corpus.ids)), 1, MAX_EPOCHS))
    run = Word2VecRun(dimensions=DIMENSIONS, window=5, epochs=epochs, seed=seed)
    vectors = train_word2vec(corpus, run).word_vectors
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return np.pad(vectors, ((0, 1), (0, 0)))


class ContextScreen:
    """Scores lemmas of `text` by how much their contexts differ between its groups."""

    def __init__(self, text: ScreenCorpus, seed: int) -> None:
        self.text, self.seed, self.vectors = text, seed, _train_word_vectors(text, seed)
        self.line_bounds = np.append(0, text.corpus.line_ends)
        has_tokens = np.diff(text.document_ends, prepend=0) > 0
        document_counts = np.bincount(text.document_groups, has_tokens)
        self.has_documents = document_counts >= MIN_GROUP_DOCUMENTS

    def _find_groups(self, positions: Integers) -> tuple[Integers, Integers]:
        """Return the group and the document at each of `positions`."""
        documents = self.text.find_documents(positions)
        return self.text.document_groups[documents], documents

    def _sample_positions(self, forms: Sequence[list[int]]) -> list[Integers]:
        """Return token positions for each of `forms`: about its share of MAX_USAGES per group."""
        rates = MAX_USAGES / len(self.text.groups) / self.text.count_occurrences(forms).clip(1)
        rng, samples = np.random.default_rng(self.seed), []
        for positions, lemmas, groups in self.text.iter_occurrences(forms):
            is_sampled = rng.random(len(lemmas)) < rates[lemmas, groups]
            samples.append(np.array([positions[is_sampled], lemmas[is_sampled]]))
        positions, lemmas = np.hstack(samples)
        bounds = np.bincount(lemmas, minlength=len(forms)).cumsum()[:-1]
        return np.split(positions[np.argsort(lemmas, kind="stable")], bounds)

    def _encode_contexts(self, positions: Integers) -> Floats:
        """Return the unit mean vector of the neighbours of each of `positions`, within its line."""
        lines = self.line_bounds.searchsorted(positions, "right")[:, None]
        neighbors = positions[:, None] + np.r_[-RADIUS:0, 1 : RADIUS + 1]
        is_inside = (neighbors >= self.line_bounds[lines - 1]) & (
            neighbors < self.line_bounds[lines]
        )
        ids = self.text.corpus.ids.take(neighbors, mode="clip").clip(0, len(self.vectors) - 1)
        row_starts = np.arange(0, ids.size + 1, 2 * RADIUS)
        shape = len(positions), len(self.vectors)
        sums = (
            csr_array((is_inside.ravel().astype(np.float32), ids.ravel(), row_starts), shape)
            @ self.vectors
        )
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9))

    def _compute_group_shifts(self, samples: Sequence[Integers]) -> Floats:
        """Return each group's mean context, over the same number of usages of each lemma."""
        rng = np.random.default_rng(self.seed)
        count = 200_000 // len(samples) + 1
        positions = np.concatenate([rng.choice(sample, count) for sample in samples if len(sample)])
        contexts, groups = self._encode_contexts(positions), self._find_groups(positions)[0]
        sizes = np.bincount(groups, minlength=len(self.text.groups)).clip(1)
        return np.array([contexts[groups == g].sum(axis=0) / size for g, size in enumerate(sizes)])

    def _score_positions(self, positions: Integers, shifts: Floats) -> float:
        """Return a lower bound of the best contrast's relative distance, or NaN without one."""
        groups, documents = self._find_groups(positions)
        is_compared = np.bincount(groups)[groups] >= MIN_USAGES
        positions, groups, documents = (a[is_compared] for a in (positions, groups, documents))
        sentences = self.text.corpus.sentence_ends.searchsorted(positions, "right") + 1
        units = np.unique(
            np.where(self.has_documents[groups], documents, -sentences), return_inverse=True
        )[1]
        present_groups, labels = np.unique(groups, return_inverse=True)
        if len(present_groups) < 2 or units.max() + 1 < MIN_UNITS:
            return np.nan
        contexts = self._encode_contexts(positions) - shifts[groups]
        contrast = GroupComparison(contexts, labels, units).find_best_contrast()
        # A fixed phrase gives a long mean vector, and would otherwise outrank any change of sense.
        excess = contrast.observed - NOISE_MARGIN * contrast.noise
        squared_norms = max(MIN_VARIANCE, float((contrast.means**2).sum()))
        return float(excess / (squared_norms if excess > 0 else contrast.noise))  # else by pseudo-F

    def score_lemmas(self, forms: Mapping[str, list[int]]) -> dict[str, float]:
        """Return a score for each lemma in `forms`, with its word ids, that two groups have."""
        samples, scores = self._sample_positions(list(forms.values())), {}
        shifts = self._compute_group_shifts(samples)
        with create_progress_bar("Screening", len(forms), "lemmas") as bar:
            for lemma, positions in zip(forms, samples, strict=True):
                scores[lemma] = self._score_positions(positions, shifts)
                bar.update()
        return {lemma: score for lemma, score in scores.items() if not np.isnan(score)}
