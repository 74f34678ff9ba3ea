"""The command and the workflow, as users start them."""

import json
import re
import subprocess
import sys
import time
from collections import Counter

import psutil
from gensim.models import KeyedVectors

import peers
from inputs import rename_words
from lexdiff.paths import BUNDLE, PACKAGE
from steps import make_random_vectors
from timing import (
    BIN,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
    time_command,
)

LEXDIFF, PEER = [BIN / "lexdiff"], [sys.executable, peers.__file__]
SNAKEMAKE = [BIN / "snakemake", "--cores", 2, "--snakefile"]


def measure_commands(inputs):
    print_comparison_header()
    time_command(
        *LEXDIFF, "train", *inputs.files("one file"), "-o", inputs.create_directory("lexdiff")
    )  # compiles
    for size in (1, 25):
        files, directory = inputs.wikipedia[:size], inputs.create_directory("trained")
        our_seconds = time_command(
            *LEXDIFF, "train", *files, "-o", directory / "lexdiff", "--epochs", 1
        )
        peer_seconds = time_command(
            *PEER, "train", directory / "peer", '{"sg": 1, "epochs": 1}', *files
        )
        print_comparison(f"`lexdiff train`, {size} MB, one epoch", our_seconds, peer_seconds)

    vectors, directory = make_random_vectors(inputs, 50_000), inputs.create_directory("vectors")
    vectors.save(directory)
    keyed = KeyedVectors(300)
    keyed.add_vectors(vectors.words, vectors.word_vectors)
    keyed.save(str(directory / "keyed"))
    for count, repeats in ((1, 5), (100_000, 1)):
        pairs = inputs.write_pairs_file(count)
        our_seconds = time_command(*LEXDIFF, "score", pairs, "--model", directory, repeats=repeats)
        peer_seconds = time_command(*PEER, "score", directory / "keyed", pairs, repeats=repeats)
        print_comparison(
            f"`lexdiff score`, {count:,} pair{'s' * (count > 1)}", our_seconds, peer_seconds
        )


def measure_training(inputs):
    """The whole command for five epochs, which is the default of both."""
    print_comparison_header()
    for model, dimensions, window, size in (("skipgram", 200, 6, 48), ("cbow", 160, 7, 96)):
        options = "--model", model, "--dimensions", dimensions, "--window", window
        for files in (inputs.wikipedia[:1], inputs.wikipedia[:size]):  # the first compiles
            directory = inputs.create_directory("trained")
            our_seconds = time_command(
                *LEXDIFF, "train", *files, "-o", directory / "ours", *options
            )
        settings = {"sg": model == "skipgram", "vector_size": dimensions, "window": window}
        peer_seconds = time_command(
            *PEER, "train", directory / "peer", json.dumps(settings), *files
        )
        print_comparison(
            f"`lexdiff train`, {model} {dimensions}/{window}, {size} MB", our_seconds, peer_seconds
        )


def _create_project(inputs, name, files, shards=None, **settings):
    directory = inputs.create_directory(name)
    config = {
        "corpora": {"wikipedia": {"path": list(map(str, files)), "shards": shards}},
        "table1": {"datasets": ["usim2"]} | settings.pop("table1", {}),
        "tables": ["table1"],
    }
    (directory / "config.yaml").write_text(json.dumps(config | settings))
    return directory


def measure_workflow(inputs):
    """Each run starts in an empty directory, so ours includes compiling."""
    print_comparison_header()
    table1 = [*SNAKEMAKE, BUNDLE / "Snakefile", "results/table1.csv"]
    for size in (1, 12):
        directories = [
            _create_project(inputs, engine, inputs.wikipedia[:size], word2vec={"engine": engine})
            for engine in ("lexdiff", "gensim")
        ]
        print_comparison(
            f"Table 1 from {size} MB of text",
            *(time_command(*table1, cwd=directory) for directory in directories),
        )

    preset = BUNDLE / "workflow/presets/demo.yaml"
    demo, empty = (
        [*SNAKEMAKE, BUNDLE / "Snakefile", "--configfile", preset],
        inputs.create_directory("empty"),
    )
    (empty / "Snakefile").touch()
    time_command(*demo, cwd=(built := inputs.create_directory("demo")))
    for label, call, directory in (("Table 1", table1, directories[0]), ("the demo", demo, built)):
        our_seconds = time_command(*call, cwd=directory, repeats=5)
        peer_seconds = time_command(*SNAKEMAKE, "Snakefile", cwd=empty, repeats=5)
        print_comparison(f"Nothing to do, after {label}", our_seconds, peer_seconds)


def _measure_peak_memory(directory):
    """Build Table 1, and note the most private memory that a job of each step holds."""
    call = [*LEXDIFF, "run", "table1", "--cores", "1"]
    run, memory = psutil.Popen(call, cwd=directory, stderr=subprocess.DEVNULL), Counter()
    while run.poll() is None:
        try:
            for job in run.children(recursive=True):
                if job.cmdline()[-1:] == [str(PACKAGE / "pipeline/__main__.py")]:
                    # The shell above it has the job's description among its arguments.
                    described = " ".join(word for p in job.parents()[:2] for word in p.cmdline())
                    step = re.findall(r'"(?:shard_)?step": "[\w.]+:(\w+)', described)[-1]
                    used = job.memory_info()
                    memory[step] = max(memory[step], used.rss - used.shared)
        except psutil.Error:
            pass  # it has just ended
        time.sleep(0.1)
    return memory


def measure_scale(inputs):
    """One grid cell on a text and on ten copies of it, each with new words."""
    print_header(
        "Tokens", "Distinct words", "Tokenising: time, private memory", "Merging", "Training"
    )
    for copies in (1, 10):
        text = inputs.create_directory("copies")
        for number, path in enumerate(inputs.wikipedia):
            for copy in range(copies):
                (text / f"{copy}-{number:03}").write_bytes(rename_words(path.read_bytes(), copy))
        cell = {"dimensions": [50], "windows": [2]}
        directory = _create_project(
            inputs, "scale", [text], 2 * copies, table1=cell, word2vec={"epochs": 1}
        )
        memory, seconds = _measure_peak_memory(directory), Counter()
        for job in json.loads((directory / "results/table1.provenance.json").read_text()).values():
            seconds[job["step"].partition(":")[2]] += job["seconds"]
        metadata = json.loads((directory / "results/corpora/wikipedia/corpus.json").read_text())
        for shard in directory.glob("results/shards/*/.records/*.json"):
            seconds["tokenize_shard"] += sum(
                job["seconds"] for job in json.loads(shard.read_text())["jobs"].values()
            )
        steps = ("tokenize_shard", "prepare_corpus", "train_word2vec")
        costs = (f"{seconds[step]:.0f} s, {memory[step] / 1e9:.2f} GB" for step in steps)
        print_row(metadata["tokens"], metadata["words"], *costs)
