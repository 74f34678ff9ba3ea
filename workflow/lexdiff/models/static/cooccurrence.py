"""GloVe's co-occurrence counts, in bounded memory.

Each chunk of the corpus is counted into a sparse matrix on disk. The matrices are summed one block
of rows at a time, and the cells are assigned at random to buckets that each fit in memory.
"""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from lexdiff.data.corpora.corpus import Corpus
from lexdiff.models.static.jit import compile_kernel
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats, Integers

CELL = np.dtype([("row", np.int32), ("column", np.int32), ("count", np.float32)])
PAIRS_PER_CHUNK = 160_000_000  # tokens times twice the window
CELLS_PER_BUCKET = 12_000_000
CSR_ARRAYS = ("counts", "columns", "starts")


@compile_kernel
def _extract_chunk(
    ids: Integers, line_ends: Integers, start: int, stop: int, vocabulary_size: int, window: int
) -> tuple[Integers, int, int]:
    """Return the in-vocabulary words of `ids[start:stop]`, with `window` more on each side.

    The id `vocabulary_size` separates lines. Also returns the bounds of the chunk in that array.
    """
    line = np.searchsorted(line_ends, start, side="right")
    left, margin = start, 0
    while left > (line_ends[line - 1] if line else 0) and margin < window:
        left -= 1
        margin += ids[left] < vocabulary_size
    words = np.full(2 * (stop - start + window + 1), vocabulary_size, np.int32)
    length = chunk_start = chunk_stop = 1
    for position in range(left, len(ids)):
        if ids[position] < vocabulary_size:
            words[length] = ids[position]
            length += 1
        if position + 1 == line_ends[line]:
            line += 1
            length += 1
        chunk_start = length if position < start else chunk_start
        chunk_stop = length if position < stop else chunk_stop
        if length - chunk_stop >= window:
            break
    return words[: length + 1], chunk_start, chunk_stop


@compile_kernel
def _count_chunk(
    words: Integers, start: int, stop: int, vocabulary_size: int, window: int
) -> tuple[Floats, Integers, Integers]:
    """Return the co-occurrence matrix of `words[start:stop]`, as the CSR_ARRAYS."""
    # A counting sort groups the positions by word, so that rows are built one at a time.
    bounds = np.zeros(vocabulary_size + 3, np.int64)
    for position in range(start, stop):
        bounds[words[position] + 2] += 1
    bounds = bounds.cumsum()
    positions = np.empty(stop - start, np.int32)
    for position in range(start, stop):
        positions[bounds[words[position] + 1]] = position
        bounds[words[position] + 1] += 1

    capacity = 2 * window * len(positions) + 1  # untouched pages take no memory
    counts, columns = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    starts, sums = np.zeros(vocabulary_size + 1, np.int32), np.zeros(vocabulary_size)
    weights = 1 / np.arange(window + 1)
    cell_count = 0
    for row in range(vocabulary_size):
        for position in positions[bounds[row] : bounds[row + 1]]:
            for direction in (-1, 1):
                for distance in range(1, window + 1):
                    column = words[position + direction * distance]
                    if column == vocabulary_size:
                        break
                    columns[cell_count] = column
                    cell_count += sums[column] == 0
                    sums[column] += weights[distance]
        for cell in range(starts[row], cell_count):
            counts[cell], sums[columns[cell]] = sums[columns[cell]], 0
        starts[row + 1] = cell_count
    return counts[:cell_count], columns[:cell_count], starts


def _load_rows(prefix: Path, start: int, stop: int) -> sparse.csr_array:
    """Return rows `start:stop` of the square matrix stored in the files `prefix.*.npy`."""
    counts, columns, starts = (np.load(f"{prefix}.{name}.npy", "r") for name in CSR_ARRAYS)
    cells = slice(starts[start], starts[stop])
    arrays = counts[cells], columns[cells], starts[start : stop + 1] - starts[start]
    return sparse.csr_array(arrays, (stop - start, len(starts) - 1))


def _sum_row_blocks(
    prefixes: list[Path], cells_per_row: Integers
) -> Iterator[tuple[int, sparse.coo_array]]:
    """Yield the first row index and the sum over all chunks, for each block of rows."""
    boundaries = np.flatnonzero(np.diff(cells_per_row.cumsum() // CELLS_PER_BUCKET)) + 1
    for start, stop in pairwise([0, *boundaries.tolist(), len(cells_per_row)]):
        terms = [_load_rows(prefix, start, stop) for prefix in prefixes]
        while len(terms) > 1:  # pairwise, so that no cell is added more than log(n) times
            terms = [*terms[2:], terms[0] + terms[1]]
        yield start, terms[0].tocoo()


def count_cooccurrences(
    corpus: Corpus, vocabulary_size: int, window: int, output_directory: Path
) -> None:
    """Write the counts of `corpus` to `output_directory`, as `*.cells` files of CELL records.

    Each pair of the top `vocabulary_size` words within `window` counts 1 / distance.
    """
    ids, line_ends = corpus.ids, corpus.line_ends
    token_count, chunk_tokens = len(ids), max(1, PAIRS_PER_CHUNK // (2 * window))
    cells_per_row, prefixes = np.zeros(vocabulary_size, np.int64), []
    with (
        tempfile.TemporaryDirectory(dir=output_directory) as temporary_directory,
        create_progress_bar("Counting co-occurrences", 2 * token_count, "tokens") as bar,
    ):
        for start in range(0, token_count, chunk_tokens):
            stop = min(start + chunk_tokens, token_count)
            prefixes.append(Path(temporary_directory, str(start)))
            chunk = _extract_chunk(ids, line_ends, start, stop, vocabulary_size, window)
            matrix = _count_chunk(*chunk, vocabulary_size, window)
            for name, array in zip(CSR_ARRAYS, matrix, strict=True):
                np.save(f"{prefixes[-1]}.{name}.npy", array)
            cells_per_row += np.diff(matrix[2])
            bar.update(stop - start)
            del chunk, matrix  # before the next are allocated

        bucket_count = int(cells_per_row.sum()) // CELLS_PER_BUCKET + 1
        rng = np.random.default_rng(0)
        for start, block in _sum_row_blocks(prefixes, cells_per_row):
            cells = np.empty(block.nnz, CELL)
            cells["row"], cells["column"], cells["count"] = block.row + start, block.col, block.data
            bucket_ids = rng.integers(bucket_count, size=block.nnz, dtype=np.uint16)
            bucket_ends = np.bincount(bucket_ids, minlength=bucket_count).cumsum()
            buckets = np.split(cells.take(bucket_ids.argsort(kind="stable")), bucket_ends[:-1])
            for index, bucket in enumerate(buckets):
                with (output_directory / f"{index:05}.cells").open("ab") as stream:
                    stream.write(bucket.data)
            bar.update(token_count // bucket_count)
