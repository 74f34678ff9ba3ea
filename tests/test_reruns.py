"""After an edit, exactly the jobs that depend on it run, and the result is a clean run's."""

import os
import re
import shutil
import sys
import time
from collections import Counter

import numpy as np
import pytest
import yaml

from projects import ROOT, Project, create_tiny_project
from samples import generate_pair_rows, generate_topic_text, remove_marks, write_dwug, write_rows

pytestmark = pytest.mark.slow

TARGETS = ("table1", "table2")
RESULTS = ("results/*.csv", "results/*.md", "results/*.tex", "results/table?/*.csv")
EVALUATION = Counter(encode_usages=3, predict_pairs=1, table1=1, table2=1)


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    project = create_tiny_project(tmp_path_factory.mktemp("built") / "my project")
    project.run_snakemake(*TARGETS)
    return project


@pytest.fixture
def built(pristine, tmp_path):
    return Project(shutil.copytree(pristine.directory, tmp_path / "my project"))


def copy_installation(project, directory):
    shutil.copytree(ROOT / "workflow", directory / "workflow")
    shutil.copytree(ROOT / "envs", directory / "envs")
    shutil.copytree(ROOT / "profiles", directory / "profiles")
    shutil.copy(ROOT / "config.yaml", directory)
    project.snakefile = shutil.copy(ROOT / "Snakefile", directory)
    return directory / "workflow/lexdiff"


def edit_file(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_irrelevant_edits_rerun_nothing(built, tmp_path):
    built.set_config(mirror="elsewhere", checkpoint_minutes=1)
    config = yaml.safe_load((built / "config.yaml").read_text())
    (built / "config.yaml").write_text("# a comment\n" + yaml.safe_dump(config, sort_keys=True))
    (built / "pairs.csv").touch()
    library = copy_installation(built, tmp_path / "again")
    edit_file(library / "models/static/kernels.py", "gradient steps", "steps")
    edit_file(library / "models/static/kernels.py", "import numpy", "# a comment\nimport numpy")
    edit_file(library / "data/corpora/corpus.py", "Use more text", "Give more text")
    assert built.count_jobs(*TARGETS, cores=1) == {}


def test_grid_edit_trains_only_the_new_cell(built):
    before = built.hash_files(*RESULTS)
    jobs = built.set_config(table1__windows=[2, 3, 4]).count_jobs(*TARGETS)
    assert jobs == {"train_word2vec": 1, "trained": 1, "encode_usages": 1, "table1": 1}
    assert built.set_config(table1__windows=[2, 3]).count_jobs(*TARGETS) == {"table1": 1}
    assert built.hash_files(*RESULTS) == before


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"ridge__alpha": 5}, {"predict_pairs": 1, "table2": 1}),
        ({"stopwords": "none"}, EVALUATION),
        ({"table1__datasets": ["more"]}, {"read_pairs": 1, "encode_usages": 2, "table1": 1}),
    ],
)
def test_evaluation_setting_trains_nothing(built, setting, expected):
    built.set_config(datasets__more={"path": "pairs.csv", "corpus": "mine"})
    assert built.set_config(**setting).count_jobs(*TARGETS, "--dry-run") == expected


@pytest.mark.extended
def test_switching_stores_reuses_models(built):
    before = built.hash_files(*RESULTS)
    assert (
        built.set_config(derived="second", word2vec__epochs=1).count_jobs(*TARGETS)["trained"] == 2
    )
    assert built.hash_files(*RESULTS) != before
    assert not built.set_config(derived=None, word2vec__epochs=3).count_jobs(*TARGETS)["trained"]
    assert built.hash_files(*RESULTS) == before


def write_wic_labels(directory, flip):
    rows = generate_pair_rows()
    lines = [[r[0], "N", "2-2", remove_marks(r[2])[0], remove_marks(r[3])[0]] for r in rows]
    write_rows(directory / "dev.gold.txt", [["TF"[(r[4] < 3) ^ flip]] for r in rows])
    return directory / "dev.data.txt", lambda path: write_rows(path, lines, delimiter="\t")


def write_dwug_labels(directory, flip):
    if not (lemma_directory := directory / "data/bank_nn").exists():
        write_dwug(directory, ["bank"])
    if flip:
        text = (lemma_directory / "judgments.csv").read_text()
        (lemma_directory / "judgments.csv").write_text(
            re.sub(r"\t([1-4])\n", lambda m: f"\t{5 - int(m[1])}\n", text)
        )
    return lemma_directory / "uses.csv", lambda _: None


