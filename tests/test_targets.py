"""Target location by lemma, and validation of target offsets."""

import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexdiff.api.inputs import InputReader
from lexdiff.data.datasets.targets import find_lemma_span, find_marked_span, find_span_problem
from lexdiff.errors import LexdiffError
from lexdiff.text.normalization import compose_text, normalize_lemma


@pytest.mark.parametrize(
    ("language", "lemma", "marked"),
    [
        ("en", "leave", "She [[left]]."),
        ("en", "blork", "It [[blorked]]."),
        ("en", "corn", "a corner of [[corn]]"),
        ("en", "cactus", "two [[cacti]]"),
        ("en", "o'clock", "six [[o\u2019clock]]"),
        ("en", "give up", "I [[gave\xa0up]]"),
        ("en", "c++", "in [[C++]] code"),
        ("en", "river", "a [[ri\xadver]]"),
        ("en", "café", "[[CAFE\u0301S]]"),
        ("de", "Haus", "zwei [[Häuser]]"),
        ("es", "ir", "ellos [[van]] allí"),
        ("ru", "стол", "на [[столах]]"),
        ("fr", "eau", "de l\u2019[[eau]]"),
        ("tr", "insan", "[[İnsan]] geldi"),
        ("tr", "ışık", "[[Işık]] yandı"),
        ("tr", "sinir", "SINIR ve [[sinir]]"),
        ("zh", "银行", "他去[[银行]]了"),
    ],
)
def test_target_is_found_by_lemma(language, lemma, marked):
    span = find_marked_span(marked)
    assert find_lemma_span(span[0], normalize_lemma(lemma), "", language) == span


@pytest.mark.parametrize(
    ("lemma", "marked", "is_valid"),
    [
        ("bank", "😀😀 bank [[loan]]", False),
        ("bank", "a [[ban]]k", False),
        ("bank", "a[[ bank]]", False),
        ("café", "[[cafe]]\u0301", False),
        ("银行", "去银[[行贷]]款", False),
        ("银行", "去[[银]]行", False),
        ("走る", "そこ[[を走]]った", False),
        ("走る", "そこを[[走っ]]た", True),
        ("银行", "去[[银行取]]钱", False),
        ("go", "I [[went]] to go", True),
        ("bank", "the [[Ufer]]", True),
        ("bank", "river[[bank]]s", True),
    ],
)
def test_offsets_are_validated(lemma, marked, is_valid):
    assert (find_span_problem(*find_marked_span(marked), lemma, "en") is None) == is_valid


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(
        path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "a.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
    "a.csv.gz": pd.DataFrame.to_csv,
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "a.parquet": pd.DataFrame.to_parquet,
    "a.xlsx": pd.DataFrame.to_excel,
}
CONTEXT = st.lists(
    st.sampled_from(["é", "한", "😀", '"', ",", ";", " ", "\n", "\r\n", "x"]), max_size=8
).map("".join)


@pytest.mark.parametrize("name", WRITERS)
@given(CONTEXT, CONTEXT, st.sampled_from(["NFC", "NFD"]))
def test_span_round_trips_in_all_formats_and_normal_forms(
    tmp_path_factory, name, before, after, form
):
    before, target, after = (
        unicodedata.normalize(form, s) for s in (f"a{before} ", "Cafés", f" {after}z")
    )
    if name.endswith("xlsx"):  # openpyxl writes a carriage return such that XML drops it
        before, after = before.replace("\r", ""), after.replace("\r", "")
    row = {
        "lemma": "café",
        "sentence": before + target + after,
        "start": len(before),
        "end": len(before + target),
    }
    WRITERS[name](pd.DataFrame([row]), path := tmp_path_factory.getbasetemp() / name)
    ((usage,),) = InputReader().read_usages(path).values()
    assert (usage.before, compose_text(usage.target), usage.after) == (before, "Cafés", after)


@pytest.mark.parametrize(
    "convert_text", [lambda t: t.replace("\n", "\r\n"), lambda t: unicodedata.normalize("NFD", t)]
)
def test_offsets_tolerate_newline_and_unicode_conversion(save, convert_text):
    path = save("u.csv", convert_text('lemma,sentence,start,end\nbank,"é é\n\nthe bank is",9,13\n'))
    assert InputReader().read_usages(path)[""][0].target == "bank"


def test_german_noun_does_not_match_lowercase_verb():
    text = "Er schloss die Tür des Schlosses"
    assert find_lemma_span(text, "schloss", "n", "de") == (text, 23, 32)


def test_skipped_row_does_not_shift_row_ids(save):
    path = save("u.csv", "lemma,sentence\nbank,none\nbank,a bank\n")
    assert InputReader(skip_bad_rows=True).read_usages(path)[""][0].id == "2"


@pytest.mark.parametrize(
    "files",
    [
        {"p.jsonl": '{oops\n{"lemma": "bank", "sentence1": "bank", "sentence2": "a bank"}\n'},
        {"d.data.txt": "oops\nbank\tN\t0-1\tbank\ta bank\n", "d.gold.txt": "oops\nT\n"},
        {"usim_en.txt": "oops\noops\nbank\t0\t1\tbank.n 1\na bank\t1\t1\tbank.n 2\n"},
    ],
    ids=["json", "wic", "usim"],
)
def test_skip_bad_rows_reaches_line_parsers(save, files):
    path, *_ = [save(name, text) for name, text in files.items()]
    _, parts = InputReader(skip_bad_rows=True).read_pair_rows(path, rated=False)
    assert [usage.marked for usage in parts[""].usages] == ["[[bank]]", "a [[bank]]"]
    with pytest.raises(LexdiffError, match="line 1"):
        InputReader().read_pair_rows(path, rated=False)
