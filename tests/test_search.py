"""`usages`: sentences, lemmas, word lists, citations, sampling, and the path into `change`."""

import io
import json
import re
import textwrap
import unicodedata
from collections import Counter
from compression import zstd
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import lexdiff
from lexdiff.api import stop_lists
from lexdiff.data.corpora import blocks
from lexdiff.data.datasets.word_lists import read_word_list
from lexdiff.errors import LexdiffError
from lexdiff.io.csv_files import write_frame
from lexdiff.tasks.change import sampling
from projects import declare_source

SENTENCE = (
    "The road ran down from the hills between two rows of old trees, and at the end of it the "
    "travellers came to the bank of a wide river, where they rested until the ferry arrived."
)
PARAGRAPH = f"{SENTENCE} It was late in the day and nobody on the boat had much to say about it."
TEI = """<?xml version="1.0"?>
<!DOCTYPE TEI SYSTEM "tei.dtd">
<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><titleStmt>
<title>A <hi>bank</hi> book</title><title>Other</title></titleStmt></teiHeader>
<text><body><p>The caf&eacute;<note>A note.</note> by <choice><orig>ye</orig>
<reg>the</reg></choice> <hi>ri</hi>ver<lb/><fw>bank 12</fw>
<hi>ban<lb break="no"/>ks</hi> is shut. So it is.</p>
<s><w lemma="they" pos="PNP">They</w><w lemma="bank" pos="VVB">bank</w><pc>.</pc></s>
</body></text></TEI>"""
VERTICAL = """<text id="a" year="1900" title="A &amp; B">
<s>
Two\tCD\ttwo
banks\tNNS\tbank
<g/>
.\tSENT\t.
</s>
</text>
<text id="b" year="2000">
They\tPP\tthey
banked\tVVD\tbank
</text>
"""


@pytest.fixture
def find(save):
    def find_usages(content, words, name="a.txt", **options):
        return lexdiff.usages({"a": save(name, content)}, words, **options)

    return find_usages


def mark_targets(frame):
    return [
        f"{row.sentence[: row.start]}[{row.sentence[row.start : row.end]}]{row.sentence[row.end :]}"
        for row in frame.itertuples()
    ]


def list_targets(frame):
    return [row.sentence[row.start : row.end] for row in frame.itertuples()]


def format_conllu(*tokens):
    """Return a sentence from tuples of FORM, LEMMA, UPOS and MISC."""
    rows = (
        [str(number), form, lemma, tag, *"_____", misc]
        for number, (form, lemma, tag, misc) in enumerate(tokens, 1)
    )
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"