@pytest.mark.parametrize("write_labels", [write_wic_labels, write_dwug_labels])
def test_edited_label_file_reruns_jobs(built, write_labels):
    def compute_rho():
        built.run_snakemake("table1")
        return built.read_table("table1")["own"].item()

    path, write_data = write_labels(built / "set", flip=False)
    write_data(path)
    built.set_config(datasets__own__path=str(path), table1__windows=[2])
    assert (before := compute_rho()) > 0.3
    write_labels(built / "set", flip=True)
    assert compute_rho() == pytest.approx(-before)


def test_reversed_timestamps_train_nothing(built):
    before, start = built.hash_files(*RESULTS), time.time() - 100
    newest_first = sorted(built.directory.rglob("*"), key=lambda path: -path.stat().st_mtime_ns)
    for index, path in enumerate(newest_first):
        os.utime(path, (start + index / 100,) * 2)
    assert not built.count_jobs(*TARGETS)["trained"]
    assert built.hash_files(*RESULTS) == before


def test_code_edit_reruns_dependent_jobs(built, tmp_path):
    library = copy_installation(built, tmp_path / "edited")
    edit_file(library / "reporting/table_files.py", '":--"', '":---"')
    edit_file(library / "models/recurrent/context2vec.py", "NEGATIVES = 10", "NEGATIVES = 9")
    assert built.count_jobs(*TARGETS, "--dry-run") == EVALUATION + Counter(read_pairs=1)
    edit_file(
        library / "models/static/llvm.py", '"fmuladd"', '"fma"'
    )  # reached only through `simd.NAME`
    assert built.count_jobs(*TARGETS, "--dry-run")["train_word2vec"] == 2
    edit_file(library / "models/static/llvm.py", '"fma"', '"fmuladd"')
    edit_file(library / "models/static/sampling.py", "= 0.75", "= 0.5")
    assert built.count_jobs("table2", NUMBA_CACHE_DIR=str(tmp_path / "numba"))["trained"] == 1


def test_dry_run_changes_nothing_and_ends_with_the_cost(built):
    (built / "results/table1.md").write_text("mine")
    before = built.hash_files("results/**/*.*", "data/derived/**/*.*")
    output = built.set_config(word2vec__epochs=1).run_snakemake(*TARGETS, "--dry-run")
    assert output.splitlines()[-1] == "To download: 0 MB."
    assert built.hash_files("results/**/*.*", "data/derived/**/*.*") == before


def test_run_without_the_params_trigger_stops(built):
    assert "would go stale" in built.run_snakemake(
        "table1", "--rerun-triggers", "mtime", fails=True
    )


def test_users_files_under_results_are_kept(built):
    notes = write_rows(built / "results/table1/notes.txt", [["notes"]])
    (built / "results/table1.tex").write_text("edited")
    write_rows(built / "results/controls.csv", [["foreign"]])
    output = built.run_snakemake("table1", "controls")
    assert "moved to results/kept/table1.tex" in output
    assert (built / "results/kept/table1.tex").read_text() == "edited"
    assert (built / "results/kept/controls.csv").read_text().strip() == "foreign"
    assert "tabular" in (built / "results/table1.tex").read_text()
    assert notes.exists()


def test_damaged_model_is_rebuilt(built):
    (stored,) = built.directory.glob("results/word2vec/mine/*-w2/seed0/word_vectors.npy")
    before = stored.read_bytes()
    for path in (stored, *built.directory.glob("data/derived/*/*/result/word_vectors.npy")):
        if path.read_bytes() == before:
            path.write_bytes(before[:-4])
    assert built.count_jobs("table1")["trained"] == 1
    assert stored.read_bytes() == before


def test_documented_user_rule_reruns_with_its_model(built):
    docs = (ROOT / "docs/library.md").read_text()
    (built / "Snakefile").write_text(re.search(r"```snakemake\n(.*?)```", docs, re.DOTALL)[1])
    (built / "config.yaml").rename(built / "lexdiff.yaml")
    built.snakefile, built.config = built / "Snakefile", "lexdiff.yaml"
    target, predictions = "exports/mine-d8-w5.bin", "results/predictions/own/word2vec/seed0.csv"
    assert built.count_jobs(target)["trained"] == 1  # outside the grid
    before = built.hash_files(target, predictions)
    assert built.count_jobs(target) == {}
    (built / "my texts/0.txt").write_text(generate_topic_text(100, 5))
    assert built.count_jobs(target, predictions)["export"] == 1
    assert not before.items() & built.hash_files(target, predictions).items()


