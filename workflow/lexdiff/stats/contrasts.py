"""A test and a confidence interval for the difference between groups of clustered vectors.

The vectors of one unit, such as a document, are dependent. So each unit is one observation: its
mean, weighted by its inverse variance under a one-way random-effects model.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from lexdiff.stats.arrays import Flags, Floats, Integers
from lexdiff.stats.rotation import RotationNull

ALPHA, MIN_UNITS = 0.05, 3
# p is multiplied by 1 + this / degrees of freedom. With few units, bimodal data would otherwise
# reach a small p two to four times too often.
SMALL_SAMPLE_PENALTY = 4
MIN_VARIANCE = 1e-12  # less is rounding error


def _sum_rows(matrix: Floats, labels: Integers) -> Floats:
    return np.asarray(csr_array((np.ones(len(labels)), (labels, np.arange(len(labels))))) @ matrix)


def average_rows(matrix: Floats, labels: Integers) -> Floats:
    """Return the mean of the rows of `matrix` for each of `labels`, which run from 0 upwards."""
    return _sum_rows(matrix, labels) / np.bincount(labels)[:, None]


def compute_mean_distance(unit_vectors: Floats) -> float:
    """Return the mean cosine distance between different rows of `unit_vectors`, or NaN for one."""
    count, mean = len(unit_vectors), unit_vectors.mean(axis=0, dtype=float)
    # The factor excludes each row's cosine of 1 with itself.
    return float((1 - mean @ mean) * count / (count - 1)) if count > 1 else np.nan


def whiten_partly(vectors: Floats, ridge: float) -> Floats:
    """Return `vectors` with each principal axis divided by √(1 + its share of variance / `ridge`).

    No distance grows. The transform ignores the groups, so a test of them stays valid.
    """
    centred = vectors - vectors.mean(axis=0, dtype=float)
    is_wide = len(centred) < centred.shape[1]
    squares, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    scores = axes * np.sqrt(squares.clip(0)) if is_wide else centred @ axes
    return np.asarray(
        scores / np.sqrt(1 + squares.clip(0) / max(MIN_VARIANCE, ridge * squares.sum()))
    )


class GroupComparison:
    """Compares the `groups` of `vectors`. `groups` and `units` label each row, from 0 upwards.

    It needs `MIN_UNITS`. The noise is multiplied by `design_effect`, for dependence between units.
    If these vectors were selected as the best of some number, that is `selection_factor`.
    """

    def __init__(
        self,
        vectors: Floats,
        groups: Integers,
        units: Integers,
        design_effect: float = 1,
        selection_factor: float = 1,
    ) -> None:
        sizes, means = np.bincount(units), average_rows(vectors, units)
        within = ((vectors - means[units]) ** 2).sum() / max(1, len(vectors) - len(means))
        between = means.var(axis=0, ddof=1).sum() - within * (1 / sizes).mean()
        self.weights = 1 / (max(MIN_VARIANCE, between) + within / sizes)
        self.weights /= self.weights.mean()
        self.centre = self.weights @ means / len(means)
        self.centred = means - self.centre
        self.groups = groups[np.unique(units, return_index=True)[1]]
        squares = self.weights * (self.centred**2).sum(axis=1)
        # For each group: its number of units, total weight, sum of squares, and weighted sum.
        columns = np.ones(len(means)), self.weights, squares, self.weights[:, None] * self.centred
        self.totals = _sum_rows(np.column_stack(columns), self.groups)
        self.design_effect, self.residual_count = design_effect, len(means) - 2
        # A row for each split of the series, and for each inner group against the rest.
        count = len(self.totals)
        self.candidates = np.vstack([np.tri(count - 1, count), np.eye(count)[1:-1]]).astype(bool)
        self.choice_count = len(self.candidates) * selection_factor

    def find_best_contrast(self, only_splits: bool = False) -> Contrast:
        """Return the candidate with the highest pseudo-F, if possible with two units a side.

        With `only_splits`, one side is the earlier groups and the other the later ones.
        """
        candidates = self.candidates[: len(self.totals) - 1] if only_splits else self.candidates
        contrasts = (Contrast(self, is_first) for is_first in candidates)
        return max(contrasts, key=lambda contrast: (contrast.counts.min() > 1, contrast.share))


class Contrast:
    """The difference of two sides: the groups of `comparison` in `is_first`, and the others."""

    def __init__(self, comparison: GroupComparison, is_first: Flags) -> None:
        self.comparison, self.is_first = comparison, is_first
        totals = np.array([is_first, ~is_first], float) @ comparison.totals
        self.counts, self.weights, squares = totals[:, :3].T
        self.centred_means = means = totals[:, 3:] / self.weights[:, None]
        self.observed = float(((means[0] - means[1]) ** 2).sum())
        residuals = (squares - self.weights * (means**2).sum(axis=1)).clip(0)
        welch_noise = self._estimate_variance(residuals)
        pooled_noise = (residuals.sum() / comparison.residual_count / self.weights).sum()
        # Welch's estimate is unbiased. The larger of the two is safe where the sides are unequal.
        self.squared_distance = self.observed - welch_noise  # between the true means
        self.noise = max(welch_noise, pooled_noise, MIN_VARIANCE) * comparison.design_effect
        self.share = self.observed / (self.observed + self.noise * comparison.residual_count)
        freedoms = np.where(self.counts > 1, self.counts - 1, comparison.residual_count)
        satterthwaite = (1 / self.weights).sum() ** 2 / (self.weights**-2 / freedoms).sum()
        self.freedom = min(satterthwaite, comparison.residual_count)
        # Bonferroni's correction for the choice among the candidates, and the penalty.
        self.correction = comparison.choice_count * (1 + SMALL_SAMPLE_PENALTY / self.freedom)

    def _estimate_variance(self, squares: Floats) -> float:
        """Return the variance of the means' difference, from each side's residual `squares`."""
        pooled = squares.sum() / self.comparison.residual_count
        variances = np.where(self.counts > 1, squares / (self.counts - 1).clip(1), pooled)
        return float((variances / self.weights).sum())

    @property
    def means(self) -> Floats:
        """The weighted mean of each side."""
        return np.asarray(self.centred_means + self.comparison.centre)

    @cached_property
    def _sides(self) -> Integers:
        return (~self.is_first[self.comparison.groups]).astype(int)

    @cached_property
    def _null(self) -> RotationNull:
        """The null distribution, in which each unit counts as much as it does in the difference."""
        coefficients = self.comparison.weights / self.weights[self._sides]
        return RotationNull(coefficients[:, None] * self.comparison.centred)

    @cached_property
    def p_bound(self) -> float:
        """Bonferroni's bound on `p`. Above 1, it still orders contrasts by their evidence."""
        if self.observed < MIN_VARIANCE:
            return self.correction
        p = self.correction * self._null.compute_p(self.share)
        if self.counts.min() == 1:
            # A single unit may be an outlier. Its evidence is its rank, or else Markov's
            # bound on the fourth moment, which is 9 for data as skewed as the exponential.
            offsets = self.comparison.centred - self.centred_means[self.counts.argmax()]
            is_as_far = (offsets**2).sum(axis=1) >= self.observed - MIN_VARIANCE
            bound = min(is_as_far.mean(), 9 * (self.noise / self.observed) ** 2)
            p = max(p, self.comparison.choice_count * bound)
        return float(p)

    @property
    def p(self) -> float:
        """The p-value of equal means, corrected for the choice of this contrast."""
        return min(1.0, self.p_bound)

    def compute_margin(self, gradients: Floats) -> float:
        """Return the 95% margin of error of a function with `gradients` at the two means."""
        residuals = self.comparison.centred - self.centred_means[self._sides]
        projections = np.einsum("ij,ij->i", residuals, gradients[self._sides])
        squares = np.bincount(self._sides, self.comparison.weights * projections**2)
        variance = self.comparison.design_effect * self._estimate_variance(squares)
        return float(-stdtrit(self.freedom, ALPHA / 2 / self.correction) * np.sqrt(variance))

    def compute_interval(self) -> tuple[float, float]:
        """Return a 95% confidence interval for `squared_distance`.

        It holds each θ with (estimate - θ)² ≤ c² + 4m²θ, where c is the test's critical value and
        m is the margin along the difference. So it excludes 0 if and only if p < `ALPHA`.
        """
        if np.abs(self.comparison.centred).max() ** 2 < MIN_VARIANCE:
            return 0, 0
        share = self._null.compute_critical_share(ALPHA / self.correction)
        critical = self.noise * (self.comparison.residual_count * share / max(1 - share, 1e-9) - 1)
        direction = np.subtract(*self.centred_means) / np.sqrt(max(self.observed, MIN_VARIANCE))
        shift = 2 * self.compute_margin(np.array([direction, direction])) ** 2
        estimate = max(0, self.observed - self.noise)
        high = estimate + shift + np.sqrt(shift**2 + 2 * estimate * shift + critical**2)
        # The product of the two roots is estimate² - c², which avoids cancellation.
        low = max(MIN_VARIANCE, (estimate**2 - critical**2) / high) if self.p < ALPHA else 0
        return float(low), float(max(high, self.squared_distance))
