"""Builders of King & Cook's Tables 1 and 2, the controls, and the table by part of speech.

Each writes its files at `stem` and returns its layout. `datasets` are directories of pairs, with
`dataset_metadata` in the same order. `pooling` says how the folds are combined into one rho.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import pandas as pd

from lexdiff.io.csv_files import write_csv
from lexdiff.reporting.cells import Cell, Finding, Layout, write_cells
from lexdiff.reporting.metadata import DatasetMetadata, EncodingMetadata
from lexdiff.reporting.similarity_claims import (
    evaluate_adverb_claims,
    evaluate_grid_claims,
    evaluate_protocol_claims,
)
from lexdiff.reporting.similarity_results import (
    LEMMA_RHO,
    RHO,
    Dataset,
    Measure,
    Result,
    load_results,
    read_scores,
    restrict_to_common_pairs,
)
from lexdiff.reporting.table_files import (
    find_group_maxima,
    tabulate_values,
    write_long_table,
    write_table,
)
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.published import BASELINES, TABLE1, TABLE2
from lexdiff.tasks.similarity.splits import PAPER_PROTOCOLS, PROTOCOLS

SIGNIFICANCE_LEVEL = 0.05
IDENTITY_CONTROLS = ("lemma mean", "sentence identity")  # these read no text
PAIRED_COLUMNS = "dataset first second protocol measure difference low high p".split()


def build_table1(
    stem: Path, datasets: list[Path], dataset_metadata: list[DatasetMetadata], vectors: list[Path]
) -> Layout:
    """Build Table 1 from the usage `vectors` of word2vec at each dimension count and window."""
    cells: list[Cell] = []
    findings: list[Finding] = []
    columns: dict[str, list[Cell]] = {}
    for dataset in map(Dataset, datasets, dataset_metadata, strict=True):
        grid = {result.metadata.size or (0, 0): result for result in load_results(dataset, vectors)}
        for (dimensions, window), result in grid.items():
            published = TABLE1.get((dataset.counterpart, dimensions, window))
            cell = result.create_cell("unsupervised", published=published)
            cells.append(replace(cell, method="word2vec", setting=f"D={dimensions} W={window}"))
        columns[dataset.name] = cells[-len(grid) :]
        rhos = {size: result.estimate_rho() for size, result in grid.items()}
        scored_count = len(dataset.pairs) - (cells[-1].unknown or 0)
        findings += evaluate_grid_claims(dataset, rhos, scored_count)
        if counterpart := dataset.counterpart:
            authors, rho = BASELINES[counterpart]
            cell = Cell(dataset.name, authors, "baseline", "rho", model="topic model, not run here")
            cells.append(
                replace(cell, published=rho, published_on=counterpart, paper_data=dataset.is_papers)
            )
    rows = list(zip(*columns.values(), strict=True))
    labels = pd.DataFrame(list(grid), columns=["dimensions", "window"])
    values = tabulate_values(rows, list(columns))
    write_table(stem, labels, values, bold=values == values.max(), cells=rows)
    write_cells(stem, cells, findings)
    ranges = (f"{values[name].min():.2f} to {values[name].max():.2f} on {name}" for name in columns)
    return Layout(
        "usim",
        "King & Cook's Table 1: word2vec's dimensions and window",
        "Spearman's rho between the ratings and the cosine of averaged word vectors.",
        {"setting": "setting"},
        "dataset",
        summary=f"The cosine of averaged word2vec vectors has a rho of {', and '.join(ranges)}.",
    )


def _write_protocol_table(
    stem: Path, results: Sequence[Result], protocols: Sequence[str], method_heading: str
) -> None:
    names = [(result.dataset.name, result.method) for result in results]
    labels = pd.DataFrame(names, columns=["dataset", method_heading])
    cells = [list(map(result.create_cell, protocols)) for result in results]
    values = tabulate_values(cells, protocols)
    p_values = pd.DataFrame([[cell.p for cell in row] for row in cells], columns=values.columns)
    bold = find_group_maxima(values, labels["dataset"])
    write_table(stem, labels, values, bold=bold, stars=p_values < SIGNIFICANCE_LEVEL, cells=cells)


def build_table2(
    stem: Path,
    datasets: list[Path],
    dataset_metadata: list[DatasetMetadata],
    predictions: list[Path],
    pooling: str,
) -> Layout:
    """Build Table 2 from each encoder's `predictions` under the paper's three protocols."""
    all_results: list[Result] = []
    findings: list[Finding] = []
    cells = []
    for dataset in map(Dataset, datasets, dataset_metadata, strict=True):
        results = load_results(dataset, predictions, pooling)
        all_results += results
        findings += evaluate_protocol_claims(dataset, results)
        for result in results:
            published_rhos = TABLE2.get((dataset.counterpart, result.family), (None,) * 3)
            for protocol, rho in zip(PAPER_PROTOCOLS, published_rhos, strict=True):
                cells.append(result.create_cell(protocol, published=rho))
            result.write_predictions(stem)
    _write_protocol_table(stem, all_results, PAPER_PROTOCOLS, "representation")
    write_cells(stem, cells, findings)
    return Layout(
        "usim",
        "King & Cook's Table 2: representations and protocols",
        "Cosine (unsupervised), and ridge regression with random folds (all) or one fold for each "
        "lemma (lemma).",
        {"dataset": "dataset", "method": "representation"},
        "setting",
    )


def _load_controls(dataset: Dataset, paths: Sequence[Path], pooling: str) -> Iterator[Result]:
    frames = [read_scores(path) for path in paths if path.parent.name == dataset.name]
    for name in frames[0]["control"].unique():
        scores = [frame[frame["control"] == name].reset_index(drop=True) for frame in frames]
        scores = [frame.drop(columns="control") for frame in scores]
        yield Result(dataset, name, scores, EncodingMetadata("control"), pooling)


def _run_paired_tests(results: Sequence[Result]) -> Iterator[list[object]]:
    """Yield rows of `PAIRED_COLUMNS` for every two of `results`."""
    for first, second in map(restrict_to_common_pairs, combinations(results, 2)):
        for protocol, measure in product(filter(first.has_protocol, PROTOCOLS), (RHO, LEMMA_RHO)):
            difference = first.estimate_rho(protocol, measure) - second.estimate_rho(
                protocol, measure
            )
            names = first.dataset.name, first.method, second.method, protocol, str(measure)
            yield [*names, difference.value, *difference.interval, difference.p_value]


def build_controls(
    stem: Path,
    datasets: list[Path],
    dataset_metadata: list[DatasetMetadata],
    predictions: list[Path],
    controls: list[Path],
    pooling: str,
) -> Layout:
    """Build the table of `predictions` and `controls` under all protocols, with paired tests."""
    all_results: list[Result] = []
    paired_rows: list[list[object]] = []
    cells, findings, summaries = [], [], []
    for dataset in map(Dataset, datasets, dataset_metadata, strict=True):
        baselines = list(_load_controls(dataset, controls, pooling))
        results = load_results(dataset, predictions, pooling)
        all_results += baselines + results
        paired_rows += _run_paired_tests(results)
        for baseline in baselines:
            baseline.write_predictions(stem)
        pos_measures = [Measure(part_of_speech=tag) for tag in dataset.list_pos_tags()]
        for result, protocol in product(baselines + results, PROTOCOLS):
            if result.has_protocol(protocol):
                cells += [result.create_cell(protocol, m) for m in (RHO, LEMMA_RHO, *pos_measures)]
        identity_controls = [result for result in baselines if result.method in IDENTITY_CONTROLS]
        if identity_controls[0].has_protocol("all"):
            rhos = [
                r.estimate_rho("all") for r in restrict_to_common_pairs(identity_controls + results)
            ]
            control = Estimate.maximum(rhos[: len(identity_controls)])
            best = Estimate.maximum(rhos[len(identity_controls) :])
            claim = "Under random folds, ridge beats predictors that read no text"
            measure = "best rho less the best control's"
            findings.append(Finding(claim, dataset.name, measure, best - control))
            note = " (undecided)" if findings[-1].verdict == "undecided" else ""
            summaries.append(
                f"{best.value:.2f} against {control.value:.2f} on {dataset.name}{note}"
            )
    _write_protocol_table(stem, all_results, PROTOCOLS, "method")
    write_cells(stem, cells, findings)
    write_csv(pd.DataFrame(paired_rows, columns=PAIRED_COLUMNS), stem / "paired.csv")
    return Layout(
        "usim",
        "Controls for usage similarity",
        "The first three rows of each dataset read no text. A good score for them shows a leak; "
        "the training mean's score under lemma folds shows the bias of pooling those folds.",
        {"dataset": "dataset", "method": "method"},
        "setting",
        measures=["rho"],
        summary="Under random folds, the best representation and the best predictor that reads no "
        f"text score {', and '.join(summaries)}.",
    )


def build_parts_of_speech(
    stem: Path,
    datasets: list[Path],
    dataset_metadata: list[DatasetMetadata],
    predictions: list[Path],
    pooling: str,
) -> Layout:
    """Build Table 2 for each part of speech, from `predictions`."""
    cells: list[Cell] = []
    findings: list[Finding] = []
    for dataset in map(Dataset, datasets, dataset_metadata, strict=True):
        results, tags = load_results(dataset, predictions, pooling), dataset.list_pos_tags()
        findings += evaluate_adverb_claims(dataset, results, tags)
        for result, protocol, tag in product(results, PAPER_PROTOCOLS, tags):
            cell = result.create_cell(protocol, Measure(part_of_speech=tag))
            cells.append(replace(cell, measure=tag))
    cells = cells or [Cell("none has parts of speech", "", "", "")]
    labels = {"dataset": "dataset", "method": "representation", "setting": "protocol"}
    write_long_table(stem, cells, labels | {"measure": "pos"}, "rho")
    write_cells(stem, cells, findings)
    text = (
        "Rho over the pairs of adjectives (a), nouns (n), adverbs (r) and verbs (v). With fewer "
        "than five lemmas there is no interval."
    )
    return Layout(
        "usim", "King & Cook's Table 2 by part of speech", text, labels, "measure", decimals=2
    )
