"""Builders of Mao et al.'s Tables 2 to 4, and of the controls, learning curve and diagnosis.

Each writes its files at `stem` and returns its layout. Its lists of paths hold predictions and
their metadata, and `paper_data` says whether the triples are the paper's.
"""

from dataclasses import replace
from itertools import product
from operator import attrgetter
from pathlib import Path

import numpy as np

from lexdiff.reporting.attribute_results import (
    ROW_LABELS,
    SPLITS,
    ForestResult,
    evaluate_contrast,
    evaluate_vector_claims,
    is_above_chance,
    load_forest_results,
    score_frame,
    write_attributes_table,
)
from lexdiff.reporting.cells import Cell, Layout, create_cell, write_cells
from lexdiff.reporting.table_files import write_long_table
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.attributes.forest import (
    DEFAULT_VARIANT,
    FOREST_VARIANTS,
    POOLED_VARIANT,
    VALIDATION_CV_VARIANT,
)
from lexdiff.tasks.attributes.metrics import estimate_auc
from lexdiff.tasks.published import ATTRIBUTES

PAPER_CORPUS = "the paper, on all of Wikipedia"
CANDIDATE_VARIANTS = (DEFAULT_VARIANT, *FOREST_VARIANTS, POOLED_VARIANT)


def _create_layout(title: str, text: str, summary: str = "") -> Layout:
    return Layout("attributes", title, text, ROW_LABELS, "measure", decimals=2, summary=summary)


def build_attributes_table2(stem: Path, forests: list[Path], paper_data: bool) -> Layout:
    """Build Table 2 from `forests` on the cosines of word and context vectors."""
    results = load_forest_results(forests)
    write_attributes_table(stem, results, paper_data, evaluate_vector_claims(results))
    test_f1 = [result.estimate_measure("test").value for result in results]
    above_chance = {split: sum(is_above_chance([r], split) for r in results) for split in SPLITS}
    return _create_layout(
        "Mao et al.'s Table 2: word and context vectors",
        "A random forest on three cosines. The letters say whether word 1, word 2 and the "
        "attribute take context (c) or target (t) vectors. P is precision and R recall, for "
        "class 1 (it tells them apart) and class 0.",
        summary="Refitted on this run's vectors, Mao et al.'s method has a test F1 of "
        f"{min(test_f1):.2f} to {max(test_f1):.2f}. Of {len(results)} forests, "
        f"{above_chance['validation']} beat chance on validation, and {above_chance['test']} "
        "on test.",
    )


def build_attributes_table3(stem: Path, forests: list[Path], paper_data: bool) -> Layout:
    """Build Table 3 from `forests` on the definition features."""
    write_attributes_table(stem, load_forest_results(forests), paper_data)
    text = "A random forest on whether the attribute appears in each word's definitions."
    return _create_layout("Mao et al.'s Table 3: definitions", text)


def build_attributes_table4(
    stem: Path, forests: list[Path], cosines: list[Path], definitions: list[Path], paper_data: bool
) -> Layout:
    """Build Table 4 from `forests` on all features, compared with `cosines` and `definitions`."""
    combined, cosine_only = load_forest_results(forests), load_forest_results(cosines)
    claim = "Adding definitions (WordNet's in the paper) helps"
    findings = list(evaluate_contrast(claim, combined, cosine_only))
    claim = "The cosines are more effective than the definitions"
    findings += evaluate_contrast(claim, cosine_only, load_forest_results(definitions))
    write_attributes_table(stem, combined, paper_data, findings)
    return _create_layout(
        "Mao et al.'s Table 4: both together", "A random forest on all five features."
    )


def build_attributes_controls(stem: Path, forests: list[Path], paper_data: bool) -> Layout:
    """Build the table of the majority class and the cosine rule, which `forests` also hold."""
    results = load_forest_results(forests)
    controls = [replace(results[0], model="majority class", vectors="", column_prefix="majority")]
    for result in results:
        model = f"{result.model}: cosine 1 > cosine 2"
        controls.append(replace(result, model=model, column_prefix="rule"))
    write_attributes_table(stem, controls, paper_data)
    text = "Rules that need no training. The task scores 0 if a class is never predicted."
    return _create_layout("Controls for attributes", text)


