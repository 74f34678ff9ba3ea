"""The steps other than word2vec, through the library, on one thread."""

import os
import time
from unittest import mock

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import spearmanr
from sklearn import linear_model, model_selection

import lexdiff
import peers
import torch_peers
from lexdiff.config.models import RecurrentTraining, TransformerEncoderConfig
from lexdiff.config.tasks import Ridge
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.sources.hub import fetch_model
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.encoder import LoadOptions
from lexdiff.models.recurrent.context2vec import train_context2vec
from lexdiff.models.recurrent.skip_thoughts import train_skip_thoughts
from lexdiff.models.static.vector_files import write_vector_file
from lexdiff.models.static.vectors import Vectors
from lexdiff.models.transformer.encoder import TransformerEncoder
from lexdiff.stats.arrays import compute_cosines
from lexdiff.tasks.similarity.protocols import predict_pairs
from lexdiff.tasks.similarity.ridge import build_pair_features
from timing import (
    measure_seconds,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)


def measure_text(inputs):
    print_comparison_header()
    inputs.corpus("one file")  # the first call loads libraries
    for name in ("one file", "Wikipedia", "tweets", "one endless line", "a million words"):
        peer_seconds = measure_seconds(peers.build_vocabulary, *inputs.files(name))
        print_comparison(
            f"Text to ids, {name}",
            measure_seconds(inputs.build_corpus, name, inputs.create_directory("ids")),
            peer_seconds,
        )


def make_random_vectors(inputs, size):
    words = inputs.corpus("Wikipedia").words[:size]
    matrix = np.random.default_rng(0).normal(size=(size, 300)).astype(np.float32)
    return Vectors(words, matrix, None, "text", {})


def measure_scoring(inputs):
    print_comparison_header()
    for size, count in ((2000, 1000), (50_000, 100_000)):
        write_vector_file(make_random_vectors(inputs, size), path := inputs.scratch / f"{size}.txt")
        start = time.perf_counter()
        keyed = KeyedVectors.load_word2vec_format(path)
        peer_seconds = time.perf_counter() - start
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(inputs.create_directory("cache"))):
            for attempt in ("first", "second"):
                print_comparison(
                    f"Opening {size:,} vectors, {attempt} time",
                    measure_seconds(lexdiff.load, path),
                    peer_seconds,
                )
            keyed.save(keyed_path := str(path.with_suffix(".kv")))
            peer_seconds = measure_seconds(KeyedVectors.load, keyed_path, mmap="r")
            print_comparison(
                "... against gensim's own format", measure_seconds(lexdiff.load, path), peer_seconds
            )
            encoder = lexdiff.load(path).encoder
        pairs = read_pairs([inputs.write_pairs_file(count)], rated=False)
        marked = [(first.marked, second.marked) for first, second, _ in pairs.list_rows()]
        start = time.perf_counter()
        pairs.compute_cosines(encoder.encode(pairs.usages))
        our_seconds = time.perf_counter() - start
        print_comparison(
            f"Scoring {count:,} pairs",
            our_seconds,
            measure_seconds(peers.compute_similarities, keyed, marked),
        )


def measure_ridge(inputs):
    print_comparison_header()
    pairs, folds = inputs.load_dataset("usim2"), model_selection.LeaveOneGroupOut()
    for width in (300, 4800):
        vectors = np.random.default_rng(0).normal(size=(len(pairs.usages), width))
        our_seconds = measure_seconds(predict_pairs, vectors, pairs, Ridge(), 0, ["lemma"])
        data = linear_model.Ridge(), build_pair_features(vectors, pairs), pairs.ratings
        peer_seconds = measure_seconds(
            model_selection.cross_val_predict, *data, groups=pairs.lemmas, cv=folds
        )
        print_comparison(
            f"Ridge with lemma folds, {2 * width:,} features", our_seconds, peer_seconds
        )


def measure_recurrent(inputs):
    """At the default config's sizes. A run of one step gives the set-up, which is taken off."""

    def measure_seconds(train, corpus, tokens, *arguments):
        budgets = (RecurrentTraining(tokens=n, embedding=96, hidden=128) for n in (1, 1, tokens))
        _warm_up, short, full = (
            measure_seconds(train, corpus, settings, *arguments) for settings in budgets
        )
        return full - short

    print_comparison_header()
    for label, train, train_peer, tokens in (
        ("context2vec", train_context2vec, torch_peers.train_context2vec, 150_000),
        ("Skip-thoughts", train_skip_thoughts, torch_peers.train_skip_thoughts, 100_000),
    ):
        for name in ("Wikipedia", "tweets"):
            job = inputs.corpus(name), tokens
            print_comparison(
                f"{label}, {name}",
                measure_seconds(train, *job, 0, Checkpoint()),
                measure_seconds(train_peer, *job),
            )


def measure_transformer(inputs):
    """On whole lemmas of `usim2`, whose pairs share usages, and on tweets, which share none."""
    print_comparison_header()
    name = "FacebookAI/roberta-base"
    encoder, plain = lexdiff.load(name).encoder, torch_peers.load_frozen_encoder(fetch_model(name))
    for dataset, keep in (("usim2", slice(90)), ("tempowic", slice(None, None, 29))):
        pairs = inputs.load_dataset(dataset)
        pairs = pairs.from_rows(pairs.list_rows()[keep])
        start = time.perf_counter()
        our_cosines = pairs.compute_cosines(encoder.encode(pairs.usages))
        middle = time.perf_counter()
        peer_cosines = compute_cosines(
            *(plain([pair[side] for pair in pairs.list_rows()]) for side in (0, 1))
        )
        seconds = middle - start, time.perf_counter() - middle
        np.testing.assert_allclose(our_cosines, peer_cosines, atol=0.01)
        print_comparison(f"roberta-base, {len(pairs)} pairs of `{dataset}`", *seconds)


def measure_int8(inputs):
    """roberta-base with `int8: true` on every third pair of `tempowic`, after compiling."""
    directory = fetch_model(name := "FacebookAI/roberta-base")
    settings = TransformerEncoderConfig(kind="transformer", name=name, int8=True)
    encoder = TransformerEncoder(settings, LoadOptions(base_directory=directory), is_int8=True)
    pairs = (dataset := inputs.load_dataset("tempowic")).from_rows(dataset.list_rows()[::3])
    print_header("Encoder", "Seconds", "Rho")
    print_row("Compiling, once", measure_seconds(encoder.prepare_backend), "")
    peer = torch_peers.load_frozen_encoder(directory)
    for label, encode in (("int8", encoder.encode), ("Padded float32", peer)):
        start, vectors = time.perf_counter(), encode(pairs.usages)
        rho = spearmanr(pairs.compute_cosines(vectors), pairs.ratings).statistic
        print_row(label, time.perf_counter() - start, f"{rho:.4f}")
