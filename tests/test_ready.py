"""Adapters, their int8 export, `tune` and `benchmark`, on tiny encoders."""

import random
import shutil
from itertools import product

import krippendorff
import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import lexdiff
from lexdiff.api.marked_usages import to_usage
from lexdiff.config.loading import Config
from lexdiff.data.datasets.targets import find_marked_span
from lexdiff.errors import LexdiffError
from lexdiff.io.cache import get_cache_directory
from lexdiff.io.model_directories import read_card, write_card
from lexdiff.models.optimization import TrainingState
from lexdiff.models.transformer.windows import substitute_lemma
from lexdiff.paths import READY_ATTRIBUTES, READY_MODELS
from lexdiff.stats.arrays import compute_cosines
from lexdiff.tasks.benchmarks import run_benchmark
from lexdiff.tasks.similarity import agreement
from projects import declare_source
from samples import WORDS, generate_pair_rows, make_learnable_pairs, write_dwug, write_pairs

COLUMNS = ["lemma", "pos", "sentence1", "sentence2", "rating"]
PAIRS = make_learnable_pairs()
TUNE_OPTIONS = {"pieces": 30_000, "rate": 0.01, "threads": 1}


@given(st.integers(0, 999))
def test_alpha_accuracy_and_f1_match_reference_implementations(seed):
    rng = np.random.default_rng(seed)
    cosines, labels, thresholds = rng.random(60), rng.permutation(60) % 4, np.sort(rng.random(3))
    predicted = np.digitize(cosines, thresholds)
    alpha = krippendorff.alpha([labels, predicted], level_of_measurement="ordinal")
    for metric, expected in (
        (agreement.compute_ordinal_alpha, alpha),
        (agreement.compute_accuracy, metrics.accuracy_score(labels, predicted)),
        (agreement.compute_macro_f1, metrics.f1_score(labels, predicted, average="macro")),
    ):
        actual = agreement.estimate_agreement(
            cosines, labels, np.arange(60) % 6, thresholds, metric
        )
        assert actual.value == pytest.approx(expected)


@pytest.mark.parametrize("name", READY_MODELS)
def test_shipped_model_matches_its_recipe(name):
    recipe, card = Config().settings.ready[name], read_card(READY_MODELS[name])
    assert card["settings"] == recipe.adapter.model_dump() | recipe.inference_options
    assert card["scale"]["ratings"][-1] == 4
    assert 0 < card["sense_threshold"] < 1
    assert "lemmas" not in card


@pytest.mark.parametrize("dataset", ["dwug-train", "wic-train", "comedi-dev", "comedi-test"])
def test_recipe_rejects_test_sets_and_non_commercial_data(tmp_path, dataset):
    (tmp_path / "c.yaml").write_text(f"ready: {{lexdiff-en: {{adapter: {{train: [{dataset}]}}}}}}")
    with pytest.raises(LexdiffError, match=f"{dataset} is a test set, or is not openly"):
        Config([tmp_path / "c.yaml"])


@pytest.mark.parametrize(
    "section",
    ["usim_best: {members: {a: {name: b}}}", "ready: {adapter: {pieces: 9}}", "ready: {scale: a}"],
)
def test_removed_key_points_to_upgrade_step(tmp_path, section):
    (tmp_path / "c.yaml").write_text(section)
    with pytest.raises(LexdiffError, match=r"^[^\n]*line 1: [\w.]+: this is no longer[^\n]*$"):
        Config([tmp_path / "c.yaml"])


def test_shipped_attribute_model_matches_its_recipe():
    settings = Config().settings
    recipe = settings.attributes_best
    expected_sources = [[name, recipe.evidence[name].model_dump()] for name in recipe.use]
    assert read_card(READY_ATTRIBUTES)["sources"] == expected_sources


