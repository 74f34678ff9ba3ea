"""Encoded usages grouped by lemma, with their senses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from natsort import natsorted, ns

from lexdiff.data.datasets.usages import Usage, assign_ids
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats, Integers
from lexdiff.tasks.change.corrections import apply_corrections
from lexdiff.tasks.change.sense_labels import label_senses
from lexdiff.tasks.change.senses import find_senses
from lexdiff.text.normalization import normalize_lemma, normalize_text

NOISE_LABEL = "-1"  # DWUG's cluster for usages with no sense
UNLABELLED = ("", NOISE_LABEL)


def sort_senses(names: Iterable[str]) -> list[str]:
    """Return the distinct `names`, sorted such that 2 comes before 10."""
    return natsorted(sorted(set(names)), alg=ns.IGNORECASE)


@dataclass(frozen=True)
class EncodedLemma:
    """One lemma's usages and vectors. A usage with no known word is counted, but not compared."""

    lemma: str
    pos: str
    all_usages: list[Usage]
    rows: Integers  # of `known_usages`, among the usages of all lemmas
    known_usages: list[Usage]
    unit_vectors: Floats  # a row for each of `known_usages`
    sense_threshold: float | None
    granularity: float = 1  # see `find_senses`
    stopwords: Set[str] = frozenset()  # for the senses' labels

    @cached_property
    def senses(self) -> list[str]:
        """Each known usage's sense: the input's, which may be empty, or else its cluster.

        The user's corrections then apply. Names that differ only in case are one sense.
        """
        if any(usage.sense for usage in self.all_usages):
            senses = [usage.sense for usage in self.known_usages]
        else:
            senses = list(map(str, self.cluster_senses(self.sense_threshold).tolist()))
        manual = [usage.manual_sense for usage in self.known_usages]
        names = [normalize_text(name).removesuffix(".0") for name in (*senses, *manual)]
        first_spellings = {name.casefold(): name for name in reversed(names)}
        names = [first_spellings[name.casefold()] for name in names]
        senses, manual = names[: len(senses)], names[len(senses) :]
        if any(manual):
            senses = apply_corrections(self.unit_vectors, senses, manual)
        if count := senses.count(""):
            logger.warning(f"{self.lemma}: {count} usages have no `sense`, and so no share")
        return senses

    @cached_property
    def sense_labels(self) -> dict[str, str]:
        """The label of each sense: one that the user edited in any row, or else its phrases."""
        build_labels = partial(label_senses, self.known_usages, self.unit_vectors)
        labels = build_labels(self.senses, self.stopwords)
        senses = [usage.sense.removesuffix(".0") for usage in self.known_usages]
        label_counts = Counter(zip(senses, (u.sense_label for u in self.known_usages), strict=True))
        if any(label for _, label in label_counts):
            generated = labels if senses == self.senses else build_labels(senses, self.stopwords)
            for (
                sense,
                label,
            ), _ in label_counts.most_common():  # so the rarest comes last, and stays
                if label and label != generated[sense] and sense in labels:
                    labels = labels | {sense: label}
        return {sense: labels[sense] for sense in sort_senses(labels) if sense not in UNLABELLED}

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """The lemma's frequency per million in each group whose usages state it."""
        return {usage.group: usage.per_million for usage in self.all_usages if usage.per_million}

    def cluster_senses(self, threshold: float | None) -> Integers:
        """Return a sense for each known usage, by `find_senses` at `threshold`."""
        groups = assign_ids(usage.group for usage in self.known_usages)
        return find_senses(self.unit_vectors, threshold, groups, self.granularity)

    @cached_property
    def distinct_rows(self) -> Integers:
        """The indices of `known_usages`, less the copies of a usage within one group."""
        keys = (
            (usage.group, normalize_lemma(usage.before), normalize_lemma(usage.after))
            for usage in self.known_usages
        )
        return np.unique(assign_ids(keys), return_index=True)[1]

    @cached_property
    def sense_shares(self) -> dict[str, dict[str, float]]:
        """For each group, the relative frequency of each sense among its distinct usages."""
        counts_by_group: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self.distinct_rows:
            if (sense := self.senses[row]) not in UNLABELLED:
                counts_by_group[self.known_usages[row].group][sense] += 1
        return {
            group: {sense: counts[sense] / counts.total() for sense in sort_senses(counts)}
            for group, counts in counts_by_group.items()
        }


def group_by_lemma(
    vectors: Floats,
    usages: Sequence[Usage],
    threshold: float | None,
    granularity: float = 1,
    stopwords: Set[str] = frozenset(),
) -> Iterator[EncodedLemma]:
    """Group `usages` and their `vectors` by lemma and part of speech. See `EncodedLemma`."""
    pos_tags: dict[str, set[str]] = defaultdict(set)
    for usage in usages:
        pos_tags[usage.lemma] |= {usage.pos} - {""}
    rows_by_lemma = defaultdict(list)
    for row, usage in enumerate(usages):
        # A lemma with one part of speech is not split, even if some of its rows lack the tag.
        tags = pos_tags[usage.lemma]
        rows_by_lemma[usage.lemma, min(tags) if len(tags) == 1 else usage.pos].append(row)
    norms = np.linalg.norm(vectors, axis=1)
    for (lemma, pos), rows in rows_by_lemma.items():
        known_rows = np.array([row for row in rows if norms[row]], int)
        all_usages, known_usages = [usages[i] for i in rows], [usages[i] for i in known_rows]
        normalized = vectors[known_rows] / norms[known_rows, None]
        yield EncodedLemma(
            lemma,
            pos,
            all_usages,
            known_rows,
            known_usages,
            normalized,
            threshold,
            granularity,
            stopwords,
        )


def tabulate_senses(lemmas: Iterable[EncodedLemma], usages: Sequence[Usage]) -> pd.DataFrame:
    """Return `sense` and `sense_label` for each of `usages`, which `lemmas` were grouped from."""
    senses = np.array([usage.manual_sense.removesuffix(".0") or None for usage in usages], object)
    labels = np.full(len(usages), None, object)
    for lemma in lemmas:
        senses[lemma.rows] = [sense or None for sense in lemma.senses]
        labels[lemma.rows] = list(map(lemma.sense_labels.get, lemma.senses))
    column = pd.Series(senses, dtype="str")
    is_numeric = column.dropna().str.fullmatch(r"-?[1-9][0-9]{0,8}|0").all()
    return pd.DataFrame(
        {"sense": column.astype("Int64") if is_numeric else column, "sense_label": labels}
    )
