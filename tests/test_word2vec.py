"""The word2vec kernels against NumPy, the draws against gensim, and threaded training."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from lexdiff import hardware
from lexdiff.config.models import Word2VecRun
from lexdiff.errors import LexdiffError
from lexdiff.models.static import kernels, lexdiff_engine, sampling, simd, workers
from lexdiff.models.static.llvm import LANES
from lexdiff.models.static.word2vec import train_word2vec
from samples import TOPICS, WORDS


def get_outputs(batch, step_size=2):
    """Return a row per window of `batch`: its centre word, then its negatives."""
    steps = np.arange(len(batch.centres)) // step_size
    indices = steps[:, None] + np.arange(batch.negative) * batch.lag
    return np.column_stack([batch.targets, batch.noise[indices]])


def iter_windows(batch, step_size=2):
    return zip(batch.centres, batch.starts, batch.stops, get_outputs(batch, step_size), strict=True)


def list_windows(batch):
    """Return the words, the centre's index among them and the centre word of each window."""
    return [
        (batch.words[start:stop].tolist(), centre - start, outputs[0])
        for centre, start, stop, outputs in iter_windows(batch)
    ]


def train_reference(word_vectors, context_vectors, batch, rate, cbow):
    """Train with NumPy in float64. All gradients of a pass are computed before its updates."""
    pass_size, step_size = len(kernels.get_step_shape(batch.negative, cbow)), 1 if cbow else 2
    for step in batched(iter_windows(batch, step_size), step_size, strict=False):
        for offset in range(0, batch.negative + step_size, pass_size):
            old_words, old_contexts = word_vectors.copy(), context_vectors.copy()
            for centre, start, stop, outputs in step:
                inputs = np.delete(batch.words[start:stop], centre - start)
                indices = np.arange(len(outputs))
                indices = indices[(indices + step_size - 1) // pass_size == offset // pass_size]
                rows, labels = outputs[indices], indices == 0
                hidden = old_words[inputs].mean(0, keepdims=True) if cbow else old_words[inputs]
                scores = hidden @ old_contexts[rows].T
                mask = (abs(scores) < 6) * (labels | (rows != outputs[0]))
                gradient = rate * (labels - 1 / (1 + np.exp(-scores))) * mask
                np.add.at(word_vectors, inputs, gradient @ old_contexts[rows])
                np.add.at(context_vectors, rows, gradient.T @ hidden)


def draw_batch(
    ids, line_ends, window, negative=5, sample=0, start=0, stop=None, word_count=None, step_size=2
):
    counts = np.bincount(ids)[:word_count] + 1
    tables = sampling.compute_thresholds(counts, sample), sampling.build_alias_table(counts)
    arrays = np.asarray(ids, np.uint32), np.asarray(line_ends)
    for array in arrays:
        array.flags.writeable = False  # as in a Corpus, so that Numba reuses the compiled kernel
    sizes = start, stop or len(ids), window, negative, step_size
    return sampling.draw_batch(*arrays, *sizes, *tables, np.uint64(7))


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("negative", [1, 5, 15])
@given(
    width=st.integers(1, 70),
    window=st.integers(1, 12),
    word_count=st.integers(2, 30),
    seed=st.integers(0, 99),
)
def test_kernels_match_numpy(cbow, negative, width, window, word_count, seed):
    """A small vocabulary yields repeated inputs and negatives, and negatives equal to centres."""
    rng = np.random.default_rng(seed)
    kernel, stride, step_size = lexdiff_engine.KERNELS["cbow" if cbow else "skipgram"]
    ids, line_ends = rng.integers(word_count, size=30), [10 + seed % 2, 12, 13, 30]
    batch = draw_batch(ids, line_ends, window, negative, step_size=step_size)
    matrices = [simd.allocate_aligned(word_count, width, stride) for _ in range(2)]
    for matrix in matrices:
        matrix[:, :width] = rng.normal(0, width**-0.25, (word_count, width))
    references = [matrix[:, :width].astype(float) for matrix in matrices]
    train_reference(*references, batch, 0.01, cbow)
    kernel(*matrices, batch, window, 0.01, kernels.get_step_shape(negative, cbow))
    for matrix, expected in zip(matrices, references, strict=True):
        np.testing.assert_allclose(matrix[:, :width], expected, atol=3e-4)
        assert not matrix[:, width:].any()


def test_saturated_scores_cause_no_update():
    matrices = [simd.allocate_aligned(2, 1) for _ in range(2)]
    matrices[0][:, 0], matrices[1][:, 0] = 2.5, -2.5
    kernels.train_skipgram(*matrices, draw_batch([0, 1], [2], 1), 1, 0.1, (0,) * 7)
    assert matrices[0][:, 0].tolist() == [2.5, 2.5]


@given(seed=st.integers(0, 999), length=st.integers(1, 40), window=st.integers(1, 9))
def test_batch_boundaries_do_not_change_windows(seed, length, window):
    rng = np.random.default_rng(seed)
    ids, line_ends = rng.integers(20, size=200), np.unique([*rng.integers(1, 200, 4), 200])
    options = {"sample": 0.02, "word_count": 15, "step_size": 1}
    windows = []
    for start in range(0, 200, length):
        stop = min(start + length, 200)
        batch = draw_batch(ids, line_ends, window, start=start, stop=stop, **options)
        windows += list_windows(batch)
    assert windows == list_windows(draw_batch(ids, line_ends, window, **options))


def test_windows_end_at_line_ends_and_skip_rare_words():
    batch = draw_batch([0, 5, 1, 2, 3, 4], [3, 4, 6], 1, word_count=5)
    expected = [([0, 1], 0), ([0, 1], 1), ([3, 4], 0), ([3, 4], 1)]
    assert [(words, centre) for words, centre, _ in list_windows(batch)] == expected


@given(window=st.integers(1, 9), negative=st.integers(1, 7), step_size=st.integers(1, 2))
def test_negative_is_not_reused_for_the_same_token(window, negative, step_size):
    """With 100,000 equally likely words, random collisions are rare."""
    batch = draw_batch(
        np.arange(100_000), [100_000], window, negative, stop=200, step_size=step_size
    )
    pairs = [
        (position, word)
        for step in batched(iter_windows(batch, step_size), step_size, strict=True)
        for position in range(step[0][1], step[-1][2])
        for word in step[0][3][1:]
    ]
    assert len(set(pairs)) > 0.99 * len(pairs)


def test_draws_match_gensim_distributions():
    ids = np.minimum(np.random.default_rng(0).zipf(1.6, 400_000), 12) - 1
    model = Word2Vec(sample=0.02, min_count=1)
    model.build_vocab_from_freq(
        {str(word): int(count) for word, count in enumerate(np.bincount(ids))}
    )
    order = [model.wv.key_to_index[str(word)] for word in range(12)]
    batch = draw_batch(ids, [len(ids)], 4, sample=0.02)
    np.testing.assert_allclose(
        np.bincount(batch.words) / np.bincount(ids),
        model.wv.expandos["sample_int"][order] / 2**32,
        atol=0.01,
    )
    negatives = get_outputs(batch)[:, 1:].ravel()
    np.testing.assert_allclose(
        np.bincount(negatives) / len(negatives),
        np.diff([0, *model.cum_table])[order] / 2**31,
        atol=0.003,
    )
    np.testing.assert_allclose(
        np.bincount(batch.stops - batch.centres)[2:] / len(batch.centres), 0.25, atol=0.005
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "cbow"},
        {"engine": "gensim"},
        {"threads": 2, "epochs": 20},
        {"threads": 16},
    ],
)
def test_nearest_neighbours_share_topic(corpus, options):
    vectors = train_word2vec(corpus, Word2VecRun(dimensions=20, sample=0, **options))
    rows = vectors.find_rows(WORDS)
    words, contexts = vectors.word_vectors[rows], vectors.context_vectors[rows]
    topics = np.arange(len(WORDS)) // len(TOPICS[0])
    for scores in (words @ words.T, words @ contexts.T):
        np.fill_diagonal(scores, -np.inf)
        assert (topics[scores.argmax(axis=1)] == topics).all()


