"""Studies of change from end to end: the commands, the page and the workflow."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import lexdiff
from projects import Project
from samples import generate_topic_text, write_dated_texts

HTML_MARKUP = "</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def page(save):
    """The path of a report from `usages`, `senses` and `change`, with markup in its corpora."""
    for group, topic in (("900", "river water"), ("1850", "loan money")):
        lines = [f"{n} {HTML_MARKUP} {topic} bank\n- {n} old river\n" for n in range(12)]
        save(f"{group}.txt", "".join(lines) + "rare water\n")
    save("words.txt", "old\nbank\nrare\n")
    for command in (
        "usages 900=900.txt 1850=1850.txt --words words.txt -o usages.csv",
        "senses usages.csv --model v.vec -o senses.csv",
        "change senses.csv --model v.vec --between group --report page.html -o change.csv",
    ):
        Project(Path.cwd()).run_lexdiff(*command.split())
    return Path("page.html").resolve()


def test_usages_senses_and_change_commands_produce_ranking(page):
    table = pd.read_csv("change.csv")
    assert table["lemma"].tolist() == ["bank", "old", "rare"]
    assert table["q"].lt(0.05).tolist() == [True, False, False]
    assert table["reason"][2] == "fewer than 5 known usages in 900, 1850"
    assert HTML_MARKUP not in page.read_text()


def test_study_rerun_encodes_only_added_word(project):
    (project / "later.txt").write_text(text := generate_topic_text(200))
    (project / "earlier.txt").write_text(generate_topic_text(300))
    first, second = (word for word, _ in Counter(re.findall("[a-z]{4,}", text)).most_common(2))
    study = {"corpora": {"old": "earlier", "new": "later"}, "limit": 20, "model": "word2vec"}
    project.set_config(
        corpora__earlier={"path": "earlier.txt"}, corpora__later={"path": "later.txt"}
    )
    project.set_config(change={"mine": study | {"words": [first]}})
    project.run_snakemake("results/change/mine.html")
    project.set_config(change={"mine": study | {"words": [first, second]}})
    project.run_snakemake("results/change/mine.html")
    log = (project / f"logs/results/change/mine/vectors/{first}.log").read_text()
    assert "is in the store" in log
    table = pd.read_csv(project / "results/change/mine.csv")
    assert sorted(table["lemma"]) == sorted([first, second])
    assert table["usages_new"].tolist() == [20, 20]
    assert list(table.filter(like="usages_")) == ["usages_old", "usages_new"]


def test_study_without_words_discovers_them_like_the_library(project):
    write_dated_texts(project / "speeches")
    project.set_config(corpora__speeches={"path": "speeches"})
    study = {"corpora": {"all": "speeches"}, "period": 50, "top": 3, "model": "word2vec"}
    project.set_config(change={"found": study})
    project.run_snakemake("results/change/found.html")
    table = pd.read_csv(project / "results/change/found.csv")
    assert table.loc[0, ["lemma", "changed_at"]].tolist() == ["bank", "1900-1949"]
    (model,) = (project / "results/word2vec/speeches").glob("*/seed0")
    expected = lexdiff.discover(project / "speeches", model, period=50, top=3)
    assert table["change"].tolist() == pytest.approx(expected["change"].tolist())
    project.set_config(change={"found": study | {"granularity": 2}})
    assert "discover_words" not in (jobs := project.count_jobs("results/change/found.html"))
    assert jobs["rank_discovered_words"] == 1
