"""The torch backend, tuning, and the tables beyond the papers, on tiny transformers."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from scipy.stats import spearmanr

import lexdiff
from lexdiff.config.models import TransformerEncoderConfig
from lexdiff.config.tuning import AdapterConfig
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.data.datasets.usages import Pairs, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.legacy import compute_legacy_evidence
from lexdiff.models.transformer.encoder import import_files
from lexdiff.models.transformer.huggingface import trim_relative_positions
from lexdiff.models.transformer.text_encoding import encode_with_onnx
from lexdiff.models.transformer.text_network import TextNetwork
from lexdiff.models.transformer.torch_backend import TorchBackend
from lexdiff.models.transformer.training import train_network
from lexdiff.tasks.similarity.splits import exclude_lemmas
from projects import declare_source
from samples import write_pairs, write_wordnet


def test_frozen_encoder_matches_plain_forward_pass(transformers_directory):
    directory = transformers_directory / "masked"
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    network = transformers.AutoModel.from_pretrained(directory)
    inputs = tokenizer("the river banks boat", return_tensors="pt")
    with torch.no_grad():
        states = network(**inputs, output_hidden_states=True).hidden_states
    expected = torch.stack(states[-4:])[:, 0, 3:5].mean((0, 1))
    texts = ["a much longer text with a [[bar]] in it", "the river [[banks]] boat"]
    np.testing.assert_allclose(lexdiff.load(directory).encode(texts)[1], expected, atol=1e-5)


@pytest.mark.parametrize(("before", "after"), [(0, 900), (900, 900), (900, 1)])
def test_long_text_is_cropped_around_target(transformers_directory, before, after):
    settings = TransformerEncoderConfig(kind="transformer", name="", context=8)
    backend = TorchBackend(transformers_directory / "masked", settings, "cpu")
    usage = Usage("river " * before + "banks" + " boat" * after, 6 * before, 6 * before + 5, "bank")
    (window,) = backend.windows.build_windows([usage])
    tokens = backend.tokenizer.convert_ids_to_tokens(window.ids)
    assert (len(tokens), tokens[0], tokens[-1]) == (10, "[CLS]", "[SEP]")
    assert tokens[window.target_start : window.target_end] == ["bank", "##s"]


def test_tuning_generalizes_to_unseen_lemmas(transformers_directory, tmp_path):
    rows = []
    for seed in range(8):
        path = write_pairs(tmp_path / "train.csv", ["bank", "bar", "pitch"], seed)
        rows += read_pairs([path]).list_rows()
    datasets = {"a": Pairs.from_rows(rows)}
    test = read_pairs([write_pairs(tmp_path / "test.csv", ["yield", "stock"], 99)])

    def compute_tuned_rho(subword_budget):
        settings = AdapterConfig(name="tiny", train=["a"], pieces=subword_budget, rate=5e-3)
        base_directory = transformers_directory / "masked"
        backend = train_network(base_directory, settings, datasets, 0, Checkpoint(), "cpu")
        return spearmanr(test.compute_cosines(backend.encode(test.usages)), test.ratings).statistic

    assert compute_tuned_rho(40_000) > compute_tuned_rho(0) + 0.1


def test_all_forms_of_held_out_lemma_are_excluded():
    targets = {"run": "run", "running": "running", "mask": "mask", "x": "Ran", "rung": "rung"}
    usages = [Usage(target, 0, len(target), lemma) for lemma, target in targets.items()]
    pairs = Pairs.from_rows([(usage, usage, 1) for usage in usages])
    assert exclude_lemmas(pairs, ["run", "masks"]).lemmas.tolist() == ["rung"]


def test_trimmed_deberta_keeps_states_before_and_after_reload(tmp_path):
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=20, hidden_size=16, num_hidden_layers=2, num_attention_heads=2,
        intermediate_size=16, relative_attention=True, position_buckets=32, share_att_key=True,
        pos_att_type=["p2c", "c2p"], norm_rel_ebd="layer_norm", position_biased_input=False,
        initializer_range=0.5,
    )  # fmt: skip
    network, ids = transformers.DebertaV2Model(config).eval(), torch.randint(20, (3, 12))
    expected = network(ids).last_hidden_state
    trim_relative_positions(network, 12)
    network.save_pretrained(tmp_path)
    for trimmed in (network, transformers.AutoModel.from_pretrained(tmp_path)):
        assert len(trimmed.encoder.rel_embeddings.weight) == 24
        torch.testing.assert_close(trimmed(ids).last_hidden_state, expected)


def test_entailment_evidence_matches_plain_forward_pass(transformers_directory, tmp_path):
    directory = shutil.copytree(transformers_directory / "entailment", tmp_path / "model")
    input_names = ["input_ids", "token_type_ids", "attention_mask"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory, model_input_names=input_names)
    tokenizer.save_pretrained(directory)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(directory)
    logits = network(**tokenizer("A boat.", "It has fish.", return_tensors="pt")).logits.detach()
    evidence = compute_legacy_evidence(
        "entailment", directory, None, [("boat", "fish"), ("river boat", "water")], "cpu"
    )
    np.testing.assert_allclose(evidence.iloc[0], logits.log_softmax(1)[0, :2], atol=1e-5)


@pytest.mark.slow
def test_exported_text_network_matches_torch(transformers_directory):
    directory, texts = transformers_directory / "deberta", ["boat", "river water " * 20, "a loan"]
    expected = TextNetwork(directory, "mean", 16, "cpu").encode(texts)
    np.testing.assert_allclose(encode_with_onnx(directory, "mean", 16, texts), expected, atol=1e-5)


@pytest.mark.slow
def test_frozen_encoder_runs_in_int8_only_if_supported(transformers_directory, tmp_path):
    settings = {"kind": "transformer", "name": "a/b", "int8": True}
    with pytest.raises(LexdiffError, match=r"`int8` needs one of .* got bert"):
        import_files([transformers_directory / "masked"], settings, tmp_path / "bert")
    import_files([transformers_directory / "xlm-roberta"], settings, tmp_path / "model")
    model, texts = lexdiff.load(tmp_path / "model", device="cpu"), ["river [[bank]]", "[[boat]]"]
    expected = lexdiff.load(transformers_directory / "xlm-roberta").encode(texts)
    assert type(model.encoder.backend).__name__ == "OnnxBackend"
    np.testing.assert_allclose(model.encode(texts), expected, atol=0.05)


@pytest.mark.extended
def test_workflow_builds_best_tables_and_relocatable_models(
    project, transformers_directory, tmp_path
):
    wordnet = write_wordnet(tmp_path / "mirror/wordnet", neighbour_count=8)
    pretrained = {
        name: {"name": str(transformers_directory / name), "revision": None}
        for name in ("masked", "question", "entailment")
    }
    shutil.copytree(
        transformers_directory / "masked", wordnet.parent / "tiny--masked", dirs_exist_ok=True
    )
    evidence = {
        "sentences": {"kind": "sentences", "model": pretrained["masked"]},
        "state": {"kind": "entailment-state", "model": pretrained["entailment"]},
    }
    project.set_config(
        tables=["usim_best", "usim_development", "attributes_best", "attributes_cases"],
        sources={"wordnet": declare_source(wordnet)},
        encoders__frozen={"kind": "transformer", "name": "tiny/masked"},
        usim_best={"datasets": ["own"], "development": ["own"], "encoders": ["word2vec", "frozen"]},
        attributes_best={
            "evidence": evidence,
            "use": ["wordnet", *evidence],
            "baseline": ["sentences"],
        },
    )
    project.run_snakemake(LEXDIFF_MIRROR=str(wordnet.parent))
    assert project.read_table("usim_best")[["method", "pairs"]].to_numpy().tolist() == [
        ["word2vec", 75],
        ["frozen", 75],
    ]
    rhos = project.read_table("usim_best")["rho"]
    assert project.read_table("usim_development")["rho"].equals(rhos)
    models_directory = (project / "results/models").rename(tmp_path / "moved")
    shutil.rmtree(project / "data")

    scores = project.read_table("attributes_best").set_index(["split", "method"])["f1"]
    assert scores["test", "lexdiff"] > 0.7
    assert (
        ",".join(project.read_table("attributes_cases")) == "split,method,case,accuracy,low,high,n"
    )
    expected = project.read_table("attributes_best/predictions").query("split == 'test'")
    predictions = lexdiff.load(models_directory / "attributes").judge_all(project / "test.csv")
    np.testing.assert_allclose(predictions["margin"], expected["margin"], atol=1e-3)
    assert predictions["gloss1"].str.contains("a thing near").any()
