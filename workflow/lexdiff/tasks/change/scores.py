"""One lemma's change score, with its confidence interval and p."""

from typing import NamedTuple

from lexdiff.stats.arrays import Floats, Integers
from lexdiff.stats.contrasts import ALPHA, MIN_VARIANCE, Contrast, GroupComparison, whiten_partly

EXCESS_WEIGHT = 0.25  # DWUG EN favours less, and synthetic change more
# A new sense lies along an axis of little variance, which the old senses' axes would drown out.
WHITENING_RIDGE = 0.05


class Change(NamedTuple):
    """A change score, its 95% confidence interval and its p. Those fields are CSV columns."""

    change: float
    low: float
    high: float
    p: float
    p_bound: float  # p before it is clipped to 1
    split_index: int  # of the first group after the split that best divides the series
    distinct_index: int  # of an inner group, if it differs more from the rest; otherwise -1


def _compute_score(squared_distance: float, between: float) -> float:
    excess = min(2, squared_distance / 2) if squared_distance >= MIN_VARIANCE else 0
    return float(excess**EXCESS_WEIGHT * min(2, max(excess, between)) ** (1 - EXCESS_WEIGHT))


def measure_change(
    unit_vectors: Floats,
    groups: Integers,
    units: Integers,
    design_effect: float = 1,
    selection_factor: float = 1,
) -> Change:
    """Score the best contrast of `groups` as excess^¼ · between^¾.

    `between` is the mean cosine distance between the contrast's sides, and `excess` is how much
    larger that is than the one within them: half the squared distance between their means.
    For the other arguments, see `GroupComparison`.
    """
    whitened, plain = (
        GroupComparison(vectors, groups, units, design_effect, selection_factor)
        for vectors in (whiten_partly(unit_vectors, WHITENING_RIDGE), unit_vectors)
    )
    best, split = whitened.find_best_contrast(), plain.find_best_contrast(only_splits=True)
    distinct_index = -1 if best.is_first[0] else int(best.is_first.argmax())
    contrast = Contrast(plain, best.is_first)
    if best.counts.min() == 1:  # whitening would shrink the F on which the bound for one unit rests
        best = contrast
    # The mean cosine between two sets of unit vectors is the dot product of their means.
    between = 1 - contrast.means[0] @ contrast.means[1]
    margin = contrast.compute_margin(contrast.means[::-1])
    low, high = contrast.compute_interval()
    # Whitening only shrinks distances, so its lower bound holds too, and it agrees with p.
    low = max(low, best.compute_interval()[0]) if best.p < ALPHA else 0
    return Change(
        _compute_score(max(low, contrast.squared_distance), between),
        _compute_score(low, between - margin),
        _compute_score(max(low, high), between + margin),
        best.p,
        best.p_bound,
        int(split.is_first.sum()),
        distinct_index,
    )
