"""Unicode and case variants give equal results, and invalid input gives an error or NaN."""

import json
import math
import pickle
import struct
import zipfile
from pathlib import Path

import pytest

import lexdiff
from lexdiff.config.catalogue import load_catalogue
from lexdiff.config.data import Source
from projects import declare_source

VARIANT_PAIRS = [
    ("für", "fu\u0308r"), ("river", "ri\xadv\u200ber"), ("insan", "İnsan"), ("fish", "ﬁſh"),
    ("میروم", "می\u200cروم"), ("oδος", "OΔΟΣ"), ("cash", "ｃａｓｈ"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("word", "variant"), VARIANT_PAIRS + [pair[::-1] for pair in VARIANT_PAIRS]
)
def test_vector_files_usages_and_stop_lists_share_normalization(save, word, variant):
    path = save("s.vec", f"{word} 1 0\nwater 4 3\n")
    assert lexdiff.load(path).similarity(f"{variant} [[x]]", "water [[x]]") == pytest.approx(0.8)
    model = lexdiff.load(path, save("stop", f"# a water list\n'a', '{variant}',b"))
    assert model.similarity(f"{word} water [[x]]", "water [[x]]") == pytest.approx(1)


def test_corpus_is_normalized_and_version_1_model_keeps_its_tokenizer(save):
    text = " ".join(word for pair in VARIANT_PAIRS for word in pair)
    model = lexdiff.train(save("t.txt", f"{text} ver\n"), "m", min_count=1, dimensions=4)
    assert set(model.vectors.words) == {"ver", *(word for word, _ in VARIANT_PAIRS)}
    assert model.similarity("ri\xadver [[x]]", "river [[x]]") == pytest.approx(1)
    card = json.loads(Path("m/model.json").read_text())
    del card["spelling"]
    save("m/model.json", json.dumps(card))
    assert lexdiff.load("m").similarity("ri\xadver [[x]]", "ver [[x]]") == pytest.approx(1)


def test_lookup_tries_exact_case_before_case_folding(save):
    model = lexdiff.load(save("de.vec", "Essen 1 0\nessen 0 1\nrot 4 3\n"))
    similarities = [model.similarity(f"{word} [[x]]", "Rot [[x]]") for word in ("Essen", "essen")]
    assert similarities == pytest.approx([0.8, 0.6])
    assert model.judge("Essen", "essen", "rot")["prediction"] == 1


def test_stop_list_is_selected_by_language(save, monkeypatch):
    Path("mirror/lists").mkdir(parents=True)
    with zipfile.ZipFile("mirror/lists/stopwords.zip", "w") as archive:
        archive.writestr("stopwords/german", "money\n")
        archive.writestr("stopwords/french", "river\n")
    source = Source(**declare_source(Path("mirror/lists")))
    monkeypatch.setitem(load_catalogue(), "stopwords-by-language", source)
    monkeypatch.setenv("LEXDIFF_MIRROR", "mirror")
    model = lexdiff.load("v.vec", "German")
    assert model.similarity("river money [[x]]", "water [[x]]") == pytest.approx(0.8)


def test_unknown_context_gives_nan_and_coverage_warning(save, capsys):
    assert math.isnan(lexdiff.load("v.vec").similarity("vanha vene [[x]]", "river [[x]]"))
    assert "only 1 of the 3 words" in capsys.readouterr().err


@pytest.mark.parametrize(
    "data",
    [
        b"2 2\nriver " + struct.pack("<2f", 1, 0) + b"water " + struct.pack("<2f", 4, 3),
        b"river\t1 0\nwater\t4\t3",
    ],
)
def test_vector_format_is_detected_from_content(save, data):
    model = lexdiff.load(save("v.model", data))
    assert model.similarity("river [[x]]", "water [[x]]") == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda save: lexdiff.load(save("a.kv", pickle.dumps(1))), "as gensim saves"),
        (
            lambda save: lexdiff.load(save("a.bin", struct.pack("<i", 793712314))),
            "a fastText model",
        ),
        (
            lambda save: lexdiff.load(save("a.vec", "a 1 2\n" + "x" * (2 << 20))),
            "line 2: longer than 1 MB",
        ),
        (lambda save: lexdiff.load("v.vec").export("out", vectors="words"), "`word` or `context`"),
        (lambda save: lexdiff.load("v.vec").export("out.zip"), "not as .zip"),
        (lambda save: lexdiff.load(save("a.vec", "2 2\na 1 0 5\nb 0 1 5")), "line 2: not a word"),
        (lambda save: lexdiff.load("v.vec").encode([math.nan]), "no target is marked"),
        (
            lambda save: lexdiff.load("v.vec").score(save("a.json", '{"lemma": {"0": "a"}}')),
            "orient=",
        ),
        (lambda save: lexdiff.load("v.vec", layers=[1]), "only for a Hugging Face model"),
        (lambda save: lexdiff.train(save("t.txt", "a\nb\n" * 9), "m"), "nothing to train on"),
        (lambda save: lexdiff.train("v.vec", "m", dimension=9), "dimension: "),
        (
            lambda save: lexdiff.load("v.vec").score(save("a.jsonl", '{"a":' + "[" * 900_000)),
            "line 1: nested too",
        ),
        (lambda save: lexdiff.load("v.vec").score("v.vec", language="German"), "a code such as"),
    ],
)
def test_invalid_input_is_rejected(save, call, message):
    with pytest.raises(lexdiff.LexdiffError, match=message):
        call(save)
    assert not Path("m").exists()


def test_lone_surrogate_becomes_replacement_character(save):
    record = {"lemma": "bank", "sentence1": "river bank \ud83d", "sentence2": "water bank"}
    scored = lexdiff.load("v.vec").score(save("p.jsonl", json.dumps(record)))
    assert scored["sentence1"].item() == "river bank \ufffd"
    assert scored["similarity"].item() == pytest.approx(0.8)


def test_turkish_case_folding_distinguishes_dotless_i(save):
    model = lexdiff.load(save("tr.vec", "sinir 0 1\nsınır 1 0\n"))
    assert model.similarity("SINIR [[x]]", "sınır [[x]]") == 1
    trained = lexdiff.train(
        save("t.txt", "Işık ışık İl il\n"), "m", tokenizer="turkish", min_count=1
    )
    assert set(trained.vectors.words) == {"ışık", "il"}
