"""Finding changed words: the time, the false positives, and planted changes."""

import os
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import lexdiff
from lexdiff.tasks.change import scores
from timing import BIN, print_header, print_row, time_command

WORDS = """
bank plant cell spring bar board branch capital case charge club coach court crown current deal
draft drive face field figure file film force form frame game ground hand head host house image
interest key land lead letter light line list machine mass match member mine model movement net
note number object operation order organ paper party pitch plane plot point port position post
power press program race range record ring rock role root scale school season seat sentence
service ship side sign solution source space square stage star station stock strike table term
title track train trial union wave
""".split()
DONORS = "river doctor poem engine island priest election disease guitar mountain".split()
SPLITS, PLANTED_SHARES = 20, (0.3, 0.5)
DOCUMENT_COUNTS, GROUP_COUNTS, TRIAL_COUNT, CLUSTER_COUNT = (2, 4, 20, 1000), (2, 10), 500, 4


def split_by_document(usages, seed):
    """Each document goes to one group."""
    documents, names = pd.factorize(usages["source"])
    groups = np.random.default_rng(seed).choice([*"ab"], len(names))[documents]
    return usages.assign(group=groups, group_index=(groups == "b").astype(int))


def insert_donor_usages(usages, donated, share):
    """Replace `share` of every tenth word's second group by a donor word's usages, respelt."""
    for word, donor in zip(WORDS[::10], DONORS, strict=True):
        later = usages.index[(usages["lemma"] == word) & (usages["group"] == "b")]
        donor_rows = donated[donated["lemma"] == donor][: round(share * len(later))]
        sentences = [
            u.sentence[: u.start] + word + u.sentence[u.end :] for u in donor_rows.itertuples()
        ]
        donor_rows = donor_rows.assign(
            lemma=word,
            group="b",
            group_index=1,
            sentence=sentences,
            end=donor_rows["start"] + len(word),
        )
        usages = pd.concat([usages.drop(later[: len(donor_rows)]), donor_rows], ignore_index=True)
    return usages


def simulate_null_p(rng, vectors, clusters, group_count, document_count):
    """Return p for groups whose documents each prefer their own mixture of the `clusters`."""
    documents = np.arange(group_count * document_count).repeat(max(1, 100 // document_count))
    mixtures = rng.dirichlet([0.5] * CLUSTER_COUNT, documents[-1] + 1)
    cumulative = (mixtures / np.bincount(clusters))[:, clusters].cumsum(axis=1)
    rows = (cumulative[documents, :-1] < rng.random((len(documents), 1))).sum(axis=1)
    return scores.measure_change(vectors[rows], documents // document_count, documents).p


def measure_false_positives(inputs):
    """Draw documents from the real vectors of ten words, with no difference between the groups."""
    usages = lexdiff.usages({"all": inputs.wikipedia}, WORDS[::10], limit=200)
    encoded, rng, words = normalize(lexdiff.load().encode(usages)), np.random.default_rng(0), []
    for rows in usages.groupby("lemma").indices.values():
        vectors = np.linalg.qr(encoded[rows].T, "r").T  # the same cosines, in fewer dimensions
        words.append((vectors, KMeans(CLUSTER_COUNT, random_state=0).fit_predict(vectors)))
    print_header("Groups", *(f"{count:,} documents each" for count in DOCUMENT_COUNTS))
    for group_count in GROUP_COUNTS:
        rates = []
        for count in DOCUMENT_COUNTS:
            trials = (words[trial % len(words)] for trial in range(TRIAL_COUNT))
            p = np.array([simulate_null_p(rng, *word, group_count, count) for word in trials])
            rates.append(f"{(p < 0.05).mean():.1%}")
        print_row(group_count, *rates)


def _time_commands(label, corpus, words):
    pd.Series(words).to_csv("words.txt", index=False, header=False)
    os.environ["OMP_NUM_THREADS"] = "2"
    run = partial(time_command, BIN / "lexdiff")
    search_seconds = run(
        "usages", f"all={corpus}", "--words", "words.txt", "--limit", 200, "-o", "all.csv"
    )
    (usages := split_by_document(pd.read_csv("all.csv"), 0)).to_csv("usages.csv", index=False)
    senses_seconds = run("senses", "usages.csv", "-o", "senses.csv")
    change_seconds = run("change", "senses.csv", "--between", "group", "--report", "change.html")
    print_row(label, len(usages), search_seconds, senses_seconds, change_seconds)
    os.environ["OMP_NUM_THREADS"] = "1"
    return usages


def measure_change(inputs):
    os.chdir(inputs.scratch)
    corpus, model = inputs.mirror / "enwiki-2015", lexdiff.load()
    model.compare("a river [[bank]]", "a [[bank]] loan")  # fetches and compiles
    inputs.clear_usage_cache()
    print_header("Input", "Usages", "`usages`, s", "`senses`, s", "`change`, s")
    _time_commands("3 words in 1 MB", inputs.wikipedia[0], DONORS[:3])
    usages = _time_commands("100 words in all of Wikipedia", corpus, WORDS)

    tables = [model.change(split_by_document(usages, seed)) for seed in range(SPLITS)]
    print(
        f"\nRandom splits: p under 0.05 for {(pd.concat(tables)['p'] < 0.05).mean():.1%} of words;"
    )
    print(
        f"a q under 0.05 in {sum(table['q'].min() < 0.05 for table in tables)} of {SPLITS} splits"
    )
    donated = lexdiff.usages({"b": corpus}, DONORS)
    for share in PLANTED_SHARES:
        table = model.change(insert_donor_usages(usages, donated, share))
        found = table[table["lemma"].isin(WORDS[::10])]
        ranks, significant_count = (found.index + 1).tolist(), (found["q"] < 0.05).sum()
        print(
            f"Planted in {share:.0%} of a group: ranks {ranks}; {significant_count} with q < 0.05"
        )
