"""Published dataset layouts, their variants, and part selection."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import lexdiff
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.paths import expand_paths

USES = "lemma\tgrouping\tidentifier\tcontext\tindexes_target_token\n" + "".join(
    f'bank\t1\t{n}\t"{word}" bank\t8:12\n' for n, word in enumerate(["river", "water", "money"])
)
JUDGMENTS = "identifier1\tidentifier2\tannotator\tjudgment\n0\t1\ta\t1\n0\t2\ta\t0\n0\t2\tb\t0.5\n"
LABEL_BY_SENTENCE = {"water bank": 1, "money bank": 0}


def format_lines(template):
    return "".join(
        template.format(text, label, "FT"[label]) + "\n"
        for text, label in LABEL_BY_SENTENCE.items()
    )


def make_records(**fields):
    return [
        {"id": text, "sentence1": "river bank", "sentence2": text, "label": bool(label), **fields}
        for text, label in LABEL_BY_SENTENCE.items()
    ]


WIC = {
    "d.data.txt": format_lines("bank\tN\t1-1\triver bank\t{0}"),
    "d.gold.txt": format_lines("{2}"),
}
LAYOUTS = {
    "wic": WIC,
    "dwug": {"bank/uses.csv": USES, "bank/judgments.csv": JUDGMENTS},
    "renamed": {"bank/Bank_Uses.TSV": USES, "bank/Judgements.csv": JUDGMENTS},
    "durel": {"uses.csv": USES.replace("indexes", "indices"), "annotations.csv": JUDGMENTS},
    "quoted": {
        "uses.csv": USES.replace('\t"', '\t"""').replace('" bank', '"" bank"'),
        "judgments.csv": JUDGMENTS,
    },
    "commas": {
        "uses.csv": USES.replace('"', "'").replace("\t", ","),
        "judgments.csv": JUDGMENTS.replace("\t", ";"),
    },
    "comedi": {
        "uses.tsv": USES,
        "labels.tsv": JUDGMENTS.replace("judgment", "median_cleaned"),
        "instances.tsv": "identifier1\tidentifier2\n0\t1\n",
    },
    "am2ico": {
        "dev.tsv": "context1\tcontext2\tlabel\n"
        + format_lines("river <word>Ufer</word>\t{0} <word>x</word>\t{2}").replace("bank ", "")
    },
    "xl-wic": {"en_valid.txt": format_lines("bank\tN\t6\t10\t6\t10\triver bank\t{0}\t{1}")},
    "xl-wic test": {
        "t_data.txt": format_lines("bank\tN\t6\t10\t6\t10\triver bank\t{0}"),
        "t_gold.txt": format_lines("{1}"),
    },
    "superglue": {
        "val.jsonl": "\n".join(
            map(json.dumps, make_records(word="bank", start1=6, end1=10, start2=6, end2=10))
        )
    },
    "mcl-wic": {
        "t.en-fr.data": json.dumps(
            make_records(lemma="bank", pos="NOUN", ranges1="6-10", ranges2="6-7,8-10")
        ),
        "gold/t.en-fr.gold": json.dumps(
            [{"id": text, "tag": "FT"[label]} for text, label in LABEL_BY_SENTENCE.items()]
        ),
    },
}


@pytest.mark.parametrize("archive_format", ["", "zip", "gztar"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_is_read_with_labels(save, layout, archive_format, capsys):
    for name, text in (LAYOUTS[layout] | {"notes.doc": "?"}).items():
        save(f"set/{name}", text)
    scored = lexdiff.load("v.vec").score(
        shutil.make_archive("set", archive_format, "set") if archive_format else "set"
    )
    assert scored["similarity"].tolist() == pytest.approx([0.8, 0])
    assert scored["rating"].tolist() == [1, 0.5 if "uses" in str(LAYOUTS[layout]).lower() else 0]
    assert capsys.readouterr().err.strip().endswith("notes.doc")


def test_each_annotator_counts_once(save):
    judgments = ["a\t4", "a\t4", "a\t4", "b\t1", "c\tnan", "d\t", "e\t0"]
    save(
        "judgments.csv",
        "identifier1\tidentifier2\tannotator\tjudgment\n"
        + "".join(f"1\t0\t{row}\n" for row in judgments),
    )
    assert lexdiff.load("v.vec").score(save("uses.csv", USES))["rating"].tolist() == [2.5]


def test_shifted_offsets_in_published_layout_are_rejected(save):
    with pytest.raises(lexdiff.LexdiffError, match=r"uses.csv, line 2: the target span 7:11"):
        lexdiff.load("v.vec").score(save("uses.csv", USES.replace("8:12", "7:11")))


def test_parts_are_separated_selected_and_skipped_by_name(save, capsys):
    for part in ("train", "dev/de", "dev/en"):
        save(f"set/{part}/uses.tsv", USES)
        save(f"set/{part}/labels.tsv", JUDGMENTS)
    save("set/lost/labels.tsv", JUDGMENTS)
    save("set/test/uses.tsv", USES)
    model = lexdiff.load("v.vec")
    evaluated = model.evaluate("set").query("protocol == 'unsupervised'")
    assert evaluated[["part", "pairs"]].to_numpy().tolist() == [
        ["dev/de", 2],
        ["dev/en", 2],
        ["train", 2],
    ]
    stderr = capsys.readouterr().err
    assert "set/lost is skipped" in stderr
    assert "the part test is skipped" in stderr
    save("set/dev/ru/labels.tsv", JUDGMENTS)
    assert model.score("set", part="dev")["part"].tolist() == ["dev/de"] * 2 + ["dev/en"] * 2
    stderr = capsys.readouterr().err
    assert ("set/dev/ru is skipped" in stderr, "set/lost" in stderr) == (True, False)
    with pytest.raises(lexdiff.LexdiffError, match="no part 'fr', only dev/de, "):
        model.score("set", part="fr")
    with pytest.raises(lexdiff.LexdiffError, match="set `part` to one or more of"):
        read_pairs(expand_paths(["set"]))
    assert len(read_pairs(expand_paths(["set"]), split="train")) == 2
    assert len(read_pairs(expand_paths(["set"]), parts=["dev"])) == 4


@pytest.mark.parametrize(
    ("names", "parts"), [(["bank", "bar"], None), (["test", "train"], ["test", "train"])]
)
def test_user_tables_form_one_part_unless_named_as_splits(save, names, parts):
    Path("set").mkdir()
    for name in names:
        pd.DataFrame(make_records(lemma="bank")[:1]).assign(id=name).to_csv(
            f"set/{name}.csv", index=False
        )
    scored = lexdiff.load("v.vec").score("set")
    assert (scored["id"].tolist(), scored.to_dict("list").get("part")) == (names, parts)


def test_change_merges_pos_spellings_of_one_lemma(save):
    rows = "lemma,pos,sentence,t\nbank,N,river bank,1\nBank,,river bank,1\nbank,noun,water bank,2\n"
    assert lexdiff.load("v.vec").change(save("u.csv", rows), "t")[
        "distance"
    ].tolist() == pytest.approx([0.2])


def test_dwug_is_read_from_xlsx_files(save):
    for name, text in (("uses_bank", USES), ("judgments_bank", JUDGMENTS)):
        pd.read_csv(save("t", text), sep="\t", quoting=3).to_excel(f"{name}.xlsx")
    assert lexdiff.load("v.vec").score("uses_bank.xlsx")["rating"].tolist() == [1, 0.5]
