"""A costly function's version stands for its code, so it must rise whenever its output changes.

`make versions` runs this file. It records the code's hashes, and the output of each new version.
"""

import json
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from lexdiff.config.data import Source
from lexdiff.config.models import GloveTraining, RecurrentTraining, Word2VecRun
from lexdiff.config.tuning import AdapterConfig
from lexdiff.io.code_hash import hash_code
from lexdiff.io.files import read_json, write_json
from lexdiff.pipeline.job import VERSIONS_FILE, StepContext
from lexdiff.pipeline.steps import data, models, tuning
from lexdiff.pipeline.store import list_output_files
from projects import declare_source
from sample_models import write_transformers
from samples import WORDS, generate_topic_text, write_pairs

GOLDEN = Path(__file__).with_name("golden.json")
TEXT = "Ünïcode, ﬁne CAFE\u0301s and 12 #tags @you.\n" + generate_topic_text(60)


def build_outputs(root):
    def run_step(step, *arguments):
        output, scratch = (Path(tempfile.mkdtemp(dir=root)) for _ in range(2))
        step(StepContext(output, scratch, 10), *arguments)
        return output

    def read_pairs(lemmas):
        return run_step(data.read_pairs, [write_pairs(root / "pairs.csv", lemmas)], {})

    (root / "mirror/text").mkdir(parents=True)
    (root / "mirror/text/a.txt").write_text(TEXT)
    source = Source(**declare_source(root / "mirror/text"))
    text = run_step(data.download_source, "text", source, str(root / "mirror"), None)
    corpus = run_step(data.prepare_corpus, [text], "text", {"tokenizer": "text"}, [])
    counts = run_step(models.count_cooccurrences, corpus, 2, 3)
    base = run_step(data.fetch_pretrained, [write_transformers(root) / "masked"], "", None, None)

    def train_models(engine):
        runs = (Word2VecRun(dimensions=8, engine=engine, model=m) for m in ("skipgram", "cbow"))
        return [run_step(models.train_word2vec, corpus, declared) for declared in runs]

    glove = GloveTraining(dimensions=8, window=3, min_count=2, epochs=2)
    small = RecurrentTraining(tokens=2000, embedding=8, hidden=8)
    train = [read_pairs(WORDS[:4])]
    adapter = AdapterConfig(name=str(base), train=["a"], pieces=1500, tuned_layers=1)
    return {
        "steps.models:train_on_part": [
            run_step(models.train_on_part, corpus, Word2VecRun(dimensions=8), 50)
        ],
        "steps.ready:train_adapter": [
            run_step(tuning.train_adapter, base, train, [], [], [], adapter, 0)
        ],
        "steps.data:download": [text],
        "steps.data:fetch_pretrained": [base],
        "steps.data:prepare_corpus": [corpus],
        "steps.models:train_word2vec": (word2vec_outputs := train_models("lexdiff")),
        "embeddings.lexdiff_engine:train_matrices": word2vec_outputs,
        "embeddings.gensim_engine:train_matrices": train_models("gensim"),
        "steps.models:count_cooccurrences": [counts],
        "steps.models:train_glove": [run_step(models.train_glove, corpus, counts, glove, 0)],
        "steps.models:train_context2vec": [run_step(models.train_context2vec, corpus, small, 0)],
        "steps.models:train_skip_thoughts": [
            run_step(models.train_skip_thoughts, corpus, small, 0)
        ],
    }


def summarize_outputs(directories):
    """A checksum of what is exact; for weights, sums that another CPU's rounding hardly moves."""
    for path in (
        path for directory in directories for path in list_output_files(directory).values()
    ):
        if path.suffix in (".npy", ".safetensors"):
            arrays = {"": np.load(path)} if path.suffix == ".npy" else load_file(path)
            values = np.concatenate([arrays[name].ravel() for name in sorted(arrays)])
            pattern = np.cos(np.arange(len(values)) ** 2.0)
            yield from (round(float(x), 5) for x in (np.linalg.norm(values), values @ pattern))
        elif path.suffix != ".json":
            yield zlib.crc32(path.read_bytes()) % 100_000


def test_each_version_is_recorded_with_todays_code():
    for function, declared in read_json(VERSIONS_FILE).items():
        assert declared["hash"] == hash_code(function), f"{function} changed: run `make versions`"


def test_each_version_gives_the_output_that_it_was_released_with(tmp_path):
    outputs, golden = build_outputs(tmp_path), read_json(GOLDEN)
    for function, declared in read_json(VERSIONS_FILE).items():
        expected = pytest.approx(golden[f"{declared['id']} {declared['version']}"], abs=0.005)
        assert [*summarize_outputs(outputs[declared["id"]])] == expected, (
            f"raise the version of {function}"
        )


if __name__ == "__main__":
    versions, golden = read_json(VERSIONS_FILE), read_json(GOLDEN)
    with tempfile.TemporaryDirectory() as scratch:
        outputs = build_outputs(Path(scratch))
        names = {
            f"{declared['id']} {declared['version']}": declared["id"]
            for declared in versions.values()
        }
        summaries = {
            key: golden.get(key) or [*summarize_outputs(outputs[name])]
            for key, name in names.items()
        }
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in summaries.items())
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    write_json(
        VERSIONS_FILE,
        {name: declared | {"hash": hash_code(name)} for name, declared in versions.items()},
    )
