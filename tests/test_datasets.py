"""Readers for pairs files, published datasets, glossaries and triples."""

import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samples
from lexdiff.data.datasets.glossary import build_wordnet_glossary
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.datasets.triples import count_symmetric_positives, read_triples
from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.io.tables import read_table
from lexdiff.paths import expand_paths
from samples import generate_pair_rows, write_rows

HEADER = ["lemma", "sentence1", "sentence2", "rating"]
ROWS = [
    ["null", 'A "[[null]]", here; there', "nan or nulls", 1.5],
    ["run", "She ran.", "[[Run]] and run", 4],
]
EXPECTED = [
    ("null", 'A "[[null]]", here; there', "nan or [[nulls]]", 1.5),
    ("run", "She [[ran]].", "[[Run]] and run", 4),
]


def read_marked_rows(path, **options):
    return [
        (a.lemma, a.marked, b.marked, rating)
        for a, b, rating in read_pairs(expand_paths([path]), **options).list_rows()
    ]


def write_sheet(path, rows):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Pairs")
    for row in rows:
        sheet.append(row)
    workbook.save(path)


WRITERS = {
    "clean.csv": lambda path: write_rows(path, [HEADER, *ROWS]),
    "quoted.tsv": lambda path: write_rows(path, [HEADER, *ROWS], delimiter="\t"),
    "raw.tsv": lambda path: path.write_text(
        "\n".join("\t".join(map(str, row)) for row in [HEADER, *ROWS])
    ),
    "european.csv": lambda path: write_rows(
        path, [HEADER, [*ROWS[0][:3], "1,5"], ROWS[1]], delimiter=";"
    ),
    "titled.csv": lambda path: write_rows(
        path,
        [
            ["\ufeffMy pairs; 2024"],
            [],
            ["Lemma ", "Sentence 1", "SENTENCE_2", "Rating", ""],
            [*ROWS[0], ""],
            [""] * 5,
            ROWS[1],
        ],
    ),
    "rows.jsonl": lambda path: path.write_text(
        "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)
    ),
    "book.xlsx": lambda path: write_sheet(path, [["Title"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_all_table_formats_yield_same_pairs(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert read_marked_rows(tmp_path / name) == EXPECTED


@given(
    st.lists(
        st.lists(st.text('ab ,;"|\n\r\x85é', min_size=1).map("x{}".format), min_size=2, max_size=2),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(",;|\t"),
)
def test_arbitrary_cells_round_trip(tmp_path_factory, rows, separator):
    path = write_rows(
        tmp_path_factory.getbasetemp() / "cells.csv", [["one", "two"], *rows], delimiter=separator
    )
    assert [cells for _, cells in read_table(path, ("one", "two")).rows] == rows


def test_all_invalid_rows_are_reported_with_line_numbers(tmp_path):
    rows = [
        [*HEADER, "start1", "end1"],
        ["bar", "a bar", "two\nlines [[bar]]", 1, 2, 9],
        ["bar", "a bar here", "[[bar]]", 1, 3, 6],
        ["bar", "bar and bars", "[[bar]]", 1, "", ""],
        ["bar", "[[bar]]", "a barrer", 1, "", ""],
        ["bar", "[[bar]]", "[[bar]]", "nan", "", ""],
        ["bar", "[[bar]]", "[[bar]]", "1,234", "", ""],
        ["bar", "a", " bar", "[[bar]]", 1, 2, 5],
    ]
    with pytest.raises(LexdiffError) as error_info:
        read_marked_rows(write_rows(tmp_path / "p.csv", rows))
    causes = {
        2: "outside its sentence",
        4: "not a word",
        5: "2 words are forms",
        6: "in sentence2, no word",
        7: "not a number",
        8: "ambiguous",
        9: "7 cells",
    }
    for message, (line, cause) in zip(
        str(error_info.value).split("\n"), causes.items(), strict=True
    ):
        assert f"p.csv, line {line}: " in message
        assert cause in message


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"lemma,sentence1,rating\na,b,1\n", "line 1: the header has no column sentence2"),
        (b"lemma,sentence1,sentence2,rating,Rating\na,a,a,1,2\n", "rating twice"),
        (b'lemma,sentence1,sentence2,rating\na,"a,a,1\n', "line 2: bad quoting"),
        (b"lemma,sentence1,sentence2,rating\na,caf\xe9 a,a,1\n", "line 2: the text is not UTF-8"),
    ],
)
def test_invalid_table_error_names_cause(data, message, tmp_path):
    (tmp_path / "p.csv").write_bytes(data)
    with pytest.raises(LexdiffError, match=message):
        read_marked_rows(tmp_path / "p.csv")


def test_usim_and_tempowic_layouts_yield_expected_pairs(tmp_path):
    rows = [(lemma, a, b, rating) for lemma, _, a, b, rating in generate_pair_rows()]
    assert read_marked_rows(samples.write_usim_lines(tmp_path / "lines")) == rows
    assert read_marked_rows(samples.write_tempowic(tmp_path / "tempo")) == [
        (*row[:3], row[3] > 2) for row in rows
    ]
    lexsub_rows = [
        (lemma, f"“ {a} & \ufffd .", f"“ {b} & \ufffd .", rating) for lemma, a, b, rating in rows
    ]
    assert read_marked_rows(samples.write_usim_layout(tmp_path / "usim")) == lexsub_rows


def test_wic_mcl_wic_and_rawc_yield_expected_pairs(tmp_path):
    (tmp_path / "dev.data.txt").write_text('run\tV\t1-0\t" ran off\tRun !\n')
    assert np.isnan(read_marked_rows(tmp_path / "dev.data.txt", rated=False)[0][3])
    (tmp_path / "dev.gold.txt").write_text("T\n")
    assert read_marked_rows(tmp_path / "dev.data.txt") == [("run", '" [[ran]] off', "[[Run]] !", 1)]
    (tmp_path / "dev.gold.txt").write_text("T\nF\n")
    with pytest.raises(LexdiffError, match="pair 2 is in only one"):
        read_marked_rows(tmp_path / "dev.data.txt")

    record = {
        "id": "d.0",
        "lemma": "run",
        "pos": "VERB",
        "sentence1": "I ran",
        "sentence2": "runs",
        "start1": "2",
        "end1": "5",
        "start2": "0",
        "end2": "4",
    }
    (tmp_path / "dev.en-en.data").write_text(json.dumps([record], indent=1))
    (tmp_path / "dev.en-en.gold").write_text('[{"id": "d.0", "tag": "F"}]')
    assert read_marked_rows(tmp_path / "dev.en-en.data") == [("run", "I [[ran]]", "[[runs]]", 0)]

    write_rows(
        tmp_path / "raw-c.csv",
        [
            ["word", "sentence1", "sentence2", "same", "mean_relatedness", "string"],
            ["bar", "A crowbar barred it.", "Barred.", True, 2.5, "barred"],
        ],
    )
    assert read_marked_rows(tmp_path / "raw-c.csv") == [
        ("bar", "A crowbar [[barred]] it.", "[[Barred]].", 2.5)
    ]


def test_dwug_uses_median_and_drops_only_undecided_pairs(tmp_path, capsys):
    directory = samples.write_dwug(tmp_path, ["bank"])
    judgments = ["u0\tu1\t1", "u1\tu0\t4", "u0\tu1\t2", "u0\tu1\t0", "u0\tu2\t0"]
    (directory / "data/bank_nn/judgments.csv").write_text(
        "\n".join(["identifier1\tidentifier2\tjudgment", *judgments])
    )
    ((lemma, first, _, rating),) = read_marked_rows(directory)
    assert (lemma, rating, first[0], "[[bank]]" in first) == ("bank", 2, '"', True)
    assert '1 pairs judged only "cannot decide"' in capsys.readouterr().err
    (directory / "data/bank_nn/judgments.csv").unlink()
    assert len(read_marked_rows(directory, rated=False)) == 15
    with pytest.raises(LexdiffError, match="no ratings"):
        read_marked_rows(directory)


def test_splits_partition_lemmas(tmp_path):
    samples.write_dwug(tmp_path)
    lemmas = [
        sorted({row[0] for row in read_marked_rows(tmp_path, split=split)})
        for split in ("train", "dev", "test")
    ]
    assert list(map(len, lemmas)) == [3, 1, 1]
    assert sorted(lemma for part in lemmas for lemma in part) == sorted(samples.LEMMAS)


def test_pairs_round_trip_with_deduplicated_usages(tmp_path):
    pairs = read_pairs([samples.write_pairs(tmp_path / "p.csv")])
    pairs.save(tmp_path)
    assert Pairs.load(tmp_path).list_rows() == pairs.list_rows()
    assert (len(pairs), len(pairs.usages)) == (75, 30)


def test_wordnet_yields_definitions_and_example_pairs(wordnet):
    assert build_wordnet_glossary(wordnet, ["boats", "zzz"]) == {
        "boats": ["a thing near fishs"],
        "zzz": [],
    }
    assert ("boat", "the [[boat]] of rivers", "one more [[boat]]", 3) in read_marked_rows(
        wordnet, format="wordnet"
    )


def test_triples_are_normalized_and_validated(tmp_path):
    (path := tmp_path / "t.txt").write_text("a,b,red,1\nB,a,red,1\n\nnull,nan,red,0\n")
    assert read_triples(path)[2] == ("null", "nan", "red", 0)
    assert count_symmetric_positives(read_triples(path)) == 2
    for text, message in {
        "a,b,red,1\na,b,1\n": "line 2: only 3 cells",
        "a,b,red,2\n": "line 1: the label '2'",
        "a,b,red,1\nc,d,red,0\na,b,red,0\n": "line 3: a,b,red has the other label on line 1",
    }.items():
        path.write_text(text)
        with pytest.raises(LexdiffError, match=message):
            read_triples(path)
