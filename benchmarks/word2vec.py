"""lexdiff's word2vec against gensim's: throughput, thread scaling, FLOP rate and quality."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numba
import numpy as np
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from lexdiff.config.models import Word2VecRun
from lexdiff.models.static import sampling, simd
from lexdiff.models.static.gensim_engine import CorpusLines, create_untrained_model
from lexdiff.models.static.kernels import get_step_shape
from lexdiff.models.static.lexdiff_engine import BATCH_TOKENS, KERNELS
from lexdiff.models.static.llvm import LANES
from lexdiff.models.static.word2vec import train_word2vec
from lexdiff.progress import create_progress_bar
from timing import measure_seconds, print_header, print_row

GENSIM_SAMPLE_TOKENS = 1_000_000  # gensim is timed on evenly spaced lines of about this total


def configure_skipgram(dimensions=100, window=5, **overrides):
    """Return the settings for one epoch of skip-gram, with `overrides`."""
    return Word2VecRun(dimensions=dimensions, window=window, **{"epochs": 1} | overrides)


def configure_cbow(**overrides):
    """Return the settings for one epoch of CBOW, with `overrides`."""
    return configure_skipgram(300, model="cbow", sample=1e-4, **overrides)


def format_run(run):
    """Return the row label for `run`: its model, dimensions and window."""
    return f"{'CBOW' if run.model == 'cbow' else 'Skip-gram'} {run.dimensions}/{run.window}"


def compile_kernels(inputs, run):
    """Train `run` on a small corpus, so that later timings exclude compilation."""
    train_word2vec(inputs.corpus("one file"), run)


def measure_gensim_throughput(corpus, run, sample_path):
    """Return gensim's tokens per second for `run`, on a sample of `corpus` kept in `sample_path`.

    This uses `corpus_file`, gensim's fastest mode. It truncates long lines, so they are split.
    """
    bar = create_progress_bar("Sampling lines", len(corpus.ids), "tokens")
    if not sample_path.exists():
        step = max(1, len(corpus.ids) // GENSIM_SAMPLE_TOKENS)
        lines = islice(CorpusLines(corpus, bar, max_length=500), 0, None, step)
        sample_path.write_text("".join(" ".join(line) + "\n" for line in lines))
    token_count = len(sample_path.read_text().split())
    model = create_untrained_model(corpus, corpus.get_vocabulary_size(run.min_count), run)
    model.syn1neg[:] = 0  # exclude the page faults from the timing
    options = {"corpus_file": str(sample_path), "total_words": token_count, "epochs": 1}
    total_seconds = measure_seconds(model.train, **options)
    # lexdiff's corpus is already ids, so subtract gensim's set-up and reading. That is all that
    # remains if subsampling drops every word.
    model.wv.expandos["sample_int"][:] = 0
    return token_count / (total_seconds - measure_seconds(model.train, **options))


def compare_throughput(inputs, cases):
    """Print a row for each (corpus name, run, note) of `cases`, and return the speed ratios."""
    print_header("Model and input", "lexdiff, M tokens/s", "gensim", "Ratio")
    ratios = []
    for corpus_name, run, note in cases:
        compile_kernels(inputs, run)
        corpus = inputs.corpus(corpus_name)
        throughput = len(corpus.ids) / measure_seconds(train_word2vec, corpus, run)
        baseline = measure_gensim_throughput(corpus, run, inputs.scratch / f"{corpus_name}.lines")
        ratios.append(throughput / baseline)
        label = f"{format_run(run)}, {note}" if note else format_run(run)
        print_row(label, throughput / 1e6, baseline / 1e6, ratios[-1])
    return ratios


def measure_grid(inputs):
    """Compare throughput on a grid of dimensions and windows."""
    runs = [configure_skipgram(width, window) for width in (50, 100, 300) for window in (2, 5, 8)]
    cases = [("Wikipedia", run, "") for run in (*runs, configure_cbow())]
    ratios = compare_throughput(inputs, cases)
    print_row(
        f"Skip-gram, geometric mean; {LANES} lanes", "", "", statistics.geometric_mean(ratios[:-1])
    )


def measure_untuned(inputs):
    """Compare throughput on corpora and settings that the kernels were not tuned for."""
    corpus_names = ("one file", "tweets", "one endless line")
    sizes = (7, 5), (600, 5), (100, 1), (100, 20)  # dimensions and window
    word_count = len(inputs.corpus("a million words").counts)
    cases = [
        *((name, configure_skipgram(), name) for name in corpus_names),
        ("a million words", configure_skipgram(min_count=1), f"{word_count:,} words"),
        *(("Wikipedia", configure_skipgram(*size), "") for size in sizes),
        ("Wikipedia", configure_skipgram(negative=15), "15 negatives"),
        ("tweets", configure_cbow(), "tweets"),
        ("Wikipedia", configure_cbow(negative=15), "15 negatives"),
    ]
    compare_throughput(inputs, cases)


def _train_two_models(corpus, run):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(train_word2vec, [corpus] * 2, [run] * 2))


def measure_threads(inputs):
    """Measure the speed-up of two threads. Two independent models show the machine's limit."""
    print_header("Model", "Two threads against one", "Lowest", "Highest", "Two separate models")
    corpus = inputs.corpus("Wikipedia")
    for run in (configure_skipgram(50, 2), configure_skipgram(), configure_cbow()):
        threaded_run = run.model_copy(update={"threads": 2})
        train_word2vec(corpus, threaded_run)  # compiles the kernels
        calls = (train_word2vec, run), (train_word2vec, threaded_run), (_train_two_models, run)
        seconds = [
            [measure_seconds(train, corpus, settings) for train, settings in calls]
            for _ in range(3)
        ]
        one_thread, two_threads, two_models = np.transpose(seconds)
        speedups, limit = one_thread / two_threads, np.median(2 * one_thread / two_models)
        print_row(format_run(run), np.median(speedups), min(speedups), max(speedups), limit)


