"""Discriminative attributes: features, metrics, classifiers, and the absence of label leakage."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from lexdiff.config.tasks import EvidenceConfig, Forest
from lexdiff.data.datasets.triples import Triple
from lexdiff.errors import LexdiffError
from lexdiff.io.files import write_json
from lexdiff.io.model_directories import read_card
from lexdiff.legacy import LegacyClassifier
from lexdiff.models.static.vectors import Vectors
from lexdiff.pipeline.job import StepContext
from lexdiff.pipeline.steps.attributes import fit_attributes
from lexdiff.tasks.attributes.classifier import (
    MIN_SCORE_DIFFERENCE,
    EvidenceMatrix,
    extract_claim_labels,
)
from lexdiff.tasks.attributes.evaluation import sample_four_cases
from lexdiff.tasks.attributes.evidence import (
    Lexicon,
    compute_wordnet_evidence,
    list_claims,
)
from lexdiff.tasks.attributes.features import (
    COSINE_FEATURES,
    compute_cosine_features,
    compute_definition_features,
)
from lexdiff.tasks.attributes.forest import predict_by_variants, predict_triples
from lexdiff.tasks.attributes.metrics import estimate_auc, score_triples
from samples import WORDS, generate_triple_rows

WORD_VECTORS, CONTEXT_VECTORS = np.random.default_rng(0).normal(size=(2, 3, 4)).astype(np.float32)
TRIPLE = Triple("apple", "banana", "red")


@pytest.mark.parametrize("combination", ["cct", "ttc", "ccc", "ttt"])
def test_cosine_features_use_matrices_of_combination(combination):
    rows = [
        {"t": WORD_VECTORS, "c": CONTEXT_VECTORS}[letter][n] for n, letter in enumerate(combination)
    ]
    first, second = (v @ rows[2] / np.linalg.norm(v) / np.linalg.norm(rows[2]) for v in rows[:2])
    vectors = Vectors(list(TRIPLE[:3]), WORD_VECTORS, CONTEXT_VECTORS)
    triples = [TRIPLE, TRIPLE._replace(word1="zzz")]
    features, unknown = compute_cosine_features(vectors, triples, combination)
    expected = [[first, second, abs(first - second)], [0, second, abs(second)]]
    np.testing.assert_allclose(features, expected, atol=1e-6)
    assert unknown.tolist() == [False, True]


def test_mixed_combination_requires_context_matrix():
    with pytest.raises(LexdiffError, match="no context matrix"):
        compute_cosine_features(Vectors(list(TRIPLE[:3]), WORD_VECTORS), [TRIPLE], "cct")


def test_definition_features_match_by_substring_or_word():
    glossary = {"apple": ["a tree", "a coloured fruit"], "banana": ["not Red"]}
    triples = [TRIPLE, TRIPLE._replace(word1="zzz")]
    assert compute_definition_features(glossary, triples, "substring").tolist() == [[1, 0], [0, 0]]
    assert compute_definition_features(glossary, triples, "word").tolist() == [[0, 1], [0, 1]]


@given(
    st.lists(
        st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(0, 3)), min_size=1, max_size=30
    )
)
def test_scores_match_scikit_learn(rows):
    predictions, labels, attributes = np.array(rows).T
    scores = score_triples(predictions, labels, attributes)
    expected = precision_recall_fscore_support(
        labels, predictions, labels=[0, 1], average=None, zero_division=0
    )
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        assert [scores[f"{name}_{label}"].value for label in (0, 1)] == pytest.approx(values)
    assert scores["f1"].value == pytest.approx(expected[2].mean() if expected[2].all() else 0)


@given(st.integers(0, 99))
def test_auc_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores, labels = rng.integers(6, size=40) / 6, np.arange(40) % 2
    assert estimate_auc(scores, labels, np.arange(40) % 5).value == pytest.approx(
        roc_auc_score(labels, scores)
    )


@pytest.fixture(scope="module")
def task():
    """A noisy topic feature, and enough random features to overfit any label."""
    validation, test = ([Triple(*row) for row in generate_triple_rows(split)] for split in (1, 2))
    claims, rng = list_claims(validation + test), np.random.default_rng(0)
    truth = np.array([WORDS.index(word) // 8 == WORDS.index(name) // 8 for word, name in claims])
    frames = {
        "signal": pd.DataFrame(truth + rng.normal(0, 0.5, len(claims))),
        "noise": pd.DataFrame(rng.normal(size=(len(claims), 30))),
    }
    return EvidenceMatrix(claims, frames), validation, test


def test_prediction_follows_scores_and_is_never_1_in_both_orders(task):
    evidence, validation, test = task
    judge = evidence.fit_judge(validation)
    original, swapped = judge(test), judge([Triple(b, a, name) for a, b, name, _ in test])
    assert (
        original["prediction"] == (original["score1"] - original["score2"] > MIN_SCORE_DIFFERENCE)
    ).all()
    assert original["score1"].equals(swapped["score2"])
    assert (original["prediction"] + swapped["prediction"]).max() == 1
    assert np.mean(original["prediction"] == [triple.label for triple in test]) > 0.7


def test_four_cases_are_correct_balanced_and_consistent(task):
    *_, test = task
    cases = sample_four_cases(test)
    has_attribute = np.array(
        [[WORDS.index(word) // 8 == WORDS.index(t.attribute) // 8 for word in t[:2]] for t in cases]
    )
    assert has_attribute.tolist() == [[1, 0], [0, 1], [1, 1], [0, 0]] * (len(cases) // 4)
    assert [triple.label for triple in cases] == [1, 0, 0, 0] * (len(cases) // 4)
    assert set(Counter(triple.attribute for triple in cases).values()) == {32}
    assert extract_claim_labels([Triple("a", "b", "x", 1), Triple("c", "a", "x", 1)]) == {
        ("b", "x"): 0,
        ("c", "x"): 1,
    }


def run_fit_step(directory, evidence, validation, test):
    """Run the workflow's step. Return its weights, and its predictions for the task's triples."""
    (output := directory / "out").mkdir(parents=True)
    (directory / "wordnet").mkdir()
    write_json(directory / "triples.json", {"train": [], "validation": validation, "test": test})
    for name, frame in evidence.frames.items():
        frame.add_prefix("f").to_parquet(directory / name)
    files = [directory / name for name in evidence.frames]
    sources = [(name, EvidenceConfig(kind="wordnet")) for name in evidence.frames]
    context = StepContext(output, directory, 1)
    fit_attributes(context, directory, directory / "wordnet", files, files, sources)
    predictions = pd.read_csv(output / "predictions.csv")
    return read_card(output)["combiner"], predictions[predictions["case"].isna()].drop(
        columns="label"
    )


def flip_labels(triples, attribute=None):
    return [
        t._replace(label=1 - t.label) if attribute in (None, t.attribute) else t for t in triples
    ]


def test_fit_ignores_test_labels_and_attributes(task, tmp_path):
    evidence, validation, test = task
    weights, predictions = run_fit_step(tmp_path / "a", *task)
    new_weights, new_predictions = run_fit_step(
        tmp_path / "b", evidence, validation, flip_labels(test)
    )
    assert weights == new_weights
    assert predictions.reset_index(drop=True).equals(new_predictions.reset_index(drop=True))
    is_test_claim = np.isin([name for _, name in evidence.claims], [t.attribute for t in test])
    shifted = EvidenceMatrix(
        evidence.claims,
        {name: f.add(9 * is_test_claim, axis=0) for name, f in evidence.frames.items()},
    )
    assert weights == run_fit_step(tmp_path / "c", shifted, validation, test)[0]


def test_held_out_attribute_labels_do_not_leak_into_their_fold(task, tmp_path):
    evidence, validation, test = task
    held_out_attribute = validation[0].attribute
    before, after = (
        run_fit_step(tmp_path / str(n), evidence, triples, test)[1]
        .query("split == 'validation'")
        .reset_index(drop=True)
        for n, triples in enumerate([validation, flip_labels(validation, held_out_attribute)])
    )
    is_held_out = before["attribute"] == held_out_attribute
    assert before[is_held_out].equals(after[is_held_out])
    assert not before[~is_held_out].equals(after[~is_held_out])


@pytest.mark.parametrize("predict", [predict_triples, predict_by_variants])
def test_forest_predictions_ignore_held_out_labels(predict):
    splits = {
        name: generate_triple_rows(n) for n, name in enumerate(("train", "validation", "test"))
    }
    frame = pd.concat(
        (
            pd.DataFrame(rows, columns=Triple._fields).assign(split=name)
            for name, rows in splits.items()
        ),
        ignore_index=True,
    )
    frame[COSINE_FEATURES] = np.random.default_rng(0).random((len(frame), 3))
    for held_out in (frame["split"] == "test", frame["attribute"] == splits["validation"][0][2]):
        before, after = (
            predict(data, Forest(trees=5, seeds=[0]))
            .drop(columns="label")
            .loc[frame.index[held_out]]
            for data in (frame, frame.assign(label=frame["label"] ^ held_out.astype(int)))
        )
        assert before.equals(after)


@pytest.mark.parametrize(("kind", "margin"), [("logistic", 1), ("product", logit(expit(1) / 2))])
def test_legacy_linear_classifiers_give_expected_margins(kind, margin):
    classifier = LegacyClassifier(None, kind, [[1, 0], [2, -4]])
    margins, _ = classifier.compute_margins(np.array([[1.0], [2.0]]), np.array([[0], [1]]))
    assert margins == pytest.approx([margin])


def test_wordnet_evidence_reports_matching_gloss(wordnet):
    frame = compute_wordnet_evidence(
        Lexicon(wordnet), [("boat", "fish"), ("boat", "water"), ("boat", "money")]
    )
    assert frame[["first_gloss", "inherited_gloss"]].to_numpy().tolist() == [[1, 0], [0, 1], [0, 0]]
    assert frame["gloss"].tolist() == [
        "boat.n.01: a thing near fishs",
        "river.n.01: a thing near waters",
        "",
    ]
