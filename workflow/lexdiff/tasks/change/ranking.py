"""Ranking lemmas by their change between groups, with the senses that each gained and lost."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from lexdiff.data.datasets.usages import assign_ids
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats, Integers
from lexdiff.stats.contrasts import ALPHA, MIN_UNITS, GroupComparison, compute_mean_distance
from lexdiff.tasks.change.encoded_lemmas import UNLABELLED, EncodedLemma
from lexdiff.tasks.change.scores import measure_change
from lexdiff.tasks.change.units import MIN_USAGES, Observations, select_level

# A gained sense starts at or below this share, and ends at or above it and this many times higher.
RARE_SHARE, MIN_GROWTH = 0.1, 3


def _describe_gaps(counts: Counter[str], groups: list[str], compared: list[str]) -> list[str]:
    """Return notes on where a lemma with these usage `counts` appears, disappears or is rare."""
    notes, attested = [], [group for group in groups if counts[group]]
    if compared and attested[0] != groups[0]:
        notes.append(f"appears in {attested[0]}")
    if compared and attested[-1] != groups[-1]:
        notes.append(f"disappears after {attested[-1]}")
    if omitted := [group for group in groups if group not in compared]:
        notes.append(f"fewer than {MIN_USAGES} known usages in {', '.join(omitted)}")
        if any(counts[group] >= MIN_USAGES for group in omitted):
            notes.append("copies of a sentence count once")
    return notes


def _compute_distances(first: Floats, last: Floats) -> dict[str, float]:
    """Return the mean cosine distance between two sets of unit vectors, and that within them.

    `within` is the expected `distance` if nothing has changed.
    """
    if not (len(first) and len(last)):
        return {}
    means = [vectors.mean(axis=0, dtype=float) for vectors in (first, last)]
    within = [compute_mean_distance(vectors) for vectors in (first, last)]
    return {"distance": 1 - means[0] @ means[1], "within": float(np.mean(within))}


def _compare_senses(sample: Observations, units: Integers) -> dict[str, str]:
    """Return the senses that were gained and lost from the first group of `sample` to its last.

    Each share is tested over `units`, with Bonferroni's correction for the number of senses.
    """
    first, last = (sample.word.sense_shares.get(sample.group_names[i], {}) for i in (0, -1))
    senses, is_last = (
        np.array(sample.word.senses)[sample.rows],
        sample.groups == sample.groups.max(),
    )
    mask = (is_last | (sample.groups == 0)) & ~np.isin(senses, UNLABELLED)
    sides, units = is_last[mask].astype(int), assign_ids(units[mask].tolist())

    def is_gained(sense: str, share_before: float, share: float) -> bool:
        if share < RARE_SHARE or share_before > min(RARE_SHARE, share / MIN_GROWTH):
            return False
        indicators = (senses[mask, None] == sense).astype(float)
        comparison = GroupComparison(indicators, sides, units, sample.design_effect)
        return comparison.find_best_contrast().p * len(first | last) < ALPHA

    if not (first and last) or units.max() + 1 < MIN_UNITS:
        return {"gained": "", "lost": ""}
    return {
        column: "; ".join(s for s in after if is_gained(s, before.get(s, 0), after[s]))
        for column, before, after in (("gained", first, last), ("lost", last, first))
    }


def _score_sample(sample: Observations, level: int, selection_factor: float) -> dict[str, Any]:
    """Return the columns that compare the groups of `sample`, whose units are those of `level`."""
    units = sample.label_units(level)
    row: dict[str, Any] = _compare_senses(sample, units)
    for group, shares in sample.word.sense_shares.items():
        row[f"senses_{group}"] = "; ".join(f"{sense}: {shares[sense]:.2f}" for sense in shares)
    if units.max() + 1 < MIN_UNITS:  # no test is possible, so the score is that of the usages
        change = measure_change(sample.vectors, sample.groups, np.arange(len(units)))
        row["change"] = change.change
    else:
        change = measure_change(
            sample.vectors, sample.groups, units, sample.design_effect, selection_factor
        )
        row |= change._asdict()
    if change.distinct_index >= 0:
        row["distinct_group"] = sample.group_names[change.distinct_index]
    return row | {"changed_at": sample.group_names[change.split_index]}


def _build_row(
    sample: Observations, groups: list[str], level: int, selection_factor: float
) -> dict[str, Any]:
    word, compared = sample.word, sample.group_names
    counts = Counter(usage.group for usage in word.all_usages)
    row: dict[str, Any] = {f"usages_{group}": counts[group] for group in groups}
    row |= {"lemma": word.lemma, "pos": word.pos, "unknown": counts.total() - len(word.rows)}
    row["sense_labels"] = "; ".join(": ".join(item) for item in word.sense_labels.items())
    for group in groups if word.frequencies else ():
        row[f"per_million_{group}"] = word.frequencies.get(group, np.nan if counts[group] else 0)
    first, *_, last = compared if len(compared) > 1 else groups
    labels = np.array([usage.group for usage in word.known_usages], str)
    row |= _compute_distances(word.unit_vectors[labels == first], word.unit_vectors[labels == last])
    notes = _describe_gaps(counts, groups, compared)
    if len(compared) > 1:
        row |= _score_sample(sample, level, selection_factor)
        if "p" not in row:
            notes.append("no test, as it is in only one document of each group")
    return row | {"reason": "; ".join(notes)} if notes else row


def rank_lemmas(
    words: Sequence[EncodedLemma], groups: list[str], screened_count: int = 0
) -> pd.DataFrame:
    """Return a row for each of `words`, by descending change along `groups`.

    The frame's index holds each row's index in `words`. If those were selected among
    `screened_count` lemmas, p, q and the intervals allow for that (Benjamini & Yekutieli 2005).
    Selection also inflates `change`, so the lemmas that are not significant then come last, by p.
    """
    selection_factor = max(1, screened_count / max(1, len(words)))
    samples = [Observations(word, groups) for word in words]
    level, rows = select_level([sample for sample in samples if len(sample.group_names) > 1]), []
    with create_progress_bar("Testing", len(words), "lemmas") as bar:
        for sample in samples:
            rows.append(_build_row(sample, groups, level, selection_factor))
            bar.update()
    columns = ["lemma", "pos", "distance", *(f"usages_{g}" for g in groups), "unknown", "within"]
    columns += ["change", "low", "high", "p", "q", *(f"senses_{g}" for g in groups)]
    columns += ["gained", "lost", "reason", "changed_at", "distinct_group", "sense_labels"]
    if any(word.frequencies for word in words):
        columns += [f"per_million_{group}" for group in groups]
    frame = pd.DataFrame(rows, columns=columns)
    p_values = frame["p"].dropna().astype(float)
    frame["q"] = pd.Series(false_discovery_control(p_values), p_values.index)
    frame = frame.sort_values(["change", "p"], ascending=[False, True], kind="stable")
    if not screened_count:
        return frame
    bounds = pd.Series([row.get("p_bound", np.inf) for row in rows])[frame.index]
    return frame.loc[bounds.mask(frame["q"] < ALPHA, 0).sort_values(kind="stable").index]
