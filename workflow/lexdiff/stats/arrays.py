"""Array type aliases and small NumPy helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexdiff.errors import LexdiffError

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def compute_cosines(first: Floats, second: Floats, fill_value: float = 0) -> Floats:
    """Return the row-wise cosines of `first` and `second`.

    A zero row, which stands for "no known word", gives `fill_value`.
    """
    products, first_squares, second_squares = (
        np.einsum("ij,ij->i", left, right, dtype=np.float64)
        for left, right in ((first, second), (first, first), (second, second))
    )
    norms = np.sqrt(first_squares * second_squares)
    cosines = np.full(len(norms), float(fill_value))
    np.divide(products, norms, out=cosines, where=norms > 0)
    return cosines


def concatenate_ranges(starts: Integers, lengths: Integers) -> Integers:
    """Concatenate `range(start, start + length)` for each pair of `starts` and `lengths`."""
    ranges = np.repeat(starts - np.cumsum(lengths, dtype=starts.dtype) + lengths, lengths)
    ranges += np.arange(len(ranges), dtype=ranges.dtype)
    return ranges


def group_rows(groups: NDArray[Any]) -> list[Integers]:
    """Return the row indices of each distinct value in `groups`, ordered by that value."""
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.split(np.argsort(group_indices, kind="stable"), np.cumsum(sizes)[:-1])


def require_finite(*matrices: Floats) -> None:
    """Raise LexdiffError if any of the trained `matrices` holds a NaN or an infinity."""
    if not all(np.isfinite(matrix.min()) and np.isfinite(matrix.max()) for matrix in matrices):
        raise LexdiffError("Training diverged: a value is not finite. Lower the learning rate.")
