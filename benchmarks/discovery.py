"""Discovery with no word list: planted changes, false discoveries, time and memory."""

import os

import pandas as pd

import lexdiff
import planting
from timing import BIN, measure_command, print_header, print_row

SEED = 1  # settings were chosen with seed 100, on other articles and words
ARTICLE_FILES = 60  # ten million tokens
NULL_SPLITS, NULL_TOP = 10, 10
PERIOD = 40


def measure_planted(inputs):
    articles = planting.read_articles(inputs.wikipedia[:ARTICLE_FILES])
    frame, words = planting.plant_in_articles(articles, SEED)
    table = lexdiff.discover(frame, group_column="group")
    found = table[table["lemma"].isin(words)]
    print(f"Of {len(words)} planted words, {(found.index < 30).sum()} are in the top 30,")
    print(f"{len(found)} among the candidates, and {(found['q'] < 0.05).sum()} have q under 0.05")
    print(f"Other words with q under 0.05: {(table.drop(found.index)['q'] < 0.05).sum()}")

    speeches = planting.read_speeches(inputs.mirror / "sotu")
    frame, years = planting.plant_in_speeches(speeches, PERIOD, SEED)
    usages = lexdiff.usages(frame, list(years), group_column="year", period=PERIOD)
    table = lexdiff.load().change(usages)
    is_right = table["changed_at"].str[:4].astype(int) == table["lemma"].map(years)
    print(f"`changed_at` is right for {is_right.sum()} of {len(years)} listed words")


def measure_null_splits(inputs):
    """With few candidates, which are those that selection favours most."""
    articles, minima = planting.read_articles(inputs.wikipedia[:ARTICLE_FILES]), []
    for seed in range(NULL_SPLITS):
        frame = planting.split_articles(articles, seed)
        minima.append(lexdiff.discover(frame, group_column="group", top=NULL_TOP)["q"].min())
        print(f"Split {seed}: the lowest q is {minima[-1]:.3f}", flush=True)
    print(f"A q under 0.05 in {sum(q < 0.05 for q in minima)} of {NULL_SPLITS} splits")


def measure_discovery(inputs):
    """On two cores, with an empty cache of usage vectors."""
    os.chdir(inputs.scratch)
    lexdiff.load().compare("a river [[bank]]", "a [[bank]] loan")  # fetches and compiles
    wikipedia = sorted((inputs.mirror / "enwiki-2015/text").iterdir())
    halves = [f"{'ab'[index % 2]}={path}" for index, path in enumerate(wikipedia)]
    print_header("`discover` on", "Seconds", "GB", "The top ten")
    for label, *corpora in (
        ("The speeches", inputs.mirror / "sotu", "--period", PERIOD),
        ("65M tokens of Wikipedia", *halves),
    ):
        inputs.clear_usage_cache()
        command = BIN / "lexdiff", "discover", *corpora, "--report", "a.html", "-o", "a.csv"
        figures = measure_command(*command, threads=2)
        print_row(label, *figures, ", ".join(pd.read_csv("a.csv")["lemma"][:10]))
