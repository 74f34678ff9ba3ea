"""Splitting pairs: cross-validation folds, and the training and held-out sets for tuning."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lexdiff.data.datasets.usages import Pairs, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.files import hash_json
from lexdiff.progress import logger
from lexdiff.stats.arrays import Flags, Floats, Integers
from lexdiff.text.lemmas import list_english_forms

PAPER_PROTOCOLS = ("unsupervised", "all", "lemma")
PROTOCOLS = (*PAPER_PROTOCOLS, "sentence")
MAX_HELD_OUT_PAIRS = 3000


@dataclass(frozen=True)
class Folds:
    """An assignment of each pair to exactly one test fold."""

    indices: Integers  # of each pair's fold
    sentences: Integers | None = None  # if set, a fold's training and test pairs share no sentence

    def __iter__(self) -> Iterator[tuple[Flags, Flags]]:
        """Yield each fold's training mask and test mask."""
        for index in np.unique(self.indices):
            test = self.indices == index
            if self.sentences is None:
                yield ~test, test
            else:
                is_shared = np.isin(self.sentences, self.sentences[test])
                yield ~(is_shared[:, 0] | is_shared[:, 1]), test

    @property
    def is_feasible(self) -> bool:
        """False if a fold has no training pairs, as when there is only one lemma."""
        if self.sentences is None:
            return len(np.unique(self.indices)) > 1
        return len(self.indices) > 1 and all(train.any() for train, _ in self)

    def select_rows(self, mask: Flags) -> Folds:
        """Return the folds of the pairs in `mask`."""
        return Folds(self.indices[mask], None if self.sentences is None else self.sentences[mask])

    def collect_predictions(self, predict_fold: Callable[[Flags, Flags], Floats]) -> Floats:
        """Return a prediction for each pair, from `predict_fold(train, test)` on its fold."""
        predictions = np.empty(len(self.indices))
        for train, test in self:
            predictions[test] = predict_fold(train, test)
        return predictions


def make_folds(pairs: Pairs, fold_count: int, seed: int) -> dict[str, Folds]:
    """Return each ridge protocol's folds. Duplicate `pairs` share one, and no rating is read."""
    rng = np.random.default_rng(seed)
    random_folds = (rng.permutation(int(pairs.pair_ids.max()) + 1) % fold_count)[pairs.pair_ids]
    # Sentences are assigned to groups, and there is a test fold for each pair of groups.
    groups = (rng.permutation(int(pairs.sentence_ids.max()) + 1) % fold_count)[pairs.sentence_ids]
    return {
        "all": Folds(random_folds),
        "lemma": Folds(np.unique(pairs.lemmas, return_inverse=True)[1]),
        "sentence": Folds(groups.min(axis=1) * fold_count + groups.max(axis=1), pairs.sentence_ids),
    }


def _exclude_usages(pairs: Pairs, is_excluded: Callable[[Usage], bool]) -> Pairs:
    mask = np.array([not is_excluded(usage) for usage in pairs.usages])
    return pairs.select_rows(mask[pairs.first] & mask[pairs.second])


def exclude_lemmas(pairs: Pairs, lemmas: Iterable[str]) -> Pairs:
    """Return the `pairs` that have none of `lemmas`, in any form or part of speech."""
    excluded = set(lemmas)
    excluded_forms = {form for lemma in excluded for form in list_english_forms(lemma)}

    def is_excluded(usage: Usage) -> bool:
        spellings = {usage.lemma, usage.target.lower()}
        return bool(spellings & excluded_forms or list_english_forms(usage.lemma) & excluded)

    return _exclude_usages(pairs, is_excluded)


def select_training_pairs(name: str, pairs: Pairs, held_out: Iterable[Usage]) -> Pairs:
    """Return the `pairs` of the dataset `name` that share no lemma with `held_out`."""
    train = exclude_lemmas(pairs, (usage.lemma for usage in held_out))
    logger.warning(f"{name}: {len(train):,} of {len(pairs):,} pairs have no held-out lemma")
    if not len(train):
        raise LexdiffError(f"{name} has no pairs left to train on: all have a held-out lemma")
    return train


def exclude_sentences(pairs: Pairs, others: Iterable[Pairs]) -> Pairs:
    """Return the `pairs` that share no sentence with `others`.

    Only letters are compared, since another dataset may have tokenised the same sentence.
    """

    def extract_letters(usage: Usage) -> str:
        return "".join(filter(str.isalpha, usage.text.lower()))

    excluded = {extract_letters(usage) for other in others for usage in other.usages}
    return _exclude_usages(pairs, lambda usage: extract_letters(usage) in excluded)


def sample_pairs(pairs: Pairs, size: int) -> Pairs:
    """Return a deterministic random sample of up to `size` of `pairs`, in their order."""
    return pairs.select_rows(np.random.default_rng(0).permutation(len(pairs)) < size)


def split_by_lemma(datasets: Mapping[str, Pairs]) -> tuple[dict[str, Pairs], dict[str, Pairs]]:
    """Split `datasets` into training pairs and held-out pairs, which have a fifth of the lemmas."""
    held_out_lemmas: list[str] = []
    for pairs in datasets.values():
        lemmas = sorted(set(pairs.lemmas.tolist()), key=hash_json)
        held_out_lemmas += lemmas[: max(1, len(lemmas) // 5)]
    train, held_out = {}, {}
    for name, pairs in datasets.items():
        mask = np.isin(pairs.lemmas, held_out_lemmas)
        if min(len(set(pairs.ratings[side])) for side in (mask, ~mask)) < 2:
            raise LexdiffError(
                f"{name}: too few lemmas, got {len(set(pairs.lemmas))}. A fifth are held out, and "
                "both the held-out and the training pairs need at least two distinct ratings."
            )
        train[name] = pairs.select_rows(~mask)
        held_out[name] = sample_pairs(pairs.select_rows(mask), MAX_HELD_OUT_PAIRS // len(datasets))
    return train, held_out
