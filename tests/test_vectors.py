"""Reading and writing vector files and model directories."""

import gzip
import json
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

import lexdiff
from lexdiff.errors import LexdiffError
from lexdiff.models.static import encoder, vector_files
from lexdiff.models.static.vector_files import read_vector_file, write_vector_file
from lexdiff.models.static.vectors import Vectors

UNUSUAL_WORDS = ["the", "\x85", ".\xa0.\xa0.", "at name", '"', "nan", "null", "the", "1.5"]
MATRIX = np.random.default_rng(0).normal(size=(len(UNUSUAL_WORDS), 3)).astype(np.float32)
GLOVE_TEXT = "".join(
    f"{word} {' '.join(map(str, row))}\n" for word, row in zip(UNUSUAL_WORDS, MATRIX, strict=True)
).encode()


@pytest.mark.parametrize("variant", ["plain", "header", "windows", "zip"])
def test_glove_file_with_unusual_words_loads(variant, tmp_path):
    path = tmp_path / {"header": "v.gz", "zip": "v.zip"}.get(variant, "v.txt")
    if variant == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("v.txt", GLOVE_TEXT)
    else:
        contents = {
            "plain": GLOVE_TEXT,
            "header": gzip.compress(b"9 3\n" + GLOVE_TEXT),
            "windows": b"\xef\xbb\xbf" + GLOVE_TEXT.replace(b"\n", b" \r\n"),
        }
        path.write_bytes(contents[variant])
    read_vector_file(path).save(tmp_path / "model")
    vectors = Vectors.load(tmp_path / "model")
    assert vectors.words == UNUSUAL_WORDS
    assert vectors.index["the"] == 0
    np.testing.assert_array_equal(vectors.word_vectors, MATRIX)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.bin.gz"])
def test_files_round_trip_through_gensim(name, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_files, "CHUNK_BYTES", 20)
    words, binary = [f"wörd{n}" for n in range(len(MATRIX))], ".bin" in name
    write_vector_file(Vectors(words, -MATRIX, MATRIX), tmp_path / name, "context")
    gensim_vectors = KeyedVectors.load_word2vec_format(tmp_path / name, binary=binary)
    gensim_vectors.save_word2vec_format(str(tmp_path / name), binary=binary)
    reloaded = read_vector_file(tmp_path / name)
    assert reloaded.words == gensim_vectors.index_to_key == words
    np.testing.assert_array_equal(reloaded.word_vectors, MATRIX)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a 1 2\nb 1\n", "line 2: not a word and 2"),
        (b"a 1 2\n\nb 1.0 2.0 3.0\n", "line 3: not a word and 2"),
        (b"a 1 2\nb 1 nan\n", "line 2"),
        (b"3 2\na 1 2\n", "1 vectors, expected 3"),
        (b"", "line 1"),
        (b"1 2\na " + np.array([1, np.inf], "<f4").tobytes(), "vector of 'a' .* not finite"),
    ],
)
def test_malformed_file_error_locates_problem(data, message, tmp_path):
    (tmp_path / "v.txt").write_bytes(data)
    with pytest.raises(LexdiffError, match=message):
        read_vector_file(tmp_path / "v.txt")


def test_format_1_loads_and_newer_format_is_rejected(tmp_path):
    card = {"format": 1, "kind": "vectors", "tokenizer": "text", "context": False, "facts": {}}
    (tmp_path / "model.json").write_text(json.dumps(card))
    (tmp_path / "words.txt").write_text("river\nmoney\n")
    np.save(tmp_path / "word_vectors.npy", np.eye(2, dtype=np.float32))
    assert lexdiff.load(tmp_path).encode(["river [[bank]] money"]).tolist() == [[0.5, 0.5]]
    (tmp_path / "model.json").write_text(json.dumps(card | {"format": 2}))
    with pytest.raises(LexdiffError, match="Upgrade lexdiff"):
        lexdiff.load(tmp_path)


def test_vector_cache_key_includes_parser_code(tmp_path, monkeypatch):
    hashed_modules = []
    monkeypatch.setattr(encoder, "MIN_CACHED_BYTES", 0)
    monkeypatch.setattr(encoder, "hash_code", hashed_modules.append)
    (tmp_path / "v.txt").write_bytes(GLOVE_TEXT)
    encoder.open_vector_file(tmp_path / "v.txt", "cased")
    assert hashed_modules == [vector_files.__name__]
