"""Evaluating the attribute model: on the task's triples, on the four cases, and by ablation.

A case says which of the two words have the attribute. The task's triples mostly cover only two or
three of the four, while a user meets them all.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from lexdiff.data.datasets.triples import Judge, Triple
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.attributes.classifier import EvidenceMatrix, extract_claim_labels
from lexdiff.tasks.attributes.metrics import estimate_f1, make_attribute_folds

CASES = ("first only", "second only", "both", "neither")
SAMPLES_PER_CASE = 8  # for each attribute
JudgeFitter = Callable[[Sequence[Triple]], Judge]


def sample_four_cases(triples: Sequence[Triple]) -> list[Triple]:
    """Sample triples that cycle through `CASES`, from each attribute of `triples` with all four."""
    words_by_label: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for (word, attribute), label in extract_claim_labels(triples).items():
        words_by_label[attribute][label].append(word)
    rng, samples = random.Random(0), []
    for attribute, (negative_words, positive_words) in sorted(words_by_label.items()):
        if min(len(negative_words), len(positive_words)) < 2:
            continue
        for _ in range(SAMPLES_PER_CASE):
            positive, other_positive = rng.sample(positive_words, 2)
            negative, other_negative = rng.sample(negative_words, 2)
            pairs = (negative, positive), (positive, other_positive), (negative, other_negative)
            samples.append(Triple(positive, negative, attribute, 1))
            samples += [Triple(*pair, attribute, 0) for pair in pairs]
    return samples


def cross_validate(
    fit_judge: JudgeFitter, train: Sequence[Triple], queries: Sequence[Triple]
) -> pd.DataFrame:
    """Classify each of `queries` by a judge fitted on the `train` triples of other attributes."""
    frames = []
    for fold in make_attribute_folds([triple.attribute for triple in train]):
        held_out = {train[index].attribute for index in np.flatnonzero(fold).tolist()}
        judge = fit_judge([triple for triple in train if triple.attribute not in held_out])
        rows = [row for row, triple in enumerate(queries) if triple.attribute in held_out]
        frames.append(judge([queries[row] for row in rows]).set_index(np.array(rows, int)))
    return pd.concat(frames).sort_index()


def predict_splits(
    evidence: EvidenceMatrix, validation: list[Triple], test: list[Triple]
) -> Iterator[pd.DataFrame]:
    """Yield each method's predictions for `validation` (cross-validated) and then for `test`.

    A frame has the task's triples, with an empty `case`, followed by samples of the four cases.
    """
    methods: dict[str, JudgeFitter] = {
        "lexdiff": evidence.fit_judge,
        "word 1 only": partial(evidence.fit_single_word_judge, 0),
        "word 2 only": partial(evidence.fit_single_word_judge, 1),
    }
    for split, triples in (("validation", validation), ("test", test)):
        queries = triples + (samples := sample_four_cases(triples))
        cases = [""] * len(triples) + [*CASES] * (len(samples) // len(CASES))
        for method, fit_judge in methods.items():
            if split == "test":
                results = fit_judge(validation)(queries)
            else:
                results = cross_validate(fit_judge, validation, queries)
            yield pd.DataFrame(queries).assign(split=split, method=method, case=cases).join(results)


def run_ablation(evidence: EvidenceMatrix, triples: Sequence[Triple]) -> pd.DataFrame:
    """Run forward selection of the sources of `evidence`, by cross-validated F1 on `triples`."""
    selected: list[str] = []
    previous_f1: Estimate | None = None
    rows = []
    while remaining := [name for name in evidence.frames if name not in selected]:
        scores: dict[str, Estimate] = {}
        for name in remaining:
            fit_judge = evidence.select_sources([*selected, name]).fit_judge
            f1 = scores[name] = estimate_f1(cross_validate(fit_judge, triples, triples), triples)
            change = (f1 - previous_f1).to_columns("change") if previous_f1 else {}
            rows.append({"evidence": " + ".join([*selected, name]), "f1": f1.value, **change})
        best_source, previous_f1 = max(scores.items(), key=lambda item: item[1].value)
        selected.append(best_source)
    return pd.DataFrame(rows, columns=["evidence", "f1", "change", "low", "high"])
