"""Steps that train and calibrate an adapter from its recipe."""

from pathlib import Path
from typing import Any

from lexdiff.config.models import TransformerEncoderConfig
from lexdiff.config.tuning import AdapterConfig
from lexdiff.data.datasets.usages import Pairs
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.encoder import LoadOptions
from lexdiff.models.transformer.encoder import TransformerEncoder, load_adapted
from lexdiff.pipeline.job import StepContext
from lexdiff.tasks.change.gold import read_graph_usages
from lexdiff.tasks.similarity import splits
from lexdiff.tasks.tuning import TuningData, tune_and_calibrate

MAX_SCALE_PAIRS = 2000


def train_adapter(
    context: StepContext,
    pretrained: Path,
    train: list[Path],
    lemmas: list[Path],
    graphs: list[Path],
    sentences: list[Path],
    settings: AdapterConfig,
    seed: int,
) -> None:
    """Adapt `pretrained` on `train`, less the lemmas of `lemmas` and `graphs`, and `sentences`."""
    held_out = [usage for directory in lemmas for usage in Pairs.load(directory).usages]
    held_out += [usage for directory in graphs for usage in read_graph_usages(directory)]
    excluded, datasets = list(map(Pairs.load, sentences)), {}
    for name, directory in zip(settings.train, train, strict=True):
        pairs = splits.select_training_pairs(name, Pairs.load(directory), held_out)
        datasets[name] = splits.exclude_sentences(pairs, excluded)
    data = TuningData(datasets)
    frozen = TransformerEncoderConfig(kind="transformer", name=settings.name)
    start = TransformerEncoder(frozen, LoadOptions(base_directory=pretrained))
    tune_and_calibrate(context.output, start, settings, data, seed, context.open_checkpoint())


def calibrate_model(
    context: StepContext,
    adapter: Path,
    pretrained: Path,
    pairs: Path,
    senses: list[Path],
    reading: dict[str, Any],
) -> None:
    """Calibrate `adapter` on `pairs` and `senses`, with the window options `reading`."""
    start = load_adapted(adapter, LoadOptions(base_directory=pretrained))
    settings = AdapterConfig(**start.settings.model_dump() | reading)
    held_out = {"": splits.sample_pairs(Pairs.load(pairs), MAX_SCALE_PAIRS)}
    data = TuningData(held_out=held_out, gold_senses=senses[0] if senses else None)
    tune_and_calibrate(context.output, start, settings, data, 0, Checkpoint())
