"""context2vec and skip-thoughts: importing published checkpoints, and training."""

import os

import numpy as np
import pytest
import torch

import lexdiff
from lexdiff.config.models import RecurrentTraining
from lexdiff.errors import LexdiffError
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.batches import PaddedBatch
from lexdiff.models.recurrent import context2vec, skip_thoughts
from lexdiff.models.recurrent.conversion import read_context2vec, read_skip_thoughts
from lexdiff.models.recurrent.training import Sentences
from lexdiff.paths import expand_paths
from sample_models import make_weights, write_context2vec, write_pickled_table, write_skip_thoughts

CPU = torch.device("cpu")
SMALL_SETTINGS = RecurrentTraining(tokens=90_000, embedding=12, hidden=16, batch=16, rate=0.02)
# The expected context vector for the gap at each position.
GAP_VECTORS = {
    0: [-0.026078, -0.372475, -0.006192, 0.307375],
    2: [-0.073698, -0.327038, 0.009452, 0.288495],
    3: [-0.093372, -0.319308, 0.035868, 0.277419],
}
FORWARD_STATE, BACKWARD_STATE = [-0.339858, -0.342798, -0.388223], [-0.513257, -0.553537, -0.535073]


def save_and_load(model, kind, directory):
    (directory / "model").mkdir()
    model.save(directory / "model", kind)
    return lexdiff.load(directory / "model")


def test_context2vec_matches_reference_vectors(tmp_path):
    directory = write_context2vec(tmp_path / "files", [b"river", b"money", b"cash"])
    model = read_context2vec(expand_paths([directory]))
    usages = ["[[x]] unheard CASH money", "River unheard [[x]] money", "river unheard cash [[x]]"]
    encoded = save_and_load(model, "context2vec", tmp_path).encode(usages)
    np.testing.assert_allclose(encoded, list(GAP_VECTORS.values()), atol=2e-6)
    # Training computes all gaps at once, in a padded batch.
    gaps = model.network.encode_all_gaps(
        PaddedBatch.from_rows([[3, 0, 5, 4], [1] * 6], CPU)
    ).detach()
    np.testing.assert_allclose(gaps[list(GAP_VECTORS)], list(GAP_VECTORS.values()), atol=2e-6)


def test_shallow_context2vec_with_non_utf8_words_loads(tmp_path):
    model = read_context2vec(expand_paths([write_context2vec(tmp_path / "files", deep=False)]))
    assert model.index["money"] == 5
    left = model.network.left(torch.tensor([[1]]))[0, 0].detach().numpy()
    encoded = save_and_load(model, "context2vec", tmp_path).encode(["[[x]] money"])
    np.testing.assert_allclose(
        encoded[0, :2], make_weights(9, (2, 4)) @ left + make_weights(10, (2,)), atol=1e-6
    )


def test_skip_thoughts_matches_reference_vectors(tmp_path):
    model = read_skip_thoughts(expand_paths([write_skip_thoughts(tmp_path / "files")]))
    encoded = save_and_load(model, "skip-thoughts", tmp_path).encode(
        ["The [[river]] Money money", "a much longer [[one]] , to pad the first"]
    )
    halves = [
        np.array(half) / np.linalg.norm(half)
        for half in (FORWARD_STATE, FORWARD_STATE + BACKWARD_STATE)
    ]
    np.testing.assert_allclose(encoded[0], np.concatenate(halves), atol=2e-6)


def test_pickled_table_cannot_run_code(tmp_path):
    class MkdirOnUnpickle:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    write_pickled_table(write_skip_thoughts(tmp_path / "files") / "utable.npy", MkdirOnUnpickle())
    with pytest.raises(LexdiffError, match="mkdir, which is not allowed"):
        read_skip_thoughts(expand_paths([tmp_path / "files"]))
    assert not (tmp_path / "ran").exists()


def test_errors_name_wrong_shape_and_missing_array(tmp_path):
    directory = write_skip_thoughts(tmp_path / "files")
    (directory / "dictionary.txt").write_text("UNK\n<eos>\n")
    with pytest.raises(LexdiffError, match=r"uni_embed.weight must have the shape \(2, "):
        read_skip_thoughts(expand_paths([directory]))
    np.savez(directory / "uni_skip.npz", Wemb=np.zeros(1))
    with pytest.raises(LexdiffError, match="encoder_W is missing"):
        read_skip_thoughts(expand_paths([directory]))


def test_sampler_permutes_training_sentences_and_excludes_held_out(corpus):
    sentences = Sentences(corpus, 100, ["UNK"], 0, CPU)
    drawn = np.concatenate([sentences.draw_indices(index, 100, seed=1) for index in range(40)])
    assert len(set(drawn[: sentences.training - 1])) == sentences.training - 1
    assert drawn.max() + 1 < sentences.held_out.min() - 1
    assert sentences.filter_document_interior(np.arange(12)).tolist() == [1, 2, 3, 4, 7, 8, 9, 10]


def test_context2vec_learns_to_fill_gaps(corpus):
    metadata = context2vec.train_context2vec(corpus, SMALL_SETTINGS, 0, Checkpoint()).metadata
    assert metadata["held_out_loss"]["after"] < metadata["held_out_loss"]["before"] / 2
    assert (
        metadata["gap_accuracy"]["model"] > 0.8 > 0.3 > metadata["gap_accuracy"]["commonest_word"]
    )


@pytest.mark.slow
def test_skip_thoughts_learns_to_rank_next_sentence(corpus):
    metadata = skip_thoughts.train_skip_thoughts(corpus, SMALL_SETTINGS, 0, Checkpoint()).metadata
    assert metadata["held_out_loss"]["after"] < metadata["held_out_loss"]["before"] - 1
    ranking = metadata["next_sentence_ranking"]
    assert ranking["model"] > ranking["untrained"] + 0.03
