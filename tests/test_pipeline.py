"""The rules' contract with their steps, backups before a run, and a project from version 0.2."""

import inspect
import json
import os
import re
import tarfile
from pathlib import Path
from pkgutil import resolve_name

import pytest

from lexdiff.config.types import TABLE_BUILDERS
from lexdiff.pipeline.job import STEP_PREFIX
from projects import ROOT, Project

pytestmark = pytest.mark.slow

# Prints each job of the DAG, as the runner would receive it.
LIST_JOBS = """
import atexit
atexit.register(lambda: [
    print("JOB", node.rule.name, node.params.job) for node in params_builder.states
])
print("RULES", *(rule.name for rule in workflow.rules if "job" in rule.params.keys()))
"""


def test_every_rules_step_accepts_its_arguments(tmp_path):
    project = Project(tmp_path, tmp_path / "Snakefile").set_config(
        change={
            "a": {"corpora": {"x": "wikipedia", "y": "tweets"}, "words": ["cell"]},
            "b": {"corpora": {"x": "wikipedia"}, "period": 10},
        },
        table2__encoders=[
            "glove-small",
            "context2vec-small",
            "skip-thoughts-small",
            "roberta-base",
        ],
    )
    project.snakefile.write_text(f"include: {str(ROOT / 'Snakefile')!r}\n{LIST_JOBS}")
    output = project.run_snakemake("every_table", "ready_models", "--dry-run")
    jobs = dict(re.findall(r"^JOB (\w+) (.*)$", output, re.MULTILINE))
    assert jobs.keys() == set(re.search("^RULES (.*)$", output, re.MULTILINE)[1].split())
    for job in map(json.loads, jobs.values()):
        arguments = job["inputs"] | job["settings"] | job["hints"]
        step = resolve_name(STEP_PREFIX + (job["shard_step"] or job["step"]))
        inspect.signature(step).bind("context", **arguments)
        if table := arguments.pop("table", None):
            builder = resolve_name(f"lexdiff.reporting.{TABLE_BUILDERS[table]}")
            inspect.signature(builder).bind("stem", **arguments)


@pytest.mark.parametrize("options", [("--quiet", "all", "--no-hooks"), ("--forceall",)])
def test_edited_output_is_backed_up_when_lexdiff_is_a_module(project, options):
    (project / "config.yaml").rename(project / "lexdiff.yaml")
    project.snakefile = project / "Snakefile"
    project.snakefile.write_text(
        f"import yaml\nmodule lexdiff:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n"
        "    config: yaml.safe_load(open('lexdiff.yaml'))\n"
        "use rule * from lexdiff as lexdiff_*\nonstart:\n    pass\n"
    )
    (project / "results/datasets/own").mkdir(parents=True)
    (project / "results/datasets/own/notes.txt").write_text("mine")
    project.run_snakemake("results/datasets/own", "--summary")
    assert os.listdir(project / "results") == ["datasets"]  # computing params writes nothing
    project.run_snakemake("results/datasets/own", *options)
    assert (project / "results/kept/datasets/own/notes.txt").read_text() == "mine"


def test_project_from_version_0_2_keeps_its_models_and_retrains_only_word2vec(tmp_path):
    """The archive has word2vec, GloVe and both recurrent models. Never write it again."""
    with tarfile.open(Path(__file__).parent / "stored/project-0.2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    project, tables = Project(tmp_path), ("table1", "table2", "attributes_curve")
    expected, entries = project.read_table("table2"), set(tmp_path.glob("data/derived/*/*-*"))
    assert len(project.list_stored_models()) == 7
    old_digests = project.hash_files("data/derived/*/*-*/**/*.npy")
    assert project.count_jobs(*tables)["trained"] == 4  # the engine has a new version
    assert old_digests.items() < project.hash_files("data/derived/*/*-*/**/*.npy").items()
    new_entries = {path for path in tmp_path.glob("data/derived/*/*-*") if path.is_dir()} - entries
    steps = {"steps.models.train_word2vec", "steps.models.train_on_part"}
    assert {path.parent.name for path in new_entries} == steps
    assert not (project / "results/kept").exists()
    is_reused = expected["representation"] != "word2vec"
    assert is_reused.sum() == 3
    assert project.read_table("table2")[is_reused].round(3).equals(expected[is_reused].round(3))


@pytest.mark.parametrize(
    "setting",
    [
        {"attributes_best__evidence__q": {"kind": "question", "model": {"name": "a/b"}}},
        {"attributes_best": {"evidence": {"corpus": {"kind": "corpus"}}, "use": ["corpus"]}},
        {"attributes_best__combiner": "kernel"},
    ],
)
def test_removed_setting_points_to_the_changelog(tmp_path, setting):
    output = Project(tmp_path).set_config(**setting).run_lexdiff("run", "--dry-run", fails=True)
    assert re.search(r"config.yaml, line \d+: .*CHANGELOG.md", output)