def build_attributes_curve(stem: Path, forests: list[Path], paper_data: bool) -> Layout:
    """Build the learning curve from `forests`, which are in order of corpus size."""
    results, cells = load_forest_results(forests), []
    for method, prefix in (("forest", "forest"), ("cosine 1 > cosine 2", "rule")):
        for result, split in product(results, SPLITS):
            f1 = replace(result, column_prefix=prefix).estimate_measure(split)
            tokens, triple_count = result.metadata.tokens, len(result.select_split(split)[0])
            cell = create_cell(split, method, f"{tokens:,} tokens", "f1", f1)
            cells.append(replace(cell, tokens=tokens, n=triple_count))
    labels = {"method": "method", "setting": "corpus"}
    write_long_table(stem, cells, {"dataset": "split"} | labels, "f1")
    model, vectors = results[-1].model, results[-1].vectors
    if paper_data:
        for split in SPLITS:
            cell = Cell(split, "forest", PAPER_CORPUS, "f1", published_on=split, paper_data=True)
            cells.append(replace(cell, published=ATTRIBUTES[split, model, vectors][-1]))
    write_cells(stem, cells)
    text = f"Mean F1 with {model} {vectors}, trained on the corpus's first part."
    return Layout("attributes", "The size of the corpus", text, labels, "dataset")


def _score_column(result: ForestResult, split: str, column: str, measure: str = "f1") -> Cell:
    frames = result.select_split(split)
    estimates = [
        estimate_auc(*(frame[name].to_numpy() for name in (column, "label", "attribute")))
        if measure == "auc"
        else score_frame(frame, column)[measure]
        for frame in frames
    ]
    method, estimate = f"{result.model} {result.vectors}", Estimate.average_seeds(estimates)
    return create_cell(split, method, column, measure, estimate, n=len(frames[0]))


def build_attributes_diagnosis(
    stem: Path, cosines: list[Path], with_definitions: list[Path], paper_data: bool
) -> Layout:
    """Build the table of the forest variants in `cosines` and in `with_definitions`."""
    cosine_only = load_forest_results(cosines)
    default = cosine_only[0]
    cells = [_score_column(default, split, "cosine2", "auc") for split in ("train", "validation")]
    for variant in (DEFAULT_VARIANT, VALIDATION_CV_VARIANT):
        for measure in ("balanced_accuracy", "f1"):
            cells.append(_score_column(default, "validation", variant, measure))
    get_row_key = attrgetter("dataset", "method", "setting", "measure")
    for results in (cosine_only, load_forest_results(with_definitions)):
        candidates = list(product(results, CANDIDATE_VARIANTS))
        validation_cells = [_score_column(r, "validation", variant) for r, variant in candidates]
        listed = set(map(get_row_key, cells))
        cells += [cell for cell in validation_cells if get_row_key(cell) not in listed]
        # Only the best candidate on the validation split is scored on the test split.
        best, variant = candidates[np.argmax([cell.value for cell in validation_cells])]
        published = ATTRIBUTES.get(("test", best.model, "cct")) if paper_data else None
        test_cell = replace(
            _score_column(best, "test", variant),
            setting=f"chosen: {variant}",
            published=published[-1] if published else None,
            paper_data=paper_data,
            model=best.metadata.description,
        )
        cells.append(test_cell)
    labels = {"method": "model", "setting": "forest", "measure": "measure"}
    write_long_table(stem, cells, labels | {"dataset": "split"}, "value")
    write_cells(stem, cells)
    return Layout(
        "attributes",
        "Why the forests do badly, and other readings",
        "The second cosine alone ranks triples one way if its AUC is above 0.5, and the other way "
        "if it is below. Then come the forest within validation, and some other readings of the "
        "paper. Validation chooses one of those for each feature set.",
        labels,
        "dataset",
    )