@pytest.mark.extended
def test_unused_models_are_removed_only_on_confirmation(built):
    def run_models(*arguments, **options):
        return built.run_lexdiff("models", *arguments, **options)

    cell = "results/word2vec/mine/skipgram-d8-w{}/seed0".format
    built.run_snakemake(cell(4), cell(5))
    built.run_snakemake(cell(6).replace("results", "out/a"), "--config", "results=out/a")
    built.set_config(encoders__kept={"kind": "model", "path": cell(5)})
    listed = [line.split("\t")[::2] for line in run_models().splitlines()]
    assert [path for status, path in listed if status != "in use"] == [cell(4)]
    assert ["outside the grid", cell(4)] in listed
    assert len(listed) == 6

    assert "add --yes" in run_models("--remove-unused", fails=True)
    assert (built / cell(4)).exists()
    run_models("--remove-unused", "--yes")
    assert not (built / cell(4)).exists()
    assert len(built.hash_files("data/derived/*/*/result/word_vectors.npy")) == 4

    run_models("--remove", cell(3))
    assert built.count_jobs(*TARGETS) == {
        "train_word2vec": 1,
        "trained": 1,
        "encode_usages": 1,
        "table1": 1,
    }


@pytest.mark.parametrize(
    "statement",
    [
        "from .extra import VALUE",
        "from . import extra",
        "from ..static.extra import VALUE",
        "import lexdiff.models.static.extra",
        "import lexdiff.models.static.extra as extra",
        "from lexdiff.models.static import extra",
        "import importlib; importlib.import_module('lexdiff.models.static.extra')",
    ],
)
def test_code_key_follows_every_form_of_import(tmp_path, statement):
    library = shutil.copytree(ROOT / "workflow/lexdiff", tmp_path / "lexdiff")
    edit_file(library / "models/static/kernels.py", "import numpy", f"{statement}\nimport numpy")
    program = (
        "from lexdiff.pipeline.job import get_code_key;"
        "print(get_code_key('lexdiff.models.static.lexdiff_engine:train_matrices'))"
    )
    keys = set()
    for value in (1, 2):
        (library / "models/static/extra.py").write_text(f"VALUE = {value}\n")
        keys.add(Project(tmp_path).run_command(sys.executable, "-c", program))
    assert len(keys) == 2


def test_same_size_edits_inside_directory_outputs_are_kept_and_not_used(built):
    expected = built.hash_files(*RESULTS)
    (matrix,) = built.directory.glob("results/word2vec/mine/*-w2/seed0/word_vectors.npy")
    edits = {}
    for path, old, new in (
        (built / "results/datasets/own/pairs.json", b'"bank"', b'"tank"'),
        (matrix, matrix.read_bytes()[-64:], bytes(64)),
    ):
        status = path.stat()
        edits[path.name] = path.read_bytes().replace(old, new)
        path.write_bytes(edits[path.name])
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    built.run_snakemake(*TARGETS)
    assert built.hash_files(*RESULTS) == expected
    assert {p.name: p.read_bytes() for p in built.directory.glob("results/kept/**/*.*")} == edits


def test_damaged_record_is_rebuilt(built):
    expected = built.hash_files(*RESULTS)
    (built / "results/datasets/.records/own.json").write_text('{"recipe')
    assert built.count_jobs(*TARGETS)["read_pairs"] == 1
    assert built.hash_files(*RESULTS) == expected


def test_python_encoder_tracks_its_imports_and_gets_its_options(built):
    (built / "encoder.py").write_text(
        "import helper\ndef encode(usages, name):\n"
        "    return [[helper.VALUE, len(name)] for _ in usages]\n"
    )
    encoder = {"kind": "python", "path": "encoder.py", "options": {"name": "a"}}
    built.set_config(encoders__mine=encoder)
    (built / "override.yaml").write_text("encoders: {mine: {options: {name: abc}}}")
    for value in (1, 20):
        (built / "helper.py").write_text(f"VALUE = {value}\n")
        built.run_snakemake(
            target := "results/encoded/own/mine/seed0.npy", "--configfile", "override.yaml"
        )
        assert np.load(built / target)[0].tolist() == [value, 3]
