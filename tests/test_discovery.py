"""Discovery with no word list, periods, and the export for annotation."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexdiff
from lexdiff import LexdiffError, Model
from lexdiff.data.datasets.usages import Usage
from lexdiff.tasks.change import discovery
from lexdiff.tasks.change.encoded_lemmas import group_by_lemma
from lexdiff.tasks.change.periods import list_date_years, name_period
from lexdiff.tasks.change.ranking import rank_lemmas
from lexdiff.text.lemmatizer import select_lemma
from projects import Project
from samples import WORDS, write_dated_texts


class BagOfWords:
    """Encodes a usage as the counts of its other words, and counts the usages that it reads."""

    description, usage_count = "a bag of words", 0

    def encode(self, usages):
        self.usage_count += len(usages)
        return np.array([[(u.before + u.after).count(w) for w in WORDS] for u in usages], float)


@pytest.fixture
def speeches(save):
    return write_dated_texts(Path("speeches"))


def test_discover_finds_the_changed_word_and_its_period_but_no_name(speeches):
    table = lexdiff.discover(speeches, Model(BagOfWords()), period=50, top=5, senses="senses.csv")
    first = table.iloc[0]
    assert (first["lemma"], first["changed_at"], len(table)) == ("bank", "1900-1949", 5)
    assert table["q"].lt(0.05).tolist() == [True] + 4 * [False]
    assert "jordan" not in table["lemma"].tolist()
    words = " ".join(path.read_text() for path in speeches.glob("19[0-4]*")).split()
    assert first["per_million_1900-1949"] == pytest.approx(
        1e6 * words.count("bank") / len(words), abs=0.1
    )
    # Its usages give the same scores in `change`, whose p does not allow for the selection.
    repeated = Model(BagOfWords()).change("senses.csv").iloc[0]
    assert repeated[["change", "sense_labels"]].equals(first[["change", "sense_labels"]])
    assert first["p"] == pytest.approx(repeated["p"] * (len(WORDS) + 3) / 5, abs=0, rel=1e-6)


def test_frequency_counts_capitalised_forms_and_a_group_in_capitals_is_refused(speeches):
    for path in speeches.glob("19*"):
        path.write_text(path.read_text().replace("bank", "Bank", 3))
    options = {"model": Model(BagOfWords()), "period": 100, "top": 1}
    (row,) = lexdiff.discover(speeches, **options).filter(like="per_million").to_numpy()
    assert row[0] == row[1]
    for path in speeches.glob("19*"):
        path.write_text(path.read_text().upper())
    with pytest.raises(LexdiffError, match="The group 1900-1999 is in capitals"):
        lexdiff.discover(speeches, **options)


def test_german_noun_takes_no_verb_form_even_in_one_line_per_group(save):
    for name in "ab":
        sentences = (f"Er macht {word} gut. Die Macht von {word} wächst." for word in WORDS)
        save(f"{name}.txt", " ".join(sentences))
    model = Model(BagOfWords())
    model.stopwords = frozenset()
    lexdiff.discover(
        {"a": "a.txt", "b": "b.txt"}, model, language="de", min_count=20, senses="s.csv"
    )
    targets = {(u.lemma, u.sentence[u.start : u.end]) for u in pd.read_csv("s.csv").itertuples()}
    assert {pair for pair in targets if "mach" in pair[0]} == {
        ("machen", "macht"),
        ("macht", "Macht"),
    }


def test_temporary_change_names_its_group(speeches):
    for path in speeches.glob("19[5-9]*"):
        path.write_text(path.with_name(f"18{path.name[2:]}").read_text())
    table = lexdiff.discover(speeches, Model(BagOfWords()), period=50, top=1)
    assert table.loc[0, ["lemma", "distinct_group"]].tolist() == ["bank", "1900-1949"]


def test_only_the_best_candidates_are_read_in_full(speeches, monkeypatch):
    monkeypatch.setattr(discovery, "MIN_FULL_LEMMAS", 2)
    table = lexdiff.discover(speeches, Model(encoder := BagOfWords()), period=50, top=20)
    counts = table.filter(like="usages_").sum(axis=1)
    assert (counts[0], counts.min(), counts.sum()) == (120, 24, encoder.usage_count)
    assert (counts > 24).sum() < 15


def test_p_and_q_hold_for_lemmas_that_were_selected_by_their_own_data():
    rng, lowest_q = np.random.default_rng(0), {0: [], 200: []}
    usages = [Usage(f"{n} x", 0, 1, "x", group="ab"[n % 2]) for n in range(20)]
    for _ in range(40):
        matrices = rng.normal(1, 1, (200, 20, 4))
        distances = ((matrices[:, ::2] - matrices[:, 1::2]).mean(axis=1) ** 2).sum(axis=1)
        rows = [[u._replace(text=f"x {n}") for n, u in enumerate(usages)]] * 4
        best = zip(matrices[np.argsort(-distances)[:4]], rows, strict=True)
        lemmas = [next(group_by_lemma(matrix, row, 0.5)) for matrix, row in best]
        for screened_count, values in lowest_q.items():
            table = rank_lemmas(lemmas, ["a", "b"], screened_count)
            assert (table["low"] > 0).equals(table["p"] < 0.05)
            values.append(table["q"].min())
    assert (
        np.mean(np.array(lowest_q[200]) < 0.05) <= 0.1 < 0.5 < np.mean(np.array(lowest_q[0]) < 0.05)
    )


@pytest.mark.slow
def test_discover_command_writes_table_and_page(speeches, save):
    rows = (" ".join([word, *map(str, row)]) for word, row in zip(WORDS, np.eye(32), strict=True))
    save("bag.vec", "\n".join(rows))
    command = "discover speeches --period 100 --top 2 --model bag.vec --report a.html -o a.csv"
    Project(Path.cwd()).run_lexdiff(*command.split())
    assert pd.read_csv("a.csv")["lemma"][0] == "bank"
    assert "1900_speech.txt, line" in (page := Path("a.html").read_text())
    assert str(Path.cwd()) not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Expected GROUP=CORPUS, or `period`"),
        ({"period": 0}, "`period` must be a whole number"),
        ({"period": 1000}, "must hold 2 to 100 groups, got 1"),
        ({"period": 50, "min_count": 10**6}, r"No lemma has `min_count` \(1000000\)"),
        ({"period": 50, "top": 0}, "top"),
        ({"period": 50, "limit": 2}, "`limit` must be at least 5"),
        ({"period": 50, "report": "speeches/1800_speech.txt"}, "is an input"),
    ],
)
def test_discover_refuses_invalid_options(speeches, options, message):
    with pytest.raises(LexdiffError, match=message):
        lexdiff.discover(speeches, Model(BagOfWords()), **options)


@pytest.mark.parametrize(
    ("form", "lemma"),
    [("houses", "house"), ("evening", "evening"), ("Buildings", "building"), ("gave", "give")],
)
def test_each_form_has_one_lemma(form, lemma):
    assert select_lemma(form, "en") == lemma


@given(
    moment=st.datetimes(datetime.datetime(1000, 1, 1), datetime.datetime(2099, 1, 1)),
    layout=st.sampled_from(
        "%Y|%Y.0|%Y-%m-%d|%d/%m/%Y|%B %d, %Y|%Y%m%d|%Y-%m-%dT%H:%M:%S.1999+1000|"
        "%a %b %d %H:%M:%S +1200 %Y".split("|")
    ),
    period=st.integers(2, 100),
)
def test_period_holds_the_year_in_any_date_spelling(moment, layout, period):
    start, end = map(int, name_period(list_date_years(moment.strftime(layout)), period).split("-"))
    assert (start % period, end - start + 1) == (0, period)
    assert start <= moment.year <= end


def test_periods_come_from_file_names_or_a_column(save):
    for name in ("texts/b_1919.txt", "texts/1921/0042.txt", "texts/a 18800501.txt"):
        save(name, f"The bank of {name}.")
    sample = lexdiff.usages("texts", ["bank"], period=40)
    assert sample[["group", "group_index", "year"]].to_numpy().tolist() == [
        ["1880-1919", 0, 1880],
        ["1880-1919", 0, 1919],
        ["1920-1959", 1, 1921],
    ]
    save("a.csv", "text,Date\nThe bank,3 May 2001\nA bank,1999-12-31\n")
    sample = lexdiff.usages("a.csv", ["bank"], group_column="date", period=1)
    assert sample["group"].tolist() == ["1999", "2001"]


@pytest.mark.parametrize(
    ("name", "date", "message"),
    [
        ("notes.txt", None, "notes.txt: the file's name has no four-digit year"),
        ("1850-1990.txt", None, "has the years 1850 and 1990, in different periods"),
        ("a.csv", "1/2/20", r"a.csv, line 2: date '1/2/20' has no four-digit year"),
        ("a.csv", "", "a.csv, line 2: date is empty"),
    ],
)
def test_document_without_one_period_is_refused(save, name, date, message):
    save(name, f"text,date\nThe bank,{date}\n")
    with pytest.raises(LexdiffError, match=message):
        lexdiff.usages(name, ["bank"], period=10, group_column=None if date is None else "date")


def test_table_without_rows_is_refused(save):
    with pytest.raises(LexdiffError, match="None of the words was found"):
        lexdiff.usages(save("a.csv", "text,date\n"), ["bank"], period=10, group_column="date")
    with pytest.raises(LexdiffError, match="must hold 2 to 100 groups, got 0"):
        lexdiff.discover("a.csv", Model(BagOfWords()), period=10, group_column="date")


def test_durel_files_hold_the_sample_and_are_read_back(save):
    save("texts/1850.txt", 'He said "the\tbank" twice. We give up.')
    save("texts/1990.txt", "Banks lend money.")
    sample = lexdiff.usages("texts", ["bank", "give up"], period=100, durel="upload")
    assert len(list(Path("upload").iterdir())) == 2
    table = pd.read_csv("upload/bank.csv", sep="\t", quoting=3)
    expected = "lemma pos date grouping identifier description context indexes_target_token"
    assert list(table) == [*expected.split(), "indexes_target_sentence"]
    assert table["date"].tolist() == [1850, 1990]
    spans = (slice(*map(int, span.split(":"))) for span in table["indexes_target_token"])
    assert [text[span] for text, span in zip(table["context"], spans, strict=True)] == [
        "bank",
        "Banks",
    ]
    _, ids = lexdiff.load("v.vec").encode_with_ids("upload")
    assert sorted(ids["id"]) == sorted(sample["id"])
    with pytest.raises(LexdiffError, match="upload already exists"):
        lexdiff.usages("texts", ["bank"], period=100, durel="upload")
