"""GloVe training, with the objective and the AdaGrad variant of Stanford's implementation."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexdiff.config.models import GloveTraining
from lexdiff.data.corpora.corpus import NO_TRAINING_DATA_MESSAGE, Corpus
from lexdiff.errors import LexdiffError
from lexdiff.hardware import require_memory
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.static import simd
from lexdiff.models.static.cooccurrence import CELL
from lexdiff.models.static.jit import compile_kernel
from lexdiff.models.static.sampling import draw_bits
from lexdiff.models.static.simd import VECTOR_BYTES, get_address
from lexdiff.models.static.vectors import Vectors
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats, require_finite

WEIGHT_EXPONENT = 0.75
MAX_GRADIENT = np.float32(100)


@compile_kernel
def _shuffle_cells(cells: NDArray[Any], key: np.uint64) -> None:
    """Shuffle `cells` in place (Fisher-Yates), seeded with `key`."""
    fields = cells.view(np.int32).reshape(-1, 3)
    for index in range(len(fields) - 1, 0, -1):
        other = draw_bits(key, index) % np.uint64(index + 1)
        for field in range(3):
            fields[index, field], fields[other, field] = fields[other, field], fields[index, field]


@compile_kernel
def train_cells(
    vectors: Floats,
    squares: Floats,
    biases: Floats,
    cells: NDArray[Any],
    x_max: float,
    rate: np.float32,
) -> float:
    """Take one AdaGrad step at `rate` for each of `cells`, and return the summed loss.

    `vectors` holds the word rows, then the context rows, and `squares` their sums of squared
    gradients. `biases` has a column for the bias and one for its sum of squared gradients.
    """
    vocabulary_size, row_bytes, loss = len(vectors) // 2, vectors.strides[0], 0.0
    for index in range(len(cells)):
        cell, later_cell = cells[index], cells[min(index + 2, len(cells) - 1)]
        i, j = cell["row"], vocabulary_size + cell["column"]
        rows = get_address(vectors, i), get_address(vectors, j)
        later_i, later_j = later_cell["row"], vocabulary_size + later_cell["column"]
        prefetch_rows = (
            get_address(vectors, later_i), get_address(vectors, later_j),
            get_address(squares, later_i), get_address(squares, later_j),
        )  # fmt: skip
        products = simd.zeros(0)
        for offset in range(0, row_bytes, VECTOR_BYTES):
            products = simd.fma(simd.load(rows[0], offset), simd.load(rows[1], offset), products)
        residual = simd.sum_lanes(products) + biases[i, 0] + biases[j, 0] - np.log(cell["count"])
        error = np.float32(residual * min(1, cell["count"] / x_max) ** WEIGHT_EXPONENT)
        loss += 0.5 * error * residual

        factor, square_rows = simd.splat(error), (get_address(squares, i), get_address(squares, j))
        for offset in range(0, row_bytes, VECTOR_BYTES):
            simd.disable_unrolling()
            simd.prefetch(prefetch_rows, offset)
            values, sums = simd.load(rows, offset), simd.load(square_rows, offset)
            gradients = simd.multiply(factor, (values[1], values[0]))
            steps = simd.multiply(simd.clip(gradients, simd.splat(MAX_GRADIENT)), simd.splat(-rate))
            simd.add_into(rows, offset, simd.divide_by_sqrt(steps, sums))
            simd.store(square_rows, offset, simd.fma(steps, steps, sums))
        for row in (np.int64(i), np.int64(j)):
            biases[row, 0] -= error / np.sqrt(biases[row, 1])
            biases[row, 1] += error * error
    return loss


def train_glove(
    corpus: Corpus, cell_directory: Path, settings: GloveTraining, seed: int, checkpoint: Checkpoint
) -> Vectors:
    """Train GloVe on the counts of `corpus` in `cell_directory`, resuming from `checkpoint`.

    As published, the result is the sum of word and context vectors, with no context matrix.
    """
    word_count, width = corpus.get_vocabulary_size(settings.min_count), settings.dimensions
    label = f"GloVe D={width} W={settings.window} on {corpus.metadata['name']}"
    required_bytes = word_count * settings.bytes_per_word
    advice = "Raise min_count or lower dimensions."
    require_memory(f"{label} ({word_count:,} words)", required_bytes, advice)
    rng = np.random.default_rng(seed)
    vectors, squares = (simd.allocate_aligned(2 * word_count, width) for _ in range(2))
    squares[:] = 1
    for rows in np.array_split(vectors[:, :width], word_count // 4096 + 1):
        rows[:] = (rng.random(rows.shape, np.float32) - 0.5) / width
    biases = np.ones((2 * word_count, 2), np.float32)
    biases[:, 0] = (rng.random(2 * word_count) - 0.5) / width
    buckets = sorted(cell_directory.glob("*.cells"))
    shuffle_keys = rng.integers(2**64, size=settings.epochs * len(buckets), dtype=np.uint64)
    losses, rate = np.zeros(settings.epochs), np.float32(settings.rate)

    state = {
        "vectors": vectors[:, :width],
        "squares": squares[:, :width],
        "biases": biases,
        "losses": losses,
    }
    first_step = checkpoint.restore(state)
    cell_count = sum(path.stat().st_size for path in buckets) // CELL.itemsize
    if not cell_count:
        raise LexdiffError(f"{corpus.metadata['name']}: {NO_TRAINING_DATA_MESSAGE}")
    done_cells = first_step * cell_count // len(buckets)
    with create_progress_bar(label, cell_count * settings.epochs, "cells", done_cells) as bar:
        for step in range(first_step, len(shuffle_keys)):
            epoch, bucket_index = divmod(step, len(buckets))
            cells = np.fromfile(buckets[bucket_index], CELL)
            _shuffle_cells(cells, shuffle_keys[step])
            loss = train_cells(vectors, squares, biases, cells, settings.x_max, rate)
            losses[epoch] += loss / cell_count
            require_finite(losses, vectors)
            bar.update(len(cells))
            if checkpoint.is_due():
                checkpoint.save(step + 1, state)
    metadata = {
        "description": f"{label} ({len(corpus.ids):,} tokens)",
        "corpus": corpus.metadata,
        "settings": settings.model_dump() | {"seed": seed},
        "loss_by_epoch": losses.tolist(),
    }
    summed = vectors[:word_count, :width] + vectors[word_count:, :width]
    return Vectors(corpus.words[:word_count], summed, None, corpus.tokenizer, metadata)
