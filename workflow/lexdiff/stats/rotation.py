"""The rotation test (Langsrud 2005) for one contrast among many-dimensional observations.

It is a permutation test that uses every rotation of the observations, so p is continuous even with
four of them. It is exact for normal data with any covariance.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from lexdiff.stats.arrays import Floats

MIN_P = 1e-15
TOLERANCE = 1e-9


class RotationNull:
    """The null distribution of a contrast's share of the sum of squares of the `centred` rows.

    The share is Σ λu², where λ are the normalised eigenvalues, and u is uniform on a sphere.
    """

    def __init__(self, centred: Floats) -> None:
        row_count, column_count = centred.shape
        gram = centred @ centred.T if row_count < column_count else centred.T @ centred
        self.eigenvalues = np.linalg.eigvalsh(gram)[::-1][: row_count - 1].clip(0)
        self.eigenvalues /= self.eigenvalues.sum()
        self.multiplicities = np.ones(len(self.eigenvalues))
        if zero_count := row_count - 1 - len(self.eigenvalues):
            self.eigenvalues = np.append(self.eigenvalues, 0)
            self.multiplicities = np.append(self.multiplicities, zero_count)

    def compute_p(self, share: float) -> float:
        """Return P(Σ (λ - `share`) χ² > 0), by Barndorff-Nielsen's saddlepoint approximation."""
        weights, counts = self.eigenvalues - share, self.multiplicities
        if weights[-1] > -TOLERANCE:
            return 1.0
        if weights[0] < TOLERANCE:
            return MIN_P
        bounds = (1 - TOLERANCE) / (2 * weights[[-1, 0]])
        saddlepoint = brentq(lambda t: counts @ (weights / (1 - 2 * t * weights)), *bounds)
        terms = 1 - 2 * saddlepoint * weights
        root = np.sign(saddlepoint) * np.sqrt(max(0, counts @ np.log(terms)))
        if abs(root) < 1e-3:  # the limit of the formula below, which is 0/0 at the mean
            return float(ndtr(-4 / 3 * (counts @ weights**3) / (2 * counts @ weights**2) ** 1.5))
        wald = saddlepoint * np.sqrt(2 * counts @ (weights / terms) ** 2)
        return max(MIN_P, float(ndtr(-root - np.log(wald / root) / root)))

    def compute_critical_share(self, alpha: float) -> float:
        """Return the share whose p is `alpha`."""
        return float(brentq(lambda share: self.compute_p(share) - alpha, -1, 2, xtol=1e-14))
