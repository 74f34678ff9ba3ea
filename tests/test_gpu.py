"""GPU and CPU vectors agree. The other torch tests also use a GPU if one is available."""

import numpy as np
import pytest
import torch

import lexdiff
from lexdiff.config.models import RecurrentTraining
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.recurrent.context2vec import train_context2vec
from lexdiff.models.recurrent.skip_thoughts import train_skip_thoughts
from lexdiff.stats.arrays import compute_cosines
from samples import make_learnable_pairs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
PAIRS = make_learnable_pairs()
TEXTS = [*PAIRS["sentence1"][::10], "river " * 99 + "[[bank]]"]


def encode_on_gpu_and_cpu(model_directory):
    """Return the vectors of `TEXTS` on both devices. Only the default may allocate GPU memory."""
    vectors = []
    for device, expects_gpu in ((None, True), ("cpu", False)):
        torch.cuda.reset_peak_memory_stats()
        initial_bytes = torch.cuda.memory_allocated()
        vectors.append(lexdiff.load(model_directory, device=device).encode(TEXTS))
        assert (torch.cuda.max_memory_allocated() > initial_bytes) == expects_gpu
    return vectors


@pytest.mark.parametrize(
    ("kind", "train"), [("context2vec", train_context2vec), ("skip-thoughts", train_skip_thoughts)]
)
def test_gpu_trained_recurrent_model_matches_cpu_vectors(corpus, tmp_path, kind, train):
    settings = RecurrentTraining(tokens=20_000, embedding=96, hidden=128)
    model = train(corpus, settings, 0, Checkpoint())
    assert next(model.network.parameters()).is_cuda
    (tmp_path / "model").mkdir()
    model.save(tmp_path / "model", kind)
    np.testing.assert_allclose(*encode_on_gpu_and_cpu(tmp_path / "model"), atol=2e-5)


@pytest.mark.parametrize("base", ["masked", "deberta"])
def test_gpu_tuned_model_matches_cpu_vectors(transformers_directory, tmp_path, base):
    model = lexdiff.load(transformers_directory / base)
    model.tune(PAIRS, tmp_path / "tuned", pieces=30_000, rate=0.01)
    cosines = compute_cosines(*encode_on_gpu_and_cpu(tmp_path / "tuned"))
    assert cosines.min() > 0.999  # the CPU backend computes in int8
