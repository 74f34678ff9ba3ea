"""Builders of the tables on lexdiff's own models, which go beyond the two papers.

Each writes its files at `stem` and returns its layout.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from lexdiff.data.datasets.triples import TRIPLE_COLUMNS
from lexdiff.errors import LexdiffError
from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.paths import READY_MODELS
from lexdiff.reporting.attribute_results import SPLITS, score_frame, write_answers
from lexdiff.reporting.cells import Cell, Finding, Layout, create_cell, write_cells
from lexdiff.reporting.metadata import DatasetMetadata
from lexdiff.reporting.similarity_results import (
    Dataset,
    Result,
    load_results,
    restrict_to_common_pairs,
)
from lexdiff.reporting.table_files import find_group_maxima, write_long_table, write_table
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.attributes.metrics import estimate_accuracy
from lexdiff.tasks.published import ATTRIBUTE_NOTE, PUBLISHED_SCORES, USIM_NOTE, PublishedScore

PUBLISHED_CLAIM = "{} is above the published figure shown, which differs in kind"
READY_MODEL_NOTE = (
    "The ready models were tuned on no lemma of usim2, rawc, tempowic or dwug-test, but earlier "
    "models of ours had been scored on those sets."
)
TEST_EXPOSURE_NOTE = "Early trials scored this test split, and our recipe started from them. "


@dataclass
class PublishedComparison:
    """A table of one `measure`, in which each published value is a row without an interval."""

    measure: str
    cells: list[Cell] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    human_rows: list[int] = field(default_factory=list)  # never marked as the best

    def add_published(
        self, dataset: str, method: str, estimate: Estimate, records: Sequence[PublishedScore]
    ) -> None:
        """Add a row for each of `records`, and a finding on `method`'s `estimate` against them."""
        for record in records:
            if record.is_human:
                self.human_rows.append(len(self.cells))
            cell = Cell(dataset, f"published: {record.name}", "", self.measure, paper_data=True)
            self.cells.append(replace(cell, published=record.value, published_on=dataset))
        if system_values := [record.value for record in records if not record.is_human]:
            best = max(system_values)
            self.add_finding(
                PUBLISHED_CLAIM.format(method),
                dataset,
                f"{self.measure} less {best}",
                estimate - best,
            )

    def add_finding(self, claim: str, dataset: str, measure: str, difference: Estimate) -> None:
        """Add the finding that `claim` holds on `dataset` if `difference` is above zero."""
        self.findings.append(Finding(claim, dataset, measure, difference))

    def write_files(self, stem: Path, dataset_heading: str) -> None:
        """Write the table, its cells and its findings at `stem`."""
        names = [(cell.dataset, cell.method) for cell in self.cells]
        labels = pd.DataFrame(names, columns=[dataset_heading, "method"])
        rows = [
            (c.value if c.published is None else c.published, c.low, c.high) for c in self.cells
        ]
        values = pd.DataFrame(rows, columns=[self.measure, "low", "high"])
        if self.measure == "rho":
            values["pairs"] = pd.array([cell.n for cell in self.cells], "Int64")
        system_values = values[self.measure].mask(values.index.isin(self.human_rows)).to_frame()
        bold = find_group_maxima(system_values, labels[dataset_heading])
        write_table(stem, labels, values, bold=bold)
        write_cells(stem, self.cells, self.findings)


def _compare_encoders(table: PublishedComparison, results: Sequence[Result]) -> None:
    """Add a row for each of `results`, and a finding on the last against each of the others."""
    table.cells += [replace(result.create_cell("unsupervised"), setting="") for result in results]
    for other in results[:-1]:
        baseline, last = restrict_to_common_pairs([other, results[-1]])
        claim, gain = (
            f"{last.method} is above {other.method}",
            last.estimate_rho() - baseline.estimate_rho(),
        )
        table.add_finding(claim, last.dataset.name, "the difference in rho", gain)


def build_usim_best(
    stem: Path, datasets: list[Path], dataset_metadata: list[DatasetMetadata], vectors: list[Path]
) -> Layout:
    """Build the table of the test `datasets` from `vectors`, with the published figures."""
    table, summaries = PublishedComparison("rho"), []
    for dataset in map(Dataset, datasets, dataset_metadata, strict=True):
        _compare_encoders(table, results := load_results(dataset, vectors))
        for result in results:
            result.write_predictions(stem)
        summaries.append(f"{(rho := results[-1].estimate_rho()).value:.2f} on {dataset.name}")
        if dataset.whole_source in ("usim2", "rawc"):
            table.add_published(
                dataset.name, results[-1].method, rho, PUBLISHED_SCORES[dataset.whole_source]
            )
    table.write_files(stem, "dataset")
    note = READY_MODEL_NOTE if any(result.method in READY_MODELS for result in results) else ""
    return Layout(
        "usim",
        "Beyond the paper: other encoders",
        f"Cosines. {note} {USIM_NOTE}",
        {"method": "method"},
        "dataset",
        summary=f"{results[-1].method} reaches a rho of {', '.join(summaries)}. {note}",
    )