@pytest.mark.parametrize("seed", range(3))
def test_threads_do_not_diverge_when_all_share_every_row(corpus, seed):
    """With so few words, an unscaled sum of deltas would."""
    runs = (Word2VecRun(dimensions=20, sample=0, epochs=200, threads=n, seed=seed) for n in (1, 8))
    single, threaded = (np.linalg.norm(train_word2vec(corpus, run).word_vectors) for run in runs)
    assert threaded < 1.5 * single


@given(busy_count=st.integers(2, 5), idle_count=st.integers(0, 2), seed=st.integers(0, 99))
def test_round_equals_scaled_sum_of_independent_deltas(busy_count, idle_count, seed):
    rng, word_count, worker_count = np.random.default_rng(seed), 300, busy_count + idle_count
    shape = kernels.get_step_shape(5, False)
    texts = rng.permuted(np.minimum(rng.zipf(1.2, (busy_count, 40)), word_count) - 1, axis=1)
    matrices = [simd.allocate_aligned(word_count * (1 + worker_count), LANES) for _ in range(2)]
    for matrix in matrices:
        matrix[:word_count] = rng.normal(0, 0.3, (word_count, LANES))
    initial = np.array([matrix[:word_count] for matrix in matrices])
    trained = np.array([initial] * busy_count)
    for text, copies in zip(texts, trained, strict=True):
        kernels.train_skipgram(*copies, draw_batch(text, [40], 2), 2, 0.1, shape)
    total, squares = (trained - initial).sum(0), ((trained - initial) ** 2).sum((0, 3))
    scale = np.minimum(1, 1.8 * squares / ((total**2).sum(2) + 1e-30))[..., None]

    workers.WorkerPool(worker_count, matrices, word_count).run_synchronized_steps(
        range(busy_count),
        lambda step: draw_batch(texts[step], [40], 2),
        lambda _, batch: kernels.train_skipgram(*matrices, batch, 2, 0.1, shape),
    )
    actual = [matrix[:word_count] for matrix in matrices]
    np.testing.assert_allclose(actual, initial + scale * total, atol=1e-5)


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("threads", [1, 2, 8])
def test_output_depends_on_seed_and_not_on_thread_timing(corpus, model, threads, monkeypatch):
    # With the default limits, this small corpus would be trained on one thread.
    monkeypatch.setattr(lexdiff_engine, "MIN_ROUND_TOKENS", 10)
    monkeypatch.setitem(lexdiff_engine.MIN_ROUNDS_PER_THREAD, model, 8)

    def train_with_seed(seed):
        run = Word2VecRun(model=model, dimensions=7, seed=seed, threads=threads)
        return train_word2vec(corpus, run)

    baseline, reseeded = train_with_seed(0), train_with_seed(1)
    rng = np.random.default_rng(0)

    class JitteredBarrier(threading.Barrier):
        def wait(self):
            super().wait()
            time.sleep(rng.choice([0, 0.002]))

    monkeypatch.setattr(workers, "Barrier", JitteredBarrier)
    jittered = train_with_seed(0)
    for side in ("word", "context"):
        expected = baseline.get_matrix(side).tobytes()
        assert jittered.get_matrix(side).tobytes() == expected
        assert reseeded.get_matrix(side).tobytes() != expected


