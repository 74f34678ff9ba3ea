"""The readers of the data that the ready models are tuned on, and the mixing of their batches."""

import json
from collections import Counter
from itertools import islice, repeat

import pytest

import lexdiff
from lexdiff.errors import LexdiffError
from lexdiff.models.transformer.training import _interleave_batches


def test_semcor_pairs_are_rated_by_sense_and_class(save):
    def format_sentence(key):
        target = f"<wf lemma=bank wnsn=1 lexsn={key}>banks</wf>"
        return f"<s snum=1>\n<wf pos=DT>a_b</wf>\n{target}\n<punc>.</punc>\n</s>"

    for name, keys in (("a", ["1:14:00::", "1:14:01::"]), ("b", ["1:14:00::", "1:17:00::"])):
        save(f"semcor/{name}", "<contextfile>\n" + "".join(map(format_sentence, keys)))
    scored = lexdiff.load("v.vec").score("semcor")
    assert sorted(scored["rating"]) == [0, 0, 0, 1, 1, 3]
    assert scored["sentence1"][0] == "a b [[banks]]."


def format_noad(senses):
    sentences = (
        '<word text="Tom" break_level="SENTENCE_BREAK"/>'
        '<word text="&#39;s" break_level="NO_BREAK"/>'
        f'<word text="banks" lemma="bank" pos="NOUN" sense="/a/{sense}" break_level="SPACE_BREAK"/>'
        for sense in senses
    )
    return f'<?xml version="1.0"?>\n<SimpleWsdDoc name="a">\n{"".join(sentences)}</SimpleWsdDoc>'


def test_noad_pairs_are_rated_by_sense_and_entry_across_directories(save):
    save("noad/masc/blog/a.xml", format_noad(["m1.001", "m1.002"]))
    save("noad/semcor/b.xml", format_noad(["m1.001", "m2.001"]))
    scored = lexdiff.load("v.vec").score("noad")
    assert sorted(scored["rating"]) == [0, 0, 0, 1, 1, 3]
    assert set(scored["sentence1"]) == {"Tom's [[banks]]"}


def test_truncated_noad_file_is_named_with_its_line(save):
    with pytest.raises(LexdiffError, match=r"a.xml: invalid XML .*line 3"):
        lexdiff.load("v.vec").score(save("a.xml", format_noad(["m1.001"])[:-9]))


def test_swewic_takes_lemma_from_sense_id(save):
    def format_record(label):
        sides = {
            side: {
                "context": text,
                "word": {"text": text[start:], "location": {"start": start, "stop": len(text)}},
            }
            for side, text, start in (("first", "på banken", 3), ("second", "två banker", 4))
        }
        meta = {"first_sense_id": "bank..1", "second_sense_id": "bank..2"}
        return json.dumps(sides | {"label": label, "meta": meta}, ensure_ascii=False) + "\n"

    path = save("swewic.jsonl", format_record("same_sense") + format_record("different_sense"))
    rows = lexdiff.load("v.vec").score(path)[["lemma", "sentence1", "sentence2", "rating"]]
    assert rows.to_numpy().tolist() == [
        ["bank", "på [[banken]]", "två [[banker]]", n] for n in (1, 0)
    ]
    with pytest.raises(LexdiffError, match="line 1: the first location is at 'ett ba', not"):
        lexdiff.load("v.vec").score(save(path, format_record(1).replace("på ", "på ett ")))


def test_batches_follow_weights():
    iterators = {name: repeat(name) for name in "abc"}
    assert "".join(islice(_interleave_batches(iterators, {}), 6)) == "abcabc"
    batches = islice(_interleave_batches(iterators, {"a": 2.5, "c": 0.5}), 80)
    assert Counter(batches) == {"a": 50, "b": 20, "c": 10}
