"""Steps that fetch and read data."""

import shutil
from pathlib import Path
from typing import Any

from lexdiff.config.data import Source
from lexdiff.paths import expand_paths, get_single_file
from lexdiff.pipeline.job import StepContext


def download_source(
    context: StepContext, name: str, source: Source, mirror: str | None, content: Any
) -> None:
    """Fetch `source`, which `mirror` may hold as `name`. Only `content` enters the store key."""
    from lexdiff.data.sources import download

    download.download_source(name, source, context.output, context.scratch_directory, mirror)


def fetch_pretrained(
    context: StepContext, files: list[Path], name: str, revision: str | None, mirror: str | None
) -> dict[str, str]:
    """Copy the model in `files`, or else the Hugging Face model `name` at `revision`."""
    from lexdiff.data.sources.hub import copy_model, fetch_model

    model_directory = fetch_model(str(files[0]) if files else name, revision, mirror)
    copy_model(model_directory, context.output)
    return {"fetched": model_directory.name}  # the commit, if it came from the hub


def tokenize_shard(
    context: StepContext,
    files: list[Path],
    name: str,
    reading: dict[str, Any],
    shard: int,
    shards: int,
) -> None:
    """Tokenise `shard` of `shards` of the corpus in `files`, with the options `reading`."""
    from lexdiff.data.corpora.shards import tokenize_shard

    paths = expand_paths(files)
    tokenize_shard(context.output, paths, **reading, shard_index=shard, shard_count=shards)
    (context.output / "done").touch()


def prepare_corpus(
    context: StepContext, files: list[Path], name: str, reading: dict[str, Any], shards: list[Path]
) -> None:
    """Merge `shards` into the corpus `name`. Unless all are finished, tokenise `files` first."""
    from lexdiff.data.corpora.preparation import merge_shards
    from lexdiff.data.corpora.shards import tokenize_shard

    if not (shards and all((shard / "done").exists() for shard in shards)):
        shards = [context.scratch_directory / "shard"]
        shutil.rmtree(shards[0], ignore_errors=True)
        shards[0].mkdir()
        tokenize_shard(shards[0], expand_paths(files), **reading, shard_index=0, shard_count=1)
    merge_shards(context.output, shards, reading["tokenizer"], name)


def read_pairs(context: StepContext, files: list[Path], reading: dict[str, Any]) -> None:
    """Validate and save the rated pairs in `files`, read with the options `reading`."""
    from lexdiff.data.datasets import readers
    from lexdiff.tasks.similarity.metrics import require_evaluable

    require_evaluable(pairs := readers.read_pairs(expand_paths(files), **reading), files[0])
    pairs.save(context.output)


def read_triples(
    context: StepContext,
    task: list[Path],
    train: list[Path],
    validation: list[Path],
    test: list[Path],
) -> None:
    """Validate and save the user's `train`, `validation` and `test` triples, or those in `task`."""
    from lexdiff.data.datasets.triples import TASK_FILES, save_splits

    splits = zip(TASK_FILES.items(), (train, validation, test), strict=True)
    files = {split: get_single_file(paths or [task[0] / name]) for (split, name), paths in splits}
    save_splits(context.output, files)
