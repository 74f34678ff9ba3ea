"""Scores of the attribute classifiers, their table files, and Mao et al.'s claims about them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product
from pathlib import Path

import pandas as pd

from lexdiff.data.datasets.triples import TRIPLE_COLUMNS
from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.reporting.cells import PAPER_SOURCE, Cell, Finding, compute_seed_sd, write_cells
from lexdiff.reporting.metadata import ForestMetadata, read_metadata
from lexdiff.reporting.table_files import find_group_maxima, tabulate_values, write_table
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.attributes.metrics import METRIC_NAMES, score_triples
from lexdiff.tasks.published import ATTRIBUTES

SPLITS = ("validation", "test")
ROW_LABELS = {"dataset": "split", "method": "model", "setting": "vectors"}
MIXED_VECTORS = ("cct", "ttc")  # the combinations with both word and context vectors


def score_frame(frame: pd.DataFrame, column: str) -> dict[str, Estimate]:
    """Return each measure of the predictions in `frame[column]`."""
    return score_triples(*(frame[name].to_numpy() for name in (column, "label", "attribute")))


@dataclass(frozen=True)
class ForestResult:
    """The predictions of one classifier, with one of `paths` for each embedding seed."""

    model: str
    vectors: str
    paths: list[Path]
    metadata: ForestMetadata
    column_prefix: str = "forest"  # of the prediction columns

    @cached_property
    def frames(self) -> list[pd.DataFrame]:
        """The content of `paths`."""
        return [read_csv(path, TRIPLE_COLUMNS) for path in self.paths]

    @cached_property
    def columns(self) -> list[str]:
        """The prediction columns: one for each forest seed."""
        return [name for name in self.frames[0].columns if name.startswith(self.column_prefix)]

    def select_split(self, split: str) -> list[pd.DataFrame]:
        """Return the rows of `split`, for each embedding seed."""
        return [frame[frame["split"] == split] for frame in self.frames]

    @cached_property
    def _scores(self) -> dict[str, list[list[dict[str, Estimate]]]]:
        """Indexed by split, embedding seed, forest seed and measure."""
        return {
            split: [
                [score_frame(frame, column) for column in self.columns]
                for frame in self.select_split(split)
            ]
            for split in SPLITS
        }

    def estimate_measure(self, split: str, measure: str = "f1") -> Estimate:
        """Return `measure` on `split` for the first forest seed, averaged over embedding seeds."""
        return Estimate.average_seeds([forests[0][measure] for forests in self._scores[split]])

    def iter_cells(self, split: str, paper_data: bool) -> Iterator[Cell]:
        """Yield a cell for each measure on `split`, with the published value if `paper_data`."""
        is_unknown = self.select_split(split)[0]["unknown_word"]
        published = ATTRIBUTES.get((split, self.model, self.vectors)) if paper_data else None
        seed_scores = list(chain.from_iterable(self._scores[split]))
        for index, measure in enumerate(METRIC_NAMES):
            estimate = self.estimate_measure(split, measure)
            yield Cell(
                split,
                self.model,
                self.vectors,
                measure,
                estimate.value,
                *estimate.interval,
                seed_sd=compute_seed_sd([scores[measure] for scores in seed_scores]),
                n=len(is_unknown),
                unknown=int(is_unknown.sum()),
                coverage=1 - is_unknown.mean(),
                published=published[index] if published else None,
                published_on=split if published else "",
                paper_data=paper_data,
                paper_model=self.metadata.is_papers,
                model=self.metadata.description if self.column_prefix != "majority" else "",
            )


def load_forest_results(paths: Sequence[Path]) -> list[ForestResult]:
    """Group the prediction files among `paths` into a result for each model and vector choice."""
    metadata = read_metadata(paths, ForestMetadata)
    groups: dict[tuple[str, str], list[Path]] = {}
    for path, forest in metadata.items():
        model = "+".join(filter(None, (forest.model, forest.lexicon)))
        groups.setdefault((model, forest.vectors), []).append(path)
    return [ForestResult(*key, group, metadata[group[0]]) for key, group in groups.items()]


def write_answers(output_directory: Path, name: str, frame: pd.DataFrame) -> None:
    """Write each split of `frame` in the task's submission format, and its misclassified rows."""
    for split, rows in frame.groupby("split"):
        stem = output_directory / f"{split}.{name}".strip(".")
        write_csv(rows[[*TRIPLE_COLUMNS, "prediction"]], Path(f"{stem}.answer.txt"), header=False)
        errors = rows[rows["prediction"] != rows["label"]]
        write_csv(errors.drop(columns="split"), Path(f"{stem}.errors.csv"))


def write_attributes_table(
    stem: Path, results: Sequence[ForestResult], paper_data: bool, findings: Iterable[Finding] = ()
) -> None:
    """Write a table at `stem` with a row for each split and result, and the forests' answers."""
    cells = [list(r.iter_cells(split, paper_data)) for split, r in product(SPLITS, results)]
    labels = pd.DataFrame(vars(row[0]) for row in cells)[[*ROW_LABELS]].rename(columns=ROW_LABELS)
    values = tabulate_values(cells, METRIC_NAMES)
    bold = find_group_maxima(values[["f1"]], labels["split"]) if len(results) > 1 else None
    write_table(stem, labels, values, decimals=2, bold=bold, cells=cells)
    write_cells(stem, chain.from_iterable(cells), findings)
    for result in results:
        if result.column_prefix == "forest":
            frame = result.frames[0].assign(prediction=result.frames[0][result.columns[0]])
            frame = frame.drop(columns=[*result.columns, "majority", "rule"], errors="ignore")
            write_answers(stem, f"{result.model}.{result.vectors}", frame)


def _average_measure(results: Sequence[ForestResult], split: str, measure: str) -> Estimate:
    return Estimate.mean(result.estimate_measure(split, measure) for result in results)


def is_above_chance(results: Sequence[ForestResult], split: str) -> bool:
    """Return whether the mean balanced accuracy of `results` on `split` is significantly above 0.5.

    F1 is unsuitable, since it also rewards predicting each class equally often.
    """
    return (_average_measure(results, split, "balanced_accuracy") - 0.5).verdict == "holds"


def evaluate_contrast(
    claim: str, better: Sequence[ForestResult], worse: Sequence[ForestResult]
) -> Iterator[Finding]:
    """Yield, for each split, whether `better` has a higher mean F1 than `worse`."""
    for split in SPLITS:
        if not (better and worse):
            yield Finding(claim, split, "needs both kinds of model", None, PAPER_SOURCE)
            continue
        difference = _average_measure(better, split, "f1") - _average_measure(worse, split, "f1")
        at_chance = not (is_above_chance(better, split) or is_above_chance(worse, split))
        yield Finding(claim, split, "mean F1", difference, PAPER_SOURCE, at_chance)


def evaluate_vector_claims(results: Sequence[ForestResult]) -> Iterator[Finding]:
    """Yield the findings on Mao et al.'s claims about the `results` of their Table 2."""
    yield from evaluate_contrast(
        "Word and context vectors together beat word vectors",
        [result for result in results if result.vectors in MIXED_VECTORS],
        [result for result in results if result.vectors == "ttt"],
    )
    yield from evaluate_contrast(
        "CBOW generally beats skip-gram",
        [result for result in results if result.model == "cbow"],
        [result for result in results if result.model == "skipgram"],
    )
