"""word2vec's gradient steps, with negative sampling.

As in gensim, a window's words are looked up in the word vectors (the inputs), and its centre
and negatives in the context vectors (the outputs). Unlike gensim, all inputs of a step share
the negatives, and all its gradients are computed before any update. That turns a step into three
small matrix products whose operands stay in registers. A step is one window for CBOW. For skip-gram
it is two adjacent ones, which have nearly the same inputs.

`shape` is a tuple with one item per output of a pass. Only its length matters: Numba compiles it
into the loops. `np.uint64` on an index removes Numba's check for negative indices.
"""

import math
from typing import NamedTuple

import numpy as np

from lexdiff.models.static import simd
from lexdiff.models.static.jit import compile_kernel, inline_function
from lexdiff.models.static.llvm import LANES
from lexdiff.models.static.sampling import Batch
from lexdiff.models.static.simd import VECTOR_BYTES, get_address
from lexdiff.stats.arrays import Floats, Integers

MAX_SCORE = 6.0  # gensim skips the update if |score| reaches this
MAX_SKIPGRAM_OUTPUTS = 7  # per pass; more would spill registers, so a step takes several passes
CBOW_STRIDE = 2 * LANES  # two vectors at a time halve the overhead of the short loops over inputs
PREFETCH_DISTANCE = 4  # in windows
Shape = tuple[int, ...]
Addresses = tuple[int, ...]
f32 = np.float32
_LABELS_MINUS_HALF = np.array([0.5] * 2 + [-0.5] * LANES, f32)


class StepBuffers(NamedTuple):
    """Scratch arrays for a step. Index 0 or 1 of a last axis stands for one of its two windows."""

    shape: Shape
    outputs: Integers  # their addresses
    rates: Floats  # for each window, the learning rate of each output
    inputs: Integers  # their addresses
    weights: Floats  # for each input, its number of occurrences in each window
    gradients: Floats  # for each input and output


def get_step_shape(negative: int, is_cbow: bool) -> Shape:
    """Return the `shape` that divides the centres and `negative` negatives evenly among passes."""
    if is_cbow:
        return (0,) * (negative + 1)
    return (0,) * math.ceil((negative + 2) / math.ceil((negative + 2) / MAX_SKIPGRAM_OUTPUTS))


@compile_kernel
def _allocate_buffers(window: int, shape: Shape) -> StepBuffers:
    row_count, width = 4 * window + 3, _pad_length(shape)
    return StepBuffers(
        shape,
        np.zeros(len(shape), np.int64),
        np.zeros((2, width), f32),
        np.zeros(row_count, np.int64),
        np.zeros((row_count, 2), f32),
        np.zeros((row_count, width), f32),
    )