def test_tuning_improves_rho_resumes_and_continues_from_adapter(
    transformers_directory, tmp_path, monkeypatch
):
    model = lexdiff.load(transformers_directory / "masked")
    (row,) = model.tune(PAIRS, tmp_path / "a", **TUNE_OPTIONS).itertuples()
    assert row.kept == "tuned"
    assert row.after > row.before + 0.1
    tuned = lexdiff.load(tmp_path / "a")
    held_out = PAIRS[~PAIRS["lemma"].isin(tuned.encoder.calibration.lemmas)]
    assert len(held_out) == row.pairs
    assert tuned.evaluate(held_out)["rho"][0] == pytest.approx(row.after)
    assert tuned.compare("river [[bank]]", "river [[bank]]")["scale_1_to_4"].item() > 3.99
    # Isotonic regression is least squares, so its predictions have the ratings' mean.
    scale = tuned.score(held_out)["scale_1_to_4"]
    assert scale.mean() == pytest.approx(held_out["rating"].mean(), abs=0.05)
    assert sum(path.stat().st_size for path in (tmp_path / "a").iterdir()) < 50_000

    def save_and_interrupt(self, step):
        self.checkpoint.save(step, self._collect_arrays())
        if step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(TrainingState, "save_if_due", save_and_interrupt)
        model.tune(PAIRS, tmp_path / "b", **TUNE_OPTIONS)
    assert list(tmp_path.glob(".b.partial/*.npz"))
    assert model.tune(PAIRS, tmp_path / "b", **TUNE_OPTIONS)["after"].item() == row.after

    diverged = tuned.tune(PAIRS, tmp_path / "c", **TUNE_OPTIONS | {"rate": 5, "pieces": 3000})
    assert diverged["kept"].item() == "untuned"
    assert lexdiff.load(tmp_path / "c").score(PAIRS).equals(tuned.score(PAIRS))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (PAIRS[:15], "too few lemmas"),
        (PAIRS.assign(rating=2), "every pair has"),
        (PAIRS[COLUMNS[:4]], "no column rating"),
    ],
)
def test_tune_validates_input_before_writing(transformers_directory, tmp_path, pairs, message):
    with pytest.raises(LexdiffError, match=message):
        lexdiff.load(transformers_directory / "masked").tune(pairs, tmp_path / "a")
    assert not (tmp_path / "a").exists()


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["deberta", "xlm-roberta"])
def test_onnx_backend_matches_torch_and_is_batch_invariant(
    transformers_directory, tmp_path, architecture
):
    base = shutil.copytree(transformers_directory / architecture, tmp_path / "base")
    lexdiff.load(base).tune(PAIRS, tmp_path / "a", **TUNE_OPTIONS)
    model = lexdiff.load(tmp_path / "a", device="cpu")
    texts = [*PAIRS["sentence1"][::20], "[[bank]]", "a [[river bank]]", "river " * 99 + "[[bank]]"]
    vectors = model.encode(texts)
    assert type(model.encoder.backend).__name__ == "OnnxBackend"
    assert (vectors == np.vstack([model.encode([text]) for text in texts])).all()
    float32_vectors = model.encoder.load_torch_backend().encode(list(map(to_usage, texts)))
    assert compute_cosines(vectors, float32_vectors).min() > 0.999
    # Six products in a layer depend on the usage. The two on positions are constant-folded.
    (graph,) = get_cache_directory().rglob("network.onnx")
    operators = [node.op_type for node in onnx.load(graph).graph.node]
    assert operators.count("MatMulIntegerToFloat") == 6 * max(model.encoder.settings.layers)
    card = read_card(tmp_path / "a")
    del card["int8"]  # as an earlier release wrote it
    write_card(tmp_path / "a", **card)
    assert lexdiff.load(tmp_path / "a").encoder.is_int8 == (architecture == "deberta")


@pytest.mark.parametrize(
    ("text", "lemma", "expected"),
    [
        ("two [[banks]].", "bank", "two [[bank]]."),
        ("[[Went]] home", "go", "[[Go]] home"),
        ("alle [[Häuser]] hier", "haus", "alle [[Haus]] hier"),
        ("he [[took off]]", "take_off", "he [[take off]]"),
        ("two [[CDs]]", "cd", "two [[CD]]"),
        ("a [[bank ]]loan", "bank", "a [[bank ]]loan"),
        ("[[looked]] it up", "look up", "[[looked]] it up"),
        ("a [[bank]]", "Bank_n", "a [[bank]]"),
        ("at [[NASA]]", "nasa", "at [[NASA]]"),
        ("two [[banks]]", "bank2", "two [[banks]]"),
        ("two [[banks]]", "money", "two [[banks]]"),
        ("two [[banks]]", "", "two [[banks]]"),
    ],
)
def test_substitute_lemma_replaces_only_inflected_forms(text, lemma, expected):
    assert substitute_lemma(lexdiff.Usage(*find_marked_span(text), lemma)).marked == expected


