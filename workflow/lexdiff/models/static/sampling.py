"""word2vec's random draws: subsampling, window radii and negatives.

Every draw is a hash of the epoch key and a corpus position: the token's, or for negatives the
batch's. There is therefore no RNG state to checkpoint.
"""

from typing import NamedTuple

import numpy as np

from lexdiff.models.static.jit import compile_kernel, inline_function
from lexdiff.stats.arrays import Floats, Integers

NEGATIVE_EXPONENT = 0.75
_HALF_BITS, _LOW_MASK = np.uint64(32), np.uint64(0xFFFFFFFF)


class Batch(NamedTuple):
    """Training windows. Window i is `words[starts[i]:stops[i]]`, centred on `words[centres[i]]`.

    The consecutive windows of step k share a radius and `negative` negatives: `noise[k]`,
    `noise[k + lag]` and so on. Only the last is new, so the others' vectors are in the CPU cache.
    """

    words: Integers
    centres: Integers
    starts: Integers
    stops: Integers
    targets: Integers  # the word id of each centre
    noise: Integers
    negative: int
    lag: int


def compute_thresholds(counts: Integers, sample: float) -> Integers:
    """Return the subsampling threshold for each of the word `counts`, then 0 for rare words.

    A token is kept if a 32-bit draw is below its threshold. `sample=0` disables subsampling.
    """
    ratios = sample * counts.sum() / counts if sample else np.ones(len(counts))
    probabilities = np.append(np.minimum(1, np.sqrt(ratios) + ratios), 0)
    return np.array(np.minimum(probabilities * 2**32, 2**32 - 1), np.uint32)


def build_alias_table(counts: Integers) -> Integers:
    """Return Walker's alias table for drawing negatives by `counts ** NEGATIVE_EXPONENT`.

    Row w yields w if a 32-bit draw is below column 0, else the word in column 1.
    """
    weights = counts.astype(np.float64) ** NEGATIVE_EXPONENT
    masses = weights * (len(weights) / weights.sum())
    table = np.zeros((len(masses), 2), np.uint32)
    table[:, 1] = np.arange(len(masses))
    _fill_aliases(table, masses, np.flatnonzero(masses < 1), np.flatnonzero(masses >= 1))
    return table


@compile_kernel
def _fill_aliases(table: Integers, masses: Floats, small: Integers, large: Integers) -> None:
    last_small, last_large = len(small) - 1, len(large) - 1
    while last_small >= 0 and last_large >= 0:
        word, alias = small[last_small], large[last_large]
        table[word, 0], table[word, 1] = masses[word] * 2.0**32, alias
        masses[alias] -= 1 - masses[word]
        if masses[alias] < 1:
            small[last_small], last_large = alias, last_large - 1
        else:
            last_small -= 1


@inline_function
def draw_bits(key: np.uint64, index: int) -> np.uint64:
    """Return item `index` of the SplitMix64 sequence seeded with `key`."""
    bits = key + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_function
def _map_to_range(bits: np.uint64, limit: int) -> np.uint64:
    """Map the high half of `bits` to [0, `limit`)."""
    return ((bits >> _HALF_BITS) * np.uint64(limit)) >> _HALF_BITS


@inline_function
def _is_kept(word: np.uint32, bits: np.uint64, thresholds: Integers) -> bool:
    is_kept: bool = (bits & _LOW_MASK) < thresholds[min(word, np.uint32(len(thresholds) - 1))]
    return is_kept


@inline_function
def _skip_kept_tokens(
    ids: Integers,
    position: int,
    limit: int,
    step: int,
    count: int,
    thresholds: Integers,
    key: np.uint64,
) -> int:
    """Advance `position` by `step` until it has passed `count` kept tokens or reaches `limit`."""
    while position != limit and count:
        index = position + min(step, 0)
        count -= _is_kept(ids[index], draw_bits(key, index), thresholds)
        position += step
    return position


@inline_function
def _draw_noise(noise: Integers, alias_table: Integers, key: np.uint64) -> None:
    for index in range(len(noise)):
        bits = draw_bits(key, index)
        slot = _map_to_range(bits, len(alias_table))
        alias, keep = alias_table[slot, 1], np.uint64((bits & _LOW_MASK) < alias_table[slot, 0])
        noise[index] = alias + keep * (slot - alias)  # a branch would be mispredicted


@compile_kernel
def draw_batch(
    ids: Integers,
    line_ends: Integers,
    start: int,
    stop: int,
    window: int,
    negative: int,
    step_size: int,
    thresholds: Integers,
    alias_table: Integers,
    key: np.uint64,
) -> Batch:
    """Return the windows centred on the kept tokens of `ids[start:stop]`, for the epoch `key`.

    Each has a radius of at most `window`, ends at `line_ends` and gets `negative` negatives.
    A step has `step_size` windows, which is 1 or 2.
    """
    capacity = stop - start + 2 * window + 1
    words, draws = np.empty(capacity, np.uint32), np.empty(capacity, np.uint64)
    targets, centres = np.empty(capacity, np.uint32), np.empty(capacity, np.int64)
    starts, stops = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    word_count = window_count = radius = 0
    line = int(np.searchsorted(line_ends, start, side="right"))
    line_start = line_ends[line - 1] if line else 0
    while line_start < stop:
        # A line's tokens outside the batch serve as context only. The three segments between
        # these bounds are the left context, the centres and the right context.
        left, right = max(start, line_start), min(stop, line_ends[line])
        bounds = (
            _skip_kept_tokens(ids, left, line_start, -1, window, thresholds, key),
            left,
            right,
            _skip_kept_tokens(ids, right, line_ends[line], 1, window, thresholds, key),
        )
        first_word = centre_start = centre_stop = word_count
        for segment in range(3):
            centre_start, centre_stop = centre_stop, word_count
            for position in range(bounds[segment], bounds[segment + 1]):
                word, bits = ids[np.uint64(position)], draw_bits(key, position)
                words[np.uint64(word_count)], draws[np.uint64(word_count)] = word, bits
                word_count += _is_kept(word, bits, thresholds)
        if word_count - first_word > 1:
            for centre in range(centre_start, centre_stop):
                if window_count & (step_size - 1) == 0:
                    radius = 1 + int(_map_to_range(draws[centre], window))
                centres[window_count], targets[window_count] = centre, words[centre]
                starts[window_count] = max(first_word, centre - radius)
                stops[window_count] = min(word_count, centre + radius + 1)
                window_count += 1
        line_start = line_ends[line]
        line += 1

    lag = 2 * window // step_size + 1  # the most steps that one token is an input of
    noise = np.empty(-(-window_count // step_size) + (negative - 1) * lag, np.uint32)
    _draw_noise(noise, alias_table, draw_bits(~key, start))
    windows = centres[:window_count], starts[:window_count], stops[:window_count]
    return Batch(words[:word_count], *windows, targets[:window_count], noise, negative, lag)
