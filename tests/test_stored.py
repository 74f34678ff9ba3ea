"""Backward compatibility: tiny models of every kind and format, with their original outputs.

Never regenerate these archives: add a new one for a new format.
"""

import json
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pytest

import lexdiff
from lexdiff.io.model_directories import FORMAT_VERSION

ARCHIVES = {
    "format-1": ["vectors", "context2vec", "skip-thoughts", "transformer", "tuned"],
    "format-1-adapted": ["adapted"],  # its attribute model has the current classifier
    "format-1-adapted-words": ["adapted"],  # its lemmas are in words.txt
}


@pytest.fixture
def expected(archive, tmp_path, monkeypatch):
    """The recorded inputs and outputs of `archive`, which is extracted into `tmp_path`."""
    monkeypatch.chdir(tmp_path)  # the adapter names its base by a relative path
    with tarfile.open(Path(__file__).parent / f"stored/{archive}.tar.xz") as tar:
        tar.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "answers.json").read_text())


def test_every_format_has_an_archive():
    assert {f"format-{number}" for number in range(1, FORMAT_VERSION + 1)} <= ARCHIVES.keys()


@pytest.mark.parametrize(
    ("archive", "kind"), [(name, kind) for name, kinds in ARCHIVES.items() for kind in kinds]
)
def test_stored_encoder_reproduces_its_vectors(expected, tmp_path, kind):
    encoded = (model := lexdiff.load(tmp_path / kind)).encode(expected[kind]["usages"])
    np.testing.assert_allclose(encoded, expected[kind]["vectors"], atol=1e-4)
    unpickled = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(unpickled.encode(expected[kind]["usages"]), encoded)


@pytest.mark.parametrize("archive", ["format-1", "format-1-adapted"])
def test_stored_attribute_model_reproduces_its_margin(expected, tmp_path):
    judgment = lexdiff.load(tmp_path / "attributes").judge(*expected["attributes"]["triple"])
    assert judgment["margin"] == pytest.approx(expected["attributes"]["margin"], abs=1e-3)
