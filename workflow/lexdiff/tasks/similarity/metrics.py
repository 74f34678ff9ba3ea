"""Spearman's rho, with confidence intervals from resampling lemmas.

Rho is NaN if either side is constant. A pair whose score is NaN is excluded.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats, Integers, group_rows
from lexdiff.stats.bootstrap import MIN_GROUPS, Estimate, resample_groups

MAX_BATCH_CELLS = 1_000_000  # pairs times resamples


class _WeightedRanker:
    """Ranks `values` under bootstrap weights, with one sort for all resamples."""

    def __init__(self, values: Floats) -> None:
        self.levels = np.unique(values, return_inverse=True)[1]
        count = len(values)
        self.membership = sparse.csr_array((np.ones(count), (self.levels, np.arange(count))))

    def compute_ranks(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the centred ranks and their sum of squares. `weights` is (items, resamples)."""
        tie_counts = self.membership @ weights
        cumulative_counts = tie_counts.cumsum(axis=0)
        ranks = cumulative_counts - (tie_counts + cumulative_counts[-1]) / 2
        return ranks[self.levels], np.einsum("ij,ij,ij->j", tie_counts, ranks, ranks)


@np.errstate(invalid="ignore")
def _compute_rhos(scores: Floats, ratings: Floats, groups: Integers, weights: Floats) -> Floats:
    """Return rho for each resample. `weights` has shape (resamples, groups)."""
    if not (is_scored := np.isfinite(scores)).any():
        return np.full(len(weights), np.nan)
    scores, ratings, groups = scores[is_scored], ratings[is_scored], groups[is_scored]
    score_ranker, rating_ranker = _WeightedRanker(scores), _WeightedRanker(ratings)
    batch_count = min(len(weights), len(weights) * len(scores) // MAX_BATCH_CELLS + 1)
    rhos = []
    for batch in np.array_split(weights, batch_count):
        pair_weights = np.ascontiguousarray(batch.T)[groups]
        score_ranks, score_squares = score_ranker.compute_ranks(pair_weights)
        rating_ranks, rating_squares = rating_ranker.compute_ranks(pair_weights)
        products = np.einsum("ij,ij,ij->j", pair_weights, score_ranks, rating_ranks)
        rhos.append(products / np.sqrt(score_squares * rating_squares))
    return np.concatenate(rhos)


def require_evaluable(pairs: Pairs, origin: object) -> None:
    """Reject `pairs` from `origin` if their ratings are constant. Warn of lesser problems."""
    if not np.ptp(pairs.ratings):
        raise LexdiffError(
            f"{origin}: every pair has the rating {pairs.ratings[0]:g}, "
            "but a correlation needs at least two distinct ratings"
        )
    if duplicate_count := len(pairs) - 1 - int(pairs.pair_ids.max()):
        logger.warning(
            f"{origin}: {duplicate_count:,} pairs repeat another. Each counts, and shares its fold."
        )
    if (lemma_count := len(set(pairs.lemmas))) < MIN_GROUPS:
        logger.warning(
            f"{origin}: intervals need {MIN_GROUPS} lemmas and there are {lemma_count}, "
            "so they are left empty"
        )


def compute_p_value(rho: float, pair_count: int) -> float:
    """Return the t-test's p for `rho` over `pair_count` independent pairs, as in the paper."""
    if pair_count < 3 or math.isnan(rho):
        return math.nan
    return float(special.betainc((pair_count - 2) / 2, 0.5, max(0, 1 - rho * rho)))


def compute_critical_rho(pair_count: int) -> float:
    """Return the lowest rho for which `compute_p_value(rho, pair_count)` is below 0.05."""
    return math.sqrt(1 - special.betaincinv((pair_count - 2) / 2, 0.5, 0.05))


def estimate_pooled_rho(scores: Floats, ratings: Floats, lemmas: NDArray[Any]) -> Estimate:
    """Estimate rho between `scores` and `ratings` over all pairs, resampling `lemmas`."""
    groups, weights = resample_groups(lemmas)
    scored_lemma_count = len(set(groups[np.isfinite(scores)]))
    return Estimate(_compute_rhos(scores, ratings, groups, weights), scored_lemma_count)


def compute_rho_by_lemma(scores: Floats, ratings: Floats, lemmas: NDArray[Any]) -> dict[str, float]:
    """Return rho within each of `lemmas`: NaN if its `ratings` are constant, 0 if `scores` are."""
    frame = pd.DataFrame({"score": scores, "rating": ratings}, lemmas).dropna()
    ranks = frame.groupby(level=0).rank()
    centred = ranks - ranks.groupby(level=0).transform("mean")
    terms = (centred**2).assign(product=centred["score"] * centred["rating"])
    sums = terms.groupby(level=0).sum().reindex(np.unique(lemmas))
    rhos = (sums["product"] / (sums["score"] * sums["rating"]) ** 0.5).fillna(0)
    return {str(lemma): float(rho) for lemma, rho in rhos.where(sums["rating"] > 0).items()}


@np.errstate(invalid="ignore")
def _average_finite(rhos: Floats, weights: Floats) -> Floats:
    means: Floats = np.nansum(weights * rhos, axis=1) / (weights * np.isfinite(rhos)).sum(axis=1)
    return means


def estimate_mean_lemma_rho(scores: Floats, ratings: Floats, lemmas: NDArray[Any]) -> Estimate:
    """Estimate the mean, over `lemmas`, of rho between a lemma's `scores` and `ratings`."""
    rhos = np.array(list(compute_rho_by_lemma(scores, ratings, lemmas).values()))
    return Estimate(_average_finite(rhos, resample_groups(lemmas)[1]), int(np.isfinite(rhos).sum()))


def estimate_mean_fold_rho(
    scores: Floats, ratings: Floats, lemmas: NDArray[Any], folds: Integers
) -> Estimate:
    """Estimate the mean, over `folds`, of rho between a fold's `scores` and `ratings`."""
    groups, weights = resample_groups(lemmas)
    by_fold = [_compute_rhos(scores[i], ratings[i], groups[i], weights) for i in group_rows(folds)]
    rhos = np.column_stack(by_fold)
    return Estimate(_average_finite(rhos, np.ones_like(rhos)), weights.shape[1])