def build_usim_development(
    stem: Path, datasets: list[Path], dataset_metadata: list[DatasetMetadata], vectors: list[Path]
) -> Layout:
    """Build the table of the development `datasets` from `vectors`."""
    table = PublishedComparison("rho")
    for dataset in map(Dataset, datasets, dataset_metadata, strict=True):
        _compare_encoders(table, load_results(dataset, vectors))
    table.write_files(stem, "dataset")
    text = "The data that the ready models' settings were chosen on."
    return Layout("usim", "Development data", text, {"method": "method"}, "dataset")


def _read_predictions(model_directory: Path) -> dict[str, pd.DataFrame]:
    """Return each method's predictions on the task's triples, without the derived cases."""
    text_columns = (*TRIPLE_COLUMNS, "case", "gloss1", "gloss2")
    frame = read_csv(model_directory / "predictions.csv", text_columns)
    methods = frame[frame["case"] == ""].groupby("method", sort=False)
    return {str(name): rows.drop(columns=["method", "case"]) for name, rows in methods}


def build_attributes_best(
    stem: Path, model: Path, baseline: list[Path], paper_data: bool
) -> Layout:
    """Build the table of the attribute `model`, its controls and an optional `baseline` model."""
    frames = _read_predictions(model)
    if baseline:
        frames["baseline"] = _read_predictions(baseline[0])["lexdiff"]
    frames["lexdiff"] = frames.pop("lexdiff")  # moves it to the last row
    table, f1 = PublishedComparison("f1"), {}
    for split in SPLITS:
        for method, frame in frames.items():
            rows = frame[frame["split"] == split]
            f1[method] = score_frame(rows, "prediction")["f1"]
            unknown = int(rows["unknown_word"].sum())
            cell = create_cell(split, method, "", "f1", f1[method], paper_data=paper_data)
            coverage = 1 - unknown / len(rows)
            table.cells.append(replace(cell, n=len(rows), unknown=unknown, coverage=coverage))
        control_f1 = Estimate.maximum([f1["word 1 only"], f1["word 2 only"]])
        claim = "The lexdiff model needs both words"
        measure = "F1 less the better one-word control's"
        table.add_finding(claim, split, measure, f1["lexdiff"] - control_f1)
    table.add_published(
        "test", "lexdiff", f1["lexdiff"], PUBLISHED_SCORES["task10"] if paper_data else []
    )
    table.write_files(stem, "split")
    write_answers(stem, "lexdiff", frames["lexdiff"])
    write_csv(frames["lexdiff"], stem / "predictions.csv")
    write_csv(read_csv(model / "ablation.csv"), stem / "ablation.csv")
    return Layout(
        "attributes",
        "Beyond the paper",
        "Mean F1. The model and its controls are fitted on the validation split alone. "
        "The validation figure is cross-validated, with folds grouped by attribute, and "
        "is what the settings were chosen by. "
        + (TEST_EXPOSURE_NOTE + ATTRIBUTE_NOTE)
        * paper_data,
        {"method": "method"},
        "dataset",
        summary=f"Our attribute model has a test F1 of {f1['lexdiff'].value:.2f}. A control that "
        f"sees only one of the two words has {control_f1.value:.2f}. "
        + TEST_EXPOSURE_NOTE
        * paper_data,
    )


def build_attributes_cases(stem: Path, model: Path) -> Layout:
    """Build the table of `model`'s accuracy by which of the two words have the attribute."""
    frame = read_csv(model / "predictions.csv", (*TRIPLE_COLUMNS, "case")).query("case != ''")
    if frame.empty:
        raise LexdiffError(
            "The four cases need an attribute that two words have and two lack, and the triples "
            "have none. Remove attributes_cases from `tables`."
        )
    cells = []
    for key, rows in frame.groupby(["split", "method", "case"], sort=False):
        split, method, case = map(str, key)
        is_correct = (rows["prediction"] == rows["label"]).to_numpy()
        accuracy = estimate_accuracy(is_correct, rows["attribute"].to_numpy())
        cells.append(create_cell(split, method, case, "accuracy", accuracy, n=len(rows)))
    labels = {"dataset": "split", "method": "method"}
    write_long_table(stem, cells, labels | {"setting": "case"}, "accuracy")
    write_cells(stem, cells)
    last_split = cells[-1].dataset
    model_cells = [cell for cell in cells if (cell.dataset, cell.method) == (last_split, "lexdiff")]
    worst = min(model_cells, key=lambda cell: cell.value)
    return Layout(
        "attributes",
        "The four cases",
        "Accuracy when the attribute is true of the first word only, the second only, both or "
        "neither. The triples are built from the facts in each split's positive triples.",
        labels,
        "setting",
        decimals=2,
        summary=f"That model's weakest case on {last_split} is “{worst.setting}”, where it is "
        f"right {worst.value:.0%} of the time.",
    )
