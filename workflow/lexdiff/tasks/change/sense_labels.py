"""Labels a sense with the phrases around the target that are typical of it, such as `want of`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

import numpy as np
import regex

from lexdiff.data.datasets.usages import Usage
from lexdiff.stats.arrays import Floats, group_rows
from lexdiff.text.normalization import UNSPACED, fold_case

PHRASE_COUNT, MAX_PHRASE_TOKENS, MAX_SIDE_CHARACTERS = 3, 3, 60
MIN_FUNCTION_SHARE = 0.25  # of a sense's usages, for a phrase that adds only a stop word
MIN_LOG_RATIO, SMOOTHING = 1, 0.02
MAX_SHORT_LENGTH = 2  # without a stop list, a word of up to this many letters counts as one
ARTICLES = frozenset(["a", "an", "the", "and", "or"])  # they identify no sense
_WORD = rf"[{UNSPACED}]{{1,2}}|[\w--[{UNSPACED}]]+(?:['’-]\w+)*"
_FOLLOWING = regex.compile(rf"(?V1)[ -]?({_WORD})")
_PRECEDING = regex.compile(rf"(?V1r)({_WORD})[ -]?")


def _iter_phrases(usage: Usage, stopwords: Set[str]) -> Iterator[tuple[str, bool]]:
    """Yield the phrases that run from the target to its nearest words, within the clause.

    Each comes with whether it ends in a content word. Only the adjacent stop word forms a phrase.
    """
    before, after = usage.before[-MAX_SIDE_CHARACTERS:], usage.after[:MAX_SIDE_CHARACTERS]
    for pattern, side in ((_PRECEDING, before), (_FOLLOWING, after)):
        start, end = 0, len(side)
        for index in range(MAX_PHRASE_TOKENS):
            if not (match := pattern.match(side, start, end)):
                break
            if pattern is _FOLLOWING:
                phrase = usage.target + after[: (start := match.end())]
            else:
                phrase = before[(end := match.start()) :] + usage.target
            word = fold_case(match[1])
            is_short = not stopwords and word.isascii() and len(word) <= MAX_SHORT_LENGTH
            is_content = not (word in stopwords or is_short or word.isdigit())
            if is_content or not (index or word in ARTICLES or word.isdigit()):
                yield phrase, is_content
            if is_content:
                break


def label_senses(
    usages: Sequence[Usage], vectors: Floats, senses: Sequence[str], stopwords: Set[str]
) -> dict[str, str]:
    """Return a label for each of `senses`, which has an item for each of `usages` and `vectors`.

    A phrase counts by its usages in the sense, each weighted by its cosine with the sense's mean,
    times the log of how much more frequent it is there than in the other senses.
    """
    rows_by_phrase: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, tuple[str, bool]] = {}
    for row, usage in enumerate(usages):
        for phrase, is_content in _iter_phrases(usage, stopwords):
            rows_by_phrase[key := fold_case(phrase)].add(row)
            spellings[key] = max(spellings.get(key, ("", False)), (phrase, is_content))
    labels = {}
    for indices in group_rows(np.array(senses)) if usages else ():
        members = set(indices.tolist())
        weights = (vectors @ vectors[indices].mean(axis=0)).clip(1e-3) ** 4
        candidates = {}
        for key, rows in rows_by_phrase.items():
            share = len(inside := rows & members) / len(members)
            other_share = len(rows - members) / max(1, len(usages) - len(members))
            ratio = math.log((share + SMOOTHING) / (other_share + SMOOTHING))
            is_typical = share >= MIN_FUNCTION_SHARE and ratio >= MIN_LOG_RATIO
            if inside and ratio > 0 and (spellings[key][1] or is_typical):
                candidates[key] = ratio, inside
        phrases: list[str] = []
        while candidates and len(phrases) < PHRASE_COUNT:
            scores = {
                k: ratio * weights[list(rows)].sum() for k, (ratio, rows) in candidates.items()
            }
            best = max(scores, key=scores.__getitem__)
            phrases.append(spellings[best][0])
            weights[list(candidates.pop(best)[1])] /= 4  # so that the next shows other usages
        labels[senses[indices[0]]] = ", ".join(phrases) or usages[indices[0]].target
    return labels
