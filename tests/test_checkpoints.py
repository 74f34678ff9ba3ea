"""Resuming interrupted training, corrupt checkpoints and a full disk."""

import resource
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from lexdiff.config.models import GloveTraining, RecurrentTraining, Word2VecRun
from lexdiff.config.tuning import AdapterConfig
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.errors import LexdiffError
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.recurrent.context2vec import train_context2vec
from lexdiff.models.recurrent.skip_thoughts import train_skip_thoughts
from lexdiff.models.static import lexdiff_engine
from lexdiff.models.static.cooccurrence import count_cooccurrences
from lexdiff.models.static.glove import train_glove
from lexdiff.models.static.word2vec import train_word2vec
from lexdiff.models.transformer.training import train_network
from samples import generate_topic_text, write_pairs


class SimulatedCrash(Exception):
    pass


class CrashAfterSecondSave(Checkpoint):
    def save(self, step, arrays):
        is_second_save = self.path.exists()
        super().save(step, arrays)
        if is_second_save:
            raise SimulatedCrash


def flatten_weights(network):
    return np.concatenate([tensor.numpy().ravel() for tensor in network.state_dict().values()])


@pytest.fixture
def trainers(corpus, tmp_path, transformers_directory, monkeypatch):
    """A function per trainer, from a checkpoint to the trained weights."""
    monkeypatch.setattr(lexdiff_engine, "REPORT_INTERVAL_TOKENS", 20_000)
    monkeypatch.setattr(lexdiff_engine, "MIN_ROUND_TOKENS", 10)
    count_cooccurrences(corpus, corpus.get_vocabulary_size(5), 5, tmp_path)
    glove_settings = GloveTraining(dimensions=10, min_count=5)
    recurrent_settings = RecurrentTraining(tokens=4000, embedding=4, hidden=4, batch=4)
    tuning = AdapterConfig(name="tiny", train=["a"], pieces=1200, tuned_layers=2, rate=1e-3)
    pairs = {"a": read_pairs([write_pairs(tmp_path / "pairs.csv")])}

    def run_word2vec(threads, checkpoint):
        run = Word2VecRun(dimensions=10, threads=threads)
        return train_word2vec(corpus, run, checkpoint).word_vectors

    def run_glove(checkpoint):
        return train_glove(corpus, tmp_path, glove_settings, 0, checkpoint).word_vectors

    def run_recurrent(train, checkpoint):
        return flatten_weights(train(corpus, recurrent_settings, 0, checkpoint).network)

    def run_tuning(checkpoint):
        base_directory = transformers_directory / "masked"
        return flatten_weights(train_network(base_directory, tuning, pairs, 0, checkpoint, "cpu"))

    return {
        "word2vec": partial(run_word2vec, 1),
        "threads": partial(run_word2vec, 3),
        "glove": run_glove,
        "context2vec": partial(run_recurrent, train_context2vec),
        "skip-thoughts": partial(run_recurrent, train_skip_thoughts),
        "tuning": run_tuning,
    }


@pytest.mark.parametrize(
    "name", ["word2vec", "threads", "glove", "context2vec", "skip-thoughts", "tuning"]
)
@pytest.mark.slow
def test_resumed_run_matches_uninterrupted_run(trainers, name, tmp_path, capsys):
    path = tmp_path / "checkpoint.npz"
    with pytest.raises(SimulatedCrash):
        trainers[name](CrashAfterSecondSave(path, 0))
    assert trainers[name](Checkpoint(path)).tobytes() == trainers[name](Checkpoint()).tobytes()
    assert "Resuming" in capsys.readouterr().err


@pytest.mark.parametrize(
    "corrupt",
    [lambda data: data[:-50], lambda data: data[:5000] + b"!" + data[5001:], lambda _: b""],
)
def test_corrupt_checkpoint_is_rejected(corrupt, tmp_path):
    checkpoint = Checkpoint(tmp_path / "c.npz")
    checkpoint.save(3, {"a": np.ones(5000)})
    checkpoint.path.write_bytes(corrupt(checkpoint.path.read_bytes()))
    with pytest.raises(LexdiffError, match=r"c.npz: the checkpoint is corrupt .* Delete it"):
        checkpoint.restore({"a": np.zeros(5000)})


def test_full_disk_reports_error_and_leaves_no_model(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    (tmp_path / "text.txt").write_text(generate_topic_text(20))
    arguments = ["train", "text.txt", "-o", "model", "--dimensions", "10000"]
    command = [sys.executable, "-m", "lexdiff", *arguments]
    result = subprocess.run(
        command, cwd=tmp_path, preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("error: ")
    assert [path.name for path in tmp_path.iterdir()] == ["text.txt"]
