"""Usage similarity: rho, ridge, folds and controls, against SciPy, scikit-learn and gensim."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import linear_model, model_selection, pipeline, preprocessing

from lexdiff.config.tasks import Ridge
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.datasets.usages import Pairs, Usage
from lexdiff.models.static.encoder import AverageEncoder
from lexdiff.models.static.vectors import Vectors
from lexdiff.reporting.similarity_results import Result, restrict_to_common_pairs
from lexdiff.stats.bootstrap import Estimate, resample_groups
from lexdiff.tasks.similarity import metrics
from lexdiff.tasks.similarity.controls import compute_word_overlap, predict_controls
from lexdiff.tasks.similarity.protocols import predict_pairs
from lexdiff.tasks.similarity.splits import make_folds
from samples import WORDS, write_pairs

SUPERVISED_PROTOCOLS = ("all", "lemma", "sentence")


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return read_pairs([write_pairs(tmp_path_factory.mktemp("pairs") / "p.csv")])


def make_random_vectors(pairs, width):
    return np.random.default_rng(0).normal(1, 1, (len(pairs.usages), width))


@given(
    st.lists(st.sampled_from([*WORDS[:6], "The", "unheard", "\n", ",", "RIVER"]), max_size=9),
    st.integers(0, 9),
)
def test_average_encoder_matches_gensim_mean_of_context_words(words, index):
    matrix = np.random.default_rng(0).normal(size=(7, 5)).astype(np.float32)
    keyed = KeyedVectors(5)
    keyed.add_vectors(WORDS[:6], matrix[:6])
    before = " ".join(words[:index]) + " "
    usage = Usage(f"{before}boat {' '.join(words[index:])}", len(before), len(before) + 4, "boat")
    encoded = AverageEncoder(Vectors([*WORDS[:6], "the"], matrix)).encode([usage, usage])
    expected = keyed.get_mean_vector(["absent", *map(str.lower, words)], pre_normalize=False)
    np.testing.assert_allclose(encoded, [expected] * 2, atol=1e-6)


def test_pair_without_known_words_is_counted_and_unscored():
    known, unknown = Usage("river bank", 6, 10, "bank"), Usage("the bank", 4, 8, "bank")
    pairs = Pairs.from_rows([(known, known, 5), (known, unknown, 1), (unknown, unknown, 3)])
    encoder = AverageEncoder(Vectors(["river", "bank"], np.eye(2, dtype=np.float32)))
    vectors = encoder.encode(pairs.usages)
    np.testing.assert_array_equal(pairs.compute_cosines(vectors), [1, np.nan, np.nan])
    assert int(pairs.find_unknown(vectors).sum()) == 2


@given(st.integers(0, 999))
def test_rho_p_and_resamples_match_scipy(seed):
    rng = np.random.default_rng(seed)
    scores, ratings = rng.integers(9, size=60) / 9, rng.integers(5, size=60).astype(float)
    lemmas = np.arange(60) % 5
    estimate = metrics.estimate_pooled_rho(scores, ratings, lemmas)
    p_value = metrics.compute_p_value(estimate.value, 60)
    assert (estimate.value, p_value) == pytest.approx(tuple(stats.spearmanr(scores, ratings)))
    groups, weights = resample_groups(lemmas)
    rows = np.repeat(np.arange(60), weights[seed].astype(int)[groups])
    resampled_rho = stats.spearmanr(scores[rows], ratings[rows]).statistic
    assert estimate.values[seed] == pytest.approx(resampled_rho)
    by_lemma = np.mean([stats.spearmanr(scores[n::5], ratings[n::5]).statistic for n in range(5)])
    assert metrics.estimate_mean_lemma_rho(scores, ratings, lemmas).value == pytest.approx(by_lemma)
    by_fold = np.mean([stats.spearmanr(scores[n::2], ratings[n::2]).statistic for n in range(2)])
    fold_estimate = metrics.estimate_mean_fold_rho(scores, ratings, lemmas, np.arange(60) % 2)
    assert fold_estimate.value == pytest.approx(by_fold)


def test_undefined_rho_and_interval_are_nan():
    ratings = np.arange(6.0)
    assert np.isnan(metrics.estimate_pooled_rho(np.ones(6), ratings, np.zeros(6)).value)
    assert np.isnan(metrics.estimate_pooled_rho(ratings, ratings, np.zeros(6)).interval).all()


def test_intervals_have_nominal_coverage_with_few_lemmas():
    rng, lemmas = np.random.default_rng(0), np.arange(64) % 8
    verdicts = [
        metrics.estimate_mean_lemma_rho(*rng.normal(size=(2, 64)), lemmas).verdict
        for _ in range(300)
    ]
    assert 0.91 < verdicts.count("undecided") / 300 < 0.99


def test_verdict_follows_interval_sign():
    around_one = Estimate(np.linspace(0.5, 1.5, 101), groups=30)
    assert [(around_one - shift).verdict for shift in (0, 1, 2)] == ["holds", "undecided", "fails"]


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("width", [3, 200])
@pytest.mark.parametrize("max_separate_fits", [1, 50])
def test_ridge_matches_scikit_learn(pairs, width, standardize, max_separate_fits, monkeypatch):
    monkeypatch.setattr("lexdiff.tasks.similarity.ridge.MAX_SEPARATE_FITS", max_separate_fits)
    vectors = make_random_vectors(pairs, width)
    first, second = vectors[pairs.first], vectors[pairs.second]
    features = np.hstack([first * second, abs(first - second)])
    frame = predict_pairs(vectors, pairs, Ridge(alpha=2.5, standardize=standardize), seed=0)
    model = pipeline.make_pipeline(
        *[preprocessing.StandardScaler()] * standardize, linear_model.Ridge(2.5)
    )
    splitters = {
        "all": model_selection.PredefinedSplit(frame["all_fold"]),
        "lemma": model_selection.LeaveOneGroupOut().split(features, groups=pairs.lemmas),
        "sentence": [
            tuple(map(np.flatnonzero, fold)) for fold in make_folds(pairs, 10, 0)["sentence"]
        ],
    }
    for protocol, splitter in splitters.items():
        expected = model_selection.cross_val_predict(model, features, pairs.ratings, cv=splitter)
        np.testing.assert_allclose(frame[protocol], expected, atol=1e-8)


@pytest.mark.parametrize("protocol", SUPERVISED_PROTOCOLS)
def test_fold_ratings_do_not_leak_into_its_predictions(pairs, protocol):
    def predict_all(dataset):
        frames = [
            predict_pairs(make_random_vectors(pairs, width), dataset, Ridge(folds=3), 0, [protocol])
            for width in (3, 200)
        ]
        overlap = compute_word_overlap(dataset, str.split, frozenset())
        frames += predict_controls(dataset, overlap, Ridge(folds=3), 0).values()
        return np.array([frame[protocol] for frame in frames])

    *_, (_, test) = make_folds(pairs, 3, 0)[protocol]
    before = predict_all(pairs)
    after = predict_all(dataclasses.replace(pairs, ratings=pairs.ratings + 99 * test))
    np.testing.assert_array_equal(before[:, test], after[:, test])
    assert (before != after).any(axis=1).all()


def test_sentence_folds_test_each_pair_once_and_share_no_sentence(pairs):
    folds = list(make_folds(pairs, 10, 0)["sentence"])
    assert (sum(test.astype(int) for _, test in folds) == 1).all()
    for train, test in folds:
        assert not set(pairs.sentence_ids[train].ravel()) & set(pairs.sentence_ids[test].ravel())


def test_controls_expose_leakage_and_pooling_bias(pairs):
    shifted = dataclasses.replace(
        pairs, ratings=pairs.ratings + 5 * np.unique(pairs.lemmas, return_inverse=True)[1]
    )
    controls = predict_controls(shifted, np.zeros(len(pairs)), Ridge(), 0)
    for name, protocol, sign in (
        ("lemma mean", "all", 1),
        ("sentence identity", "all", 1),
        ("training mean", "lemma", -1),
    ):
        assert sign * stats.spearmanr(controls[name][protocol], shifted.ratings).statistic > 0.8


def test_single_lemma_leaves_only_lemma_protocol_empty(pairs):
    bank_pairs = pairs.select_rows(pairs.lemmas == "bank")
    frame = predict_pairs(make_random_vectors(bank_pairs, 3), bank_pairs, Ridge(), 0)
    assert frame["lemma"].isna().all()
    assert frame["all"].notna().all()


def test_unknown_pair_is_excluded_from_training_and_rho(pairs):
    vectors = make_random_vectors(pairs, 3)
    vectors[0] = 0
    frame, known = predict_pairs(vectors, pairs, Ridge(), 0), pairs.first != 0
    corrupted = dataclasses.replace(pairs, ratings=pairs.ratings + 99 * ~known)
    assert frame.equals(predict_pairs(vectors, corrupted, Ridge(), 0))
    assert (frame[list(SUPERVISED_PROTOCOLS)].notna().all(axis=1) == known).all()
    rho = metrics.estimate_pooled_rho(frame["all"].to_numpy(), pairs.ratings, pairs.lemmas).value
    assert rho == pytest.approx(
        stats.spearmanr(frame["all"][known], pairs.ratings[known]).statistic
    )


def test_methods_are_compared_on_commonly_scored_pairs(pairs):
    scores = np.random.default_rng(0).random(len(pairs))
    results = [
        Result(SimpleNamespace(pairs=pairs), "", [pd.DataFrame({"unsupervised": column})], {})
        for column in (scores, np.where(np.arange(len(pairs)) % 3, scores, np.nan))
    ]
    assert (results[0].estimate_rho() - results[1].estimate_rho()).value != 0
    complete, partial = restrict_to_common_pairs(results)
    assert (complete.estimate_rho() - partial.estimate_rho()).interval == (0, 0)


def test_duplicate_pair_shares_fold_in_any_order_and_case(pairs):
    duplicates = [(b._replace(text=b.text.upper(), id="x"), a, r) for a, b, r in pairs.list_rows()]
    fold_indices = make_folds(Pairs.from_rows([*pairs.list_rows(), *duplicates]), 10, 0)[
        "all"
    ].indices
    assert fold_indices.tolist() == 2 * make_folds(pairs, 10, 0)["all"].indices.tolist()
