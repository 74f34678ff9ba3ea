import bz2
import gzip
import json
import shutil
import sys
import tarfile
import zipfile

import pandas as pd
import pytest
import yaml

import sample_models
import samples
from lexdiff.config.catalogue import load_catalogue
from projects import BIN, PRESETS, ROOT, Project, declare_source

pytestmark = pytest.mark.slow

VECTORS = ("results/demo/*/*/*/seed0/*.npy", "results/demo/*/*/*/seed0/*.safetensors")
TABLES = ("results/demo/*.csv", "results/demo/*.md", "results/demo/*.tex")


@pytest.mark.extended
def test_wheel_demo_bytes_are_independent_of_cores(tmp_path, monkeypatch):
    """The wheel goes into a new venv, which borrows the libraries of this one."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    two_cores, one_core = Project(tmp_path / "two cores"), Project(tmp_path / "one core")
    for project in (two_cores, one_core):
        project.directory.mkdir()
    two_cores.run_command(
        sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT
    )
    two_cores.run_command(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    two_cores.run_command(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        *tmp_path.glob("*.whl"),
    )
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "borrowed.pth").write_text(
        next(path for path in sys.path if path.endswith("site-packages"))
    )
    assert str(site) in two_cores.run_command(
        python, "-c", "import lexdiff; print(lexdiff.__file__)"
    )
    two_cores.run_command(tmp_path / "venv/bin/lexdiff", "run", "--preset", "demo", "--cores", 2)

    assert two_cores.read_table("demo/table1").columns.tolist() == ["dimensions", "window", "demo"]
    row_counts = {"table1": 9, "table2": 4, "attributes_table2": 16}
    for name, count in (row_counts | {"attributes_table3": 2, "attributes_table4": 2}).items():
        assert two_cores.read_table(f"demo/{name}").iloc[:, -1].count() == count
    assert "This is a demonstration" in (two_cores / "results/demo/report.html").read_text()
    assert len(list(two_cores.directory.glob("results/demo/figures/*.svg"))) == 5
    assert two_cores.read_table("demo/comparison")["published"].isna().all()

    one_core.run_snakemake("table2", "--configfile", PRESETS / "demo.yaml", cores=1)
    one_core_digests = one_core.hash_files(*VECTORS, *TABLES)
    assert len(one_core_digests) == 9
    assert one_core_digests.items() <= two_cores.hash_files(*VECTORS, *TABLES).items()


@pytest.mark.parametrize("preset", ["paper", "paper-public"])
def test_paper_presets_dry_run(preset, tmp_path):
    jobs = Project(tmp_path).count_jobs("--configfile", PRESETS / f"{preset}.yaml", "--dry-run")
    assert (jobs["report_missing_file"], jobs["train_word2vec"]) == (4 * (preset == "paper"), 18)
    assert jobs["tokenize"] > 50


def write_mirror(mirror, wordnet):
    """A small stand-in for each source of the paper presets, in its real format."""
    texts = samples.generate_topic_text(150).split("\n\n")
    for name in (
        "enwiki-20150901",
        "enwiki-20171001",
        "twitter-stream",
        "glove-6b",
        "glove-twitter",
    ):
        (mirror / name).mkdir(parents=True)
    pages = "".join(
        f"<page><ns>0</ns><revision><text>{text}</text></revision></page>" for text in texts
    )
    (mirror / "enwiki-20150901/pages.xml.bz2").write_bytes(
        bz2.compress(f"<mediawiki>{pages}</mediawiki>".encode())
    )
    articles = gzip.compress(
        "\n".join(json.dumps({"title": "T", "section_texts": [text]}) for text in texts).encode()
    )
    (mirror / "enwiki-20171001/wiki.gz_00").write_bytes(articles[:500])
    (mirror / "enwiki-20171001/wiki.gz_01").write_bytes(articles[500:])
    tweets = "\r\n".join(
        json.dumps({"id_str": "1", "user": {}, "lang": "en", "text": text}) for text in texts
    )
    (mirror / "00.json.bz2").write_bytes(bz2.compress(tweets.encode()))
    with tarfile.open(mirror / "twitter-stream/2014-11.tar", "w") as archive:
        archive.add(mirror / "00.json.bz2", "2014/11/00.json.bz2")
    vectors = "".join(
        f"{word} {n // 8 % 2} {n // 16} 0.{n}\n" for n, word in enumerate(samples.WORDS)
    )
    for name in ("glove-6b", "glove-twitter"):
        (mirror / name / "vectors.gz").write_bytes(gzip.compress(f"32 3\n{vectors}".encode()))
    samples.write_usim_layout(mirror / "original")
    samples.write_pairs(mirror / "twitter/pairs.csv")
    samples.write_usim_lines(mirror / "usim2")
    samples.write_tempowic(mirror / "tempowic")
    sample_models.write_context2vec(mirror / "context2vec")
    sample_models.write_skip_thoughts(mirror / "skip-thoughts")
    samples.write_task10(mirror / "semeval2018-task10")
    with zipfile.ZipFile(
        shutil.copytree(wordnet, mirror / "wordnet") / "wordnet.zip", "w"
    ) as archive:
        for path in wordnet.iterdir():
            archive.write(path, f"wordnet/{path.name}")
    sources = {
        name: declare_source(mirror / name, format=source.format, join=source.join)
        for name, source in load_catalogue().items()
        if (mirror / name).exists() and not source.bring
    }
    sources["wordnet"]["files"] = [
        file for file in sources["wordnet"]["files"] if file["path"].endswith("zip")
    ]
    sources["wordnet"]["members"] = declare_source(wordnet)["files"]
    return sources


@pytest.mark.extended
def test_paper_presets_run_on_small_stand_ins(tmp_path, wordnet):
    project = Project(tmp_path / "project").set_config(
        sources=write_mirror(tmp_path / "mirror", wordnet), derived="data/shared"
    )
    smaller = {
        "tables": ["table1", "table2", "attributes_table4"],
        "table1": {"dimensions": [300], "windows": [8]},
        "attributes": {"forest": {"trees": 3, "seeds": [0]}},
        "encoders": {
            "context2vec-small": {"tokens": 2000, "embedding": 4, "hidden": 4, "threads": 1}
        },
    }
    (project / "smaller.yaml").write_text(yaml.safe_dump(smaller))
    for preset, datasets in (
        ("paper", {"original", "twitter"}),
        ("paper-public", {"usim2", "tempowic"}),
    ):
        project.run_command(
            BIN / "lexdiff",
            "run",
            "--preset",
            preset,
            "--configfile",
            "smaller.yaml",
            "--cores",
            2,
            LEXDIFF_MIRROR=str(tmp_path / "mirror"),
        )
        cells = pd.read_csv(project / f"results/{preset}/table2.cells.csv")
        assert (len(cells), set(cells["dataset"])) == (24, datasets)
        assert cells[["value", "published"]].notna().all(axis=None)
        assert (cells["paper_data"] == (preset == "paper")).all()
        assert (project / f"results/{preset}/report.html").exists()
