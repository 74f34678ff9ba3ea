"""lexdiff's word2vec engine: initialisation, batch and rate schedule, and checkpoints."""

import math
from itertools import batched

import numpy as np

from lexdiff.config.models import Word2VecRun
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.static.kernels import CBOW_STRIDE, get_step_shape, train_cbow, train_skipgram
from lexdiff.models.static.llvm import LANES
from lexdiff.models.static.sampling import Batch, build_alias_table, compute_thresholds, draw_batch
from lexdiff.models.static.simd import allocate_aligned
from lexdiff.models.static.workers import WorkerPool
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats, require_finite

BATCH_TOKENS = 10_000  # on one thread; the learning rate is constant within a batch, as in gensim
BATCHES_PER_DRAW = 10  # on one thread, drawn while the sampling tables are in the CPU cache
REPORT_INTERVAL_TOKENS = 2_000_000  # per thread, between progress updates, checks and checkpoints
# Threads see each other's updates only between rounds, so T threads run at least T times this many.
# With skip-gram's value, CBOW solves a seventh fewer analogies on eight threads.
MIN_ROUNDS_PER_THREAD = {"skipgram": 64, "cbow": 512}
MIN_ROUND_TOKENS, MAX_ROUND_TOKENS = 1000, 320_000  # per thread
FINAL_RATE = 0.0001
# Each kernel, the multiple that its rows are padded to, and its number of windows per step
KERNELS = {"skipgram": (train_skipgram, LANES, 2), "cbow": (train_cbow, CBOW_STRIDE, 1)}


def plan_thread_batches(token_count: int, run: Word2VecRun) -> tuple[int, int]:
    """Return the thread count, at most `run.threads`, and the batch length for `token_count`."""
    rounds = MIN_ROUNDS_PER_THREAD[run.model]
    threads = min(run.threads, math.isqrt(token_count // (rounds * MIN_ROUND_TOKENS)))
    if threads <= 1:
        return 1, BATCH_TOKENS
    return threads, min(MAX_ROUND_TOKENS, token_count // (rounds * threads**2))


def train_matrices(
    corpus: Corpus, vocabulary_size: int, run: Word2VecRun, label: str, checkpoint: Checkpoint
) -> tuple[Floats, Floats]:
    """Return word and context vectors for the `vocabulary_size` most frequent words of `corpus`.

    Trains with the settings `run` and resumes from `checkpoint`. `label` names the progress bar.
    """
    kernel, stride, step_size = KERNELS[run.model]
    shape = get_step_shape(run.negative, run.model == "cbow")
    token_count = len(corpus.ids)
    threads, batch_tokens = plan_thread_batches(token_count * run.epochs, run)
    # Extra rows for the threads' copies. A batch uses at most its centres and its negatives.
    max_batch_rows = min(vocabulary_size, 2 * batch_tokens + run.negative * (2 * run.window + 1))
    row_count = vocabulary_size + (threads * max_batch_rows if threads > 1 else 0)
    padded = [allocate_aligned(row_count, run.dimensions, stride) for _ in range(2)]
    word_vectors, context_vectors = (rows[:vocabulary_size, : run.dimensions] for rows in padded)
    rng = np.random.default_rng(run.seed)
    for rows in np.array_split(word_vectors, vocabulary_size // 4096 + 1):
        rows[:] = (2 * rng.random(rows.shape, np.float32) - 1) / run.dimensions
    epoch_keys = rng.integers(2**64, size=run.epochs, dtype=np.uint64)

    thresholds = compute_thresholds(corpus.counts[:vocabulary_size], run.sample)
    alias_table = build_alias_table(corpus.counts[:vocabulary_size])
    steps_per_epoch = math.ceil(token_count / batch_tokens)
    step_count = steps_per_epoch * run.epochs

    def draw_step(step: int) -> Batch:
        epoch, batch_index = divmod(step, steps_per_epoch)
        start = batch_index * batch_tokens
        return draw_batch(
            corpus.ids, corpus.line_ends, start, min(start + batch_tokens, token_count),
            run.window, run.negative, step_size, thresholds, alias_table, epoch_keys[epoch],
        )  # fmt: skip

    def train_step(step: int, batch: Batch) -> None:
        epoch, batch_index = divmod(step, steps_per_epoch)
        progress = (epoch + batch_index * batch_tokens / token_count) / run.epochs
        rate = run.alpha - (run.alpha - min(FINAL_RATE, run.alpha)) * progress
        kernel(padded[0], padded[1], batch, run.window, rate, shape)

    state = {"word": word_vectors, "context": context_vectors}
    first_step = checkpoint.restore(state)
    steps_per_report = max(1, REPORT_INTERVAL_TOKENS // batch_tokens) * threads
    pool = WorkerPool(threads, padded, vocabulary_size)
    total_tokens, done_tokens = step_count * batch_tokens, first_step * batch_tokens
    with create_progress_bar(label, total_tokens, "tokens", done_tokens) as bar:
        for start in range(first_step, step_count, steps_per_report):
            steps = range(start, min(start + steps_per_report, step_count))
            if threads > 1:
                pool.run_synchronized_steps(steps, draw_step, train_step)
            else:
                for group in batched(steps, BATCHES_PER_DRAW, strict=False):
                    for step, batch in [(step, draw_step(step)) for step in group]:
                        train_step(step, batch)
            # A non-finite value soon reaches the frequent words, so check all rows only to save.
            require_finite(word_vectors[:100], context_vectors[:100])
            bar.update(len(steps) * batch_tokens)
            if checkpoint.is_due():
                require_finite(word_vectors, context_vectors)
                checkpoint.save(steps.stop, state)
    require_finite(word_vectors, context_vectors)
    return word_vectors, context_vectors
