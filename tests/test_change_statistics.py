"""The statistics of change, against references and by simulation."""

import tracemalloc
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, ttest_ind

import lexdiff
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.stats.contrasts import SMALL_SAMPLE_PENALTY, GroupComparison
from lexdiff.stats.rotation import RotationNull
from lexdiff.tasks.change.encoded_lemmas import group_by_lemma
from lexdiff.tasks.change.groups import order_groups, sort_groups
from lexdiff.tasks.change.ranking import rank_lemmas
from lexdiff.tasks.change.scores import measure_change
from lexdiff.tasks.change.senses import find_senses


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sample_vectors(rng, senses):
    """Return a noisy unit vector near the axis of each of `senses`."""
    vectors = np.eye(24)[np.array(senses, int)] + 0.12 * rng.normal(size=(len(senses), 24))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def rank_rows(rng, rows):
    """Rank rows of lemma, group, source and sense. Each gets a distinct sentence."""
    usages = [
        Usage(f"w {index}", 0, 1, str(lemma), group=str(group), source=str(source))
        for index, (lemma, group, source, _) in enumerate(rows)
    ]
    lemmas = group_by_lemma(sample_vectors(rng, [row[3] for row in rows]), usages, 0.4)
    groups = list(dict.fromkeys(usage.group for usage in usages))
    return rank_lemmas(list(lemmas), groups).set_index("lemma")


def rank_sense_counts(rng, *counts_by_group):
    """Return the row of one lemma that has these numbers of usages of each sense in each group."""
    rows = [
        ("w", group, "", sense)
        for group, counts in enumerate(counts_by_group)
        for sense in np.repeat(np.arange(len(counts)), counts)
    ]
    return rank_rows(rng, rows).loc["w"]


@pytest.mark.parametrize("threshold", [0.4, None])
@pytest.mark.parametrize("sizes", [[60], [40, 20], [500, 200, 100]])
def test_senses_are_counted_and_ordered_by_size(rng, sizes, threshold):
    senses = np.repeat(np.arange(len(sizes)), sizes)
    assert (find_senses(sample_vectors(rng, senses), threshold, 0 * senses) == senses + 1).all()


def test_score_matches_pairwise_reference(rng):
    vectors = sample_vectors(rng, [0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1])
    sides = vectors[:5], vectors[5:]
    distance = np.mean([1 - a @ b for a, b in product(*sides)])
    within = np.mean([np.mean([1 - a @ b for a, b in combinations(side, 2)]) for side in sides])
    result = measure_change(vectors, (np.arange(12) >= 5).astype(int), np.arange(12))
    assert result.change == pytest.approx(((distance - within) * distance**3) ** 0.25)


@pytest.mark.parametrize("shape", [(4, 30), (12, 3), (40, 10)])
def test_saddlepoint_p_matches_random_rotations(rng, shape):
    matrix = rng.normal(size=shape) * rng.exponential(size=shape[1])
    matrix -= matrix.mean(axis=0)
    contrasts = rng.normal(size=(100_000, len(matrix)))
    contrasts -= contrasts.mean(axis=1, keepdims=True)
    shares = (
        ((contrasts @ matrix) ** 2).sum(axis=1) / (contrasts**2).sum(axis=1) / (matrix**2).sum()
    )
    for p in (0.5, 0.05, 0.005):
        share = np.quantile(shares, 1 - p)
        assert RotationNull(matrix).compute_p(share) == pytest.approx(p, rel=0.25)