@inline_function
def _pad_length(shape: Shape) -> int:
    """Return `len(shape)` rounded up to a multiple of LANES."""
    return -(-len(shape) // LANES) * LANES


@inline_function
def _convert_to_gradients(step: StepBuffers, row_count: int, centre_count: int) -> None:
    """Replace each score x in `step.gradients[:row_count]` by `rate * (label - sigmoid(x))`.

    A row's rate is its weights times `step.rates`. The first `centre_count` outputs have label 1.
    sigmoid(x) - 1/2 is a Padé approximant, whose error is below 3e-4 for |x| < MAX_SCORE.
    """
    splat, fma = simd.splat, simd.fma
    for offset in range(0, 4 * _pad_length(step.shape), VECTOR_BYTES):
        rates = simd.load((get_address(step.rates, 0), get_address(step.rates, 1)), offset)
        label_index = 2 if offset else 2 - centre_count
        label_minus_half = simd.load(get_address(_LABELS_MINUS_HALF, label_index), 0)
        for row in range(row_count):
            simd.disable_unrolling()
            score = simd.load(get_address(step.gradients, row), offset)
            square = simd.multiply(score, score)
            odd = fma(fma(square, splat(f32(-1)), splat(f32(-420))), square, splat(f32(-15120)))
            even = fma(fma(square, splat(f32(60)), splat(f32(6720))), square, splat(f32(60480)))
            numerator = fma(label_minus_half, even, simd.multiply(odd, score))
            error = simd.divide_masked(numerator, even, square, splat(f32(MAX_SCORE**2)))
            counts = simd.splat_from(get_address(step.weights, row), (0, 1))
            rate = fma(counts[0], rates[0], simd.multiply(counts[1], rates[1]))
            simd.store(get_address(step.gradients, row), offset, simd.multiply(error, rate))


@inline_function
def _gather_outputs(
    vectors: Floats,
    batch: Batch,
    first: int,
    step_size: int,
    first_output: int,
    rate: float,
    step: StepBuffers,
) -> Addresses:
    """Return the addresses of a pass's outputs, for `step_size` windows from `first` on.

    The first `step_size` outputs are the centres, and the others are negatives. `step.rates` is 0
    for the padding of a last pass, and for a second window that the batch lacks.
    """
    last = min(first + step_size, len(batch.centres)) - 1
    targets = batch.targets[np.uint64(first)], batch.targets[np.uint64(last)]
    rates = f32(rate), f32(rate) * f32(last > first)
    for slot in range(len(step.shape)):
        output = first_output + slot
        negative = output - step_size
        noise_index = first // step_size + max(0, min(negative, batch.negative - 1)) * batch.lag
        word = batch.noise[np.uint64(noise_index)]
        word = word if negative >= 0 else targets[1] if output else targets[0]
        step.outputs[slot] = get_address(vectors, word)
        is_negative = (negative >= 0) & (negative < batch.negative)
        for side in range(step_size):
            # A negative that equals the centre word is skipped, not redrawn.
            is_used = (output == side) | (is_negative & (word != targets[side]))
            step.rates[side, slot] = rates[side] * f32(is_used)
    rows: Addresses = simd.load_address(get_address(step.outputs, 0), simd.get_indices(step.shape))
    return rows


@inline_function
def _gather_inputs(vectors: Floats, batch: Batch, first: int, step: StepBuffers) -> int:
    """Fill the distinct inputs of the windows `first` and `first + 1`, and return their number."""
    second = min(first + 1, len(batch.centres) - 1)
    first_stop, second_start = batch.stops[first], batch.starts[second]
    first_centre, second_centre = batch.centres[first], batch.centres[second]
    gap, input_count = max(0, second_start - first_stop), 0  # lines of one word lie in the gap
    for index in range(batch.starts[first], batch.stops[second] - gap):
        position = index + gap * (index >= first_stop)
        address = get_address(vectors, batch.words[np.uint64(position)])
        # The new entry is also the sentinel of the linear search.
        slot = np.uint64(input_count)
        step.inputs[slot], step.weights[slot, 0], step.weights[slot, 1] = address, 0, 0
        slot = np.uint64(0)
        while step.inputs[slot] != address:
            slot += np.uint64(1)
        step.weights[slot, 0] += f32((position < first_stop) & (position != first_centre))
        step.weights[slot, 1] += f32((position >= second_start) & (position != second_centre))
        input_count += int(slot) == input_count
    return input_count


@inline_function
def _get_prefetch_rows(
    word_vectors: Floats,
    context_vectors: Floats,
    batch: Batch,
    index: int,
    step_size: int,
    window: int,
) -> Addresses:
    """Return the addresses of the centre, input and negative that are new in a later window."""
    later = min(index + PREFETCH_DISTANCE, len(batch.centres) - 1)
    negative = batch.noise[np.uint64(later // step_size + (batch.negative - 1) * batch.lag)]
    position = min(batch.centres[np.uint64(later)] + window, len(batch.words) - 1)
    return (
        get_address(context_vectors, batch.targets[np.uint64(later)]),
        get_address(word_vectors, batch.words[np.uint64(position)]),
        get_address(context_vectors, negative),
    )


@compile_kernel
def train_skipgram(
    word_vectors: Floats,
    context_vectors: Floats,
    batch: Batch,
    window: int,
    rate: float,
    shape: Shape,
) -> None:
    """Update both matrices in place with skip-gram on `batch`, at the learning rate `rate`.

    `window` is the maximum radius. Rows must be padded to a multiple of LANES.
    """
    row_bytes, step = word_vectors.strides[0], _allocate_buffers(window, shape)
    first = first_output = input_count = 0
    while first < len(batch.centres):
        if first_output == 0:
            input_count = _gather_inputs(word_vectors, batch, first, step)
        outputs = _gather_outputs(context_vectors, batch, first, 2, first_output, rate, step)

        # Score two inputs at a time: with five negatives, fourteen sums fill AVX2's registers.
        for row in range(0, input_count, 2):
            next_row = np.uint64(min(row + 1, input_count - 1))
            input_pair = step.inputs[np.uint64(row)], step.inputs[next_row]
            sums = simd.zeros(shape), simd.zeros(shape)
            for offset in range(0, row_bytes, VECTOR_BYTES):
                simd.disable_unrolling()
                sums = simd.fma_pair(outputs, offset, simd.load(input_pair, offset), sums)
            simd.store_sums(get_address(step.gradients, row), sums[0])
            simd.store_sums(get_address(step.gradients, row + 1), sums[1])
        _convert_to_gradients(step, input_count, 0 if first_output else 2)

        # One slice of every output stays in registers during the loop over inputs.
        prefetch_rows = _get_prefetch_rows(word_vectors, context_vectors, batch, first, 2, window)
        next_rows = _get_prefetch_rows(word_vectors, context_vectors, batch, first + 1, 2, window)
        for offset in range(0, row_bytes, VECTOR_BYTES):
            simd.prefetch(prefetch_rows, offset)
            simd.prefetch((next_rows[0], next_rows[1]), offset)  # the negative is the same
            values, updates = simd.load(outputs, offset), simd.zeros(shape)
            for row in range(input_count):
                simd.disable_unrolling()
                address = step.inputs[np.uint64(row)]
                old, gradient_row = simd.load(address, offset), get_address(step.gradients, row)
                new, updates = simd.fma_two_way(gradient_row, values, old, old, updates)
                simd.store(address, offset, new)
            simd.add_into(outputs, offset, updates)
        first_output += len(shape)
        if first_output >= batch.negative + 2:
            first, first_output = first + 2, 0


@compile_kernel
def train_cbow(
    word_vectors: Floats,
    context_vectors: Floats,
    batch: Batch,
    window: int,
    rate: float,
    shape: Shape,
) -> None:
    """Update both matrices in place with CBOW on `batch`, at the learning rate `rate`.

    `window` is the maximum radius. Rows must be padded to a multiple of CBOW_STRIDE.
    """
    row_bytes, step = word_vectors.strides[0], _allocate_buffers(window, shape)
    step.weights[0, 0] = 1  # the only row of scores is that of the inputs' mean
    mean = np.zeros((1, word_vectors.shape[1]), f32)
    for centre in range(len(batch.centres)):
        input_count = batch.stops[centre] - batch.starts[centre] - 1
        for row in range(input_count):
            position = batch.starts[centre] + row
            word = batch.words[position + (position >= batch.centres[centre])]
            step.inputs[row] = get_address(word_vectors, word)
        outputs = _gather_outputs(context_vectors, batch, centre, 1, 0, rate, step)
        prefetch_rows = _get_prefetch_rows(word_vectors, context_vectors, batch, centre, 1, window)

        reciprocal, scores = simd.splat(f32(1) / f32(input_count)), simd.zeros(shape)
        for offset in range(0, row_bytes, 2 * VECTOR_BYTES):
            offsets = offset, offset + VECTOR_BYTES
            simd.prefetch(prefetch_rows[0], offsets)
            simd.prefetch(prefetch_rows[2], offsets)
            hidden = simd.zeros(offsets)
            for row in range(input_count):
                simd.disable_unrolling()
                hidden = simd.add(simd.load(step.inputs[np.uint64(row)], offsets), hidden)
            hidden = simd.multiply(hidden, reciprocal)
            simd.store(get_address(mean, 0), offsets, hidden)
            scores = simd.fma(hidden[0], simd.load(outputs, offsets[0]), scores)
            scores = simd.fma(hidden[1], simd.load(outputs, offsets[1]), scores)
        simd.store_sums(get_address(step.gradients, 0), scores)
        _convert_to_gradients(step, 1, 1)

        factors = simd.splat_from(get_address(step.gradients, 0), simd.get_indices(shape))
        for offset in range(0, row_bytes, 2 * VECTOR_BYTES):
            offsets = offset, offset + VECTOR_BYTES
            simd.prefetch(prefetch_rows[1], offsets)
            hidden = simd.load(get_address(mean, 0), offsets)
            update = simd.dot(factors, outputs, offsets)
            simd.add_into(outputs, offsets[0], simd.multiply(factors, hidden[0]))
            simd.add_into(outputs, offsets[1], simd.multiply(factors, hidden[1]))
            # As in gensim, each input gets the whole update, not divided by `input_count`.
            for row in range(input_count):
                simd.disable_unrolling()
                simd.add_into(step.inputs[np.uint64(row)], offsets, update)