@numba.njit
def _run_fma_loop(address, shape, iterations):
    sums, factor = simd.splat_from(address, simd.get_indices(shape)), simd.load(address, 0)
    for _ in range(iterations):
        simd.disable_unrolling()
        sums = simd.fma(factor, factor, sums)
    simd.add_into(address, 0, sums)


def measure_peak_flops(register_count=12, iterations=10**8):
    """Return the FLOP/s of independent fused multiply-adds on `register_count` registers."""
    buffer, shape = np.zeros(64, np.float32), (0,) * register_count
    seconds = min(
        measure_seconds(_run_fma_loop, buffer.ctypes.data, shape, iterations) for _ in range(5)
    )
    return 2 * LANES * register_count * iterations / seconds


def _count_flops(batch, run):
    """Count a score and two updates per input and output, plus CBOW's sums over its windows."""
    if run.model == "cbow":
        input_count = np.sum(batch.stops - batch.starts - 1)
        return ((run.negative + 1) * 6 * len(batch.centres) + 2 * input_count) * run.dimensions
    spans = zip(batch.starts[::2], batch.stops[1::2], strict=False)
    distinct_count = sum(len(set(batch.words[start:stop])) for start, stop in spans)
    return (run.negative + 2) * 6 * run.dimensions * distinct_count


def _draw_batches(corpus, run, tables):
    options = run.window, run.negative, KERNELS[run.model][2], *tables, np.uint64(0)
    return [
        sampling.draw_batch(corpus.ids, corpus.line_ends, start, start + BATCH_TOKENS, *options)
        for start in range(0, 200 * BATCH_TOKENS, BATCH_TOKENS)
    ]


def measure_profile(inputs):
    """Time sampling and the kernel separately, and compare the kernel with the peak FLOP/s."""
    corpus, peak = inputs.corpus("Wikipedia"), measure_peak_flops()
    print_header(
        "Model", "Draws, ns/token", "Kernel, ns/token", f"Share of {peak / 1e9:.0f} GFLOP/s"
    )
    counts = corpus.counts[: corpus.get_vocabulary_size(5)]
    runs = [configure_skipgram(*size) for size in ((50, 2), (100, 5), (300, 2), (300, 8))]
    for run in (*runs, configure_cbow()):
        compile_kernels(inputs, run)
        kernel, stride, _ = KERNELS[run.model]
        shape = get_step_shape(run.negative, run.model == "cbow")
        matrices = [simd.allocate_aligned(len(counts), run.dimensions, stride) for _ in range(2)]
        for matrix in matrices:
            matrix[:] = np.random.default_rng(0).normal(0, 0.01, matrix.shape)
        tables = sampling.compute_thresholds(counts, run.sample), sampling.build_alias_table(counts)
        start_time = time.perf_counter()
        batches = _draw_batches(corpus, run, tables)
        draw_seconds = time.perf_counter() - start_time
        kernel_seconds = sum(
            measure_seconds(kernel, *matrices, batch, run.window, 0.025, shape) for batch in batches
        )
        utilization = sum(_count_flops(batch, run) for batch in batches) / kernel_seconds / peak
        scale = 1e9 / BATCH_TOKENS / len(batches)
        nanoseconds = round(draw_seconds * scale), round(kernel_seconds * scale)
        print_row(format_run(run), *nanoseconds, f"{utilization:.0%}")


def _evaluate_vectors(vectors):
    keyed = KeyedVectors(vectors.word_vectors.shape[1])
    keyed.add_vectors(vectors.words, vectors.word_vectors)
    return (
        keyed.evaluate_word_pairs(datapath("wordsim353.tsv"))[1].statistic,
        keyed.evaluate_word_pairs(datapath("simlex999.txt"))[1].statistic,
        keyed.evaluate_word_analogies(datapath("questions-words.txt"), restrict_vocab=15_000)[0],
    )


def _compare_quality(inputs, runs, variants):
    print_header("Model and engine", "WordSim-353", "SimLex-999", "Analogies")
    corpus = inputs.corpus("Wikipedia")
    for run in runs:
        for name, overrides in variants.items():
            seeded_runs = [run.model_copy(update=overrides | {"seed": seed}) for seed in range(2)]
            scores = [_evaluate_vectors(train_word2vec(corpus, seeded)) for seeded in seeded_runs]
            print_row(f"{format_run(run)}, {name}", *np.mean(scores, axis=0))


def measure_quality(inputs):
    """Compare the engines on word similarity and analogies."""
    runs = configure_skipgram(50, 2), configure_skipgram(300, 8), configure_cbow(epochs=3)
    _compare_quality(inputs, runs, {"lexdiff": {}, "gensim": {"engine": "gensim"}})


def measure_thread_quality(inputs):
    """Compare quality by thread count. Results do not depend on the cores, so two suffice."""
    variants = {f"`threads: {count}`": {"threads": count} for count in (1, 2, 8, 16)}
    _compare_quality(inputs, (configure_skipgram(), configure_cbow(epochs=3)), variants)
