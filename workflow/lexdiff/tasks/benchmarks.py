"""Standard benchmarks, each scored by its official metric and listed with published scores."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lexdiff.data.datasets.files import DatasetFiles
from lexdiff.data.datasets.readers import read_parts, read_usages
from lexdiff.data.datasets.triples import TASK_FILES, Judge, read_triples
from lexdiff.data.datasets.usages import Pairs
from lexdiff.models.encoder import Encoder, get_calibration
from lexdiff.paths import expand_paths
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.stats.bootstrap import Estimate, resample_groups
from lexdiff.tasks.attributes.metrics import estimate_f1
from lexdiff.tasks.change.gold import UsageGraphs, compute_rand_indices
from lexdiff.tasks.change.groups import order_groups
from lexdiff.tasks.change.ranking import rank_lemmas
from lexdiff.tasks.published import PUBLISHED_SCORES
from lexdiff.tasks.similarity import agreement
from lexdiff.tasks.similarity.metrics import estimate_pooled_rho

PUBLISHED_METRICS = {"change": ["distance_rho"], "senses": ["ari"]}
COLUMNS = ["benchmark", "metric", "method", "value", "low", "high", "n"]
UNDEFINED = Estimate(np.array([np.nan]), 0)  # if the model knows too few usages
# The metric's name and function, the split that thresholds are fitted on, and the test split
LABELLED_BENCHMARKS = {
    "wic": ("accuracy", agreement.compute_accuracy, "dev", "test"),
    "tempowic": ("macro_f1", agreement.compute_macro_f1, "train", "validation"),
    "comedi": ("alpha", agreement.compute_ordinal_alpha, "dev", "test_hidden1"),
}


class Score(NamedTuple):
    """An estimate of `metric` over `item_count` items. `language` is empty for a total."""

    metric: str
    language: str
    estimate: Estimate
    item_count: int


def _warn_tuning_overlap(name: str, lemmas: set[str], encoder: Encoder) -> None:
    if overlap := sorted(lemmas & get_calibration(encoder).lemmas):
        examples = ", ".join(overlap[:20]) + (", ..." if len(overlap) > 20 else "")
        logger.warning(
            f"{name}: the model was tuned on {len(overlap)} of its {len(lemmas)} lemmas: {examples}"
        )


def _compute_pair_cosines(encoder: Encoder, pairs: Pairs) -> Floats:
    pairs.find_unknown(vectors := encoder.encode(pairs.usages))  # logs their count
    return pairs.compute_cosines(vectors)


def _score_rated_pairs(name: str, files: DatasetFiles, encoder: Encoder) -> Iterator[Score]:
    parts = read_parts(files).values()
    _warn_tuning_overlap(name, {lemma for part in parts for lemma in part.lemmas.tolist()}, encoder)
    for pairs in parts:
        cosines = _compute_pair_cosines(encoder, pairs)
        rho = estimate_pooled_rho(cosines, pairs.ratings, pairs.lemmas)
        yield Score("rho", "", rho, int(np.isfinite(cosines).sum()))


def _estimate_label_agreement(
    encoder: Encoder, train: Pairs, test: Pairs, metric: agreement.Metric
) -> Estimate:
    """Fit cosine thresholds on `train`, and estimate `metric` for the labels they give `test`."""
    test_cosines, train_cosines = (_compute_pair_cosines(encoder, pairs) for pairs in (test, train))
    if np.isnan(train_cosines).all() or np.isnan(test_cosines).all():
        return UNDEFINED
    # Every pair needs a label, so a missing cosine is imputed with the median.
    median = float(np.nanmedian(train_cosines))
    train_cosines[np.isnan(train_cosines)] = test_cosines[np.isnan(test_cosines)] = median
    levels = np.union1d(train.ratings, test.ratings)
    train_labels, test_labels = (levels.searchsorted(pairs.ratings) for pairs in (train, test))
    thresholds = agreement.fit_thresholds(train_cosines, train_labels, len(levels), metric)
    return agreement.estimate_agreement(test_cosines, test_labels, test.lemmas, thresholds, metric)


def _score_labelled_pairs(name: str, files: DatasetFiles, encoder: Encoder) -> Iterator[Score]:
    metric_name, metric, train_split, test_split = LABELLED_BENCHMARKS[name]
    parts = read_parts(files, "auto", [train_split, test_split])
    test_parts = {part: pairs for part, pairs in parts.items() if part.startswith(test_split)}
    lemmas = {lemma for pairs in test_parts.values() for lemma in pairs.lemmas.tolist()}
    _warn_tuning_overlap(name, lemmas, encoder)
    for part, test in test_parts.items():
        train = parts[part.replace(test_split, train_split)]
        estimate = _estimate_label_agreement(encoder, train, test, metric)
        yield Score(metric_name, part.partition("/")[2], estimate, len(test))


def _score_task10(source: Path, judge: Judge) -> Score:
    triples = read_triples(source / TASK_FILES["test"])
    judgments = judge([triple._replace(label=None) for triple in triples])
    estimate = UNDEFINED if judgments["unknown_word"].all() else estimate_f1(judgments, triples)
    return Score("f1", "", estimate, len(triples))


def _prepend_mean(scores: list[Score]) -> list[Score]:
    if len(scores) == 1:
        return scores
    mean = Estimate.average_independent([score.estimate for score in scores])
    return [Score(scores[0].metric, "", mean, sum(score.item_count for score in scores)), *scores]


def _estimate_over_lemmas(metric: str, values: Floats, gold: Floats) -> Estimate:
    """Estimate the mean of `values` if `metric` is "ari", and otherwise their rho with `gold`."""
    lemma_indices = np.arange(len(values))
    if metric == "ari":
        return Estimate(resample_groups(lemma_indices)[1] @ values / len(values), len(values))
    return estimate_pooled_rho(values, gold, lemma_indices)


def _score_usage_graphs(
    name: str, language: str, directory: Path, encoder: Encoder, development_lemmas: list[str]
) -> Iterator[Score]:
    """Yield each metric over all lemmas, and then without `development_lemmas`."""
    graphs = UsageGraphs(directory, encoder)
    lemmas = [word.lemma for word in graphs.words]
    _warn_tuning_overlap(f"{name}/{language}", set(lemmas), encoder)
    if name == "change":
        groups = order_groups([usage.group for usage in graphs.words[0].all_usages], str(directory))
        table = rank_lemmas(graphs.words, groups).sort_index()
        gold = graphs.read_gold_change()
        columns = {"rho": "change", "distance_rho": "distance"}
        values_by_metric = {metric: table[key].to_numpy(float) for metric, key in columns.items()}
    else:
        threshold = get_calibration(encoder).sense_threshold
        gold = compute_rand_indices(graphs.words, graphs.read_gold_senses(), threshold)
        values_by_metric = {"ari": gold}
    has_known_usages = any(word.known_usages for word in graphs.words)
    for suffix, excluded_lemmas in (("", []), ("_without_comedi_dev", development_lemmas)):
        for metric, values in values_by_metric.items():
            mask = np.isfinite(gold + values) & ~np.isin(lemmas, excluded_lemmas)
            estimate = UNDEFINED
            if has_known_usages and mask.any():
                estimate = _estimate_over_lemmas(metric, values[mask], gold[mask])
            yield Score(metric + suffix, language, estimate, int(mask.sum()))


def _score_graph_benchmark(name: str, sources: list[Path], encoder: Encoder) -> list[Score]:
    # The ready model was selected on CoMeDi's development split, which is the last source.
    comedi_files = DatasetFiles(expand_paths([sources[-1]]), rated=False)
    parts = read_usages(comedi_files, None, ["dev/german", "dev/norwegian"]).values()
    development_lemmas = list({usage.lemma for usages in parts for usage in usages})
    directories = {"german": sources[0]}
    if name == "change":
        directories |= {f"norwegian-{n}": sources[1] / f"subset{n}" for n in (1, 2)}
    by_metric = defaultdict(list)
    for language, directory in directories.items():
        for score in _score_usage_graphs(name, language, directory, encoder, development_lemmas):
            by_metric[score.metric].append(score)
    if len(directories) == 1:
        return [score._replace(language="") for (score,) in by_metric.values()]
    return [score for scores in by_metric.values() for score in _prepend_mean(scores)]


def run_benchmark(name: str, sources: list[Path], model: Any, method: str) -> pd.DataFrame:
    """Score `model` on the benchmark `name` in `sources`, in rows that are labelled `method`.

    `model` is a `Judge` for "task10", and otherwise an `Encoder`.
    """
    if name == "task10":
        scores = [_score_task10(sources[0], model)]
    elif name in ("change", "senses"):
        scores = _score_graph_benchmark(name, sources, model)
    else:
        score_pairs = _score_labelled_pairs if name in LABELLED_BENCHMARKS else _score_rated_pairs
        files = DatasetFiles(expand_paths([sources[0]]), rated=True)
        scores = _prepend_mean(list(score_pairs(name, files, model)))
    rows: list[list[object]] = []
    for metric, language, estimate, item_count in scores:
        benchmark = f"{name}/{language}" if language else name
        if np.isnan(estimate.value):
            logger.warning(f"{benchmark} has no {metric}, as the model knows too few of its words")
        rows.append([benchmark, metric, method, estimate.value, *estimate.interval, item_count])
        if metric in PUBLISHED_METRICS.get(name, [metric]):
            for record in PUBLISHED_SCORES.get(benchmark, ()):
                label = f"published: {record.name} ({record.source})"
                rows.append([benchmark, metric, label, record.value, None, None, None])
    return pd.DataFrame(rows, columns=COLUMNS).astype({"n": "Int64"})
