"""Model selection and calibration in `tune`, and the checks when a tuned model is loaded."""

import shutil

import numpy as np
import pytest
import transformers

import lexdiff
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.io.cache import get_cache_directory
from lexdiff.models.serialization import load_weights, save_weights
from lexdiff.stats.arrays import compute_cosines
from lexdiff.tasks.tuning import compare_cosines, fit_scale
from samples import WORDS, make_learnable_pairs, write_pairs

PAIRS = make_learnable_pairs()
TUNE_OPTIONS = {"pieces": 30_000, "rate": 0.01, "threads": 1}
TEXTS = ["river [[bank]]", "river water " * 20 + "[[bank]] cash"]


@pytest.mark.parametrize("lemma_count", [1, 2, 6])
def test_random_ratings_rarely_select_tuned_model(tmp_path, lemma_count):
    pairs = read_pairs([write_pairs(tmp_path / "pairs.csv", WORDS[:lemma_count])])
    rng = np.random.default_rng(0)
    gain_count = 0
    for _ in range(100):
        before, after, ratings = rng.random((3, len(pairs)))
        held_out = {"": Pairs(pairs.usages, pairs.first, pairs.second, ratings)}
        gain_count += compare_cosines(held_out, {"": before}, {"": after})["kept"][0] == "tuned"
    assert gain_count <= 10


@pytest.mark.parametrize("base", ["masked", "deberta"])
def test_untuned_fallback_equals_initial_model(transformers_directory, tmp_path, base):
    model = lexdiff.load(transformers_directory / base)
    pairs = PAIRS.assign(rating=model.score(PAIRS)["similarity"])
    for name in ("first", "second"):
        row = model.tune(pairs, tmp_path / name, pieces=2000, threads=1).iloc[0]
        assert (row["kept"], row["kept_rho"]) == ("untuned", pytest.approx(1))
        expected, model = model.encode(TEXTS), lexdiff.load(tmp_path / name)
        assert (model.encode(TEXTS) == expected).all()


def test_scale_needs_enough_pairs_at_both_ends():
    cosines, ratings = np.linspace(0, 0.8, 80), np.repeat([1.0, 2, 3, 4], 20)
    scale = fit_scale(cosines, ratings)
    assert np.interp([0.1, 0.3, 0.5, 0.7], *scale.values()).tolist() == [1, 2, 3, 4]
    assert fit_scale(cosines[::10], ratings[::10]) is None
    assert fit_scale(cosines, ratings.clip(1, 2)) is None
    assert np.interp(1, *fit_scale(cosines, ratings[::-1]).values()) == 4


def test_tuned_model_rejects_mismatched_weights(transformers_directory, tmp_path):
    base = shutil.copytree(transformers_directory / "masked", tmp_path / "base")
    lexdiff.load(base).tune(PAIRS, tuned_directory := tmp_path / "tuned", **TUNE_OPTIONS)
    weights = load_weights(tuned_directory)
    renamed = {name.replace("down", "other"): tensor for name, tensor in weights.items()}
    save_weights(tuned_directory, renamed)
    with pytest.raises(LexdiffError, match="weights do not match"):
        lexdiff.load(tuned_directory).encode(TEXTS)
    save_weights(tuned_directory, weights)
    shutil.copy(transformers_directory / "entailment/model.safetensors", base)
    with pytest.raises(LexdiffError, match=r"model\.safetensors has changed"):
        lexdiff.load(tuned_directory).senses(TEXTS)
    shutil.rmtree(base)
    with pytest.raises(LexdiffError, match=r"base model \S+ is missing"):
        lexdiff.load(tuned_directory).encode(TEXTS)


@pytest.mark.slow
def test_export_supports_linear_layers_without_bias(transformers_directory, tmp_path):
    base = shutil.copytree(transformers_directory / "deberta", tmp_path / "base")
    config = transformers.AutoConfig.from_pretrained(base)
    config.embedding_size = 16
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(base)
    assert lexdiff.load(base).tune(PAIRS, tmp_path / "a", **TUNE_OPTIONS)["kept"].item() == "tuned"
    (graph,) = get_cache_directory().rglob("network.onnx")
    graph.write_bytes(graph.read_bytes()[:1000])  # a damaged export must be rebuilt
    model, usage = lexdiff.load(tmp_path / "a", device="cpu"), lexdiff.Usage("a bank", 2, 6, "bank")
    float32_vectors = model.encoder.load_torch_backend().encode([usage])
    assert compute_cosines(model.encode([usage]), float32_vectors) > 0.99


def test_token_without_embedding_is_rejected(transformers_directory, tmp_path):
    base = shutil.copytree(transformers_directory / "masked", tmp_path / "base")
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    tokenizer.add_tokens(["estuary"])
    tokenizer.save_pretrained(base)
    assert lexdiff.load(base).encode(TEXTS).any()
    with pytest.raises(LexdiffError, match="no embedding for its token 'estuary'"):
        lexdiff.load(base).encode(["estuary [[bank]]"])
