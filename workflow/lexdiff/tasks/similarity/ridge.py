"""Cross-validated ridge regression, equal to scikit-learn's, with one Gram matrix for all folds."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from lexdiff.config.tasks import Ridge
from lexdiff.data.datasets.usages import Pairs
from lexdiff.hardware import require_memory
from lexdiff.stats.arrays import Flags, Floats, group_rows
from lexdiff.tasks.similarity.splits import Folds

# With more folds than MAX_SEPARATE_FITS, all small, one fit on all pairs replaces a fit per fold.
MAX_SEPARATE_FITS, MAX_SMALL_FOLD = 50, 1000


def build_pair_features(vectors: Floats, pairs: Pairs) -> Floats:
    """Return `[u * v, |u - v|]` for the two `vectors` u and v of each of `pairs`."""
    gram_size = min(len(pairs), 2 * vectors.shape[1])
    if (required_bytes := 8 * (5 * len(pairs) * vectors.shape[1] + 3 * gram_size**2)) > 2e9:
        advice = "Use fewer pairs or a narrower encoder."
        require_memory(f"Ridge on {len(pairs):,} pairs", required_bytes, advice)
    first, second = (vectors[rows].astype(np.float64) for rows in (pairs.first, pairs.second))
    return np.hstack([first * second, np.abs(first - second)])


class CrossValidatedRidge:
    """Ridge on `features`. Folds share only feature products, so no rating leaks between them."""

    def __init__(self, features: Floats, settings: Ridge) -> None:
        self.features, self.settings = features, settings
        self.is_wide = features.shape[1] > len(features)
        if not settings.standardize:
            self.gram = features @ features.T if self.is_wide else features.T @ features

    def predict_ratings(self, ratings: Floats, folds: Folds) -> Floats:
        """Return an out-of-fold prediction for each of `ratings`."""
        sizes = np.bincount(folds.indices)
        prefers_single_fit = len(sizes) > MAX_SEPARATE_FITS and sizes.max() <= MAX_SMALL_FOLD
        if self.settings.standardize:
            predict_centred = self._predict_standardized
        elif prefers_single_fit and folds.sentences is None:
            return self._predict_from_single_fit(ratings, folds)
        else:
            predict_centred = self._predict_dual if self.is_wide else self._predict_primal

        def predict_fold(train: Flags, test: Flags) -> Floats:
            mean = float(ratings[train].mean())
            return mean + predict_centred(train, test, ratings[train] - mean)

        return folds.collect_predictions(predict_fold)

    def _predict_from_single_fit(self, ratings: Floats, folds: Folds) -> Floats:
        """A fold's held-out errors are `(I - H)^-1 @ residuals`, for its hat matrix block H."""
        centred = self.features - self.features.mean(axis=0)
        if self.is_wide:
            solution = self._solve_system(centred @ centred.T, centred)
        else:
            solution = self._solve_system(centred.T @ centred, centred.T).T
        residuals = ratings - ratings.mean() - centred @ (solution.T @ ratings)
        predictions = ratings.copy()
        for rows in group_rows(folds.indices):
            hat = centred[rows] @ solution[rows].T + 1 / len(ratings)
            predictions[rows] -= np.linalg.solve(np.eye(len(rows)) - hat, residuals[rows])
        # Without rounding, floating-point error would rank tied predictions by their own ratings.
        return predictions.round(10)

    def _solve_system(self, gram: Floats, targets: Floats) -> Floats:
        """Solve `(gram + alpha * I) @ x = targets`. Overwrites `gram`."""
        gram[np.diag_indices_from(gram)] += self.settings.alpha
        factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
        return np.asarray(cho_solve(factor, targets))

    def _predict_dual(self, train: Flags, test: Flags, targets: Floats) -> Floats:
        gram = self.gram[:, train]
        gram -= gram.mean(axis=1, keepdims=True)
        gram -= gram[train].mean(axis=0)
        return gram[test] @ self._solve_system(gram[train], targets)

    def _predict_primal(self, train: Flags, test: Flags, targets: Floats) -> Floats:
        train_count, held_out = train.sum(), self.features[~train]
        mean = train @ self.features / train_count
        gram = self.gram - held_out.T @ held_out - train_count * np.outer(mean, mean)
        padded_targets = np.zeros(len(train))
        padded_targets[train] = targets
        weights = self._solve_system(gram, padded_targets @ self.features)
        return np.asarray((self.features[test] - mean) @ weights)

    def _predict_standardized(self, train: Flags, test: Flags, targets: Floats) -> Floats:
        """The feature scales differ between folds, so no Gram matrix can be shared."""
        from sklearn import linear_model, pipeline, preprocessing  # slow to import

        ridge = linear_model.Ridge(self.settings.alpha)
        model = pipeline.make_pipeline(preprocessing.StandardScaler(), ridge)
        return np.asarray(model.fit(self.features[train], targets).predict(self.features[test]))
