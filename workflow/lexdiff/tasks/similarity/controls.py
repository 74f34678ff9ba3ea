"""Baselines that use little or no semantic information, under the same folds as the encoders."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import linear_model

from lexdiff.config.tasks import Ridge
from lexdiff.data.datasets.usages import Pairs
from lexdiff.stats.arrays import Flags, Floats
from lexdiff.tasks.similarity.protocols import cross_validate
from lexdiff.tasks.similarity.ridge import CrossValidatedRidge
from lexdiff.tasks.similarity.splits import make_folds
from lexdiff.text.normalization import fold_case
from lexdiff.text.tokenizers import Tokenizer


def compute_word_overlap(pairs: Pairs, tokenizer: Tokenizer, stopwords: frozenset[str]) -> Floats:
    """Return the Jaccard index of the two contexts of each of `pairs`, without `stopwords`."""
    contexts = (tokenizer(f"{usage.before} {usage.after}") for usage in pairs.usages)
    words = [{word for word in tokens if fold_case(word) not in stopwords} for tokens in contexts]
    word_sets = ((words[i], words[j]) for i, j in zip(pairs.first, pairs.second, strict=True))
    return np.array([len(a & b) / max(1, len(a | b)) for a, b in word_sets])


def predict_controls(
    pairs: Pairs, overlap: Floats, settings: Ridge, seed: int
) -> dict[str, pd.DataFrame]:
    """Return each control's scores for `pairs`. `overlap` is from `compute_word_overlap`."""
    ratings, splits = pairs.ratings, make_folds(pairs, settings.folds, seed)
    lemmas = np.unique(pairs.lemmas, return_inverse=True)[1]
    rows = np.repeat(np.arange(len(pairs)), 2)
    one_hot = sparse.csr_matrix((np.ones(len(rows)), (rows, pairs.sentence_ids.ravel())))

    def predict_training_mean(train: Flags, test: Flags) -> Floats:
        return np.full(test.sum(), ratings[train].mean())

    def predict_lemma_mean(train: Flags, test: Flags) -> Floats:
        means = pd.Series(ratings[train]).groupby(lemmas[train]).mean()
        return means.reindex(lemmas[test], fill_value=ratings[train].mean()).to_numpy()

    def predict_from_sentence_ids(train: Flags, test: Flags) -> Floats:
        model = linear_model.Ridge(settings.alpha, tol=1e-10).fit(one_hot[train], ratings[train])
        # Rounded, so that the solver's noise cannot rank pairs that the model ties.
        predictions: Floats = model.predict(one_hot[test]).round(8)
        return predictions

    def run_control(predict_fold: Callable[[Flags, Flags], Floats]) -> pd.DataFrame:
        no_scores = np.full(len(pairs), np.nan)
        return cross_validate(
            no_scores, lambda folds: folds.collect_predictions(predict_fold), splits
        )

    ridge = CrossValidatedRidge(overlap[:, None], settings)
    return {
        "training mean": run_control(predict_training_mean),
        "lemma mean": run_control(predict_lemma_mean),
        "sentence identity": run_control(predict_from_sentence_ids),
        "word overlap": cross_validate(overlap, partial(ridge.predict_ratings, ratings), splits),
    }
