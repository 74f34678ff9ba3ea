"""Golden scores of the shipped weights, through the commands, and their privacy.

`make models` runs this file, which fetches the Hugging Face encoders that the tests need.
"""

import io
import os
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from huggingface_hub import try_to_load_from_cache

import lexdiff
from lexdiff.api.marked_usages import to_usage
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.sources.hub import fetch_model
from lexdiff.io.model_directories import read_card
from lexdiff.models.transformer import text_encoding
from lexdiff.models.transformer.encoder import read_calibration
from lexdiff.paths import READY_ATTRIBUTES, READY_MODELS, expand_paths
from lexdiff.tasks.change.gold import read_graph_usages
from lexdiff.text.lemmas import list_english_forms
from projects import BIN, ROOT

ENCODERS = [
    *(read_card(directory)["settings"] for directory in READY_MODELS.values()),
    *(source["model"] for _, source in read_card(READY_ATTRIBUTES)["sources"] if source["model"]),
]
IS_CACHED = all(
    try_to_load_from_cache(model["name"], "model.safetensors", revision=model["revision"])
    for model in ENCODERS
)
MIRROR = os.environ.get("LEXDIFF_TEST_DATA")
INT8_TOLERANCE = 0.015  # another CPU rounds the 8-bit activations differently
GOLDEN_TEXTS = [
    "We fished from the [[bank]].",
    "The [[bank]] raised its rates.",
    "Reeds grow on the [[bank]] of the river.",
]
# Of the first text with the others, in float32
GOLDEN_COSINES = {
    "lexdiff": [0.6965, 0.5922],
    "lexdiff-large": [0.2148, 0.7162],
    "lexdiff-en": [0.3738, 0.7204],
}
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not IS_CACHED, reason="run `make models`")]
requires_data = pytest.mark.skipif(not MIRROR, reason="set LEXDIFF_TEST_DATA")