def test_worker_error_stops_other_workers():
    def fail_step(step, _):
        if step == 2:
            raise MemoryError

    matrices = [simd.allocate_aligned(40, LANES) for _ in range(2)]
    with pytest.raises(MemoryError):
        workers.WorkerPool(3, matrices, 10).run_synchronized_steps(
            range(9), lambda _: draw_batch([1, 2, 3], [3], 2, word_count=10), fail_step
        )


def test_non_finite_value_stops_training(corpus):
    with pytest.raises(LexdiffError, match="diverged"):
        train_word2vec(corpus, Word2VecRun(alpha=1e39))


def test_model_over_memory_limit_is_rejected(corpus, monkeypatch):
    monkeypatch.setattr(hardware, "get_memory_limit", lambda: 1000)
    with pytest.raises(LexdiffError, match=r"needs .* Raise min_count or lower dimensions"):
        train_word2vec(corpus, Word2VecRun())


@pytest.mark.slow
@pytest.mark.extended
def test_concurrent_jobs_for_different_cpus_share_numba_cache(corpus, tmp_path):
    program = """if True:
        import pathlib, sys
        from lexdiff.data.corpora.corpus import Corpus
        from lexdiff.models.static.word2vec import train_word2vec
        from lexdiff.config.models import Word2VecRun
        run = Word2VecRun(dimensions=20, epochs=1, negative=int(sys.argv[2]))
        print(abs(train_word2vec(Corpus(pathlib.Path(sys.argv[1])), run).word_vectors).sum())
    """

    def run_program(case):
        negative, variables = case
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | variables
        command = [sys.executable, "-c", program, corpus.directory, negative]
        return float(subprocess.check_output(command, env=environment))

    cases = [("2", {}), ("3", {}), ("2", {"NUMBA_CPU_NAME": "generic"})]
    with ThreadPoolExecutor(3) as pool:
        compiled, cached = list(pool.map(run_program, cases)), list(pool.map(run_program, cases))
    assert compiled == cached
    assert compiled[0] == pytest.approx(compiled[2], rel=1e-4)
    assert compiled[0] != pytest.approx(compiled[1], rel=1e-4)
    assert list(tmp_path.rglob("kernels.train_skipgram*.nbc"))


def test_missing_gensim_error_names_pip_and_conda(corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(LexdiffError, match=r"pip install git\+\S+gensim@4.4.0.*conda-forge gensim"):
        train_word2vec(corpus, Word2VecRun(engine="gensim"))
