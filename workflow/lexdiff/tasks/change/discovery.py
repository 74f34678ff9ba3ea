"""Finds the lemmas that changed, with no word list: a cheap screen, and then the encoder."""

import math
from collections.abc import Sequence, Set
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from lexdiff.config.tasks import DiscoveryOptions
from lexdiff.data.datasets.usages import Usage, assign_ids
from lexdiff.errors import LexdiffError
from lexdiff.models.encoder import Encoder
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats, group_rows
from lexdiff.tasks.change.encoded_lemmas import group_by_lemma
from lexdiff.tasks.change.grouped_corpus import GroupedCorpus
from lexdiff.tasks.change.lemma_search import FormMatcher
from lexdiff.tasks.change.sampling import UsageSampler
from lexdiff.tasks.change.scores import measure_change
from lexdiff.tasks.change.screen import ContextScreen
from lexdiff.tasks.change.screen_corpus import ScreenCorpus
from lexdiff.tasks.change.units import MIN_USAGES, RECORD, Observations
from lexdiff.tasks.change.usage_table import convert_to_usages
from lexdiff.text.normalization import normalize_lemma

# Usages of a lemma, divided among the groups: at first, and by default in the end
PILOT_USAGES, FULL_USAGES, MIN_FULL_GROUP_USAGES = 24, 120, 15
FUSION_OFFSET = 10
FULL_SHARE, MIN_FULL_LEMMAS = 0.4, 10  # the best candidates get the full sample


class Discovery(NamedTuple):
    """The usages that were encoded of the best among `screened_count` lemmas, and their vectors."""

    table: pd.DataFrame  # as from `lexdiff.usages`, with a row for each of `usages`
    usages: list[Usage]
    vectors: Floats
    groups: list[str]
    screened_count: int


class Candidates(NamedTuple):
    """The best lemmas among `screened_count`, with their forms and frequencies."""

    forms: dict[str, list[str]]
    per_million: Floats  # a row for each of `forms`, and a column for each of `groups`
    groups: list[str]
    screened_count: int


def _screen_vocabulary(
    corpora: Sequence[GroupedCorpus],
    options: DiscoveryOptions,
    language: str,
    stopwords: Set[str],
    seed: int,
) -> Candidates:
    """Return the best candidates in `corpora`. See `discover_changes`."""
    with TemporaryDirectory(prefix="lexdiff-", ignore_cleanup_errors=True) as directory:
        text = ScreenCorpus.build(corpora, language, options.order, Path(directory))
        forms = text.list_lemma_forms(language, options.min_count, stopwords)
        compared_ids = {lemma: ids.compared for lemma, ids in forms.items()}
        scores = ContextScreen(text, seed).score_lemmas(compared_ids) if forms else {}
        if not scores:
            raise LexdiffError(
                f"No lemma has `min_count` ({options.min_count}) occurrences, in {MIN_USAGES} "
                f"sentences of each of two groups, in these {len(text.corpus.ids):,} tokens"
            )
        # The table's lemmas are in lower case, so of Essen and essen only the better one fits.
        best: dict[str, str] = {}
        for lemma in sorted(scores, key=scores.__getitem__, reverse=True):
            best.setdefault(normalize_lemma(lemma), lemma)
        lemmas, words = list(best.values())[: options.top], text.corpus.words
        counts = text.count_occurrences([forms[lemma].counted for lemma in lemmas])
        spellings = {lemma: [words[index] for index in compared_ids[lemma]] for lemma in lemmas}
        return Candidates(spellings, 1e6 * counts / text.group_sizes, text.groups, len(scores))


def _sample_usages(
    corpora: Sequence[GroupedCorpus], candidates: Candidates, language: str, limit: int, seed: int
) -> pd.DataFrame:
    """Return up to `limit` usages of each of `candidates` in each group, as `usages` would."""
    entries = ("|".join([lemma, *forms]) for lemma, forms in candidates.forms.items())
    sampler = UsageSampler(entries, language, limit, seed, partial(FormMatcher, candidates.forms))
    for corpus in corpora:
        sampler.read_corpus(corpus)
    table = sampler.to_frame(order=candidates.groups)
    indices = {lemma: index for index, lemma in enumerate(candidates.forms)}
    rows = table["lemma"].map({word.lemma: indices[word.variants[0]] for word in sampler.words})
    frequencies = candidates.per_million[rows.to_numpy(int), table["group_index"].to_numpy(int)]
    return table.assign(per_million=[float(f"{value:.6g}") for value in frequencies])


