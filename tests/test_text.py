"""Tokenisers, sentence splitting, English inflection and CSV formula escaping."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexdiff.io.csv_files import escape_formula, unescape_formula
from lexdiff.text.bulk import tokenize_bulk
from lexdiff.text.lemmas import list_english_forms
from lexdiff.text.tokenizers import TOKENIZERS

FRAGMENTS = [
    " ", " ", "\n", "\t", "\f", "\0", "\x85", "\xa0", "Word", "ΟΔΟΣ", "e\u0301", "हिन्दी", "@me",
    "#TagIt", "http://a.b/c", ":)", "!!", "3.5", "&amp;", r"\u000a", "&#10;", "😀", "'",
]  # fmt: skip


@pytest.mark.parametrize("name", TOKENIZERS)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_bulk_tokens_match_per_line_tokens(name, text):
    tokens = tokenize_bulk(f"{text}\n", TOKENIZERS[name])
    lines = [[tokens.words[i] for i in ids] for ids in np.split(tokens.ids, tokens.line_ends)[:-1]]
    assert lines == [TOKENIZERS[name](line) for line in text.split("\n")]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("text", "Don't go, CAFE\u0301 हिन्दी 3D!", "don t go café हिन्दी 3d"),
        ("tweet", r"@Bob I\u2019m #Happy &amp; http://t.co/x 😀", "<user> i m happy <url> 😀"),
        (
            "glove-tweet",
            "@a WOW sooo 12.5 :) <3 #BigDay!!! :/",
            "<user> wow <allcaps> so <elong> <number> <smile> <heart> "
            "<hashtag> big day <repeat> <neutralface>",
        ),
    ],
)
def test_tokenizer_yields_expected_tokens(name, text, expected):
    assert TOKENIZERS[name](text) == expected.split()


def test_sentence_ends_exclude_initials_and_abbreviations():
    text = 'Dr. J. Smith left. "Why?" He ran e.g. home. and so on'
    tokens = tokenize_bulk(text, TOKENIZERS["text"], sentences=True)
    assert tokens.sentence_ends.tolist() == [4, 5]


def test_english_forms_follow_inflection_rules():
    assert {"bars", "barred", "barring"} <= list_english_forms("bar")
    assert not {"baring", "bares"} & list_english_forms("bar")
    assert "ran" in list_english_forms("run")
    assert {"studies", "studying"} <= list_english_forms("study")
    assert "charging" in list_english_forms("charge")


@given(st.text("'=+-@ 1a", max_size=6))
def test_formula_escaping_round_trips(text):
    assert unescape_formula(escape_formula(text)) == text
    assert not escape_formula(text).lstrip().startswith(("=", "@"))
