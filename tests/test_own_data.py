"""`lexdiff init` and `lexdiff run` on a user's own files, and what the terminal shows."""

import shutil

import pytest
import yaml

from lexdiff.pipeline.monitor import align_markdown, describe_failure
from projects import Project
from samples import generate_topic_text, write_pairs

SMALL = {"table1__dimensions": [4], "table1__windows": [2], "table2__encoders": ["skipgram-d4-w2"]}


@pytest.fixture
def own_project(tmp_path):
    project = Project(tmp_path / "author")
    (project / "my: texts").mkdir(parents=True)
    (project / "my: texts/a.txt").write_text(generate_topic_text(200))
    write_pairs(project / "ratings.csv")
    project.run_lexdiff("init", "--corpus", "my: texts", "--pairs", "ratings.csv")
    return project


@pytest.mark.slow
def test_init_writes_short_config_that_needs_no_download(own_project):
    project = own_project
    assert len((project / "config.yaml").read_text().splitlines()) < 30
    assert "/results/\n" in (project / ".gitignore").read_text()
    assert "To download: 0 MB" in project.run_lexdiff("run", "--dry-run")


@pytest.mark.extended
def test_run_builds_tables_that_a_reviewer_can_rebuild(own_project, tmp_path):
    project = own_project
    lines = project.set_config(**SMALL).run_lexdiff("run").splitlines()
    assert len(lines) < 20
    assert (
        f"{project.read_table('table1')['own'].item():.3f}"
        in lines[lines.index("table1: Spearman's rho") + 2]
    )
    assert lines[-2:] == ["results/controls.csv (also .md and .tex)", "results/report.html"]

    reviewer = Project(tmp_path / "reviewer")
    ignored = [
        line.strip("/").split("/")[0] for line in (project / ".gitignore").read_text().split()
    ]
    shutil.copytree(project.directory, reviewer.directory, ignore=shutil.ignore_patterns(*ignored))
    assert "Job stats:" in reviewer.run_lexdiff("run", "table1", "--verbose")
    assert reviewer.hash_files("results/table1.csv") == project.hash_files("results/table1.csv")


def test_failure_ends_with_its_cause_and_bad_rows_can_be_skipped(project):
    with (project / "pairs.csv").open("a") as stream:
        stream.write("bank,n,no target,a [[bank]],2\n")
    target = "results/datasets/own"
    concise = project.run_lexdiff("run", target, fails=True)
    assert len(concise.splitlines()) <= 5
    for output in (concise, project.run_snakemake(target, fails=True)):
        assert output.splitlines()[-1].startswith("error: pairs.csv, line 77: in sentence1")
        assert "LEXDIFF_JOB_SCRIPT" not in output
    output = project.set_config(datasets__own__skip_bad_rows=True).run_lexdiff("run", target)
    assert "warning: Skipped pairs.csv, line 77" in output


def test_own_snakefile_runs_with_lexdiff_as_a_module(project):
    config = yaml.safe_load((project / "config.yaml").read_text())
    (project / "config.yaml").write_text("not: lexdiff's")
    (project / "mine.smk").write_text(f"""
from lexdiff.paths import BUNDLE
module lexdiff:
    snakefile: str(BUNDLE / "Snakefile")
    config: {config!r}
use rule * from lexdiff as lexdiff_*
rule size:
    input: "results/datasets/own"
    output: "size.txt"
    shell: "wc -c {{input}}/pairs.json > {{output}}"
""")
    assert project.run_lexdiff("run", "size", "--snakefile", "mine.smk").endswith("size.txt\n")


def test_init_needs_both_paths_and_writes_nothing_without_them(tmp_path):
    project = Project(tmp_path)
    assert "set together" in project.run_lexdiff("init", "--pairs", "a.csv", fails=True)
    assert "no such file" in project.run_lexdiff(
        "init", "--corpus", "a", "--pairs", "b", fails=True
    )
    assert not [*tmp_path.iterdir()]


def test_killed_job_gets_a_hint(tmp_path):
    (tmp_path / "a.log").write_text("Training: 40%\n")
    assert describe_failure("train", str(tmp_path / "a.log"), None).endswith("run out of memory.")


def test_markdown_table_is_aligned_without_its_escapes():
    markdown = "| name | rho |\n| :-- | --: |\n| a \\| {b} | **0.25**\\* |\n| c |  |\n"
    assert align_markdown(markdown) == "name       rho\na | {b}  0.25*\nc"