def _estimate_change(
    usages: list[Usage], vectors: Floats, groups: list[str]
) -> tuple[float, float]:
    """Return the change score of one lemma's `usages` and the bound on its p, or the worst ones."""
    (word,) = group_by_lemma(vectors, usages, None)
    if len((sample := Observations(word, groups)).group_names) < 2:
        return 0, np.inf
    if (units := sample.label_units(RECORD)).max() < 2 * len(sample.group_names):
        units = np.arange(len(units))
    result = measure_change(sample.vectors, sample.groups, units)
    return result.change, result.p_bound


def _fuse_rankings(scores: Floats) -> list[int]:
    """Order lemmas by reciprocal rank fusion. `scores` has their change and p, in screen order.

    A pilot sample is too noisy to select by alone.
    """
    ranks = rankdata([np.arange(len(scores)), -scores[:, 0], scores[:, 1]], axis=1)
    return list(np.argsort(-(1 / (FUSION_OFFSET + ranks)).sum(axis=0), kind="stable").tolist())


def _encode_adaptively(
    table: pd.DataFrame, usages: list[Usage], groups: list[str], encoder: Encoder, seed: int
) -> dict[int, Floats]:
    """Return vectors for some rows of `table`: a few of each lemma, and all of the best lemmas."""
    ranks = table.sample(frac=1, random_state=seed).groupby(["lemma", "group"]).cumcount()
    is_pilot = ranks.sort_index().to_numpy() < max(MIN_USAGES, PILOT_USAGES // len(groups))
    lemma_rows = group_rows(assign_ids(table["lemma"]))
    full_count = max(MIN_FULL_LEMMAS, math.ceil(FULL_SHARE * len(lemma_rows)))
    vectors: dict[int, Floats] = {}
    scores = np.zeros((len(lemma_rows), 2))

    def encode_lemmas(label: str, rows_by_index: dict[int, list[int]]) -> None:
        new_rows = [row for rows in rows_by_index.values() for row in rows if row not in vectors]
        logger.info(f"{label}: {len(new_rows):,} usages of {len(rows_by_index)} lemmas")
        vectors.update(zip(new_rows, encoder.encode([usages[i] for i in new_rows]), strict=True))
        for index, rows in rows_by_index.items():
            matrix = np.array([vectors[row] for row in rows])
            scores[index] = _estimate_change([usages[row] for row in rows], matrix, groups)

    encode_lemmas("Pilot sample", {i: r[is_pilot[r]].tolist() for i, r in enumerate(lemma_rows)})
    # Pilot scores regress to the mean in the full sample, so later rounds take the new leaders.
    for count in (full_count, 2 * full_count // 3, full_count // 2):
        best = _fuse_rankings(scores)[:count]
        pending = {
            i: lemma_rows[i].tolist() for i in best if not vectors.keys() >= {*lemma_rows[i]}
        }
        if pending:
            encode_lemmas("The best candidates", pending)
    return vectors


def discover_changes(
    corpora: Sequence[GroupedCorpus],
    encoder: Encoder,
    options: DiscoveryOptions,
    limit: int | None,
    language: str,
    stopwords: Set[str],
    seed: int,
) -> Discovery:
    """Screen `corpora`, which are in `language`, and encode the best candidates with `encoder`.

    `limit` is the most usages of a lemma in a group. None of `stopwords` is a candidate.
    """
    candidates = _screen_vocabulary(corpora, options, language, stopwords, seed)
    groups, screened_count = candidates.groups, candidates.screened_count
    logger.info(f"Screened {screened_count:,} lemmas in the groups {', '.join(groups)}")
    limit = limit or max(MIN_FULL_GROUP_USAGES, FULL_USAGES // len(groups))
    table = _sample_usages(corpora, candidates, language, limit, seed)
    usages = convert_to_usages(table)
    vectors = _encode_adaptively(table, usages, groups, encoder, seed)
    rows = sorted(vectors)
    return Discovery(
        table.iloc[rows].reset_index(drop=True),
        [usages[row] for row in rows],
        np.array([vectors[row] for row in rows]),
        groups,
        screened_count,
    )
