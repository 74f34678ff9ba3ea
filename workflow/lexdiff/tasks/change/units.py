"""The unit of independence: the file, the record, the line or the sentence.

Four books are four observations, but five shards of one corpus are thousands. The layout does not
say which applies, so the dependence within each level is estimated from the vectors.
"""

import re
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from lexdiff.data.datasets.usages import Usage, assign_ids
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats, Integers
from lexdiff.stats.contrasts import MIN_VARIANCE, average_rows
from lexdiff.tasks.change.encoded_lemmas import EncodedLemma

MIN_USAGES = 5
FILE, RECORD, LINE, SENTENCE = LEVELS = range(4)
SOURCE_PARTS = re.compile(r"(?s)\A(.+?)(#\d+)?(, line \d+)?\Z")
# A level is skipped if its units vary less than this many times as much as their parts predict,
# as estimated with at least this many degrees of freedom.
MAX_VARIANCE_RATIO, MIN_FREEDOM = 1.2, 10
SINGLE_SOURCE_NOTE = "p says whether these sources differ, and not whether others like them would"


def _get_unit_key(usage: Usage, level: int) -> tuple[str, ...]:
    if level == SENTENCE or not usage.source:
        return usage.group, usage.source, usage.text
    (parts,) = SOURCE_PARTS.findall(usage.source)
    return usage.group, *parts[: level + 1]


class Observations:
    """The distinct usages of `word` in those of `groups` that have at least `MIN_USAGES`."""

    def __init__(self, word: EncodedLemma, groups: Sequence[str]) -> None:
        row_groups = [word.known_usages[row].group for row in word.distinct_rows]
        counts = Counter(row_groups)
        self.group_names = [group for group in groups if counts[group] >= MIN_USAGES]
        indices = {group: index for index, group in enumerate(self.group_names)}
        labels = np.array([indices.get(group, -1) for group in row_groups], int)
        is_compared = labels >= 0
        self.word = word
        self.rows, self.groups = word.distinct_rows[is_compared], labels[is_compared]
        self.record_groups: Container[str] = ()  # in these, even at `FILE` the unit is the record
        self.design_effect = 1.0  # for the dependence at the levels that were skipped

    @property
    def vectors(self) -> Floats:
        """The unit vector of each usage."""
        return self.word.unit_vectors[self.rows]

    def list_unit_keys(self, level: int) -> list[tuple[str, ...]]:
        """Return the group of each usage, followed by what identifies its unit at `level`."""
        return [
            _get_unit_key(usage, max(level, RECORD) if usage.group in self.record_groups else level)
            for usage in map(self.word.known_usages.__getitem__, self.rows)
        ]

    def label_units(self, level: int) -> Integers:
        """Return the id of each usage's unit at `level`."""
        return assign_ids(self.list_unit_keys(level))

    def estimate_dependence(self, level: int, inner_level: int) -> tuple[float, int]:
        """Return the F ratio of `level` over `inner_level` within the groups, and its freedom."""
        parts = self.label_units(inner_level)
        first_rows = np.unique(parts, return_index=True)[1]
        units, groups = self.label_units(level)[first_rows], self.groups[first_rows]
        # A group with one unit says nothing about the variation between units.
        mask = np.bincount(groups[np.unique(units, return_index=True)[1]])[groups] > 1
        if not mask.any():
            return 1, 0
        means = average_rows(self.vectors, parts)[mask]
        units, groups = assign_ids(units[mask].tolist()), assign_ids(groups[mask].tolist())
        outer_freedom, inner_freedom = units.max() - groups.max(), len(units) - 1 - units.max()
        if not inner_freedom:
            return 1, 0
        fitted = average_rows(means, units)[units]
        outer = ((fitted - average_rows(means, groups)[groups]) ** 2).sum() / outer_freedom
        inner = ((means - fitted) ** 2).sum() / inner_freedom
        return (outer + MIN_VARIANCE) / (inner + MIN_VARIANCE), int(outer_freedom)


def select_level(samples: Sequence[Observations]) -> int:
    """Return the outermost level that has enough units, and dependence within them.

    The dependence at each skipped level goes into the `design_effect` of each of `samples`.
    """

    def count_units(level: int) -> Counter[str]:
        keys = {key for sample in samples for key in sample.list_unit_keys(level)}
        return Counter(group for group, *_ in keys)

    # A group's only file is a mere container if it holds records, as a table does.
    record_groups = {group for group, count in count_units(FILE).items() if count == 1}
    for sample in samples:
        sample.record_groups = record_groups
    unit_counts = list(map(count_units, LEVELS))
    # A level that equals the next adds nothing.
    levels = [level for level in LEVELS[:-1] if unit_counts[level] != unit_counts[level + 1]]
    for level, inner_level in zip(levels, [*levels, SENTENCE][1:], strict=True):
        counts = unit_counts[level]
        single_groups = ", ".join(sorted(group for group in counts if counts[group] == 1))
        has_enough_units = not single_groups or counts.total() >= 2 * len(counts) + 2
        estimates = [sample.estimate_dependence(level, inner_level) for sample in samples]
        ratios, freedoms = np.array(estimates).T
        total = freedoms.sum()
        is_independent = total >= MIN_FREEDOM and ratios @ freedoms < MAX_VARIANCE_RATIO * total
        if single_groups and level == levels[0] and not is_independent:
            effect = (
                "only a large change is significant" if has_enough_units else SINGLE_SOURCE_NOTE
            )
            logger.warning(f"there is only one source in {single_groups}, so {effect}")
        if has_enough_units and not is_independent:
            return level
        for sample, ratio in zip(samples, ratios, strict=True):
            sample.design_effect = max(sample.design_effect, ratio)
    return SENTENCE
