"""Tuning a transformer on rated pairs, and calibrating its 1 to 4 scale and sense threshold."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression

from lexdiff.config.tuning import AdapterConfig
from lexdiff.config.types import validate_options
from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.hardware import count_usable_cores
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.io.files import hash_json, move_path
from lexdiff.io.model_directories import CARD_FILE, WEIGHTS_FILE, WORDS_FILE, open_resumable_output
from lexdiff.models.encoder import Calibration, Encoder, LoadOptions
from lexdiff.models.transformer.encoder import TransformerEncoder, load_adapted, write_adapted_card
from lexdiff.models.transformer.training import train_network
from lexdiff.paths import resolve_path
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.stats.bootstrap import MIN_GROUPS, Estimate
from lexdiff.tasks.change.gold import calibrate_sense_threshold
from lexdiff.tasks.similarity.metrics import estimate_pooled_rho
from lexdiff.tasks.similarity.splits import split_by_lemma

MIN_SCALE_PAIRS, MIN_PAIRS_PER_END = 50, 10
DEFAULT_SUBWORDS_PER_USAGE, MAX_DEFAULT_SUBWORDS = 60, 600_000  # about two epochs


@dataclass(frozen=True)
class TuningData:
    """The datasets to tune and calibrate on. A part that is empty is skipped."""

    train: Mapping[str, Pairs] = field(default_factory=dict)
    held_out: Mapping[str, Pairs] = field(default_factory=dict)
    has_scale: bool = True  # whether the ratings are from 1 to 4
    gold_senses: Path | None = None  # usage graphs for choosing the sense threshold


def fit_scale(cosines: Floats, ratings: Floats) -> dict[str, list[float]] | None:
    """Return a rising map from `cosines` to `ratings` from 1 to 4, or None with too few pairs.

    A cosine of 1 maps to 4, which is the rating for identical meanings.
    """
    if ratings.min() < 1 or ratings.max() > 4:
        return None
    cosines, ratings = cosines[known := np.isfinite(cosines)], ratings[known]
    counts = int((ratings <= 2).sum()), int((ratings > 3).sum())
    if len(ratings) < MIN_SCALE_PAIRS or min(counts) < MIN_PAIRS_PER_END:
        logger.warning(
            f"the model gets no scale from 1 to 4. That needs {MIN_SCALE_PAIRS} held-out "
            f"pairs, with {MIN_PAIRS_PER_END} rated up to 2 and as many above 3; there are "
            f"{len(ratings)}, with {counts[0]} and {counts[1]}."
        )
        return None
    fit = IsotonicRegression().fit(cosines, ratings)
    below_one = fit.X_thresholds_ < 0.999
    return {
        "cosines": [*fit.X_thresholds_[below_one].tolist(), 1.0],
        "ratings": [*fit.y_thresholds_[below_one].tolist(), 4.0],
    }


def compare_cosines(
    held_out: Mapping[str, Pairs], before: Mapping[str, Floats], after: Mapping[str, Floats]
) -> pd.DataFrame:
    """Return the rho of each dataset in `held_out` `before` and `after` tuning.

    `kept` is `tuned` if the mean gain is above zero by a one-sided test at the 5% level. Lemmas
    are resampled, or pairs where there are too few lemmas.
    """
    rows, gains = [], []
    for name, pairs in held_out.items():
        mask = np.where(np.isfinite(before[name] + after[name]), 1, np.nan)
        lemma_count = len(set(pairs.lemmas))
        groups = pairs.lemmas if lemma_count >= MIN_GROUPS else pairs.pair_ids
        old, new = (
            estimate_pooled_rho(c[name] * mask, pairs.ratings, groups) for c in (before, after)
        )
        gains.append(new - old)
        rhos = {"before": old.value, "after": new.value, **gains[-1].to_columns("gain")}
        rows.append({"held_out_of": name, **rhos, "pairs": len(pairs), "lemmas": lemma_count})
    table, gain = pd.DataFrame(rows), Estimate.average_independent(gains)
    if gain.value > 0 and gain.p_value / 2 < 0.05:
        return table.assign(kept="tuned", kept_rho=table["after"])
    evidence = f" (p = {gain.p_value / 2:.2f})" if gain.has_interval else " (too few pairs)"
    logger.warning(
        f"tuning took held-out rho from {table['before'].mean():.3f} to "
        f"{table['after'].mean():.3f}, which is no clear gain{evidence * (gain.value > 0)}. "
        "So the output is the starting model, untuned."
    )
    return table.assign(kept="untuned", kept_rho=table["before"])


def _compute_cosines(encoder: Encoder, datasets: Mapping[str, Pairs]) -> dict[str, Floats]:
    return {
        name: pairs.compute_cosines(encoder.encode(pairs.usages))
        for name, pairs in datasets.items()
    }


def _copy_model(encoder: TransformerEncoder, settings: AdapterConfig, directory: Path) -> None:
    """Replace the model in `directory` by one that gives exactly the vectors of `encoder`."""
    for path in list(directory.iterdir()):
        path.unlink()
    if isinstance(encoder.settings, AdapterConfig) and (source := encoder.model_directory):
        for name in (CARD_FILE, WEIGHTS_FILE, WORDS_FILE):
            if (source / name).exists():  # an earlier release's card holds the words
                shutil.copyfile(source / name, directory / name)
    else:
        frozen = encoder.settings.model_copy(
            update=settings.model_dump(include={"name", "revision"})
        )
        write_adapted_card(directory, frozen, encoder.base_directory, Calibration())


def tune_and_calibrate(
    directory: Path,
    start: TransformerEncoder,
    settings: AdapterConfig,
    data: TuningData,
    seed: int,
    checkpoint: Checkpoint,
    require_gain: bool = False,
) -> pd.DataFrame | None:
    """Write into `directory` an adapter that continues `start` with `settings` on `data`.

    With `require_gain`, return the table of `compare_cosines`, and write `start` itself unless
    tuning helped. `seed` and `checkpoint` are the training's.
    """
    base, lemmas = start.base_directory, start.calibration.lemmas
    adapter = start.model_directory if isinstance(start.settings, AdapterConfig) else None
    backend = train_network(base, settings, data.train, seed, checkpoint, start.device, adapter)
    backend.save_tuned_weights(directory)
    settings = settings.model_copy(update={"layers": backend.layers})
    del backend  # before the saved model is loaded
    lemmas |= {usage.lemma for pairs in data.train.values() for usage in pairs.usages}
    write_adapted_card(directory, settings, base, Calibration(lemmas))
    tuned = load_adapted(directory, LoadOptions(device=start.device, base_directory=base))
    after = _compute_cosines(tuned, data.held_out)
    cosines, table, scale, threshold = np.concatenate([[], *after.values()]), None, None, None
    if require_gain:
        table = compare_cosines(
            data.held_out, before := _compute_cosines(start, data.held_out), after
        )
        if table["kept"][0] == "untuned":
            _copy_model(start, settings, directory)
            return table
        if (old_threshold := start.calibration.sense_threshold) is not None:
            # The new threshold separates as many of the held-out pairs as the old one did.
            old = np.concatenate([*before.values()])
            threshold = float(
                np.nanquantile(cosines, np.mean(old[np.isfinite(old)] < old_threshold))
            )
    if data.gold_senses:
        threshold = calibrate_sense_threshold(data.gold_senses, tuned)
    if data.held_out and data.has_scale:
        scale = fit_scale(cosines, np.concatenate([p.ratings for p in data.held_out.values()]))
    write_adapted_card(directory, settings, base, Calibration(lemmas, scale, threshold))
    return table


def _inherit_settings(start: TransformerEncoder) -> dict[str, object]:
    """Return the adapter settings that `start` fixes. A hub model is pinned to its commit."""
    if isinstance(start.settings, AdapterConfig):
        return start.settings.model_dump()
    name, base = start.settings.name, start.base_directory
    is_snapshot = re.fullmatch("[0-9a-f]{40}", base.name) and not resolve_path(name).is_dir()
    origin = {"name": name, "revision": base.name} if is_snapshot else {"name": str(base.resolve())}
    return {**origin, "layers": start.layers}


def tune_on_ratings(
    start: Encoder,
    datasets: Mapping[str, Pairs],
    output: Path,
    pieces: int | None,
    rate: float,
    seed: int,
    threads: int | None,
) -> pd.DataFrame | None:
    """Tune `start` on four fifths of the lemmas in `datasets`, into the new directory `output`.

    The other parameters are those of `Model.tune`. After a kill, the same call resumes.
    """
    if not isinstance(start, TransformerEncoder):
        raise LexdiffError(f"{start.description} cannot be tuned. Start from a transformer.")
    if seed < 0:
        raise LexdiffError(f"`seed` must not be negative, got {seed}")
    train, held_out = split_by_lemma(datasets)
    if pieces is None:
        usage_count = sum(len(pairs.usages) for pairs in train.values())
        pieces = min(MAX_DEFAULT_SUBWORDS, DEFAULT_SUBWORDS_PER_USAGE * usage_count)
    options = {"pieces": pieces, "rate": rate, "threads": threads or count_usable_cores()}
    settings = validate_options(
        AdapterConfig, **_inherit_settings(start) | options | {"train": ["yours"], "weights": {}}
    )
    has_scale = all(p.ratings.min() >= 1 and 3 < p.ratings.max() <= 4 for p in datasets.values())
    key = [
        settings.model_dump(),
        seed,
        start.cache_key,
        [pairs.list_rows() for pairs in train.values()],
    ]
    with open_resumable_output(output) as (output_directory, scratch):
        checkpoint = Checkpoint(scratch / f"{hash_json(key)}.npz", minutes=0.5)
        (directory := scratch / "model").mkdir(exist_ok=True)
        data = TuningData(train, held_out, has_scale)
        table = tune_and_calibrate(directory, start, settings, data, seed, checkpoint, True)
        move_path(directory, output_directory)
    return table
