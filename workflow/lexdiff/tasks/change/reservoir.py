"""Bottom-k sampling: for each of many streams at once, keep the items with the lowest keys."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexdiff.stats.arrays import Flags, Integers

KEY_BITS = 36  # a key has its stream's index above this many random bits

type Columns = Sequence[NDArray[Any]]


def _find_surplus(keys: Integers, count: int) -> Flags:
    """Return which of the ascending `keys` have at least `count` lower ones in their stream."""
    is_surplus, streams = np.zeros(len(keys), bool), keys >> KEY_BITS
    is_surplus[count:] = streams[count:] == streams[:-count]
    return is_surplus


class Reservoir:
    """Keeps a row of data for each of the `capacity` lowest distinct keys of each stream."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.keys = np.zeros(0, np.int64)  # ascending
        self.rows = np.zeros(0, np.int64)  # for each key, its index in the concatenated `parts`
        self.parts: list[Columns] = []

    def _get_limits(self, streams: Integers) -> Integers:
        """Return for each of `streams` its highest key if it is full, and else no limit."""
        last_keys = self.keys[_find_surplus(self.keys, self.capacity - 1)]
        size = max(streams.max(initial=0), last_keys.max(initial=0) >> KEY_BITS) + 1
        limits = np.full(size, np.iinfo(np.int64).max)
        limits[last_keys >> KEY_BITS] = last_keys
        return limits.take(streams)

    def add_items(
        self, streams: Integers, hashes: Integers, read_columns: Callable[[Integers], Columns]
    ) -> None:
        """Offer an item for each of `streams` and `hashes`. Of equal items, the first stays.

        `read_columns` is called with the ascending indices of only the items that enter.
        """
        keys = streams.astype(np.int64) << KEY_BITS | (hashes >> 64 - KEY_BITS).astype(np.int64)
        candidates, old_count = np.flatnonzero(keys < self._get_limits(streams)), len(self.keys)
        keys, indices = np.unique(np.append(self.keys, keys[candidates]), return_index=True)
        is_kept = ~_find_surplus(keys, self.capacity)
        self.keys, indices = keys[is_kept], indices[is_kept]
        new_rows = np.flatnonzero(indices >= old_count)
        new_rows = new_rows[np.argsort(indices[new_rows])]
        row_count = sum(len(part[0]) for part in self.parts)
        self.parts.append(read_columns(candidates[indices[new_rows] - old_count]))
        self.rows = np.append(self.rows, candidates).take(indices)
        self.rows[new_rows] = row_count + np.arange(len(new_rows))
        if row_count > 2 * len(self.keys):
            self._compact()

    def _compact(self) -> None:
        """Release the displaced rows, and put the others in the order of their keys."""
        columns = zip(*self.parts, strict=True)
        self.parts = [[np.concatenate(column).take(self.rows) for column in columns]]
        self.rows = np.arange(len(self.keys))

    def iter_rows(self, stream: int) -> Iterator[tuple[Any, ...]]:
        """Return the rows of `stream`, in the order of their keys."""
        if len(self.parts) > 1:
            self._compact()
        start, end = self.keys.searchsorted([stream << KEY_BITS, stream + 1 << KEY_BITS])
        rows = self.rows[start:end]
        return zip(*(column.take(rows).tolist() for column in self.parts[0]), strict=True)
