"""Extends the user's corrections of a few senses to similar usages."""

from collections.abc import Sequence

import numpy as np

from lexdiff.stats.arrays import Flags, Floats, group_rows
from lexdiff.stats.contrasts import compute_mean_distance

NEIGHBOR_COUNT, MAX_FOLLOWERS = 3, 100  # of each corrected row
MAX_ITERATIONS = 10
MAX_DISTINCT_COSINE = 0.9  # between the true means of two parts of a sense
TOLERANCE = 1e-6


def _grow_seeds(vectors: Floats, is_seed: Flags) -> Flags:
    """Return the part of a sense's `vectors` that 2-means grows from those in `is_seed`.

    If the other part is alike, return all.
    """
    is_member = is_seed
    for _ in range(MAX_ITERATIONS):
        if is_member.all():
            return is_member
        parts = vectors[is_member], vectors[~is_member]
        inside, outside = (part.mean(axis=0) for part in parts)
        scores = [
            vectors @ mean / np.linalg.norm(mean).clip(TOLERANCE) for mean in (inside, outside)
        ]
        is_member = is_seed | (scores[0] > scores[1] - TOLERANCE)
    cosines = 1 - np.nan_to_num([compute_mean_distance(part) for part in parts])
    within = np.sqrt(max(0, cosines.prod()))
    return is_member | bool(inside @ outside >= MAX_DISTINCT_COSINE * within)


def _find_neighbors(vectors: Floats, is_seed: Flags) -> Flags:
    """Return the `vectors` that are as close to one in `is_seed` as to their nearest others."""
    others, is_neighbor = vectors[~is_seed], np.zeros(len(vectors), bool)
    seed_cosines = (vectors @ vectors[is_seed].T).max(axis=1)
    nearest_rows = np.argsort(-seed_cosines, kind="stable")[: MAX_FOLLOWERS * is_seed.sum()]
    for row in nearest_rows[~is_seed[nearest_rows]] if len(others) > 1 else ():
        nearest = np.sort(others @ vectors[row])[-2::-1][:NEIGHBOR_COUNT]
        is_neighbor[row] = seed_cosines[row] >= nearest.mean() - TOLERANCE
    return is_neighbor


def apply_corrections(vectors: Floats, senses: Sequence[str], manual: Sequence[str]) -> list[str]:
    """Return `senses` with each non-empty item of `manual` applied to its row and to similar rows.

    Only rows of the same sense follow, each to the name whose unit `vectors` are nearest. Several
    rows with only new names are examples of the user's own senses, and they rename or split whole
    senses. Otherwise they correct single errors, and only their nearest neighbours follow.
    """
    names = np.array(manual, object)
    result = np.where(names == "", np.array(senses, object), names)
    are_examples = (names != "").sum() > 1 and set(senses).isdisjoint(filter(None, manual))
    for rows in group_rows(np.array(senses)):
        if not (is_seed := names[rows] != "").any():
            continue
        members, candidates = vectors[rows], np.unique(names[rows[is_seed]])
        if not are_examples:
            follows = _find_neighbors(members, is_seed)
        else:
            follows = _grow_seeds(members, is_seed) if len(candidates) == 1 else ~is_seed
        means = np.array([members[names[rows] == name].mean(axis=0) for name in candidates])
        follows &= ~is_seed
        result[rows[follows]] = candidates[(members[follows] @ means.T).argmax(axis=1)]
    return list(result)
