"""Word usage graphs with gold senses and change scores, and evaluation of clusters against them."""

import glob
import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from lexdiff.data.datasets.dwug import split_lemma_and_pos
from lexdiff.data.datasets.files import DatasetFiles
from lexdiff.data.datasets.readers import read_usages
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.tables import normalize_column_name, read_table
from lexdiff.models.encoder import Encoder, get_calibration
from lexdiff.paths import expand_paths
from lexdiff.stats.arrays import Floats
from lexdiff.tasks.change.encoded_lemmas import NOISE_LABEL, EncodedLemma, group_by_lemma

CALIBRATION_USAGES = 100  # of each lemma
THRESHOLD_GRID = np.arange(0, 0.9, 0.025).round(3)


def _read_mapping(path: Path, key_column: str, value_column: str) -> dict[str, str]:
    table = read_table(path, (key_column, value_column))
    value_key = normalize_column_name(value_column)
    return dict(table.parse_records(lambda row: (row[key_column], row[value_key])))


def read_graph_usages(directory: Path) -> list[Usage]:
    """Return the usages of all datasets in DWUG's layout under `directory`."""
    paths = expand_paths([f"{glob.escape(str(directory))}/**/data/*/uses.*"])
    parts = read_usages(DatasetFiles(paths, rated=False), "grouping")
    return [usage for usages in parts.values() for usage in usages]


class UsageGraphs:
    """The `usages` of the dataset in `directory` (default: all), encoded by `encoder`."""

    def __init__(self, directory: Path, encoder: Encoder, usages: Sequence[Usage] = ()) -> None:
        usages = usages or read_graph_usages(directory)
        vectors, threshold = encoder.encode(usages), get_calibration(encoder).sense_threshold
        self.directory, self.words = directory, list(group_by_lemma(vectors, usages, threshold))

    def read_gold_change(self) -> Floats:
        """Return each word's graded change, or NaN if the published evaluations exclude it."""
        patterns = "*_clean.tsv", "stats/opt/stats_groupings.*"
        paths = [path for pattern in patterns for path in self.directory.glob(pattern)]
        scores = _read_mapping(paths[0], "lemma", "change_graded")
        gold = {split_lemma_and_pos(name): score for name, score in scores.items()}
        return np.array([float(gold.get((word.lemma, word.pos), "nan")) for word in self.words])

    def read_gold_senses(self) -> list[list[str]]:
        """Return the gold cluster of each usage of each word."""
        paths = {split_lemma_and_pos(p.stem): p for p in self.directory.glob("clusters/opt/*")}
        labels = []
        for word in self.words:
            clusters = _read_mapping(paths[word.lemma, word.pos], "identifier", "cluster")
            labels.append([clusters.get(usage.id, NOISE_LABEL) for usage in word.all_usages])
        return labels


def compute_rand_indices(
    words: Sequence[EncodedLemma], gold: Sequence[list[str]], threshold: float | None
) -> Floats:
    """Return the adjusted Rand index against `gold` of each of `words`, clustered at `threshold`.

    It is NaN with under two gold labels. A usage that the model does not know is a singleton
    cluster, so it earns nothing. Usages annotated as noise are clustered, but not scored.
    """
    rand_indices = np.full(len(words), np.nan)
    for index, (word, labels) in enumerate(zip(words, map(np.array, gold), strict=True)):
        senses, known_usages = -np.arange(len(word.all_usages)), set(word.known_usages)
        is_known = [usage in known_usages for usage in word.all_usages]
        senses[is_known] = word.cluster_senses(threshold)
        if (is_scored := labels != NOISE_LABEL).sum() > 1:
            rand_indices[index] = adjusted_rand_score(labels[is_scored], senses[is_scored])
    return rand_indices


def calibrate_sense_threshold(directory: Path, encoder: Encoder) -> float:
    """Return the threshold with the best mean Rand index, smoothed over its neighbours.

    It uses a sample of the usages in `directory` whose lemmas `encoder` was not tuned on.
    """
    usages_by_lemma, rng = defaultdict(list), random.Random(0)
    for usage in read_graph_usages(directory):
        if usage.lemma not in get_calibration(encoder).lemmas:
            usages_by_lemma[usage.lemma].append(usage)
    if not usages_by_lemma:
        raise LexdiffError(f"{directory}: the model was tuned on all of its lemmas")
    samples = (rng.sample(u, min(len(u), CALIBRATION_USAGES)) for u in usages_by_lemma.values())
    graphs = UsageGraphs(directory, encoder, list(chain.from_iterable(samples)))
    gold = graphs.read_gold_senses()
    means = [np.nanmean(compute_rand_indices(graphs.words, gold, t)) for t in THRESHOLD_GRID]
    return float(THRESHOLD_GRID[np.convolve(means, np.ones(3), "same").argmax()])