@pytest.mark.parametrize(
    ("text", "word", "language", "expected"),
    [
        ("Dr. Ó saw Banks. No bankrupt did.", "bank", "en", "Dr. Ó saw [Banks]."),
        ("It rained. “We ran!” he said. Fine.", "run", "en", "“We [ran]!” he said."),
        ("“Go away. We ran. Now!”", "run", "en", "We [ran]."),
        ("It rained. So did\xa0J. Lee run.", "run", "en", "So did\xa0J. Lee [run]."),
        ("Dr Lee came. She drove off.", "drive", "en", "She [drove] off."),
        ("She gave up. He gave in, up there.", "give up", "en", "She [gave up]."),
        ("Gut. Zum 100. Tag kam die Maus. Gut.", "Maus", "de", "Zum 100. Tag kam die [Maus]."),
        ("Die Häuser stehen. Das Haustier nicht.", "haus", "deu", "Die [Häuser] stehen."),
        ("Das macht er. Die Macht bleibt.", "Macht", "de", "Die [Macht] bleibt."),
        ("Die Thiere ruhen.", "Tier|Thier", "de", "Die [Thiere] ruhen."),
        ("Das Geſcha\u0364ft ruht.", "Geschäft", "de", "Das [Geſcha\u0364ft] ruht."),
        ("Il pleut. « Un cafe\u0301 noir. » Oui.", "café", "fr", "« Un [cafe\u0301] noir. »"),
        ("Il pleut. L’eau monte.", "eau", "fr", "L’[eau] monte."),
        ("هل ذهبت؟ هذا كِتَابٌ كبير.", "كتاب", "ar", "هذا [كِتَابٌ] كبير."),
        ("Нет самолета.", "самолёт", "ru", "Нет [самолета]."),
        ("Dün geldi.", "gelmek", "tr", "Dün [geldi]."),
        ("天气很好。3点去银行了。", "银行", "zh", "3点去[银行]了。"),
        ("她 是 中学生 。\n这 所 中学 很 大 。", "中学", "zh", "这 所 [中学] 很 大 。"),
        ("A well-\nknown friend-\nship.", "friendship", "en", "A well-known [friendship]."),
        ("Die Ge⸗\nschäfte ruhen.", "Geschäft", "de", "Die [Geschäfte] ruhen."),
        ("a crane_nn lifts\nthey crane it\nto crane_vb", "crane_nn", "en", "a [crane_nn] lifts"),
        ("Two cranes.", "crane_nn", "en", "Two [cranes]."),
        ("Not metoo.\nSay #MeToo.", "#metoo", "en", "Say [#MeToo]."),
        (
            "Ich habe seit gestern Abend leider kein Netz auf dem\nHandy. Schade.\n",
            "Netz", "de", "Ich habe seit gestern Abend leider kein [Netz] auf dem Handy.",
        ),
    ],
)  # fmt: skip
def test_usage_is_verbatim_sentence(find, text, word, language, expected):
    assert mark_targets(find(text, [word], language=language)) == [expected]


@pytest.mark.parametrize(
    ("lemma", "form", "other"),
    [
        ("win", "won", "won’t"), ("bee", "bees", "being"), ("fee", "fees", "feed"),
        ("singe", "singed", "singing"), ("sing", "singing", "singer"), ("leave", "left", "leafs"),
        ("numb", "numbed", "number"), ("yeet", "yeeted", "yeeter"), ("ship", "ships", "ship-yard"),
        ("cloud", "clouds", "https://example.org/cloud/"), ("user", "users", "@user"),
    ],
)  # fmt: skip
def test_only_forms_of_the_lemma_match(find, lemma, form, other):
    assert list_targets(find(f"first {other} here\nsecond {form} here\n", [lemma])) == [form]


@pytest.mark.parametrize(("width", "indent"), [(28, ""), (70, "  "), (100, "")])
def test_wrapped_lines_are_joined_but_not_a_heading(find, width, indent):
    text = textwrap.fill(PARAGRAPH, width, initial_indent=indent, subsequent_indent=indent)
    frame = find(f"CHAPTER I\n{text}\n\n{text}\n".replace("\n", "\r\n"), ["bank"])
    assert frame["sentence"].tolist() == [SENTENCE]
    assert frame["line"][0] == 2 + text.count("\n", 0, text.index("bank"))


@pytest.mark.parametrize(
    "template",
    [
        "@user the bank is shut. what a day {}",
        "The bank is shut. What a day {}",
        "the bank of river {}",
    ],
)
def test_posts_of_similar_length_are_not_joined(find, template):
    frame = find("\n".join(map(template.format, range(30))), [*map(str, range(30))])
    assert frame["line"].tolist() == list(range(1, 31))
    assert all(row.sentence.endswith(row.lemma) for row in frame.itertuples())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    paragraphs=st.lists(
        st.lists(
            st.sampled_from(
                "café Cafés café, “café” naïve 😀 well-known friendship. The of Dr.".split()
            ),
            min_size=1,
            max_size=60,
        ).map(lambda words: " ".join([*words, "café."])),
        min_size=1,
        max_size=4,
    ),
    width=st.integers(12, 120),
    form=st.sampled_from(["NFC", "NFD"]),
    newline=st.sampled_from(["\n", "\r\n", " \n  "]),
)
def test_sentence_and_span_are_in_the_source(find, paragraphs, width, form, newline):
    text = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    text = unicodedata.normalize(form, text)
    frame = find(text.replace("\n", newline), ["café"], limit=1000)
    for row in frame.itertuples():
        before, after = (
            re.escape(part).replace(r"\ ", r"\s").replace(r"\-", "-\n?")
            for part in (row.sentence[: row.start], row.sentence[row.start :])
        )
        starts = (match.start(1) for match in re.finditer(f"(?={before}({after}))", text))
        assert row.line in [text.count("\n", 0, start) + 1 for start in starts]
    targets = {unicodedata.normalize("NFC", target) for target in list_targets(frame)}
    assert targets <= {"café", "Cafés"}
    assert frame.attrs["counts"]["café"]["a"] == " ".join(paragraphs).lower().count("café")


