"""Mao et al.'s random forest, variants of it, and two untrained baselines."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from lexdiff.config.tasks import Forest
from lexdiff.stats.arrays import Flags, Integers
from lexdiff.tasks.attributes.features import COSINE_FEATURES, DEFINITION_FEATURES
from lexdiff.tasks.attributes.metrics import make_attribute_folds

FOLD_COUNT = 5
BALANCED_OPTIONS = {"min_samples_leaf": 50, "class_weight": "balanced"}
# Hyperparameters that the paper does not give. Ten trees were scikit-learn's default in 2018.
FOREST_VARIANTS: dict[str, dict[str, Any]] = {
    "ten trees": {"n_estimators": 10},
    "leaves of 50": {"min_samples_leaf": 50},
    "leaves of 50, balanced classes": BALANCED_OPTIONS,
}
DEFAULT_VARIANT, VALIDATION_CV_VARIANT = "as in the tables", "cross-validated within validation"
POOLED_VARIANT = "leaves of 50, balanced classes, validation also trained on"


def _select_features(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.filter(items=COSINE_FEATURES + DEFINITION_FEATURES)


def predict_triples(frame: pd.DataFrame, settings: Forest) -> pd.DataFrame:
    """Return the rows of `frame` outside the training split, with each classifier's predictions."""
    train, held_out = frame[frame["split"] == "train"], frame[frame["split"] != "train"].copy()
    for seed in settings.seeds:
        forest = RandomForestClassifier(settings.trees, random_state=seed)
        forest.fit(_select_features(train), train["label"])
        held_out[f"forest_{seed}"] = forest.predict(_select_features(held_out))
    held_out["majority"] = np.bincount(train["label"]).argmax()
    if "cosine1" in held_out:
        held_out["rule"] = (held_out["cosine1"] > held_out["cosine2"]).astype(int)
    return held_out


def predict_by_variants(frame: pd.DataFrame, settings: Forest) -> pd.DataFrame:
    """Return `frame` with each variant's predictions, out of sample except on training rows."""
    features = _select_features(frame).to_numpy()
    train, validation = (frame["split"].to_numpy() == split for split in ("train", "validation"))

    def fit_predict(training_mask: Flags, **options: Any) -> Integers:
        forest = RandomForestClassifier(settings.trees, random_state=settings.seeds[0])
        forest.set_params(**options).fit(features[training_mask], frame["label"][training_mask])
        return np.asarray(forest.predict(features))

    def fit_predict_out_of_fold(training_mask: Flags, **options: Any) -> Integers:
        """Like `fit_predict`, but predict each fold of the validation split without it."""
        predictions = fit_predict(training_mask, **options)
        for fold in make_attribute_folds(frame["attribute"][validation].tolist(), FOLD_COUNT):
            held_out = np.isin(np.arange(len(frame)), np.flatnonzero(validation)[fold])
            predictions[held_out] = fit_predict(training_mask & ~held_out, **options)[held_out]
        return predictions

    columns = {DEFAULT_VARIANT: fit_predict(train)}
    columns |= {name: fit_predict(train, **options) for name, options in FOREST_VARIANTS.items()}
    columns[POOLED_VARIANT] = fit_predict_out_of_fold(train | validation, **BALANCED_OPTIONS)
    columns[VALIDATION_CV_VARIANT] = fit_predict_out_of_fold(validation)
    return frame.assign(**columns)
