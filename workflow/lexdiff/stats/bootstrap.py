"""Estimates with 95% confidence intervals from a cluster bootstrap.

Pairs of one lemma, and triples of one attribute, are not independent, so whole groups are
resampled. One dataset always gets the same resamples, which makes differences paired.

With several training seeds, the interval of their mean also covers the choice of seeds. Groups and
seeds are crossed random effects, whose margins combine by the method of variance estimates
recovery (Zou & Donner 2008): margin = sqrt(group_margin² + seed_margin²). That is done on the logit
scale of the metric's range, which for rho is Fisher's z, so the interval stays within the range.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from lexdiff.stats.arrays import Floats, Integers

RESAMPLE_COUNT = 2000
MIN_GROUPS = 5  # with fewer, resamples carry almost no information about unseen groups
CORRELATION_RANGE, PROPORTION_RANGE = (-1.0, 1.0), (0.0, 1.0)


def resample_groups(groups: NDArray[Any]) -> tuple[Integers, Floats]:
    """Return the group index of each item of `groups`, and each resample's count of each group.

    Row 0 of the counts is the data itself.
    """
    names, group_indices = np.unique(groups, return_inverse=True)
    return group_indices, _draw_group_counts(len(names))


@lru_cache(maxsize=4)
def _draw_group_counts(group_count: int) -> Floats:
    resample_count = RESAMPLE_COUNT if group_count >= MIN_GROUPS else 0
    probabilities = np.full(group_count, 1 / group_count)
    draws = np.random.default_rng(0).multinomial(group_count, probabilities, resample_count)
    return np.vstack([np.ones(group_count), draws])


@dataclass(frozen=True)
class Estimate:
    """A metric's value, with its bootstrap distribution."""

    values: Floats  # on the data, then on each resample
    groups: int
    bounds: tuple[float, float] = CORRELATION_RANGE
    by_seed: Floats | None = None  # a row like `values` for each seed

    @property
    def value(self) -> float:
        return float(self.values[0])

    @cached_property
    def _resampled(self) -> Floats:
        return self.values[1:][np.isfinite(self.values[1:])]

    @property
    def _seed_rows(self) -> Floats:
        return self.values[None] if self.by_seed is None else self.by_seed

    @property
    def _expansion(self) -> float:
        return math.sqrt(self.groups / (self.groups - 1))

    @cached_property
    def _seed_error(self) -> float:
        """The standard error of the seeds' main effect.

        The seed-by-group interaction is subtracted, since the bootstrap already holds it.
        """
        rows = self._seed_rows[:, np.isfinite(self._seed_rows).all(axis=0)]
        if (seed_count := len(rows)) < 2 or rows.shape[1] < 3:
            return 0
        deviations = (rows - rows.mean(axis=0))[:, 1:]
        interaction = deviations.var(axis=1).sum() / (seed_count - 1) * self._expansion**2
        return math.sqrt(max(0, rows[:, 0].var(ddof=1) - interaction) / seed_count)

    def _compute_interval(self, alpha: float) -> tuple[float, float]:
        # Hesterberg's expanded percentiles: plain ones are too narrow for few groups.
        tail = special.ndtr(self._expansion * special.stdtrit(self.groups - 1, alpha / 2))
        limits = np.quantile(self._resampled, [tail, 1 - tail])
        minimum, width = self.bounds[0], self.bounds[1] - self.bounds[0]
        if self._seed_error:
            position = (self.value - minimum) / width
            critical_value = special.stdtrit(len(self._seed_rows) - 1, 1 - alpha / 2)
            seed_margin = critical_value * self._seed_error / (width * position * (1 - position))
            logits = special.logit(np.clip((limits - minimum) / width, 1e-12, 1 - 1e-12))
            margins = np.maximum((logits - special.logit(position)) * [-1, 1], 0)
            logits += (np.hypot(margins, seed_margin) - margins) * [-1, 1]
            limits = minimum + width * special.expit(logits)
        low, high = np.clip(limits, *self.bounds).tolist()  # against rounding errors
        return low, high

    @property
    def has_interval(self) -> bool:
        return bool(len(self._resampled)) and self.groups >= MIN_GROUPS

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval, or NaNs with too few groups."""
        return self._compute_interval(0.05) if self.has_interval else (math.nan, math.nan)

    @property
    def p_value(self) -> float:
        """The two-sided p of a true value of 0: the lowest alpha whose interval excludes 0."""
        if not self.has_interval:
            return math.nan
        tail_count = min(int((self._resampled <= 0).sum()), int((self._resampled >= 0).sum()))
        score = special.ndtri(min(0.5, (tail_count + 1) / (len(self._resampled) + 1)))
        lowest, highest = float(2 * special.stdtr(self.groups - 1, score / self._expansion)), 1.0
        for _ in range(25 if self._seed_error else 0):  # bisection; the seeds can only raise p
            low, high = self._compute_interval(alpha := math.sqrt(lowest * highest))
            lowest, highest = (alpha, highest) if low <= 0 <= high else (lowest, alpha)
        return lowest

    @property
    def verdict(self) -> str:
        """Whether the interval supports the claim that the true value is above zero."""
        low, high = self.interval
        return "holds" if low > 0 else "fails" if high < 0 else "undecided"

    def to_columns(self, name: str = "value") -> dict[str, float]:
        """Return the value under the key `name`, and the interval under `low` and `high`."""
        return dict(zip((name, "low", "high"), (self.value, *self.interval), strict=True))

    def __sub__(self, other: Estimate | float) -> Estimate:
        if not isinstance(other, Estimate):
            other = Estimate(np.array([other]), self.groups, (other, other))
        return Estimate(
            self.values - other.values,
            min(self.groups, other.groups),
            (self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0]),
            self._seed_rows - other._seed_rows,
        )

    @classmethod
    def average_seeds(cls, estimates: Sequence[Self]) -> Self:
        """Return the mean of `estimates`, which come from one training seed each."""
        return replace(cls.mean(estimates), by_seed=np.array([e.values for e in estimates]))

    @classmethod
    def mean(cls, estimates: Iterable[Self]) -> Self:
        """Return the mean of `estimates`, which share their resamples."""
        terms = list(estimates)
        by_seed = np.mean(np.broadcast_arrays(*(term._seed_rows for term in terms)), axis=0)
        values = np.mean([term.values for term in terms], axis=0)
        return replace(terms[0], values=values, by_seed=by_seed)

    @classmethod
    def average_independent(cls, estimates: Sequence[Self]) -> Self:
        """Return the mean of `estimates` from datasets that share no group.

        An estimate with too few groups to resample counts as a constant.
        """
        rng, rows = np.random.default_rng(0), []
        for term in estimates:
            resampled = (
                term.values[1:] if len(term.values) > 1 else np.full(RESAMPLE_COUNT, term.value)
            )
            rows.append(np.append(term.value, rng.permutation(resampled)))
        group_count = sum(term.groups for term in estimates if len(term.values) > 1)
        return cls(np.mean(rows, axis=0), group_count, estimates[0].bounds)

    @classmethod
    def maximum(cls, estimates: Iterable[Self]) -> Self:
        """Return the maximum of `estimates`, ignoring NaNs such as a constant predictor's rho."""
        return cls._select_extreme(np.fmax, list(estimates))

    @classmethod
    def minimum(cls, estimates: Iterable[Self]) -> Self:
        """Return the minimum of `estimates`, which tests a claim about all of them."""
        return cls._select_extreme(np.fmin, list(estimates))

    @classmethod
    def _select_extreme(cls, select: np.ufunc, terms: Sequence[Self]) -> Self:
        values = select.reduce([term.values for term in terms])
        extreme = next((term for term in terms if term.value == values[0]), terms[0])
        return replace(extreme, values=values)
