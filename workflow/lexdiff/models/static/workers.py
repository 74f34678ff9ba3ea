"""Deterministic training of one model on several threads.

In each synchronised round, every worker trains on one batch. A row that only one worker uses is
updated in place. Each worker updates a private copy of the other rows, and the deltas are then
summed in worker order, so the result does not depend on thread timing.

`used[worker, row]` says whether a worker uses a row in this round, and `row_map[worker, row]` is
the row that it updates instead: the row itself, or its copy.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from threading import Barrier

import numpy as np

from lexdiff.models.static import simd
from lexdiff.models.static.jit import compile_kernel, inline_function
from lexdiff.models.static.sampling import Batch
from lexdiff.models.static.simd import VECTOR_BYTES, get_address
from lexdiff.stats.arrays import Flags, Floats, Integers

MERGE_BLOCK_ROWS = 64  # adjacent rows are merged by the same worker
MAX_MERGE_GAIN = 1.8  # at 2, a merge would only flip the sign of an error, in every round


@compile_kernel
def _mark_used(ids: Integers, used: Flags) -> None:
    for word in ids:
        used[word] = True


@inline_function
def _find_worker(used: Flags, row: int, start: int) -> int:
    """Return the first worker that uses `row`, searching cyclically from `start`."""
    worker = start % len(used)
    while not used[worker, row]:
        worker = worker + 1 if worker + 1 < len(used) else 0
    return worker


@compile_kernel
def _copy_shared_rows(
    matrix: Floats, used: Flags, row_map: Integers, rows: Integers, worker: int, free_row: int
) -> None:
    """Copy those `rows` that another worker also uses to `free_row` onwards, and fill `row_map`."""
    for row in rows:
        row_map[worker, row] = row
        if _find_worker(used, row, worker + 1) != worker:
            for offset in range(0, matrix.strides[0], VECTOR_BYTES):
                value = simd.load(get_address(matrix, row), offset)
                simd.store(get_address(matrix, free_row), offset, value)
            row_map[worker, row], free_row = free_row, free_row + 1


@compile_kernel
def _remap_ids(ids: Integers, row_map: Integers) -> None:
    for index in range(len(ids)):
        ids[index] = row_map[ids[index]]


@compile_kernel
def _merge_copies(
    matrix: Floats, used: Flags, row_map: Integers, rows: Integers, worker: int
) -> None:
    """Add the deltas of all copies to those `rows` that `worker` is responsible for merging.

    Workers correct the same error independently, so the plain sum would overshoot. It is scaled
    by min(1, MAX_MERGE_GAIN * sum(|delta|^2) / |sum(delta)|^2): orthogonal deltas are added
    whole, and any number of equal ones count as MAX_MERGE_GAIN of them.
    """
    copies, delta_sum = np.empty(len(used), np.int64), np.empty((1, matrix.shape[1]), np.float32)
    zero, minus_one = simd.splat(np.float32(0)), simd.splat(np.float32(-1))
    for row in rows:
        # Exactly one of the workers that use a row merges it.
        if (
            row_map[worker, row] == row
            or _find_worker(used, row, row // MERGE_BLOCK_ROWS) != worker
        ):
            continue
        copy_count, original = 0, get_address(matrix, row)
        for other in range(len(used)):
            copies[copy_count] = get_address(matrix, row_map[other, row])
            copy_count += used[other, row]
        sum_of_squares = square_of_sum = zero
        for offset in range(0, matrix.strides[0], VECTOR_BYTES):
            old, total = simd.load(original, offset), zero
            for index in range(copy_count):
                delta = simd.fma(minus_one, old, simd.load(copies[index], offset))
                total = simd.add(total, delta)
                sum_of_squares = simd.fma(delta, delta, sum_of_squares)
            square_of_sum = simd.fma(total, total, square_of_sum)
            simd.store(get_address(delta_sum, 0), offset, total)
        limit = MAX_MERGE_GAIN * simd.sum_lanes(sum_of_squares)
        squared_norm = simd.sum_lanes(square_of_sum)
        scale = simd.splat(np.float32(limit / squared_norm if squared_norm > limit else 1))
        for offset in range(0, matrix.strides[0], VECTOR_BYTES):
            total = simd.load(get_address(delta_sum, 0), offset)
            simd.add_into(original, offset, simd.multiply(scale, total))


class WorkerPool:
    """`worker_count` threads that train `matrices`: the word and the context vectors.

    The rows after the first `vocabulary_size` are divided equally for the workers' copies.
    """

    def __init__(self, worker_count: int, matrices: Sequence[Floats], vocabulary_size: int) -> None:
        self.worker_count, self.matrices = worker_count, matrices
        rows_per_worker = (len(matrices[0]) - vocabulary_size) // worker_count
        self.copy_starts = [vocabulary_size + i * rows_per_worker for i in range(worker_count)]
        self.row_maps = np.zeros((len(matrices), worker_count, vocabulary_size), np.uint32)
        # Double-buffered, so that a worker can mark the next round's rows while others merge.
        self.used = np.zeros((2, *self.row_maps.shape), bool)

    def run_synchronized_steps(
        self, steps: range, draw: Callable[[int], Batch], train: Callable[[int, Batch], None]
    ) -> None:
        """Call `train(step, draw(step))` for each of `steps`, one per worker and round."""
        barrier = Barrier(self.worker_count)

        def run_worker(worker: int) -> None:
            for round_index, first_step in enumerate(steps[:: self.worker_count]):
                used = self.used[round_index % 2]
                used[:, worker] = False
                if (step := first_step + worker) in steps:
                    self._run_round(worker, used, barrier, draw(step), partial(train, step))
                else:  # idle in the last round
                    barrier.wait()
                    barrier.wait()

        with ThreadPoolExecutor(self.worker_count) as pool:
            try:
                futures = [pool.submit(run_worker, worker) for worker in range(self.worker_count)]
                for future in as_completed(futures):
                    future.result()
            finally:
                barrier.abort()  # after an error or Ctrl-C, the other workers would deadlock

    def _run_round(
        self,
        worker: int,
        used: Flags,
        barrier: Barrier,
        batch: Batch,
        train: Callable[[Batch], None],
    ) -> None:
        id_arrays = (batch.words, 0), (batch.targets, 1), (batch.noise, 1)
        for ids, matrix_index in id_arrays:
            _mark_used(ids, used[matrix_index, worker])
        rows = [np.flatnonzero(flags[worker]) for flags in used]
        per_matrix = [*zip(self.matrices, used, self.row_maps, rows, strict=True)]
        barrier.wait()

        for arrays in per_matrix:
            _copy_shared_rows(*arrays, worker, self.copy_starts[worker])
        for ids, matrix_index in id_arrays:
            _remap_ids(ids, self.row_maps[matrix_index, worker])
        train(batch)
        barrier.wait()

        for arrays in per_matrix:
            _merge_copies(*arrays, worker)