@pytest.fixture(autouse=True)
def shared_cache(isolated_cache, tmp_path_factory, monkeypatch):
    """One cache for all workers, so that the ready model is compiled once."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    monkeypatch.setenv("XDG_CACHE_HOME", str(root / "shipped-cache"))
    monkeypatch.setenv("LEXDIFF_MIRROR", MIRROR or os.devnull)


def run_command(*arguments):
    return pd.read_csv(io.BytesIO(subprocess.check_output([BIN / "lexdiff", *arguments])))


def test_compare_and_score_give_the_readmes_values(save):
    readme = (ROOT / "README.md").read_text()
    expected, pairs = re.findall(r"```csv\n(.*?)```", readme, re.DOTALL)[:2]
    compared = run_command("compare", "a river [[bank]]", "a [[bank]] loan")
    expected_similarity = pd.read_csv(io.StringIO(expected))["similarity"].item()
    assert compared["similarity"].item() == pytest.approx(expected_similarity, abs=INT8_TOLERANCE)
    scale = run_command("score", save("pairs.csv", pairs))["scale_1_to_4"]
    assert scale.tolist() == pytest.approx([2.7, 3.8], abs=0.25)


@pytest.mark.parametrize(
    ("lemma", "first", "second", "options"),
    [
        ("bank", "We saw the [[banks]].", "We saw the [[bank]].", {}),
        ("run", "[[Running]] a firm", "She [[ran]] home", {}),
        ("leave", "He [[left]] early", "She [[leaves]] soon", {}),
        ("sing", "They were [[singing]]", "Birds [[sing]]", {}),
        ("Haus", "Die [[Häuser]] dort", "des [[Hauses]] Dach", {"language": "de"}),
        ("saw", "a rusty [[saw]]", "my new [[saw]]", {"lemma": "saw"}),
    ],
)
def test_compare_equals_score(lemma, first, second, options):
    model = lexdiff.load()
    row = pd.DataFrame({"lemma": [lemma], "sentence1": [first], "sentence2": [second]})
    expected = model.score(row)["similarity"].item()
    assert model.compare(first, second, **options)["similarity"].item() == expected
    assert model.similarity(first, second, **options) == expected


@requires_data
def test_benchmark_command_gives_the_documented_rho():
    assert run_command("benchmark", "rawc")["value"][0] == pytest.approx(0.687, abs=0.005)


@pytest.mark.parametrize("name", ["lexdiff-large", "lexdiff-en"])
def test_large_model_gives_golden_cosines_in_float32(name):
    """It needs no compiling, which takes minutes."""
    backend = lexdiff.load(name, device="cpu").encoder.load_torch_backend()
    first, *others = backend.encode(list(map(to_usage, GOLDEN_TEXTS)))
    assert (others @ first).tolist() == pytest.approx(GOLDEN_COSINES[name], abs=0.002)


@pytest.mark.extended
@pytest.mark.parametrize("name", READY_MODELS)
def test_commands_run_with_each_model(name, save, tmp_path):
    first, *others = GOLDEN_TEXTS
    pairs = pd.DataFrame({"lemma": "bank", "sentence1": first, "sentence2": others})
    scored = run_command("score", save("a.csv", pairs.to_csv(index=False)), "--model", name)
    assert scored["similarity"].tolist() == pytest.approx(GOLDEN_COSINES[name], abs=0.03)
    compared = run_command("compare", first, others[0], "--model", name)
    assert compared["similarity"].item() == scored["similarity"][0]
    usages = pd.DataFrame(
        [("bank", group, f"{text} {n}") for group, text in enumerate(others) for n in range(6)],
        columns=["lemma", "group", "sentence"],
    )
    changed = run_command("change", save("u.csv", usages.to_csv(index=False)), "--model", name)
    assert changed["change"].item() > 0.1
    demo = pd.read_csv(ROOT / "data/demo/pairs.csv")
    options = "--pieces", "0", "--model", name, "-o", tmp_path / "a"
    (row,) = run_command("tune", ROOT / "data/demo/pairs.csv", *options).itertuples()
    assert (row.kept, row.before > 0.7) == ("untuned", True)
    assert lexdiff.load(tmp_path / "a").score(demo[:3]).equals(lexdiff.load(name).score(demo[:3]))


def test_used_model_pickles_without_its_network():
    expected = (model := lexdiff.load()).similarity(*GOLDEN_TEXTS[:2])
    assert len(data := pickle.dumps(model)) < 1e6
    assert pickle.loads(data).similarity(*GOLDEN_TEXTS[:2]) == expected


@requires_data
def test_shipped_models_were_tuned_on_no_form_of_a_held_out_lemma():
    def read_lemmas(source, **options):
        pairs = read_pairs(expand_paths([f"{MIRROR}/{source}"]), **options)
        return {usage.lemma for usage in pairs.usages}

    english = read_lemmas("usim2") | read_lemmas("rawc")
    english |= read_lemmas("tempowic", parts=["train", "validation"])
    english |= read_lemmas("dwug_en", split="dev") | read_lemmas("dwug_en", split="test")
    english = {form for lemma in english for form in list_english_forms(lemma)}
    others = read_lemmas("wic", parts=["dev", "test"])
    others |= read_lemmas("comedi", parts=["dev", "test_hidden1"])
    for source in ("dwug_de", "nordiachange"):
        others |= {usage.lemma for usage in read_graph_usages(Path(MIRROR, source))}
    for name, directory in READY_MODELS.items():
        lemmas = read_calibration(directory, read_card(directory)).lemmas
        assert len(lemmas) > 5000
        assert not lemmas & (english if name == "lexdiff" else english | others)


@requires_data
@pytest.mark.parametrize("max_onnx_texts", [0, pytest.param(64, marks=pytest.mark.extended)])
def test_attribute_model_gives_the_golden_margins(max_onnx_texts, monkeypatch):
    """The export for ONNX Runtime takes minutes."""
    monkeypatch.setattr(text_encoding, "MAX_ONNX_TEXTS", max_onnx_texts)
    judged = lexdiff.load().judge_all([("apple", "banana", "red"), ("banana", "apple", "red")])
    assert judged["prediction"].tolist() == [1, 0]
    assert judged["margin"].tolist() == pytest.approx([0.794, -1.054], abs=0.01)


WRITING_CALL = re.compile(
    r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(mkdir|rename|unlink|rmdir|link|symlink|creat)"
)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("model", ["lexdiff", "someone/tiny"])
def test_cached_commands_open_no_connection_and_write_nowhere_else(
    save, tmp_path, transformers_directory, model
):
    """The second model is in the Hugging Face cache, and is named without a revision."""
    rows = "".join(f"bank,{index % 2},river bank {index}\n" for index in range(12))
    save("usages.csv", "lemma,group,sentence\n" + rows)
    environment = {k: v for k, v in os.environ.items() if not re.search("TELEMETRY|OFFLINE", k)}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONDONTWRITEBYTECODE": "1"}
    if model != "lexdiff":
        environment["HF_HOME"] = str(tmp_path / "hf")
        repository = Path(save("hf/hub/models--someone--tiny/refs/main", "a" * 40)).parents[1]
        shutil.copytree(transformers_directory / "masked", repository / "snapshots" / ("a" * 40))
    allowed = (f"{environment['XDG_CACHE_HOME']}/lexdiff", str(tmp_path / "out"), "/dev/")
    lexdiff.load().encode(["[[compiled]]"])
    for command in (
        ["compare", "river [[bank]]", "[[bank]] loan"],
        ["change", "usages.csv", "-o", tmp_path / "out/a.csv", "--report", tmp_path / "out/a.html"],
    ):
        strace = ["strace", "-fy", "--seccomp-bpf", "-o", "trace", "-e", "%network,%file"]
        subprocess.run(
            [*strace, BIN / "lexdiff", *command, "--model", model], env=environment, check=True
        )
        calls = Path("trace").read_text().splitlines()
        assert not [call for call in calls if re.search(r" (connect|sendto|sendm+sg)\(", call)]
        writes = [call for call in calls if WRITING_CALL.search(call) and "= -1" not in call]
        assert not [call for call in writes if not any(path in call for path in allowed)]
    assert any("a.html" in call for call in writes)


if __name__ == "__main__":
    for encoder in ENCODERS:
        print(fetch_model(encoder["name"], encoder["revision"]))
