"""Tunes a transformer's adapter on rated pairs, with a ranking loss on their cosines.

Encoding dominates the cost, so each batch consists of clusters of usages that share many pairs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from lexdiff.config.tuning import AdapterConfig
from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.batches import group_by_length
from lexdiff.models.optimization import TrainingState, set_learning_rate
from lexdiff.models.transformer.huggingface import run_in_batches, select_matmul_backend
from lexdiff.models.transformer.quantization import supports_int8_training, use_int8_products
from lexdiff.models.transformer.torch_backend import TorchBackend
from lexdiff.models.transformer.windows import SubwordWindow
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats, Integers, require_finite

MAX_CLUSTER_USAGES = 10
SUBWORDS_PER_BATCH = 800
LOGIT_SCALE = 10  # multiplies the difference of two cosines in the loss
WARM_UP_FRACTION = 0.1
STATISTICS_SAMPLE_SIZE = 240  # usages, from which the head's mean and deviation are estimated
MIX_LEARNING_RATE, CORRECTION_LEARNING_RATE = 2e-2, 1e-4


class PairBatch(NamedTuple):
    """The `windows` of some usages, and the rated pairs among them as indices into `windows`."""

    windows: list[SubwordWindow]
    first: Integers
    second: Integers
    ratings: Floats


def _iter_clusters(pairs: Pairs, rng: np.random.Generator) -> Iterator[list[int]]:
    """Yield disjoint clusters of usage indices, grown by the usage with most pairs into them."""
    neighbors: dict[int, list[int]] = defaultdict(list)
    for first, second in zip(pairs.first.tolist(), pairs.second.tolist(), strict=True):
        neighbors[first].append(second)
        neighbors[second].append(first)
    assigned: set[int] = set()
    for start in rng.permutation(len(pairs.usages)).tolist():
        cluster: list[int] = []
        edge_counts = {} if start in assigned else {start: 0}
        while edge_counts and len(cluster) < MAX_CLUSTER_USAGES:
            cluster.append(usage := max(edge_counts, key=edge_counts.__getitem__))
            assigned.add(usage)
            del edge_counts[usage]
            for neighbor in neighbors[usage]:
                if neighbor not in assigned:
                    edge_counts[neighbor] = edge_counts.get(neighbor, 0) + 1
        if len(cluster) > 1:
            yield cluster


def _iter_batches(
    dataset: str, pairs: Pairs, windows: list[SubwordWindow], rng: np.random.Generator
) -> Iterator[PairBatch]:
    """Yield batches whose ratings differ, indefinitely. Raises if a whole epoch has none."""
    has_batches = True
    while has_batches:
        has_batches = False
        clusters = list(_iter_clusters(pairs, rng))
        max_lengths = [max(len(windows[usage].ids) for usage in cluster) for cluster in clusters]
        batches = list(group_by_length(max_lengths, SUBWORDS_PER_BATCH, list(map(len, clusters))))
        for batch_index in rng.permutation(len(batches)):
            usages = [usage for index in batches[batch_index] for usage in clusters[index]]
            batch_rows = np.full(len(pairs.usages), -1)
            batch_rows[usages] = range(len(usages))
            first, second = batch_rows[pairs.first], batch_rows[pairs.second]
            mask = (first >= 0) & (second >= 0)
            if np.ptp(ratings := pairs.ratings[mask]):
                has_batches = True
                yield PairBatch([windows[i] for i in usages], first[mask], second[mask], ratings)
    raise LexdiffError(f"{dataset} has no pairs with different ratings left to train on")


def _interleave_batches(
    iterators: Mapping[str, Iterator[PairBatch]], weights: Mapping[str, float]
) -> Iterator[PairBatch]:
    """Yield from `iterators` in proportion to `weights`, which are 1 by default."""
    batch_counts = dict.fromkeys(iterators, 0)
    while True:
        dataset = min(batch_counts, key=lambda name: batch_counts[name] / weights.get(name, 1))
        batch_counts[dataset] += 1
        yield next(iterators[dataset])


def _compute_ranking_loss(cosines: torch.Tensor, ratings: torch.Tensor) -> torch.Tensor:
    """Return the logistic loss over every two pairs, weighted by their difference in `ratings`."""
    weights = (ratings[:, None] - ratings).clamp(min=0)
    losses = torch.nn.functional.softplus(LOGIT_SCALE * (cosines - cosines[:, None]))
    return (losses * weights).sum() / weights.sum()


def _create_optimizer(backend: TorchBackend, settings: AdapterConfig) -> torch.optim.Optimizer:
    assert backend.head
    backend.head.requires_grad_(settings.learn_head)
    groups: list[dict[str, Any]] = []
    if backend.adapters:
        groups.append({"params": list(backend.adapters.parameters()), "scale": settings.rate})
    if settings.learn_head:
        groups.append({"params": [backend.head.mix], "scale": MIX_LEARNING_RATE})
        groups.append({"params": [backend.head.correction], "scale": CORRECTION_LEARNING_RATE})
    return torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)


def _fit_head_statistics(
    backend: TorchBackend, datasets: Collection[list[SubwordWindow]], rng: np.random.Generator
) -> None:
    """Set the head's mean and deviation from an equal sample of each of `datasets`."""
    count = STATISTICS_SAMPLE_SIZE // len(datasets) + 1
    sample = [windows[i] for windows in datasets for i in rng.permutation(len(windows))[:count]]
    states = run_in_batches(
        "Measuring",
        [len(window.ids) for window in sample],
        lambda batch: backend.pool_targets([sample[i] for i in batch]),
        backend.device,
    )
    assert backend.head
    backend.head.mean.copy_(torch.from_numpy(states.mean(0)))
    backend.head.deviation.copy_(torch.from_numpy(states.std(0) + 1e-6))


