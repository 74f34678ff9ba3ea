"""What a notebook passes to the API and gets back, and tables on a terminal and in a workbook."""

import os
import pickle
import pty
import pydoc
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import lexdiff
from lexdiff.cli.terminal import format_table
from lexdiff.io.csv_files import write_frame
from lexdiff.io.tables import read_table
from projects import BIN

PAIR = ("river [[bank]]", "[[banks]] loan")  # a cosine of 0.6
USAGES = (lexdiff.Usage("river bank", 6, 10, "bank"), lexdiff.Usage("banks loan", 0, 5, "bank"))


@pytest.fixture
def model(save):
    return lexdiff.load("v.vec")


@pytest.mark.parametrize(
    "pairs",
    [
        [PAIR],
        [USAGES],
        [(USAGES[0], PAIR[1])],
        [[*PAIR, 3]],
        np.array([PAIR]),
        [{"sentence1": PAIR[0], "sentence2": PAIR[1]}],
        pd.DataFrame([PAIR], columns=["Sentence 1", "Sentence 2"], index=["a"]),
    ],
)
def test_score_accepts_pairs_in_memory(model, pairs):
    assert model.score(pairs)["similarity"].item() == pytest.approx(0.6)


def test_usages_are_scored_as_given(model):
    pair = lexdiff.Usage("[[a]] river bank", 12, 16, "x"), USAGES[1]
    scored = model.score([pair, PAIR, (pair[0], "no mark")], skip_bad_rows=True)
    assert scored["similarity"].tolist() == pytest.approx([0.6, 0.6])
    assert scored["sentence2"].tolist() == [PAIR[1]] * 2


def test_single_usage_gives_vector_and_list_gives_matrix(model):
    assert model.encode(PAIR[0]).tolist() == model.encode(USAGES[0]).tolist() == [1, 0]
    for usages in (PAIR, pd.Series(PAIR), iter(USAGES), pd.DataFrame({"sentence": PAIR})):
        assert model.encode(usages).tolist() == [[1, 0], [3, 4]]


def test_evaluate_and_judge_accept_tuples(model):
    words = ["river", "water", "loan", "money"]
    pairs = [(PAIR[0], f"{word} [[bank]]", -index) for index, word in enumerate(words)]
    assert model.evaluate(pairs)["rho"][0] == pytest.approx(1)
    triples = [("water", "money", "river"), ("money", "water", "river")]
    assert model.judge_all(triples)["prediction"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["no mark", PAIR[1]], "The DataFrame, index 'b': 'no mark': no target is marked"),
        (["[[river]] bank", PAIR[1]], "index 'b': the targets 'river' and 'banks' share no lemma"),
        ([None, None], "index 'b': the row is empty"),
    ],
)
def test_dataframe_error_names_the_index(model, row, message):
    frame = pd.DataFrame([PAIR, row], columns=["sentence1", "sentence2"], index=["a", "b"])
    with pytest.raises(lexdiff.LexdiffError, match=message):
        model.score(frame)
    if row[0]:
        assert model.score(frame, skip_bad_rows=True).index.tolist() == ["a"]


def test_list_of_strings_is_not_taken_for_pairs(model):
    with pytest.raises(lexdiff.LexdiffError, match=r"index 0: expected \(sentence1, sentence2"):
        model.score(PAIR)


def test_token_lists_are_kept_as_tokens(save):
    sentences = [["New_York", "isn't", "C++"], ["the", "bank"]] * 9
    model = lexdiff.train(iter(sentences), "model", dimensions=4, epochs=1)
    assert set(model.vectors) == {"New_York", "isn't", "C++", "the", "bank"}
    found = lexdiff.usages(
        {"old": pd.Series(map(np.array, sentences[:2])), "new": pd.Series(["A bank."])}, ["bank"]
    )
    assert found["sentence"].tolist() == ["the bank", "A bank."]


def test_vectors_answer_like_gensim(save):
    rows = enumerate(np.random.default_rng(0).normal(size=(50, 8)) * np.arange(1, 51)[:, None])
    save("r.vec", "50 8\n" + "".join(f"w{n} {' '.join(map(str, row))}\n" for n, row in rows))
    actual, reference = lexdiff.load("r.vec").vectors, KeyedVectors.load_word2vec_format("r.vec")
    assert (len(actual), "w1" in actual, "W1" in actual) == (len(reference), True, False)
    np.testing.assert_array_equal(actual[["w1", "w7"]], reference[["w1", "w7"]])
    assert actual.similarity("w1", "w2") == pytest.approx(
        reference.similarity("w1", "w2"), abs=1e-6
    )
    for query in (["w3"], [["w3", "w40"], ["w5"]]):
        expected = [
            (word, pytest.approx(c, abs=1e-6)) for word, c in reference.most_similar(*query)
        ]
        assert actual.most_similar(*query) == expected
    with pytest.raises(KeyError, match="absent"):
        actual.most_similar("absent")


def test_used_vector_model_pickles(model):
    expected = model.similarity("RIVER [[bank]]", PAIR[1]), model.judge("water", "money", "river")
    copy = pickle.loads(pickle.dumps(model))
    assert (
        copy.similarity("RIVER [[bank]]", PAIR[1]),
        copy.judge("water", "money", "river"),
    ) == expected


def test_package_describes_itself(model):
    assert {"load", "Model", "__version__"} <= set(dir(lexdiff))
    assert (
        subprocess.check_output([BIN / "lexdiff", "--version"], text=True).split()[1]
        == lexdiff.__version__
    )
    assert "Sample the usages" in pydoc.render_doc(lexdiff)
    assert repr(model).startswith("<lexdiff.Model 'v.vec': ")
    assert repr(model.vectors) == "<Vectors of 5 words in 2 dimensions>"


def test_workbook_keeps_text_as_text(tmp_path):
    texts = ["=1+1", "a\rb", "007", "#N/A"]
    write_frame(pd.DataFrame({"=text": texts, "n": [1.5, None, 2, 3]}), path := tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(path).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet["B"]] == ["n", 1.5, None, 2, 3]
    assert [cells[0] for _, cells in read_table(path, ["n"]).rows] == texts


def test_terminal_gets_rounded_table_and_pipe_gets_csv(save):
    command = [BIN / "lexdiff", "compare", *PAIR, "--model", "v.vec"]
    reader, writer = pty.openpty()
    subprocess.run(command, stdout=writer, check=True)
    header, row = os.read(reader, 9999).decode().splitlines()
    for descriptor in (reader, writer):
        os.close(descriptor)
    assert (header.split()[0], row.split()[0]) == ("similarity", "0.600")
    assert subprocess.check_output(command).startswith(b"sentence1,sentence2,similarity,unknown\n")


def test_terminal_table_is_cut_and_has_no_control_characters():
    table = pd.DataFrame({"lemma": ["a\x1b[2J"] * 33, "q": 0.000012, "reason": None, "other": 1})
    header, row, *_, last = format_table(table, ["lemma", "q", "reason"]).splitlines()
    assert (header.split(), row.split()) == (["lemma", "q"], ["a", "[2J", "1.2e-05"])
    assert last.startswith("... and 3 more rows")
