"""Classification metrics for triples, and cross-validation folds.

Confidence intervals and folds are both by attribute, since the task's splits share no attribute.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from lexdiff.data.datasets.triples import Triple
from lexdiff.errors import LexdiffError
from lexdiff.io.files import hash_json
from lexdiff.stats.arrays import Flags, Floats, Integers
from lexdiff.stats.bootstrap import PROPORTION_RANGE, Estimate, resample_groups

METRIC_NAMES = ("precision_1", "recall_1", "f1_1", "precision_0", "recall_0", "f1_0", "f1")


def _compute_ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, 1)


def score_triples(
    predictions: Integers, labels: Integers, attributes: NDArray[Any]
) -> dict[str, Estimate]:
    """Estimate `METRIC_NAMES` and balanced accuracy of `predictions`, resampling `attributes`."""
    groups, weights = resample_groups(attributes)
    group_count = weights.shape[1]

    def count_triples(mask: Flags) -> Floats:
        return weights @ np.bincount(groups[mask], minlength=group_count)

    scores = {}
    for label in (1, 0):
        correct = count_triples((predictions == label) & (labels == label))
        predicted, actual = count_triples(predictions == label), count_triples(labels == label)
        scores[f"precision_{label}"] = _compute_ratio(correct, predicted)
        scores[f"recall_{label}"] = _compute_ratio(correct, actual)
        scores[f"f1_{label}"] = _compute_ratio(2 * correct, predicted + actual)
    f1_1, f1_0 = scores["f1_1"], scores["f1_0"]
    scores["f1"] = np.where(f1_1 * f1_0 > 0, (f1_1 + f1_0) / 2, 0)  # as in the official scorer
    scores["balanced_accuracy"] = (scores["recall_1"] + scores["recall_0"]) / 2
    return {name: Estimate(scores[name], group_count, PROPORTION_RANGE) for name in scores}


def estimate_f1(judgments: pd.DataFrame, triples: Sequence[Triple]) -> Estimate:
    """Estimate the official F1 of `judgments["prediction"]` against the labels of `triples`."""
    *_, attributes, labels = map(np.array, zip(*triples, strict=True))
    return score_triples(judgments["prediction"].to_numpy(), labels, attributes)["f1"]


def estimate_accuracy(is_correct: Flags, attributes: NDArray[Any]) -> Estimate:
    """Estimate the mean of `is_correct`, resampling `attributes`."""
    groups, weights = resample_groups(attributes)
    accuracy = weights @ np.bincount(groups, is_correct) / (weights @ np.bincount(groups))
    return Estimate(accuracy, weights.shape[1], PROPORTION_RANGE)


def estimate_auc(scores: Floats, labels: Integers, attributes: NDArray[Any]) -> Estimate:
    """Estimate the ROC AUC of `scores` for `labels`, resampling `attributes`. A tie counts half."""
    groups, weights = resample_groups(attributes)
    levels = np.unique(scores, return_inverse=True)[1]
    positive, negative = (
        sparse.csr_array((1.0 * (labels == k), (levels, groups))) @ weights.T for k in (1, 0)
    )
    concordant = np.einsum("ij,ij->j", positive, negative.cumsum(axis=0) - negative / 2)
    auc = _compute_ratio(concordant, positive.sum(axis=0) * negative.sum(axis=0))
    return Estimate(auc, weights.shape[1], PROPORTION_RANGE)


def make_attribute_folds(attributes: Sequence[str], fold_count: int = 10) -> Iterator[Flags]:
    """Return the held-out mask over `attributes` for each of up to `fold_count` folds."""
    if len(distinct := sorted(set(attributes), key=hash_json)) < 2:
        raise LexdiffError(f"The validation split needs at least 2 attributes, got {distinct}")
    folds = range(min(fold_count, len(distinct)))
    return (np.isin(attributes, distinct[fold::fold_count]) for fold in folds)
