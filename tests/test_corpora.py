"""Corpus formats, their error messages, and sharded tokenisation."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lexdiff
from lexdiff.data.corpora import blocks, preparation, shards
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.data.corpora.preparation import prepare_corpus
from lexdiff.errors import LexdiffError
from lexdiff.paths import expand_paths
from lexdiff.text.tokenizers import TOKENIZERS
from samples import generate_topic_text

TEXTS = ["One two three.\nFour five", "Six null nan"]
EXPECTED = [["one", "two", "three", "four", "five"], ["six", "null", "nan"]]
PLAIN = "\n\n".join(TEXTS).encode()


def to_json_lines(*records):
    return "".join(json.dumps(record) + "\r\n" for record in records).encode()


def make_tweet(text, lang="en", **extra):
    return {"id_str": "1", "user": {}, "lang": lang, "text": text, **extra}


def make_archive(kind, name, data):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(name, data)
            archive.writestr("__MACOSX/._x", b"\0")
    else:
        with tarfile.open(fileobj=buffer, mode=kind) as archive:
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def make_page(text, namespace=0, extra=""):
    return f"<page><ns>{namespace}</ns>{extra}<revision><text>{text}</text></revision></page>"


TWITTER_STREAM = to_json_lines(
    {"delete": {}}, {"warning": {}}, make_tweet("cut", extended_tweet={"full_text": TEXTS[0]}),
    make_tweet("non", "fr"),
    make_tweet("again", retweeted_status={}), make_tweet("RT @a again"), make_tweet(TEXTS[1]),
)  # fmt: skip
DUMP = (
    make_page("'''One''' [[x|two]] three.{{cite}}\nFour five")
    + make_page("#REDIRECT", extra="<redirect/>")
    + make_page("talk", 1)
    + make_page(TEXTS[1])
)
DEFLATE64 = make_archive("zip", "a.txt", PLAIN)
DEFLATE64 = DEFLATE64.replace(
    b"PK\x01\x02\x14\x03\x14\0\0\0\0", b"PK\x01\x02\x14\x03\x14\0\0\0\x09"
)
GERMAN_DUMP = (
    '<mediawiki><siteinfo><namespace key="14">Kategorie</namespace></siteinfo>'
    + make_page(
        "One&lt;br&gt;two&lt;ref&gt;no&lt;/ref&gt; [[Bild:a.png|mini]]{{three.\nFour [[en:No]]five"
    )
    + "<page><revision><text>old</text></revision><revision><text>"
    + f"{TEXTS[1]}[[Kategorie:No]][[分类:城市]]__БЕЗ__"
    + "-{zh-cn:;zh-tw:no}-\n:{| class=no\n| no\n|}</text></revision></page></mediawiki>"
)


def to_conllu(text):
    rows = (f"{n}\t{word}\tlemma" + "\t_" * 7 for n, word in enumerate(text.split(), 3))
    multiword_rows = f"1-2\t{text.split()[0]}\n1\tno\n2\tno\n2.1\tno\n".replace(
        "\n", "\t_" * 8 + "\n"
    )
    return "# newdoc id = x\n" + multiword_rows + "\n".join([*rows][1:]) + "\n\n"


FILES = {
    "array.json": json.dumps([{"text": TEXTS[0]}, TEXTS[1]], indent=1).encode(),
    "RC_2015-01": to_json_lines(*({"subreddit": "a", "body": t} for t in (*TEXTS, "[removed]"))),
    "utf16.tsv": pd.DataFrame({"text": TEXTS}).to_csv(sep="\t").encode("utf-16"),
    "tei.xml": "<teiCorpus>{}</teiCorpus>".format(
        "".join(f"<TEI><teiHeader>no</teiHeader><text><p>{t}</p></text></TEI>" for t in TEXTS)
    ).encode(),
    "vertical": "".join(
        "<text>\n" + "".join(f"{word}\tNN\tno\n" for word in text.split()) + "</text>\n"
        for text in TEXTS
    ).encode(),
    "de.xml": GERMAN_DUMP.encode(),
    "treebank": "".join(map(to_conllu, TEXTS)).encode(),
    "wiki_01": to_json_lines(
        *({"url": "?curid=1", "text": f"{t} codice_1&lt;br&gt;"} for t in TEXTS)
    ),
    "rows.csv": b"A title\n \n"
    + pd.DataFrame({"id": ["a", "b"], "Text": TEXTS}).to_csv(sep=";").encode(),
    "rows.tsv": pd.DataFrame({"id": ["a", "b"], "text": TEXTS}).to_csv(sep="\t").encode(),
    "a.txt.zst": pa.compress(PLAIN, "zstd", asbytes=True),
    "lists.parquet": pd.DataFrame({"text": [text.split() for text in TEXTS]}).to_parquet(),
    "lists.jsonl": to_json_lines(*({"text": text.split()} for text in TEXTS)),
    "a.txt": PLAIN,
    "windows.TXT": b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n"),
    "a.txt.gz": gzip.compress(PLAIN),
    "a.BZ2": bz2.compress(PLAIN),
    "a.xz": lzma.compress(PLAIN),
    "a.zip": make_archive("zip", "text8", PLAIN),
    "a.tar.gz": make_archive("w:gz", "./a.txt", PLAIN),
    "wiki_00": "".join(
        f'<doc id="1" title="T">\n{text} formula_3<br>\n</doc>\n' for text in TEXTS
    ).encode(),
    "escaped": "".join(
        f'<doc url="u">\n&lt;a href="x"&gt;{t}&lt;/a&gt; &amp;\n</doc>\n' for t in TEXTS
    ).encode(),
    "dump.xml.bz2": bz2.compress(f'<mediawiki xmlns="urn:x">{DUMP}</mediawiki>'.encode()),
    "wiki.gz": gzip.compress(
        to_json_lines(*({"title": "T", "section_texts": t.split("\n")} for t in TEXTS))
    ),
    "rows.jsonl": to_json_lines(*({"id": 1, "text": text} for text in TEXTS)),
    "rows.parquet": pd.DataFrame({"text": [TEXTS[0], None, TEXTS[1]]}).to_parquet(),
    "stream.tar": make_archive("w", "11/01/00.json.bz2", bz2.compress(TWITTER_STREAM)),
}


def list_documents(corpus):
    return [
        [corpus.words[i] for i in ids] for ids in np.split(corpus.ids, corpus.document_ends)[:-1]
    ]


@pytest.mark.parametrize("name", FILES)
def test_all_formats_yield_same_documents(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    assert list_documents(prepare_corpus(tmp_path / "ids", [tmp_path / name])) == EXPECTED


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b" ,\n", "the corpus is empty"),
        ("a.txt", b"fine\ncaf\xe9\n", r"a.txt, line 2: the text is not UTF-8"),
        ("a.txt", "text".encode("utf-16"), "line 1: this is binary data or UTF-16"),
        ("a.gz", gzip.compress(PLAIN)[:-9], "a.gz: cannot be read"),
        ("a.jsonl", b'{"text": "a"}\n{"body": "b"}\n', "line 2: no text under 'text'"),
        ("a.jsonl", b'{"text": "a"}\n\n{"text"\n', "line 3: not JSON"),
        ("a.json", b'[\n{"text": "a"},\n{"text"', "line 3: not a JSON array"),
        ("a.xml", b"<TEI>\n<text></TEI>", "line 2: not well-formed XML"),
        ("a.xml", b"<mediawiki><page>", "not a well-formed"),
        ("a.parquet", pd.DataFrame({"body": ["a"]}).to_parquet(), "no text column 'text'"),
        ("a.csv", b"id,body\n1,a\n", "line 1: no text column 'text'"),
        ("a.csv", b"id,text\n1,a\n2,b,c\n", "line 3: 3 cells for 2 columns"),
        ("a.txt", b"The\tDT\tthe\nriver\tNN\triver\n" * 3, "a token on each line"),
        ("a.txt", b"The DT B-NP O\nriver NN I-NP O\n" * 3, "a token on each line"),
        ("a.txt", b"The/DT river/NN runs/VBZ ./.\n" * 3, "tagged words"),
        ("a.txt", "猫\t名詞,一般\nEOS\n".encode() * 3, "a token on each line"),
        ("page", b"<!DOCTYPE html><p>river</p>", "not a corpus format"),
        ("a.conllu", b"1\ta\n\nstray words\n", "line 3: not a token"),
        pytest.param(
            "a.jsonl", b'{"text": ' + b"[" * 900_000, "line 1: nested too deeply", id="deep"
        ),
        ("a.zip", DEFLATE64, "a.zip/a.txt: cannot be read .*unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",  # the bytes hold timestamps
)
def test_invalid_corpus_error_names_file_and_cause(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(LexdiffError, match=message):
        prepare_corpus(tmp_path / "ids", [tmp_path / name])


@pytest.mark.parametrize("shard_count", [1, 3])
def test_small_members_of_a_large_archive_are_tokenised_together(
    tmp_path, monkeypatch, shard_count
):
    monkeypatch.setattr(shards, "BLOCK_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for number in range(300):
            archive.writestr(f"{number:03}.txt", f"the text number {number:03}\n")
    directories = [tmp_path / str(index) for index in range(shard_count)]
    for index, path in enumerate(directories):
        path.mkdir()
        shards.tokenize_shard(path, [tmp_path / "all.zip"], "text", "auto", "", index, shard_count)
        assert 0 < len(list(path.glob("*.npz"))) <= 15 // shard_count
    preparation.merge_shards(tmp_path, directories, "text", "name")
    corpus = Corpus(tmp_path)
    assert [corpus.words[i] for i in corpus.ids[3::4]] == [f"{n:03}" for n in range(300)]
    assert len(corpus.document_ends) == 300


def test_ids_are_independent_of_shard_count_and_memory_limit(tmp_path, monkeypatch):
    for module in (blocks, shards):
        monkeypatch.setattr(module, "BLOCK_BYTES", 700)
    texts = [
        generate_topic_text(20, 1),
        generate_topic_text(15, 2).replace("\n", " "),
        *(generate_topic_text(1, n) for n in range(9)),
    ]
    (directory := tmp_path / "texts").mkdir()
    for number, text in enumerate(texts):
        (directory / f"{number:02}.txt").write_text(text)
    with tarfile.open(directory / "all.tar", "w") as archive:
        for number in range(3):
            archive.add(directory / f"{number:02}.txt", str(number))
    results = []
    for shard_count in (1, 2, 3, 7):
        max_rows = 10**6 if shard_count == 1 else 100 * shard_count
        monkeypatch.setattr(preparation, "MAX_ROWS_IN_MEMORY", max_rows)
        shard_directories = [tmp_path / f"{shard_count}-{shard}" for shard in range(shard_count)]
        for shard, path in enumerate(shard_directories):
            path.mkdir()
            shards.tokenize_shard(
                path, expand_paths([directory]), "text", shard_index=shard, shard_count=shard_count
            )
        (output_directory := tmp_path / f"{shard_count}-merged").mkdir()
        preparation.merge_shards(output_directory, shard_directories, "text", "name")
        results.append({path.name: path.read_bytes() for path in output_directory.iterdir()})
    assert all(result == results[0] for result in results)

    corpus = prepare_corpus(tmp_path / "ids", expand_paths([directory]))
    expected = [word for text in (*texts, *texts[:3]) for word in TOKENIZERS["text"](text)]
    assert [corpus.words[i] for i in corpus.ids] == expected
    assert dict(zip(corpus.words, corpus.counts, strict=True)) == Counter(expected)
    assert np.diff(corpus.line_ends).max() == len(TOKENIZERS["text"](texts[1]))


def test_train_reads_a_dataframe(tmp_path):
    frame = pd.DataFrame({"year": [1, 2], "text": TEXTS})
    model = lexdiff.train(frame, tmp_path / "model", dimensions=2, min_count=1, epochs=1)
    assert set(model.vectors.words) == {*EXPECTED[0], *EXPECTED[1]}


def test_words_beyond_limit_share_one_id(make_corpus, monkeypatch, capsys):
    monkeypatch.setattr(preparation, "MAX_WORDS", 2)
    corpus = make_corpus("b a b c a b d")
    assert (corpus.words, corpus.ids.tolist()) == (["b", "a"], [0, 1, 0, 2, 1, 0, 2])
    assert "kept the 2 most frequent of 4 words" in capsys.readouterr().err