def test_one_dimension_matches_students_t_test(rng):
    values, groups = rng.normal(size=40) + np.arange(40) // 20, np.arange(40) // 20
    contrast = GroupComparison(values[:, None], groups, np.arange(40)).find_best_contrast()
    expected = ttest_ind(values[:20], values[20:]).pvalue * (1 + SMALL_SAMPLE_PENALTY / 38)
    assert contrast.p == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    "document_counts", [(2, 2), (4, 4), (20, 20), (1, 20), (5, 60), (2,) * 10, (4,) * 10], ids=str
)
def test_false_positive_rate_holds_when_documents_differ(rng, document_counts):
    counts = np.array(document_counts)
    sizes = (60 // counts).repeat(counts)
    groups = np.arange(len(counts)).repeat(counts).repeat(sizes)
    documents, results = np.arange(len(sizes)).repeat(sizes), []
    for _ in range(200):
        senses = rng.random(len(groups)) < rng.beta(0.5, 0.5, len(sizes))[documents]
        results.append(measure_change(sample_vectors(rng, senses), groups, documents))
    change, low, high, p, *_ = np.array(results).T
    assert (p < 0.05).mean() <= 0.07
    assert ((low > 0) == (p < 0.05)).all()
    assert ((low <= change) & (change <= high)).all()


@pytest.mark.parametrize("shares", [(0, 0.3), (0.5, 0.8), (0, 1)], ids=str)
def test_interval_covers_the_population_score(rng, shares):
    def simulate_change(size):
        groups = np.arange(2 * size) // size
        vectors = sample_vectors(rng, rng.random(2 * size) < np.array(shares)[groups])
        return measure_change(vectors, groups, np.arange(2 * size))

    expected = simulate_change(50_000).change
    results = [simulate_change(100) for _ in range(200)]
    assert np.mean([result.low <= expected <= result.high for result in results]) >= 0.92
    assert np.mean([result.high - result.low for result in results]) < 0.3


def test_only_changed_word_is_significant_with_single_sense_documents(rng):
    rows = []
    for word, (group, count) in product(range(60), (("a", 15), ("b", 30))):
        for document in range(count):
            sense = 2 if (word, group) == (0, "b") else rng.integers(2)
            rows += [(word, group, document, sense)] * 3
    table = rank_rows(rng, rows)
    assert table.index[table["q"] < 0.05].tolist() == ["0"]
    assert table.loc["0", ["gained", "lost"]].tolist() == ["1", "2; 3"]
    np.testing.assert_allclose(table["q"], false_discovery_control(table["p"]))


@pytest.mark.parametrize("file_counts", [(2, 2), (5, 5), (1, 8)], ids=str)
def test_shards_of_independent_records_keep_their_power(rng, file_counts):
    rows = [
        (word, group, f"part{index % count}#{index}", word + 1 == group and rng.random() < 0.4)
        for word, (group, count), index in product(range(20), enumerate(file_counts), range(80))
    ]
    table = rank_rows(rng, rows)
    assert table.at["0", "p"] < 1e-4
    assert (table["q"] < 0.05).sum() <= 2


def test_records_are_the_unit_within_one_file(rng, capsys):
    rows = []
    for word, group, record in product(range(40), "ab", range(6)):
        sense = rng.integers(2)
        rows += [(word, group, f"all.jsonl#{record}, line {n}", sense) for n in range(10)]
    assert (rank_rows(rng, rows)["p"] < 0.05).sum() <= 5
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("source", "warns"), [("all.csv#{}", False), ("all.txt, line {}", True)])
def test_replacement_is_significant_between_books_and_one_file(rng, capsys, source, warns):
    rows = []
    for word in range(10):
        for book, share in enumerate(rng.beta(2, 2, 8) * (word > 0)):
            rows += [
                (word, "old", f"{book}.txt, line {n}", rng.random() < share) for n in range(12)
            ]
        rows += [(word, "new", source.format(n), not word or n % 2) for n in range(1, 90)]
    table = rank_rows(rng, rows)
    assert table.index[table["q"] < 0.05].tolist() == ["0"]
    assert ("only one source in new" in capsys.readouterr().err) == warns


def test_given_senses_ignore_case_and_report_gaps(rng, capsys):
    usages = [Usage("w", 0, 1, "w", sense=sense) for sense in ("River", "river", "")]
    (lemma,) = group_by_lemma(sample_vectors(rng, [0, 0, 0]), usages, None)
    assert lemma.senses == ["River", "River", ""]
    assert "1 usages have no `sense`" in capsys.readouterr().err


def test_lemma_in_one_document_of_each_group_has_no_test(rng):
    rows = [("rare", group, 0, group) for group in range(2) for _ in range(10)]
    rows += [("common", g, book, book % 2) for g, book, _ in product(range(2), range(4), range(5))]
    row = rank_rows(rng, rows).loc["rare"]
    assert row["change"] > 0.5
    assert row[["p", "q", "low", "high"]].isna().all()
    assert "only one document" in row["reason"]


