"""`lexdiff benchmark` with an unrelated vocabulary, and a smoke test of `benchmarks/`."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import lexdiff
from lexdiff.tasks.change.encoded_lemmas import group_by_lemma
from lexdiff.tasks.change.gold import compute_rand_indices
from projects import ROOT, Project

MIRROR = os.environ.get("LEXDIFF_TEST_DATA")
requires_data = pytest.mark.skipif(not MIRROR, reason="set LEXDIFF_TEST_DATA")


@pytest.mark.parametrize(("known_count", "expected"), [(0, 0), (1, 0), (8, 1)])
def test_unknown_usages_earn_no_rand_index(known_count, expected):
    usages = [lexdiff.Usage(f"a {index}", 0, 1, "a") for index in range(8)]
    vectors = np.eye(2)[np.arange(8) % 2] * (np.arange(8) < known_count)[:, None]
    words = list(group_by_lemma(vectors, usages, 0.5))
    assert compute_rand_indices(words, [["1", "2"] * 4], 0.5).item() == expected


@pytest.mark.slow
@requires_data
def test_model_without_known_words_has_no_scores(save, monkeypatch):
    monkeypatch.setenv("LEXDIFF_MIRROR", MIRROR)
    model = lexdiff.load(save("unrelated.vec", "qqqa 1 0\nqqqb 0 1\n"))
    table = model.benchmark(["rawc", "wic", "senses", "change", "task10"])
    values = table["value"][table["method"] == "unrelated.vec"]
    assert len(values) > 5
    assert values.isna().all()


@pytest.mark.slow
@requires_data
def test_speed_benchmarks_run_on_a_small_mirror(tmp_path):
    """Importing `run.py` loads every section. Those that take minutes at any size are not run."""
    for source in Path(MIRROR).iterdir():
        if source.name != "enwiki-2015":
            (tmp_path / source.name).symlink_to(source)
    (directory := tmp_path / "enwiki-2015/text/AA").mkdir(parents=True)
    text = Path(MIRROR, "enwiki-2015/text/AA/wiki_00").read_text()
    (directory / "wiki_00").write_text(text[: text.index("</doc>", 100_000) + 7])
    sections = ["threads", "text"]
    output = Project(tmp_path).run_command(
        sys.executable, ROOT / "benchmarks/run.py", tmp_path, *sections
    )
    assert all(f"## {name}\n\n| " in output for name in sections)