def test_as_lemma_gives_inflected_forms_equal_vectors(transformers_directory, tmp_path):
    lexdiff.load(transformers_directory / "masked").tune(PAIRS, tmp_path / "a", **TUNE_OPTIONS)
    usages = [
        lexdiff.Usage(f"river {word}", 6, 6 + len(word), "bank") for word in ("bank", "banks")
    ]
    assert not np.allclose(*lexdiff.load(tmp_path / "a").encode(usages), atol=0.01)
    card = read_card(tmp_path / "a")
    card["settings"]["as_lemma"] = True
    write_card(tmp_path / "a", **card)
    np.testing.assert_allclose(*lexdiff.load(tmp_path / "a").encode(usages), atol=1e-6)


def test_benchmark_fits_thresholds_on_dev_and_averages_languages(save, tmp_path):
    def write_split(language, seed, split, is_reversed):
        rng, words = random.Random(seed), ["river", "water", "loan", "money"]
        uses = "identifier\tlemma\tcontext\tindices_target_token\n"
        labels = "identifier1\tidentifier2\tmedian_cleaned\n"
        for lemma, (index, word) in product(range(6), enumerate(words)):
            uses += f"{lemma}{word}\tl{lemma}\t{word} l{lemma}\t{len(word) + 1}:{len(word) + 3}\n"
            label = 4 - index if rng.random() > 0.2 * seed else 1
            labels += f"{lemma}river\t{lemma}{word}\t{1 + index if is_reversed else label}\n"
        save(f"c/{split}/{language}/uses.tsv", uses)
        save(f"c/{split}/{language}/labels.tsv", labels)

    def compute_alphas(reverse_dev):
        for language, seed in (("german", 0), ("english", 1)):
            write_split(language, seed, "dev", reverse_dev)
            write_split(language, seed, "test_hidden1", False)
        frame = run_benchmark("comedi", [tmp_path / "c"], lexdiff.load("v.vec").encoder, "mine")
        assert ",".join(frame) == "benchmark,metric,method,value,low,high,n"
        assert frame["method"].str.startswith("published: XL-DURel (").sum() == 3
        return frame[frame["method"] == "mine"].set_index("benchmark")["value"]

    alphas = compute_alphas(reverse_dev=False)
    assert alphas["comedi/german"] == 1 > alphas["comedi/english"]
    assert alphas["comedi"] == pytest.approx(alphas.iloc[1:].mean())
    assert compute_alphas(reverse_dev=True)["comedi/german"] < 1


@pytest.mark.extended
def test_workflow_builds_adapter_and_benchmarks(project, transformers_directory, tmp_path):
    write_pairs(project / "others.csv", ["bank", *WORDS[:6]])
    write_dwug(project / "dwug")
    write_dwug(tmp_path / "mirror/graphs", WORDS[5:6])
    pairs = pd.DataFrame(generate_pair_rows(), columns=COLUMNS)
    rows = pairs.assign(
        word=pairs["lemma"], string=pairs["lemma"], mean_relatedness=pairs["rating"]
    )
    (tmp_path / "mirror/rawc").mkdir(parents=True)
    rows.replace(r"\[\[|\]\]", "", regex=True).to_csv(tmp_path / "mirror/rawc/raw-c.csv")
    adapter = {
        "name": str(transformers_directory / "masked"),
        "layers": [3, 4],
        "train": ["others"],
        "pieces": 2000,
    }
    project.set_config(
        sources={name: declare_source(tmp_path / "mirror" / name) for name in ("rawc", "graphs")},
        datasets__others={"path": "others.csv"},
        datasets__dwug={"path": "dwug"},
        ready__mine={
            "adapter": adapter,
            "without_lemmas_of": ["own"],
            "without_graph_lemmas_of": ["graphs"],
            "scale": "dwug",
        },
        encoders__mine={"kind": "model", "path": "results/models/mine"},
        benchmarks={"models": ["mine", "word2vec"], "names": ["rawc"]},
    )
    project.run_snakemake("results/benchmarks.csv", LEXDIFF_MIRROR=str(tmp_path / "mirror"))
    model = lexdiff.load(project / "results/models/mine")
    assert model.encoder.calibration.lemmas == set(WORDS[:5])
    table = project.read_table("benchmarks").set_index("method")
    assert len(table) == 4
    assert table["value"]["mine"] == pytest.approx(model.evaluate(pairs)["rho"][0])