def test_copies_within_a_group_count_once(rng):
    usages = [Usage(f"w {n}", 0, 1, "w", group="ab"[n // 6], source=str(n)) for n in range(12)]
    vectors = sample_vectors(rng, [0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 1, 1])
    copies = [usage._replace(source=f"{usage.source}-{n}") for n in range(9) for usage in usages]
    plain, copied = (
        rank_lemmas(list(group_by_lemma(matrix, rows, 0.4)), ["a", "b"]).iloc[0]
        for matrix, rows in ((vectors, usages), (np.tile(vectors, (9, 1)), copies))
    )
    columns = ["change", "low", "high", "p", "senses_b"]
    assert plain[columns].tolist() == copied[columns].tolist()


@pytest.mark.parametrize(
    ("counts_by_group", "expected"),
    [
        ([(96, 4), (16, 84)], ("2", "")),
        ([(16, 84), (96, 4)], ("", "2")),
        ([(100,)] * 9 + [(75, 25)], ("2", "")),
        ([(1000,), (0, 20)], ("2", "1")),
        ([(8,), (7, 2)], ("", "")),
        ([(70, 30), (40, 60)], ("", "")),
    ],
    ids=["rise", "fall", "last-of-ten", "unequal", "too-few", "shift"],
)
def test_gained_and_lost_come_from_a_test_of_the_shares(rng, counts_by_group, expected):
    assert tuple(rank_sense_counts(rng, *counts_by_group)[["gained", "lost"]]) == expected


def test_change_in_an_inner_group_is_found(rng):
    assert rank_sense_counts(rng, *[(40,)] * 4, (20, 20), *[(40,)] * 4)["p"] < 0.001


def test_lemma_is_scored_on_the_groups_that_have_it(rng):
    rows = [("other", group, "", 0) for group in range(5) for _ in range(6)]
    rows += [("w", g, "", g == 3) for g, count in ((1, 10), (2, 2), (3, 10)) for _ in range(count)]
    row = rank_rows(rng, rows).loc["w"]
    assert row["q"] < 0.05
    assert row["reason"] == "appears in 1; disappears after 3; fewer than 5 known usages in 0, 2, 4"


def test_identical_vectors_have_no_change():
    result = measure_change(np.full((10, 4), 0.5), np.arange(10) // 5, np.arange(10))
    assert result[:4] == (0, 0, 0, 1)


def test_hundred_groups_need_little_memory(rng):
    tracemalloc.start()
    row = rank_sense_counts(rng, *[(50,)] * 100)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert row["low"] == 0
    assert peak_bytes < 200e6


@pytest.mark.parametrize(
    "expected",
    [
        ["-200", "-100", "2.5", "900", "1850"],
        ["t2", "t10"],
        ["990s", "1850s", "1900-1949"],
        ["12/31/1999", "1/15/2020"],
        ["31.12.1999", "15.01.2020", "02.02.2020"],
        ["2019-12-31", "2020-01-02", "2020-02-01"],
        ["Dec 2019", "Jan 2020", "April 2020"],
        ["Q4 2019", "Q1 2020"],
        ["11/2019", "03/2020"],
        ["300 BC", "100 BC", "50 AD"],
        ["19th century", "1900-1999", "21st century"],
        ["10/13/2020 9:00 AM", "10/13/2020 1:00 PM"],
        ["70s", "80s"],
    ],
    ids=" ".join,
)
def test_groups_sort_by_value(expected):
    assert sort_groups(expected[::-1], "the table") == expected


@pytest.mark.parametrize(
    "groups",
    [
        ["1/2/2020", "2/1/2020"],
        ["12/31/99", "1/15/20"],
        ["Dec-19", "Jan-20"],
        ["90s", "00s"],
        ["pre-1900", "post-1900"],
        ["März 2020", "April 2020"],
        ["1 mars 2020", "2 janvier 2020"],
    ],
    ids=" ".join,
)
def test_ambiguous_dates_are_refused(groups):
    with pytest.raises(LexdiffError, match="the table has dates in an ambiguous order"):
        sort_groups(groups, "the table")


def test_order_overrides_indices_which_override_values():
    names = ["1", "2", "3"]
    assert order_groups(names, "", ["2", "3", "1"], ["2", "1", "0"]) == ["2", "3", "1"]
    assert order_groups(names, "", None, ["2", "1.0", "0"]) == ["3", "2", "1"]
    assert order_groups(names[::-1], "", None, ["0", "0", ""]) == names
    assert order_groups(["old", "new", "old"], "") == ["old", "new"]
    with pytest.raises(LexdiffError, match="`order` must list each"):
        order_groups(names, "", ["1", "2"])


def test_group_index_survives_sorting_and_applies_only_to_its_column(save):
    model = lexdiff.load(save("v.vec", "river 1 0\nmoney 0 1\n"))
    rows = [("old", 0, "t2", f"river bank {n}") for n in range(10)]
    rows += [("new", 1, "t1", f"{('river', 'money')[n % 2]} bank {n}") for n in range(20)]
    frame = pd.DataFrame(rows, columns=["group", "group_index", "time", "sentence"])
    frame = frame.assign(lemma="bank").sort_values("group")
    for options, expected in (
        ({}, ("2", "")),
        ({"order": ["new", "old"]}, ("", "2")),
        ({"between": "time"}, ("", "2")),
    ):
        assert tuple(model.change(frame, **options).loc[0, ["gained", "lost"]]) == expected