def test_sentences_in_one_long_line_are_whole(find):
    sentences = [f"Ève sat on bank {number} all day." for number in range(2000)]
    assert find(" ".join(sentences), ["bank"], limit=2000)["sentence"].tolist() == sentences
    (sentence,) = find("river " * 9000 + "bank " + "water " * 9000, ["bank"])["sentence"]
    assert Counter(sentence.split()) == {"river": 166, "bank": 1, "water": 166}


def test_gutenberg_license_is_left_out(find):
    frame = find(
        "A work.\n*** START OF THE PROJECT GUTENBERG EBOOK A\nB ***\n\nThe work was hard.\n\n"
        "End of Project Gutenberg's Work\n*** END OF THE PROJECT GUTENBERG EBOOK ***\nShare works.",
        ["work"],
    )
    assert frame[["sentence", "line"]].to_numpy().tolist() == [["The work was hard.", 5]]


def test_sample_is_uniform_seeded_and_independent_of_other_words(find):
    text = "".join(f"The bank and the river number {n}.\n" for n in range(50))
    samples = [find(text, ["bank"], limit=10, language="ja", seed=seed) for seed in range(50)]
    sentence_counts = Counter(pd.concat(samples)["sentence"])
    assert (len(sentence_counts), sentence_counts.total()) == (50, 500)
    assert chisquare([*sentence_counts.values()]).pvalue > 0.01
    combined = find(text, ["river", "bank"], limit=10, language="ja")
    assert combined["sentence"][10:].tolist() == samples[0]["sentence"].tolist()
    assert combined.attrs["counts"] == {"river": {"a": 50}, "bank": {"a": 50}}
    assert combined["per_million"][0] == pytest.approx(1e6 / 7, rel=1e-5)


def test_sample_is_independent_of_block_and_batch_size(find, monkeypatch):
    text = "\n\n".join(textwrap.fill(PARAGRAPH.replace("two", str(n)), 60) for n in range(60))
    expected = find(text, ["bank", "old tree"], limit=3)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 900)
    monkeypatch.setattr(sampling, "BATCH_SIZE", 2000)
    pd.testing.assert_frame_equal(find(text, ["bank", "old tree"], limit=3), expected)


def test_duplicates_are_dropped_and_missing_words_reported(find, capsys):
    text = "".join(f"Day {n} began. It is a bank.\n" for n in range(500)) + "Two banks.\n"
    frame = find(text, ["bank", "gnu"], limit=2)
    assert frame["sentence"].tolist() == ["It is a bank.", "Two banks."]
    assert frame["line"].tolist() == [1, 501]
    assert "never found: gnu" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "language", "warning"),
    [
        ("Wir saßen in dem Park auf einer Bank, es war der Tag {}.", "en", "does not look English"),
        ("Wir saßen in dem Park auf einer Bank, es war der Tag {}.", "ru", "does not look like"),
        ("Wir saßen in dem Park auf einer Bank, es war der Tag {}.", "de", None),
        ("We sat on the bank of a river, on day {}.", "en-GB", None),
        ("Bank {}.", "ja", "no lemmatiser"),
    ],
)
def test_unsuitable_language_is_reported(find, capsys, line, language, warning):
    find("\n".join(map(line.format, range(30))), ["bank"], language=language)
    message = capsys.readouterr().err
    assert warning in message if warning else "warning" not in message


@pytest.mark.parametrize("language", ["jp", "German"])
def test_unknown_language_code_is_refused(find, language):
    with pytest.raises(LexdiffError, match="`language` must be a code"):
        find("bank", ["bank"], language=language)


