"""The ready models on two cores, beside plain float32 batches of whole sentences."""

import os

import torch

import lexdiff
import torch_peers
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.sources.hub import fetch_model
from lexdiff.paths import BUNDLE, READY_MODELS, expand_paths
from timing import BIN, measure_command, measure_seconds, print_header, print_row, time_command

PEER, PEER_USAGES = "FacebookAI/xlm-roberta-large", 96


def measure_ready(inputs):
    os.environ["OMP_NUM_THREADS"] = "2"
    usages = read_pairs(expand_paths([inputs.mirror / "comedi"]), parts=["dev"]).usages
    sample = usages[:: len(usages) // PEER_USAGES][:PEER_USAGES]  # from every language
    torch.set_num_threads(2)
    encode_padded = torch_peers.load_frozen_encoder(fetch_model(PEER))
    peer_rate = PEER_USAGES / measure_seconds(encode_padded, sample)
    del encode_padded
    print_header("Encoder", "Usages a second", "Ratio", "One pair from a cold start, s", "GB")
    print_row(PEER, peer_rate, "", "", "")
    for name in READY_MODELS:
        pair = (BIN / "lexdiff", "compare", "a river [[bank]]", "a [[bank]] loan", "--model", name)
        time_command(*pair)  # fetches and compiles
        cold_start = measure_command(*pair, "-o", os.devnull, threads=2)
        encoder = lexdiff.load(name).encoder
        encoder.encode(usages[:1])
        rate = len(usages[::16]) / measure_seconds(encoder.encode, usages[::16])
        print_row(name, rate, rate / peer_rate, *cold_start)
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"


def measure_attribute(_):
    command = BIN / "lexdiff", "attribute", "apple", "banana", "red", "-o", os.devnull
    print_header("`lexdiff attribute`", "Seconds", "GB")
    for label in ("First", "Second", "Third"):  # the first may fetch and compile
        print_row(label, *measure_command(*command, threads=2))


def measure_tune(inputs):
    """On two cores. The large input gets a third of the default budget."""
    os.environ["OMP_NUM_THREADS"] = "2"
    print_header("`lexdiff tune` on", "Seconds")
    for label, *data in (
        ("The demo's 210 pairs", BUNDLE / "data/demo/pairs.csv"),
        (
            "CoMeDi's training split",
            inputs.mirror / "comedi",
            "--part",
            "train",
            "--pieces",
            200_000,
        ),
    ):
        print_row(
            label,
            time_command(
                BIN / "lexdiff", "tune", *data, "-o", inputs.create_directory("tuned") / "model"
            ),
        )
    os.environ["OMP_NUM_THREADS"] = "1"
