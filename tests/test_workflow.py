import json
import re
import socket

import pandas as pd
import pytest

from projects import BIN, ROOT, Project, declare_source
from samples import WORDS, generate_pair_rows, write_rows

HOSTILE = r"<script>alert(1)</script> $(touch x) \input{y} 100% #_^~&"


def test_snakefile_passes_snakemakes_lint(project):
    assert "good condition" in project.run_command(
        BIN / "snakemake", "--lint", "--snakefile", ROOT / "Snakefile"
    )


def test_invalid_setting_stops_before_any_job(project):
    output = project.set_config(word2vec__epoch=3).run_snakemake(fails=True)
    assert len(output.strip().splitlines()) <= 2
    assert "config.yaml, line" in output
    assert not (project / "data").exists()


@pytest.mark.extended
def test_snakemake_options_work(project, tmp_path):
    listed = project.run_snakemake("--list-rules")
    assert "train_word2vec (One cell of the D×W grid.)" in listed
    assert not re.search(r"^\w+$", listed, re.MULTILINE)
    assert "train_word2vec" in project.run_snakemake("table1", "--rulegraph")
    other_project = Project(tmp_path)
    other_project.run_snakemake(
        "table1", "--until", "prepare_corpus", "--directory", project.directory
    )
    assert [path.name for path in (project / "results").iterdir()] == ["corpora"]
    other_project.run_lexdiff("run", "attributes_table3", "--directory", project.directory)
    project.run_snakemake("attributes_table3", "--report", "snakemake.html")
    assert "match_definitions" in (project / "snakemake.html").read_text()


def test_shards_change_no_byte(project):
    pattern = "results/corpora/mine/*"
    project.run_snakemake("results/corpora/mine")
    before = project.hash_files(pattern)
    jobs = project.set_config(corpora__mine__shards=2, derived="other").count_jobs(
        "results/corpora/mine"
    )
    assert jobs == {"tokenize": 2, "prepare_corpus": 1}
    assert project.hash_files(pattern) == before


def test_memory_limit_serializes_jobs(project):
    targets = ("results/datasets/own", "results/attributes/triples")
    assert "Execute 2 jobs" not in project.run_snakemake(*targets, SLURM_MEM_PER_NODE="3000")
    assert "Execute 2 jobs" in project.run_snakemake(*targets, "--forceall")


def test_missing_or_bad_input_stops_its_own_targets_only(project):
    (project / "empty.txt").write_text("...\n")
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        project.set_config(
            sources={
                "far": declare_source(
                    project / "my texts", url=f"http://127.0.0.1:{unused_socket.getsockname()[1]}"
                )
            },
            corpora={"mine": {"source": "far"}, "empty": {"path": "empty.txt"}},
            datasets__original={"source": "original", "corpus": "mine"},
            table2__datasets=["original"],
            attributes__corpus="empty",
            tables=["table1", "table2", "attributes_table3", "attributes_table4"],
        )
        output = project.run_snakemake(fails=True)
    for message in (
        "cannot be reached",
        "LEXDIFF_MIRROR",
        "the corpus is empty",
        "Ask its authors",
        "Put it in data/manual/original/",
    ):
        assert message in output
    assert [path.name for path in (project / "results").glob("*.md")] == ["attributes_table3.md"]


def test_missing_path_is_reported_last_with_its_line(project):
    output = project.set_config(corpora__mine__path="text").run_snakemake(fails=True)
    last = output.splitlines()[-1]
    assert re.search(r"config.yaml, line \d+: corpora.mine.path: text: no such file", last)


def test_users_text_stays_text_with_their_own_encoders_and_several_seeds(project):
    rows = [
        [
            "=1+1$" if row[0] == "bar" else row[0],
            row[1],
            f"=1+1 {row[2]}",
            f"{row[3]} {HOSTILE}",
            row[4],
        ]
        for row in generate_pair_rows()
    ]
    write_rows(project / "pairs.csv", [["lemma", "pos", "sentence1", "sentence2", "rating"], *rows])
    (project / "my $(code).py").write_text(
        "def encode(usages, scale):\n    return [[len(u.before), scale] for u in usages]\n"
    )
    (project / "my vectors.txt").write_text(
        "".join(f"{word} {n // 2 % 4} 1.{n}\n" for n, word in enumerate(WORDS[:24]) if n % 2)
    )
    project.set_config(
        seeds=[0, 1],
        results="my results",
        tables=["table2"],
        note=HOSTILE,
        table2__pooling="mean",
        encoders={
            "my_code": {"kind": "python", "path": "my $(code).py", "options": {"scale": 9}},
            "file": {"kind": "vectors", "path": "my vectors.txt"},
        },
        table2__encoders=["my_code", "file"],
    )
    project.run_snakemake()
    results = project / "my results"
    page = (results / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert r"my\_code" in (results / "table2.tex").read_text()
    assert not (project / "x").exists()

    scored = pd.read_csv(results / "table2/own.file.csv")
    assert scored["sentence1"].str.startswith("'=1+1").all()
    cell = (
        pd.read_csv(results / "table2.cells.csv")
        .set_index(["method", "setting"])
        .loc["file", "all"]
    )
    by_fold = scored.groupby(["run", "all_fold"]).apply(
        lambda fold: fold["score_all"].corr(fold["rating"], "spearman")
    )
    by_seed = by_fold.groupby("run").mean()
    assert (cell["value"], cell["seed_sd"]) == pytest.approx((by_seed.mean(), by_seed.std()))
    assert 0 < cell["unknown"] < cell["n"] == 75
    jobs = json.loads((results / "table2.provenance.json").read_text()).values()
    (read,) = (job for job in jobs if job["step"].endswith("read_pairs"))
    assert read["arguments"]["files"] == [list(project.hash_files("pairs.csv").popitem())]
    assert "numpy" in read["versions"]


def test_workflow_runs_as_a_module_with_gensim(project):
    project.set_config(word2vec__engine="gensim", table1__windows=[2])
    (project / "config.yaml").rename(project / "lexdiff.yaml")
    (project / "config.yaml").write_text("their_own_key: 1\n")
    (project / "Snakefile").write_text(
        "import yaml\nconfigfile: 'config.yaml'\n"
        f"module lexdiff:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: "
        "yaml.safe_load(open('lexdiff.yaml'))\n"
        "use rule * from lexdiff as lexdiff_*\n"
    )
    Project(project.directory, project / "Snakefile").run_snakemake("results/table1.csv")
    assert project.read_table("table1")["own"].item() > 0.3
    assert '"engine": "gensim"' in (project / "results/table1.provenance.json").read_text()


@pytest.mark.extended
def test_diagnostic_tables_are_consistent(project):
    project.set_config(
        tables=["parts_of_speech", "attributes_diagnosis", "attributes_curve"]
    ).run_snakemake()
    assert set(project.read_table("parts_of_speech")["pos"]) == {"n", "v"}
    sizes = project.read_table("attributes_curve.cells")["tokens"].unique()
    assert (100 * sizes / sizes.max()).round().tolist() == [6, 25, 100]
    readings = project.read_table("attributes_diagnosis").query(
        "measure == 'f1' and not forest.str.contains('within')"
    )
    assert not readings.duplicated(["model", "forest", "split"]).any()
    for _, rows in readings.groupby(readings["model"].str.contains("glossary")):
        (chosen,) = rows.query("split == 'test'").itertuples()
        best = rows.loc[rows.query("split == 'validation'")["value"].idxmax()]
        assert (chosen.model, chosen.forest) == (best["model"], f"chosen: {best['forest']}")