def to_workbook(rows):
    pd.DataFrame(rows).to_excel(buffer := io.BytesIO(), header=False, index=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.txt",
            "# A comment\r\n#metoo\r\ngive up\r\nTier|Thier\r\n",
            ["#metoo", "give up", "Tier|Thier"],
        ),
        ("a.txt", "word\nbank\n", ["word", "bank"]),
        ("a.txt", "bank, cell,\nmouse, plane\n", ["bank", "cell", "mouse", "plane"]),
        ("a.txt", "bank\t12\nriver\t3\n", ["bank", "river"]),
        ("a.csv", 'lemma,note\nbank,"one\nmoney, two"\nriver,\n', ["bank", "river"]),
        ("a.csv", "My list\n;Word;POS\n0;bank;noun\n1;river;\n", ["bank_n", "river"]),
        ("a.xlsx", to_workbook([["bank", 3], ["river", 4]]), ["bank", "river"]),
    ],
    ids=range(7),
)
def test_word_list_yields_its_entries(save, name, content, expected):
    assert read_word_list(Path(save(name, content))) == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'title,text\nA,no\nB,"No.\nA bank."\n', [["a.csv#2", 4, "B", "A bank."]]),
        ("a.xlsx", to_workbook([["Text"], ["no"], ["A bank."]]), [["a.xlsx#2", 3, "", "A bank."]]),
        ("a.jsonl", '\n{"text": "No.\\nA bank."}\n', [["a.jsonl", 2, "", "A bank."]]),
        (
            "a.json",
            json.dumps([{"text": "no"}, {"text": "A bank."}], indent=1),
            [["a.json#2", 5, "", "A bank."]],
        ),
        (
            "RC.zst",
            zstd.compress(
                b'{"subreddit": "a", "body": "[deleted]"}\n'
                b'{"subreddit": "a", "body": "A &amp; bank"}'
            ),
            [["RC.zst#2", 2, "", "A & bank"]],
        ),
        (
            "wiki_00",
            '<doc id="1" title="A">\nno\n</doc>\n<doc id="2" title="B">\nB\n\nA bank.\n</doc>\n',
            [["wiki_00#2", 7, "B", "A bank."]],
        ),
        (
            "a.xml",
            TEI,
            [
                ["a.xml", 7, "A bank book", "The café by ye river banks is shut."],
                ["a.xml", 8, "A bank book", "They bank."],
            ],
        ),
        (
            "a.vrt",
            VERTICAL,
            [["a.vrt#1", 4, "A & B", "Two banks."], ["a.vrt#2", 11, "", "They banked"]],
        ),
        (
            "a.conllu",
            "# newdoc\n" + format_conllu(("A", "a", "DET", "_"), ("x", "bank", "NOUN", "_")),
            [["a.conllu", 3, "", "A x"]],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_usage_is_cited_in_each_format(find, name, content, expected):
    frame = find(content, ["bank"], name)
    assert frame[["source", "line", "title", "sentence"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.xml", TEI, "They [bank]."),
        ("a.txt", VERTICAL, "They [banked]"),
        ("a.vrt", re.sub("\t(.*)\t(.*)", r"\t\2\t\1", VERTICAL), "They [banked]"),
        (
            "a.conllu",
            format_conllu(("a", "bank", "NOUN", "_"), ("b", "bank", "VERB", "_")),
            "a [b]",
        ),
    ],
    ids=["tei", "vertical", "lemma-first", "conllu"],
)
def test_part_of_speech_selects_by_corpus_tags(find, name, content, expected):
    frame = find(content, ["bank_vb"], name)
    assert (mark_targets(frame), frame["lemma"][0], frame["pos"][0]) == ([expected], "bank", "v")


def test_sources_are_relative_and_distinct(save):
    for name in ("old/x/a.txt", "old/a.txt", "new/a.txt", "new/b.txt"):
        save(name, f"A bank in {name}")
    frame = lexdiff.usages({"old": Path("old").resolve(), "new": "new/b.txt"}, ["bank"])
    assert frame["source"].tolist() == ["a.txt", "x/a.txt", "b.txt"]
    assert frame["group_index"].tolist() == [0, 0, 1]
    frame = lexdiff.usages({"old": "old", "new": "new"}, ["bank"])
    assert frame["source"].tolist() == ["old/a.txt", "old/x/a.txt", "new/a.txt", "new/b.txt"]


def test_dataframe_gives_groups_and_other_columns(capsys):
    corpus = pd.DataFrame({"year": [2000, 900], "Sense": ["x", 1], "text": ["A bank.", "Banks."]})
    frame = lexdiff.usages(corpus, ["bank"], group_column="year")
    columns = ["group", "group_index", "source", "year", "input_Sense"]
    assert frame[columns].to_numpy().tolist() == [
        ["900", 0, "DataFrame#2", 900, "1"],
        ["2000", 1, "DataFrame#1", 2000, "x"],
    ]
    frame = lexdiff.usages(
        corpus.assign(year=["1/2/2020", "2/1/2020"]), ["bank"], group_column="year"
    )
    assert frame["group_index"].isna().all()
    assert "ambiguous order" in capsys.readouterr().err
    with pytest.raises(LexdiffError, match="DataFrame, row 2: year is empty"):
        lexdiff.usages(corpus.assign(year=[1, None]), ["bank"], group_column="year")


@pytest.mark.parametrize("route", ["frame", "csv", "xlsx", "unescaped", "released"])
def test_change_accepts_usages_after_a_spreadsheet(save, route):
    prefixes = ["@user", "- A", "=1", "'Tis", "'@a", '"So"', "[[a]]", "😀", "+"]
    for group, topic in (("old", "river"), ("new", "money")):
        text = "".join(f"{prefix} {topic} bank {n}\n" for n, prefix in enumerate(prefixes))
        save(f"{group}.txt", text)
    # The annotation gives the lemma to another word, which no lemmatiser would accept.
    save("old.conllu", format_conllu(*((w, w[::-1], "_", "_") for w in ("river", "knab", "bank"))))
    usages = lexdiff.usages({"old": "old.*", "new": "new.txt"}, ["bank"])
    write_frame(usages, Path("usages.csv"))
    table = pd.read_csv("usages.csv").sort_values("sentence")
    if route == "unescaped":
        table["sentence"] = table["sentence"].str.removeprefix("'")
    elif route == "released":
        table = table[table["source"] != "old.conllu"].iloc[:, :7].sort_index()
    table.to_csv("saved.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    table.to_excel("saved.xlsx", index=False)
    data = {"frame": usages, "xlsx": "saved.xlsx"}.get(route, "saved.csv")
    model = lexdiff.load("v.vec")
    marked = model.encode_with_ids(data)[1]["sentence"]
    assert marked.str.contains(r"\[\[(?:bank|knab)\]\]").all()
    (row,) = model.change(data).to_dict("records")
    assert (row["usages_old"], row["usages_new"]) == (len(table) - 9, 9)
    assert [name for name in row if name.startswith("usages_")] == ["usages_old", "usages_new"]


def test_language_column_selects_the_stop_list(find, save, monkeypatch):
    monkeypatch.setattr(stop_lists, "find_stopword_files", lambda name: [Path(save(name, "money"))])
    usages = find("money Bank\nriver Bank\n", ["Bank"], language="de")
    assert lexdiff.load("v.vec").senses(usages)["sense"].isna().tolist() == [True, False]
    assert lexdiff.load("v.vec", stopwords="english").senses(usages)["sense"].notna().all()
    unmarked = usages.drop(columns="language")
    assert lexdiff.load("v.vec").senses(unmarked, language="de")["sense"].isna().tolist() == [
        True,
        False,
    ]


def test_study_takes_word_list_entries_and_the_stop_list_of_its_language(project):
    for name, topic in (("earlier", "river"), ("later", "money")):
        lines = (f"{topic} und Thiere {number}\n" for number in range(6))
        (project / f"{name}.txt").write_text("".join(lines))
    (project / "v.vec").write_text("river 1 0\nmoney 0 1\nund 99 99\n")
    (project / "lists").mkdir()
    (project / "lists/german").write_text("und\n")
    study = {"corpora": {"old": "earlier", "new": "later"}, "model": "mine", "language": "deu"}
    source = declare_source(project / "lists") | {"url": (project / "lists").as_uri() + "/"}
    project.set_config(
        corpora__earlier={"path": "earlier.txt"},
        corpora__later={"path": "later.txt"},
        encoders__mine={"kind": "vectors", "path": "v.vec"},
        change={"mine": study | {"words": ["Tier|Thier_nn"]}},
        stopwords="auto",
        **{"sources__stopwords-by-language": source},
    )
    project.run_snakemake("results/change/mine.html")
    (row,) = pd.read_csv(project / "results/change/mine.csv").to_dict("records")
    assert (row["lemma"], row["usages_new"], row["distance"]) == ("tier", 6, pytest.approx(1))


def test_word_with_and_without_a_part_of_speech_is_refused(save):
    with pytest.raises(lexdiff.LexdiffError, match="both crane and crane_nn"):
        lexdiff.usages({"a": save("a.txt", "A crane.")}, ["crane", "crane_nn"])


@pytest.mark.parametrize(
    ("language", "word", "text", "expected"),
    [
        ("zh", "银行", "我用 Apple Pay 和 Google Pay 在银行付款。", ["银行"]),
        ("ja", "銀行", "私は iPhone 12 Pro で銀行に行く。", ["銀行"]),
        ("fr", "dire", "Non, dit-il. Un non-dit.", ["dit"]),
        ("de", "Fluss", "Ein Fluß.\nZwei Flüsse.", ["Fluß", "Flüsse"]),
        ("de", "Gruß", "Der Gruss.\nDER GRUSS HIER.", ["Gruss", "GRUSS"]),
        ("de", "Masse", "Die Maße.\nDie Masse.", ["Masse"]),
        ("en", "bank", "See bank.co.uk or bank.de now.\nTwo banks.", ["banks"]),
    ],
)
def test_typography_neither_hides_nor_adds_a_usage(save, language, word, text, expected):
    frame = lexdiff.usages({"a": save("a.txt", text)}, [word], language=language)
    assert [row.sentence[row.start : row.end] for row in frame.itertuples()] == expected


def test_french_title_does_not_end_a_sentence(save):
    frame = lexdiff.usages(
        {"a": save("a.txt", "Il pleut. M. Dupont parle.")}, ["parler"], language="fr"
    )
    assert frame["sentence"].tolist() == ["M. Dupont parle."]


def test_conllu_auxiliaries_and_language_specific_tags_select(save):
    rows = ["has\thave\tAUX\t_", "planes\tplane\t_\tNNS", "plane\tplane\t_\tVB"]
    text = "".join(f"1\t{row}" + "\t_" * 5 + "\n\n" for row in rows)
    frame = lexdiff.usages({"a": save("a.conllu", text)}, ["have_v", "plane_nn"])
    assert frame["sentence"].tolist() == ["has", "planes"]


def test_nested_vertical_documents_inherit_attributes(save):
    documents = "".join(f'<doc id="{n}">\n<s>\nbank\n{n}\n</s>\n</doc>\n' for n in "ab")
    corpus = save("a.vrt", f'<text year="1900">\n{documents}</text>\n')
    assert lexdiff.usages({"a": corpus}, ["bank"])["year"].tolist() == ["1900", "1900"]


def test_group_without_any_word_is_reported(save, capsys):
    lexdiff.usages({"a": save("a.txt", "A river."), "b": save("b.txt", "A bank.")}, ["bank"])
    assert "no word was found in a" in capsys.readouterr().err


def test_header_name_among_the_words_drops_no_line(save, capsys):
    words = save("words.txt", "bank,plane\nword,cell\ntip,gay\n")
    frame = lexdiff.usages({"a": save("a.txt", "A bank.")}, words)
    assert list(frame.attrs["counts"]) == ["bank", "word", "tip"]
    assert "and not plane, cell, gay" in capsys.readouterr().err
