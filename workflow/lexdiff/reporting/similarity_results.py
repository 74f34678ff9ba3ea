"""The inputs of the usage-similarity tables: datasets, and each method's scores on them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lexdiff.data.datasets.usages import Pairs
from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.reporting.cells import Cell, compute_seed_sd
from lexdiff.reporting.metadata import DatasetMetadata, EncodingMetadata, read_metadata
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.similarity.metrics import (
    compute_p_value,
    estimate_mean_fold_rho,
    estimate_mean_lemma_rho,
    estimate_pooled_rho,
)
from lexdiff.tasks.similarity.protocols import join_predictions
from lexdiff.tasks.similarity.splits import PROTOCOLS


class Dataset:
    """The rated pairs in `directory`, with their `metadata`."""

    def __init__(self, directory: Path, metadata: DatasetMetadata) -> None:
        self.name, self.pairs = directory.name, Pairs.load(directory)
        self.counterpart, self.is_papers = metadata.counterpart, metadata.is_papers
        self.whole_source = metadata.whole_source

    def list_pos_tags(self) -> list[str]:
        """Return the distinct part-of-speech tags of the pairs, sorted."""
        return [tag for tag in np.unique(self.pairs.parts_of_speech).tolist() if tag]


class Measure(NamedTuple):
    """Spearman's rho, pooled or averaged `within_lemmas`, optionally for one `part_of_speech`."""

    within_lemmas: bool = False
    part_of_speech: str = ""

    def __str__(self) -> str:
        suffix = f"_pos_{self.part_of_speech}" if self.part_of_speech else ""
        return ("lemma_rho" if self.within_lemmas else "rho") + suffix

    def select_pairs(self, pairs: Pairs) -> NDArray[np.bool_]:
        """Return a mask of the `pairs` that this measure covers."""
        if self.part_of_speech:
            return np.asarray(pairs.parts_of_speech == self.part_of_speech)
        return np.ones(len(pairs), bool)


RHO, LEMMA_RHO = Measure(), Measure(within_lemmas=True)


@dataclass(frozen=True)
class Result:
    """The scores of one method on one dataset."""

    dataset: Dataset
    method: str
    scores: Sequence[pd.DataFrame]  # a frame for each seed, with a column for each protocol
    metadata: EncodingMetadata
    pooling: str = "pooled"
    _cache: dict[tuple[str, Measure], list[Estimate]] = field(default_factory=dict, init=False)

    @property
    def family(self) -> str:
        """The row of King & Cook's Table 2 that this method corresponds to."""
        return self.metadata.family

    def has_protocol(self, protocol: str) -> bool:
        """Return whether any pair has a score under `protocol`."""
        return protocol in self.scores[0] and bool(self.scores[0][protocol].notna().any())

    def _estimate_seed(self, frame: pd.DataFrame, protocol: str, measure: Measure) -> Estimate:
        pairs = self.dataset.pairs
        mask = measure.select_pairs(pairs)
        arrays = frame[protocol].to_numpy()[mask], pairs.ratings[mask], pairs.lemmas[mask]
        averages_folds = self.pooling == "mean" and protocol != "unsupervised"
        if measure.within_lemmas or (averages_folds and protocol == "lemma"):
            return estimate_mean_lemma_rho(*arrays)
        if averages_folds:
            return estimate_mean_fold_rho(*arrays, frame[f"{protocol}_fold"].to_numpy()[mask])
        return estimate_pooled_rho(*arrays)

    def _get_seed_estimates(self, protocol: str, measure: Measure) -> list[Estimate]:
        if (key := (protocol, measure)) not in self._cache:
            self._cache[key] = [self._estimate_seed(frame, *key) for frame in self.scores]
        return self._cache[key]

    def estimate_rho(self, protocol: str = "unsupervised", measure: Measure = RHO) -> Estimate:
        """Return `measure` under `protocol`, averaged over the seeds."""
        return Estimate.average_seeds(self._get_seed_estimates(protocol, measure))

    def create_cell(
        self, protocol: str, measure: Measure = RHO, published: float | None = None
    ) -> Cell:
        """Return the cell for `measure` under `protocol`. Without scores, its value is NaN."""
        mask = measure.select_pairs(self.dataset.pairs)
        dimensions, window = self.metadata.size or (None, None)
        cell = Cell(
            self.dataset.name,
            self.method,
            protocol,
            str(measure),
            n=int(mask.sum()),
            published=published,
            published_on=str(self.dataset.counterpart) if published is not None else "",
            paper_data=self.dataset.is_papers,
            paper_model=self.metadata.is_papers,
            model=self.metadata.description,
            dimensions=dimensions,
            window=window,
        )
        if (unknown_count := self.metadata.unknown_pairs) is not None and mask.all():
            cell = replace(cell, unknown=unknown_count, coverage=1 - unknown_count / len(mask))
        if not self.has_protocol(protocol):
            return cell
        rho, scored_count = (
            self.estimate_rho(protocol, measure),
            self.scores[0][protocol][mask].count(),
        )
        p_value = rho.p_value if measure.within_lemmas else compute_p_value(rho.value, scored_count)
        seed_sd = compute_seed_sd(self._get_seed_estimates(protocol, measure))
        low, high = rho.interval
        return replace(cell, value=rho.value, low=low, high=high, seed_sd=seed_sd, p=p_value)

    def write_predictions(self, output_directory: Path) -> None:
        """Write each pair with its scores into `output_directory`, once for each seed."""
        frames = (
            join_predictions(self.dataset.pairs, frame).assign(run=run)
            for run, frame in enumerate(self.scores)
        )
        write_csv(pd.concat(frames), output_directory / f"{self.dataset.name}.{self.method}.csv")


def restrict_to_common_pairs(results: Sequence[Result]) -> list[Result]:
    """Return `results` with scores only for the pairs that all of them score."""
    masks = [result.scores[0].filter(PROTOCOLS).notna().any(axis=1) for result in results]
    common = pd.concat(masks, axis=1).all(axis=1)

    def mask_scores(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(**{p: frame[p].where(common) for p in PROTOCOLS if p in frame})

    return [
        result
        if mask.equals(common)
        else replace(result, scores=[*map(mask_scores, result.scores)])
        for result, mask in zip(results, masks, strict=True)
    ]


def read_scores(path: Path) -> pd.DataFrame:
    """Read the score, fold and control columns at `path`. Scores are named by protocol."""
    frame = read_csv(path).filter(regex="^score_|_fold$|^control$")
    return frame.rename(columns={f"score_{protocol}": protocol for protocol in PROTOCOLS})


def load_results(dataset: Dataset, paths: Iterable[Path], pooling: str = "pooled") -> list[Result]:
    """Return a result on `dataset` for each encoder, from predictions or vectors among `paths`."""
    encodings, encoder_paths = read_metadata(paths, EncodingMetadata), defaultdict(list)
    for path, encoding in encodings.items():
        if encoding.dataset == dataset.name:
            encoder_paths[encoding.encoder].append(path)

    def load_scores(path: Path) -> pd.DataFrame:
        if path.suffix == ".npy":
            return pd.DataFrame({"unsupervised": dataset.pairs.compute_cosines(np.load(path))})
        return read_scores(path)

    return [
        Result(dataset, encoder, [*map(load_scores, seed_paths)], encodings[seed_paths[0]], pooling)
        for encoder, seed_paths in encoder_paths.items()
    ]
