"""GloVe's co-occurrence counts and AdaGrad steps against plain reference code."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexdiff.config.models import GloveTraining
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.static import cooccurrence, glove, simd
from lexdiff.models.static.cooccurrence import CELL, count_cooccurrences
from samples import WORDS


@pytest.mark.parametrize(("chunk_pairs", "bucket_cells"), [(10**6, 10**6), (6, 40), (200, 90)])
def test_counts_match_reference_loops(
    make_corpus, tmp_path, monkeypatch, chunk_pairs, bucket_cells
):
    monkeypatch.setattr(cooccurrence, "PAIRS_PER_CHUNK", chunk_pairs)
    monkeypatch.setattr(cooccurrence, "CELLS_PER_BUCKET", bucket_cells)
    rng = np.random.default_rng(0)
    lines = (" ".join(rng.choice(WORDS[:14], length)) for length in (1, 90, 2, 1, 1, 30, 5))
    corpus = make_corpus("\n".join(lines))
    expected = np.zeros((9, 9))
    for line in np.split(corpus.ids, corpus.line_ends):
        known = line[line < 9]
        for i, j in np.ndindex(len(known), len(known)):
            expected[known[i], known[j]] += 1 / abs(i - j) if 0 < abs(i - j) <= 3 else 0
    count_cooccurrences(corpus, 9, 3, tmp_path)
    cells = np.concatenate([np.fromfile(path, CELL) for path in tmp_path.glob("*.cells")])
    assert len(cells) == np.count_nonzero(expected)
    np.testing.assert_allclose(cells["count"], expected[cells["row"], cells["column"]], rtol=1e-5)


@given(width=st.integers(1, 40), seed=st.integers(0, 99), scale=st.sampled_from([0.3, 6]))
def test_steps_match_published_adagrad(width, seed, scale):
    rng = np.random.default_rng(seed)
    cells = np.array([(*rng.integers(3, size=2), rng.uniform(0.1, 30)) for _ in range(6)], CELL)
    vectors, squares = simd.allocate_aligned(6, width), simd.allocate_aligned(6, width) + 1
    biases = np.ones((6, 2), np.float32)
    vectors[:, :width] = rng.normal(0, scale, (6, width))
    expected_vectors, vector_squares = vectors.astype(float), squares.astype(float)
    expected_biases, bias_squares = biases.T.astype(float)
    for row, column, count in cells:
        rows = [row, 3 + column]
        product = expected_vectors[row] @ expected_vectors[3 + column]
        error = min(1, count / 10) ** 0.75 * (product + expected_biases[rows].sum() - np.log(count))
        steps = 0.05 * np.clip(error * expected_vectors[rows[::-1]], -100, 100)
        expected_vectors[rows] -= steps / np.sqrt(vector_squares[rows])
        vector_squares[rows] += steps**2
        expected_biases[rows] -= error / np.sqrt(bias_squares[rows])
        bias_squares[rows] += error**2
    glove.train_cells(vectors, squares, biases, cells, 10.0, np.float32(0.05))
    np.testing.assert_allclose(vectors, expected_vectors, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(biases[:, 0], expected_biases, rtol=1e-3, atol=1e-3)


def test_training_reduces_loss(corpus, tmp_path):
    count_cooccurrences(corpus, corpus.get_vocabulary_size(5), 5, tmp_path)
    settings = GloveTraining(dimensions=10, min_count=5, epochs=40)
    vectors = glove.train_glove(corpus, tmp_path, settings, 0, Checkpoint())
    assert vectors.metadata["loss_by_epoch"][-1] < vectors.metadata["loss_by_epoch"][0] / 10
    assert vectors.context_vectors is None
