"""Tests on the published datasets. They run if LEXDIFF_TEST_DATA names a mirror."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest

import lexdiff
from lexdiff.api.inputs import InputReader
from lexdiff.data.datasets.graded_pairs import read_lexsub
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.datasets.usages import Pairs
from lexdiff.io.archives import load_single_entry
from lexdiff.paths import expand_paths
from lexdiff.text.tokenizers import TOKENIZERS
from projects import Project
from samples import write_rows

MIRROR = os.environ.get("LEXDIFF_TEST_DATA", "")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not MIRROR, reason="set LEXDIFF_TEST_DATA")]


@pytest.mark.extended
def test_workflow_runs_on_wikipedia_sample(tmp_path):
    project = Project(tmp_path).set_config(
        corpora={"wikipedia": {"path": f"{MIRROR}/enwiki-2015/text/AA/wiki_[0-2]*"}},
        table1={"dimensions": [50], "windows": [2]},
        stopwords="nltk",
    )
    output = project.run_snakemake(
        "results/table1.csv", "results/attributes_table3.csv", LEXDIFF_MIRROR=MIRROR
    )
    cells = project.read_table("table1.cells").dropna(subset="value").set_index("dataset")
    assert cells["n"].to_dict() == {"usim2": 1133, "tempowic": 1824}
    assert cells["published"].to_dict() == {"usim2": 0.251, "tempowic": 0.246}
    assert cells["value"].between(0.1, 0.3).all()
    assert not cells[["paper_data", "paper_model"]].any(axis=None)

    assert "18 triples are positive in both word orders" in output
    assert project.read_table("attributes_table3").iloc[:, 3:].round(2).to_numpy().tolist() == [
        [0.66, 0.24, 0.36, 0.53, 0.87, 0.66, 0.51],
        [0.66, 0.26, 0.37, 0.60, 0.89, 0.71, 0.54],
    ]
    answers = pd.read_csv(
        project / "results/attributes_table3/test.wordnet.answer.txt", header=None
    )
    assert answers.iloc[:, :3].equals(
        pd.read_csv(f"{MIRROR}/semeval2018_task10/test/ref/truth.txt", header=None).iloc[:, :3]
    )
    assert len(set(Pairs.load(project / "results/datasets/usim2").lemmas)) == 26


def test_original_usim_layout_matches_converted_layout(tmp_path):
    xml = Path(MIRROR, "lexsub/lst_all.xml")
    assert len(read_lexsub(load_single_entry(xml))) == 2010
    assert not any(
        re.search(r"&#\d", usage.text) for usage in read_lexsub(load_single_entry(xml)).values()
    )
    converted = read_pairs(expand_paths([f"{MIRROR}/usim2"])).list_rows()
    ratings = [
        ["lexsub_id1", "lexsub_id2", "judgment", "user_id"],
        *([a.id, b.id, r, "avg"] for a, b, r in converted),
    ]
    original = read_pairs([write_rows(tmp_path / "usim.ratings", ratings), xml]).list_rows()

    def summarize_pairs(pairs):
        return [(a.lemma, a.target, b.target, rating) for a, b, rating in pairs]

    assert summarize_pairs(original) == summarize_pairs(converted)
    tokenize = TOKENIZERS["text"]
    assert sum(
        tokenize(a[0].before) == tokenize(b[0].before)
        for a, b in zip(original, converted, strict=True)
    ) > 0.9 * len(original)


@pytest.mark.parametrize(
    ("directory", "part_count", "pair_count"),
    [
        ("usim2", 1, 1133),
        ("rawc", 1, 672),
        ("tempowic", 2, 1824),
        ("wic", 3, 7466),
        ("mcl_wic", 15, 22_000),
        ("dwug_en", 1, 43_784),
        ("dwug_de", 1, 27_157),
        ("nordiachange", 2, 15_340),
        ("comedi", 20, 63_423),
        ("am2ico", 28, 18_716),
    ],
)
def test_published_directory_yields_expected_counts(directory, part_count, pair_count, capsys):
    _, pairs_by_part = InputReader().read_pair_rows(f"{MIRROR}/{directory}", rated=True)
    assert (len(pairs_by_part), sum(map(len, pairs_by_part.values()))) == (part_count, pair_count)
    assert ("train/russian is skipped" in capsys.readouterr().err) == (directory == "comedi")


def test_change_benchmarks_read_every_lemma(save, monkeypatch):
    monkeypatch.setenv("LEXDIFF_MIRROR", MIRROR)
    common = "der die das und in zu og i det en av er".split()
    save("v.vec", "".join(f"{word} {n} {n * n % 7 + 1}\n" for n, word in enumerate(common)))
    table = lexdiff.load("v.vec", stopwords="none").benchmark(["change", "senses"])
    counts = table.dropna(subset="n").query("metric in ('distance_rho', 'ari')")
    assert dict(zip(counts["benchmark"], counts["n"], strict=True)) == {
        "change": 124,
        "change/german": 50,
        "change/norwegian-1": 37,
        "change/norwegian-2": 37,
        "senses": 50,
    }
