"""Config merging, validation messages and the generated reference."""

import json
import runpy
from types import SimpleNamespace

import pytest

from lexdiff.config.loading import Config
from lexdiff.config.models import Word2VecRun
from lexdiff.config.validation import REFERENCES
from lexdiff.errors import LexdiffError
from lexdiff.pipeline import labels
from lexdiff.pipeline.project import Project
from lexdiff.pipeline.resources import CostModel
from projects import PRESETS, ROOT

YAML_BOMB = "note:\n- &n0 [leaf]\n" + "".join(
    f"- &n{n + 1} [{f'*n{n},' * 10}]\n" for n in range(10)
)


@pytest.fixture
def load_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def create_project(text="", *extra_files):
        (tmp_path / "config.yaml").write_text(text)
        return Project(Config([tmp_path / "config.yaml", *extra_files]), SimpleNamespace(rules=[]))

    return create_project


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "\nword2vec:\n  epoch: 3\n",
            "config.yaml, line 3: word2vec.epoch: unknown key. Did you mean epochs?",
        ),
        ("word2vec: {epochs: five}", r"line 1: word2vec.epochs: .*integer.*'five'"),
        pytest.param(YAML_BOMB, r"config.yaml, line \d+: with its aliases", id="bomb"),
        ("note: &a {b: *a}", "over 50 levels"),
        pytest.param(
            f"table1: {{dimensions: {[*range(1, 1001)]}}}", "table1: .* 6,000 cells", id="grid"
        ),
        ("encoders: {cbow-d5-w2: {kind: glove}}", "reserved for a built-in model"),
        ("tables: [table9]", "should be one of table1"),
        ("word2vec: {epochs: yes}", "should be a number"),
        ("encoders:\n  word2vec:\n    window: 0\n", "line 3: encoders.word2vec.window: "),
        ("table1: {windows: [2, 2]}", "lists a value twice"),
        ("seeds: [0]\nseeds: [1]", "line 2: seeds is also set on line 1"),
        ("seeds: [0\nridge: 1", "line 2: not YAML"),
        ("corpora: {a: {path: x, source: y}}", "source or path, not both"),
        (
            "table1:\n  datasets: [usim3]",
            "line 2: table1.datasets: usim3 is not among the datasets",
        ),
        (
            "datasets: {original: {source: usim2}}\ntable1: {datasets: [original]}",
            "reserved for the paper's dataset",
        ),
        ("encoders: {glove: {kind: glove}}\ntable2: {encoders: [glove]}", "name it glove-small"),
        (
            "attributes: {models: [glove-small]}",
            "glove-small has no context matrix, which cct needs",
        ),
    ],
)
def test_invalid_config_reports_its_line(load_project, text, message):
    with pytest.raises(LexdiffError, match=message):
        load_project(text)


@pytest.mark.parametrize(
    "pattern", [pattern for patterns in REFERENCES.values() for pattern in patterns.split()]
)
def test_undeclared_name_is_rejected(load_project, pattern):
    config = {
        "corpora": {"x": {"source": "text8"}},
        "datasets": {"x": {"source": "semcor"}},
        "encoders": {
            "x": {"kind": "glove"}
            if "corpus" in pattern
            else {"kind": "vectors", "source": "text8"}
        },
        "ready": {"x": {"adapter": {"name": "a", "train": ["x"]}, "scale": "x"}},
        "change": {"x": {"corpora": {"x": "x", "y": "x"}, "words": ["a"]}},
    }
    key_path = pattern.replace("*", "x")
    *parents, key = key_path.split(".")
    section = config
    for parent in parents:
        section = section.setdefault(parent, {})
    is_scalar = key in ("source", "corpus", "senses", "scale", "model", "x")
    section[key] = "absent" if is_scalar else {"absent": 2} if key == "weights" else ["absent"]
    with pytest.raises(LexdiffError, match=f"{key_path}: absent is not among"):
        load_project(json.dumps(config))


def test_new_origin_replaces_a_declaration_and_other_keys_merge(load_project):
    settings = load_project(
        "corpora: {tweets: {path: x}, wikipedia: {shards: 3}}\nword2vec: {sample: 1e-4}"
    ).settings
    assert settings.corpora["tweets"].source is None
    assert settings.corpora["wikipedia"].source == "enwiki-2015"
    assert (settings.word2vec.sample, settings.word2vec.epochs) == (0.0001, 5)


def test_substitutes_are_not_labelled_as_the_papers(load_project):
    project = load_project("datasets: {twitter: {path: p.csv, corpus: tweets}}")
    datasets = [labels.describe_dataset(project, name) for name in ("twitter", "usim2")]
    expected = [(False, None), (False, "original")]
    assert [(dataset.is_papers, dataset.counterpart) for dataset in datasets] == expected
    assert (
        labels.describe_encoder(project, "word2vec-matched", "twitter")["family"]
        == "word2vec-matched"
    )


def test_new_model_name_resets_the_revision(load_project):
    assert (
        load_project("encoders: {roberta-base: {name: other}}")
        .settings.encoders["roberta-base"]
        .revision
        is None
    )


def test_table2_reuses_the_grid_model(load_project):
    assert load_project().find_model("word2vec", 0, "usim2") == [
        "results/word2vec/wikipedia/skipgram-d300-w8/seed0"
    ]


def test_demo_preset_ignores_the_local_config(load_project):
    edits = (
        "seeds: [4]\nword2vec: {epochs: 1, alpha: 0.1}\nridge: {standardize: true}\nattributes: "
        "{matching: word}"
    )
    plain, edited = (load_project(text, PRESETS / "demo.yaml") for text in ("", edits))
    assert plain.settings == edited.settings


def test_resources_scale_with_the_corpus(load_project):
    run = Word2VecRun(dimensions=300, window=8)
    costs = CostModel(load_project("", PRESETS / "paper-public.yaml"))
    small, large = (
        costs.estimate_word2vec(corpus, run) for corpus in ("wikipedia", "wikipedia-2017")
    )
    assert large[0] > 3 * small[0]
    assert large[1] > 10 * small[1]


def test_generated_docs_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["render_files"]().items():
        assert path.read_text() == text, "run `make format`"
