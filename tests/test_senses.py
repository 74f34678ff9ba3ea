"""Senses' labels, their granularity, and the user's corrections."""

import numpy as np
import pandas as pd
import pytest

from lexdiff import LexdiffError, Model
from lexdiff.api.marked_usages import to_usage
from lexdiff.models.encoder import Calibration
from lexdiff.tasks.change.sense_labels import label_senses
from lexdiff.text.stopwords import ENGLISH_STOPWORDS

# Two senses. The first has two parts, whose cosine is 0.8.
CENTRES = np.array([[3, 1, 0, 0], [3, -1, 0, 0], [0, 0, 0, 3]])
PARTS = np.repeat([0, 1, 2], [14, 12, 10])
PHRASES = np.array(["steep river [[bank]]", "[[bank]] of fog", "central [[bank]]"])


class TableEncoder:
    """Encodes the usage that starts with the number n as row n of a noisy matrix."""

    description, calibration = "a table", Calibration(sense_threshold=0.7)
    matrix = np.pad(CENTRES[PARTS], ((0, 0), (0, 30))) + np.random.default_rng(0).normal(
        0, 0.05, (36, 34)
    )

    def encode(self, usages):
        return self.matrix[[int(usage.text.split(".")[0]) for usage in usages]]


MODEL = Model(TableEncoder())
USAGES = pd.DataFrame(
    {
        "lemma": "bank",
        "sentence": [f"{n}. The {phrase}." for n, phrase in enumerate(PHRASES[PARTS])],
        "group": np.where(PARTS == 2, "new", "old"),
    }
)


def correct_rows(frame, corrections):
    return frame.assign(manual_sense=pd.Series(corrections))


def test_labels_are_the_typical_phrases_in_both_tables():
    senses = MODEL.senses(USAGES)
    expected = {1: "river bank, bank of, bank of fog", 2: "central bank"}
    assert dict(zip(senses["sense"], senses["sense_label"], strict=True)) == expected
    senses.loc[30, "sense_label"] = "money"
    assert MODEL.change(senses)["sense_labels"][0] == f"1: {expected[1]}; 2: money"
    labels = MODEL.senses(correct_rows(senses, {15: "fog", 16: "fog"}))["sense_label"]
    assert labels[[0, 35]].tolist() == ["river bank", "money"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["for [[want]] of", "the [[want]] of it", "we [[want]]"], "want of"),
        (["Stop. [[Bank]], then", "[[bank]]", "a [[bank]] loan"], "Bank"),
        (["中国人民[[银行]]", "在人民[[银行]]。", "[[银行]]"], "人民银行"),
        (["על [[גדת]] הנהר.", "[[גדת]] הנהר", "[[גדת]] הים"], "גדת הנהר"),
    ],
)
def test_every_sense_has_a_label_in_any_script(texts, expected):
    usages = list(map(to_usage, texts))
    labels = label_senses(usages, np.eye(2)[[0, 0, 1]], [*"112"], ENGLISH_STOPWORDS)
    assert labels["1"].split(", ")[0] == expected
    assert labels["2"]


def test_granularity_makes_senses_coarser_and_finer():
    counts = [MODEL.senses(USAGES, value)["sense"].nunique() for value in (0.2, 1, 2, 10)]
    assert counts[:3] == [1, 2, 3]
    assert counts[3] >= 3
    assert MODEL.change(MODEL.senses(USAGES), granularity=2)["sense_labels"][0].count(":") == 3
    with pytest.raises(LexdiffError, match="granularity"):
        MODEL.senses(USAGES, 0)
    with pytest.raises(LexdiffError, match="would renumber"):
        MODEL.senses(correct_rows(MODEL.senses(USAGES), {0: 2}), 2)


@pytest.mark.parametrize(
    ("corrections", "expected"),
    [
        ({30: "money", 31: "Money"}, ["1", "1", "money"]),
        ({15: "fog", 16: "ｆｏｇ"}, ["1", "fog", "2"]),
        ({0: "river", 15: "fog", 30: "money"}, ["river", "fog", "money"]),
    ],
)
def test_examples_rename_or_split_senses(corrections, expected):
    corrected = correct_rows(MODEL.senses(USAGES), corrections)
    assert MODEL.senses(corrected)["sense"].tolist() == [expected[part] for part in PARTS]
    shares = MODEL.change(corrected)["senses_new"][0]
    assert shares == f"{expected[2]}: 1.00"


def test_one_correction_moves_only_its_neighbours():
    senses = MODEL.senses(correct_rows(MODEL.senses(USAGES), {15: 2}))["sense"].to_numpy()
    assert senses[15] == 2
    assert (senses[PARTS == 0] == 1).all()
    assert (senses[PARTS == 1] == 1).sum() > 6
    copies = pd.concat([USAGES, USAGES.iloc[[15]]], ignore_index=True)
    assert MODEL.senses(correct_rows(copies, {15: 2}))["sense"].iloc[-1] == 2


def test_corrections_refer_to_the_senses_in_the_file():
    swapped = USAGES.assign(sense=np.where(PARTS == 2, 1, 2))
    assert (
        MODEL.senses(correct_rows(swapped, {30: 1}))["sense"].tolist() == swapped["sense"].tolist()
    )