def train_network(
    base_directory: Path,
    settings: AdapterConfig,
    datasets: Mapping[str, Pairs],
    seed: int,
    checkpoint: Checkpoint,
    device: str,
    adapter_directory: Path | None = None,
) -> TorchBackend:
    """Return the network in `base_directory`, tuned on `datasets` according to `settings`.

    Each batch is from one dataset, so their rating scales may differ.
    Training starts from the weights in `adapter_directory`, if any, and resumes from `checkpoint`.
    """
    torch.set_num_threads(settings.threads)
    torch.manual_seed(seed)
    rng, backend = np.random.default_rng(seed), TorchBackend(base_directory, settings, device)
    assert backend.head
    windows = {name: backend.windows.build_windows(datasets[name].usages) for name in datasets}
    if adapter_directory:
        backend.load_tuned_weights(adapter_directory)
    else:
        _fit_head_statistics(backend, windows.values(), rng)
    subword_budget = settings.pieces
    if not (datasets and subword_budget and (settings.tuned_layers or settings.learn_head)):
        return backend

    if uses_int8 := device == "cpu" and supports_int8_training(backend.network):
        use_int8_products(backend.network)
    optimizer = _create_optimizer(backend, settings)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    state = TrainingState([optimizer], checkpoint)
    restored_steps, subword_count = state.restore(), 0
    iterators = {name: _iter_batches(name, datasets[name], windows[name], rng) for name in datasets}
    label = f"Tuning {settings.name}"
    with create_progress_bar(label, subword_budget, "subwords", int(state.counters[0])) as bar:
        for step, batch in enumerate(_interleave_batches(iterators, settings.weights)):
            if subword_count >= subword_budget:
                break
            batch_subwords = sum(len(window.ids) for window in batch.windows)
            subword_count += batch_subwords
            if step < restored_steps:
                continue  # drawn again after a restart only to restore the state of `rng`
            progress = (subword_count - batch_subwords / 2) / subword_budget
            set_learning_rate([optimizer], 1, progress, WARM_UP_FRACTION)
            with nullcontext() if uses_int8 else select_matmul_backend(allow_bfloat16=True):
                states = backend.pool_targets(batch.windows)
            vectors = backend.head(states.float())
            cosines = (vectors @ vectors.T)[batch.first, batch.second]
            loss = _compute_ranking_loss(cosines, torch.tensor(batch.ratings).to(cosines))
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            require_finite(np.array(torch.nn.utils.clip_grad_norm_(parameters, 1).item()))
            optimizer.step()
            bar.update(batch_subwords)
            state.counters[0] = subword_count
            state.save_if_due(step + 1)
    return backend
