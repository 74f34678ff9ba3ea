"""After each of a seeded sequence of edits the tables are a clean run's, with no needless training.

LEXDIFF_TEST_EDITS=SEED,ROUNDS tries another sequence, or a longer one.
"""

import os
import random
import shutil
import subprocess
import time
from functools import cache

import pytest

from projects import BIN, create_tiny_project
from samples import generate_topic_text, write_pairs

SEED, ROUNDS = map(int, os.environ.get("LEXDIFF_TEST_EDITS", "0,4").split(","))
RUN = ("run", "table1", "table2", "--cores", "2")
RESULTS = ("results/*.csv", "results/*.md", "results/*.tex", "results/table?/*.csv")
CHOICES = {
    "epochs": (3, 1),
    "windows": ((2,), (2, 3)),
    "alpha": (1, 30),
    "text": (0, 5),
    "pairs": (0, 1),
}


def apply_state(project, epochs, windows, alpha, text, pairs):
    """Write the state into the project. The files keep their timestamps."""
    project.set_config(word2vec__epochs=epochs, table1__windows=list(windows), ridge__alpha=alpha)
    (corpus := project / "my texts/0.txt").write_text(generate_topic_text(200, text))
    for path in (corpus, write_pairs(project / "pairs.csv", seed=pairs)):
        os.utime(path, (1e9, 1e9))
    return project


def touch_files(project, rng):
    for path in rng.sample(sorted(project.directory.glob("[!.]*/**/*")), 20):
        os.utime(path)


def copy_project(project, rng):
    target = project.directory.with_name(f"copy {rng.random()}")
    subprocess.run(["cp", "-r", project.directory, target], check=True)
    shutil.rmtree(project.directory)
    project.directory = target


def delete_metadata(project, rng):
    shutil.rmtree(project / ".snakemake", ignore_errors=True)


def delete_results(project, rng):
    paths = sorted(project.directory.glob("results/**/*"))
    for path in rng.sample(paths, min(4, len(paths))):
        subprocess.run(["rm", "-rf", path], check=True)


def run_dry(project, rng):
    project.run_lexdiff(*RUN, "--dry-run")


def kill_run(project, rng):
    run = project.start_process(BIN / "lexdiff", *RUN)
    time.sleep(rng.uniform(1, 5))
    project.kill_process(run)


@pytest.mark.extended
def test_random_edits(project, tmp_path):
    @cache
    def build_clean(**state):
        other = apply_state(create_tiny_project(tmp_path / f"clean {[*state.values()]}"), **state)
        other.run_lexdiff(*RUN)
        return other.hash_files(*RESULTS)

    rng, required = random.Random(SEED), set()
    state, disruptions = {key: values[0] for key, values in CHOICES.items()}, []
    for round_index in range(ROUNDS):
        if round_index:
            key = rng.choice(list(CHOICES))
            state[key] = CHOICES[key][1 - CHOICES[key].index(state[key])]
        apply_state(project, **state)
        for _ in range(2 * bool(round_index)):
            disruptions = disruptions or rng.sample(
                [touch_files, copy_project, delete_metadata, delete_results, run_dry, kill_run], 6
            )
            disruptions.pop()(project, rng)
        stored_before = project.list_stored_models()
        project.run_lexdiff(*RUN)
        required |= {(window, state["epochs"], state["text"]) for window in state["windows"]}
        assert stored_before <= project.list_stored_models()  # none was trained again
        assert len(project.list_stored_models()) == len(required)
        assert project.hash_files(*RESULTS) == build_clean(**state), (round_index, state)
    assert len(build_clean(**state)) > 9
