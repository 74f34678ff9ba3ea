"""Scoring and evaluating pairs by each protocol: cosine, and ridge with three kinds of folds."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from lexdiff.config.tasks import Ridge
from lexdiff.config.types import validate_options
from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.models.encoder import Encoder, get_calibration
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.tasks.similarity import metrics
from lexdiff.tasks.similarity.ridge import CrossValidatedRidge, build_pair_features
from lexdiff.tasks.similarity.splits import PAPER_PROTOCOLS, PROTOCOLS, Folds, make_folds


def cross_validate(
    unsupervised: Floats, predict: Callable[[Folds], Floats], splits: Mapping[str, Folds]
) -> pd.DataFrame:
    """Return the `unsupervised` scores, and the predictions and folds of each protocol in `splits`.

    The predictions of an infeasible protocol are NaN.
    """
    frame = pd.DataFrame({"unsupervised": unsupervised})
    for protocol, folds in splits.items():
        if not (is_feasible := folds.is_feasible):
            logger.warning(f"The {protocol} protocol cannot be run: a fold has no training pairs")
        frame[protocol] = predict(folds) if is_feasible else np.nan
        frame[f"{protocol}_fold"] = folds.indices
    return frame


def predict_pairs(
    vectors: Floats, pairs: Pairs, settings: Ridge, seed: int, protocols: Sequence[str] = PROTOCOLS
) -> pd.DataFrame:
    """Score `pairs` under `protocols`, from `vectors` with a row for each usage.

    A pair with an unknown usage is neither scored nor trained on. The folds depend on `seed` and
    not on `vectors`, so all encoders share them.
    """
    cosines, splits = pairs.compute_cosines(vectors), make_folds(pairs, settings.folds, seed)
    known = np.isfinite(cosines)
    ridge = CrossValidatedRidge(build_pair_features(vectors, pairs)[known], settings)
    known_splits = {name: splits[name].select_rows(known) for name in splits if name in protocols}
    predict = partial(ridge.predict_ratings, pairs.ratings[known])
    frame = cross_validate(cosines[known], predict, known_splits)
    frame = frame.set_index(np.flatnonzero(known)).reindex(range(len(pairs)))
    return frame.assign(**{f"{name}_fold": splits[name].indices for name in known_splits})


def join_predictions(pairs: Pairs, scores: pd.DataFrame) -> pd.DataFrame:
    """Return a table of `pairs`, with `scores` as `score_PROTOCOL` and `PROTOCOL_fold`."""
    renamed = scores.rename(columns={protocol: f"score_{protocol}" for protocol in PROTOCOLS})
    return pd.DataFrame(pairs.to_records()).join(renamed)


def _evaluate_vectors(vectors: Floats, pairs: Pairs, settings: Ridge, seed: int) -> pd.DataFrame:
    unknown_count = int(pairs.find_unknown(vectors).sum())
    counts = {"pairs": len(pairs), "lemmas": len(set(pairs.lemmas)), "unknown": unknown_count}
    predictions = predict_pairs(vectors, pairs, settings, seed, PAPER_PROTOCOLS)
    rows = []
    for protocol in PAPER_PROTOCOLS:
        scores = predictions[protocol].to_numpy()
        if protocol != "unsupervised" and np.isnan(scores).all():
            continue  # infeasible, which `cross_validate` has logged
        rho = metrics.estimate_pooled_rho(scores, pairs.ratings, pairs.lemmas)
        lemma_rho = metrics.estimate_mean_lemma_rho(scores, pairs.ratings, pairs.lemmas)
        statistics = rho.to_columns("rho") | {"p": rho.p_value, "lemma_rho": lemma_rho.value}
        rows.append({"protocol": protocol, **statistics, **counts})
    return pd.DataFrame(rows)


def evaluate_parts(
    encoder: Encoder, parts: Mapping[str, Pairs], origin: str, alpha: float, folds: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Return rho of `encoder` under the paper's protocols, for each of the `parts` of `origin`.

    A part with no rho is logged and keeps a row with its counts, unless no part has one.
    """
    settings, frames = validate_options(Ridge, alpha=alpha, folds=folds), {}
    if seed < 0:
        raise LexdiffError(f"`seed` must not be negative, got {seed}")
    for name, pairs in parts.items():
        metrics.require_evaluable(pairs, part_origin := f"{origin}, {name}" if name else origin)
        lemmas, tuning_lemmas = set(pairs.lemmas.tolist()), get_calibration(encoder).lemmas
        overlap = sorted(lemmas & tuning_lemmas)
        if tuning_lemmas:
            message = f"The model was tuned on {len(overlap)} of these {len(lemmas)} lemmas"
            logger.warning(f"{message}: {', '.join(overlap[:20])}" if overlap else message)
        frame = _evaluate_vectors(encoder.encode(pairs.usages), pairs, settings, seed)
        frames[name] = frame.assign(tuned_on=" ".join(overlap))
        if math.isnan(frame["rho"][0]) and len(parts) > 1:
            logger.warning(f"{part_origin}: no two scores differ")
    if all(math.isnan(frame["rho"][0]) for frame in frames.values()):
        raise LexdiffError(
            f"{origin}: no two pairs have scores that differ. Does the model know these words?"
        )
    return frames
