"""Clustering one lemma's usages into an unknown number of senses."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from lexdiff.stats.arrays import Floats, Integers, group_rows

# Further usages join the nearest sense, so that the cost stays linear.
MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE, SAMPLE_SIZE_PER_GROUP = 500, 2000, 100
# A sense has this share of all usages, or this share and number of one group's.
MIN_SENSE_SHARE, MIN_GROUP_SHARE, MIN_GROUP_COUNT = 0.03, 0.15, 4
MAX_SENSES, MIN_SILHOUETTE = 8, 0.3
GRANULARITY_STEPS = 8


def _select_cluster_count(tree: Floats, distances: Floats) -> int:
    """Return the size of the cut of `tree` with the best silhouette, or 1 if all are low."""
    from sklearn.metrics import silhouette_score  # slow to import

    best_count, best_score = 1, MIN_SILHOUETTE
    for cluster_count in range(2, min(MAX_SENSES + 1, len(distances))):
        labels = hierarchy.fcluster(tree, cluster_count, "maxclust")
        score = silhouette_score(distances, labels, metric="precomputed") if labels.max() > 1 else 0
        if score > best_score:
            best_count, best_score = cluster_count, score
    return best_count


def _list_large_clusters(labels: Integers, groups: Integers) -> Integers:
    """Return those of `labels` that are frequent overall, or in one of `groups`."""
    counts = np.zeros((labels.max() + 1, groups.max() + 1))
    np.add.at(counts, (labels, groups), 1)
    is_common = counts.sum(axis=1) >= max(2, MIN_SENSE_SHARE * len(labels))
    group_minima = np.maximum(MIN_GROUP_COUNT, MIN_GROUP_SHARE * counts.sum(axis=0))
    return np.flatnonzero(is_common | (counts >= group_minima).any(axis=1))


def _sample_rows(groups: Integers) -> Integers:
    """Return a seeded sample of the indices of `groups`, with equally many of each if possible."""
    size = np.clip(SAMPLE_SIZE_PER_GROUP * (groups.max() + 1), MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE)
    rng, ranks = np.random.default_rng(0), np.zeros(len(groups), int)
    for rows in group_rows(groups):
        ranks[rows] = rng.permutation(len(rows))
    return np.sort(np.argsort(ranks, kind="stable")[:size])


def find_senses(
    unit_vectors: Floats, threshold: float | None, groups: Integers, granularity: float = 1
) -> Integers:
    """Return a sense for each of `unit_vectors`, numbered from 1 by descending frequency.

    Clusters merge while their mean cosine is above `threshold`. With None, the silhouette decides.
    `groups` labels the vectors from 0 upwards, so that a sense of one small group is kept.
    `granularity` divides the distance `1 - threshold`, or multiplies the silhouette's count.
    """
    if (count := len(unit_vectors)) < 4:
        return np.ones(count, int)
    sample = unit_vectors[rows := _sample_rows(groups)]
    distances = np.maximum(1 - sample.astype(float) @ sample.T, 0).round(6)
    np.fill_diagonal(distances, 0)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    # A small cluster of outliers is not a sense, so a lower cut can leave fewer senses. To keep
    # their number monotonic, take the best of the cuts on the way to `granularity`.
    factors = np.unique(np.geomspace(1, granularity, GRANULARITY_STEPS))
    if threshold is None:
        sizes = (_select_cluster_count(tree, distances) * factors).round().clip(1, len(sample))
        cuts = [hierarchy.fcluster(tree, int(size), "maxclust") for size in sizes]
    else:
        cuts = [
            hierarchy.fcluster(tree, (1 - threshold) / factor, "distance") for factor in factors
        ]
    select = max if granularity > 1 else min
    labels = select(cuts, key=lambda cut: len(_list_large_clusters(cut, groups[rows])))
    large_clusters = _list_large_clusters(labels, groups[rows])
    if len(large_clusters) < 2:
        return np.ones(count, int)
    centroids = np.array([sample[labels == cluster].mean(axis=0) for cluster in large_clusters])
    nearest = (unit_vectors @ centroids.T).argmax(axis=1)
    ranks: Integers = np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))[nearest] + 1
    return ranks
