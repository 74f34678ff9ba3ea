"""Metrics for predicted labels, and the thresholds that turn cosines into labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexdiff.stats.arrays import Floats, Integers
from lexdiff.stats.bootstrap import Estimate, resample_groups

Metric = Callable[[Floats], Floats]  # of confusion matrices with shape (..., true, predicted)


def compute_accuracy(counts: Floats) -> Floats:
    """Return the accuracy of each confusion matrix in `counts`."""
    accuracy: Floats = np.trace(counts, axis1=-2, axis2=-1) / counts.sum(axis=(-2, -1))
    return accuracy


def compute_macro_f1(counts: Floats) -> Floats:
    """Return the mean F1 over the labels, for each confusion matrix in `counts`."""
    correct = np.diagonal(counts, axis1=-2, axis2=-1)
    macro_f1: Floats = (2 * correct / (counts.sum(axis=-1) + counts.sum(axis=-2))).mean(axis=-1)
    return macro_f1


def compute_ordinal_alpha(counts: Floats) -> Floats:
    """Return Krippendorff's ordinal alpha of `counts`, with truth and prediction as two coders."""
    coincidences = counts + np.swapaxes(counts, -1, -2)
    totals = coincidences.sum(axis=-1)
    ranks = totals.cumsum(axis=-1) - totals / 2
    distances = (ranks[..., None] - ranks[..., None, :]) ** 2
    observed = (coincidences * distances).sum(axis=(-2, -1))
    expected = (totals[..., None] * totals[..., None, :] * distances).sum(axis=(-2, -1))
    alpha: Floats = 1 - (totals.sum(axis=-1) - 1) * observed / expected
    return alpha


def _build_confusion_matrices(
    cosines: Floats, labels: Integers, thresholds: Floats, groups: Integers | int = 0
) -> Floats:
    label_count = len(thresholds) + 1
    cells = (groups * label_count + labels) * label_count + np.searchsorted(thresholds, cosines)
    counts = np.bincount(cells, minlength=(np.max(groups) + 1) * label_count**2)
    return counts.reshape(-1, label_count, label_count).astype(float)


@np.errstate(invalid="ignore", divide="ignore")
def fit_thresholds(cosines: Floats, labels: Integers, label_count: int, metric: Metric) -> Floats:
    """Return `label_count - 1` thresholds on `cosines` that maximise `metric` against `labels`.

    Runs three rounds of coordinate ascent, from the quantiles that match the label frequencies.
    """
    cumulative_shares = np.bincount(labels, minlength=label_count).cumsum()[:-1] / len(labels)
    thresholds = np.quantile(cosines, cumulative_shares)
    grid = np.quantile(cosines, np.linspace(0, 1, 101))
    for index in [*range(label_count - 1)] * 3:
        fixed = np.delete(thresholds, index)
        trials = [np.sort(np.append(fixed, value)) for value in (thresholds[index], *grid)]
        counts = np.concatenate([_build_confusion_matrices(cosines, labels, t) for t in trials])
        thresholds = trials[int(np.argmax(np.nan_to_num(metric(counts), nan=-1)))]
    return np.asarray(thresholds)


@np.errstate(invalid="ignore", divide="ignore")
def estimate_agreement(
    cosines: Floats, labels: Integers, lemmas: NDArray[Any], thresholds: Floats, metric: Metric
) -> Estimate:
    """Estimate `metric` between `labels` and `cosines` cut at `thresholds`, resampling `lemmas`."""
    groups, weights = resample_groups(lemmas)
    counts = _build_confusion_matrices(cosines, labels, thresholds, groups)
    return Estimate(metric(np.tensordot(weights, counts, 1)), weights.shape[1])
