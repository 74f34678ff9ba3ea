"""Each Hugging Face architecture yields its target's states, NaN, or an error with the cause."""

import math
import shutil

import numpy as np
import pytest
import tokenizers
import torch
import transformers

import lexdiff

SUBWORDS = ["[PAD]", "[UNK]", "▁", "bank", "▁river", "▁boat"]
FAMILY_OPTIONS = {
    "Bert": {
        "hidden_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    },
    "XLNet": {"d_model": 8, "n_layer": 2, "n_head": 2, "d_inner": 8},
    "T5": {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 2, "num_heads": 2},
    "GPT2": {"n_embd": 8, "n_layer": 2, "n_head": 2},
}


def save_network(directory, family):
    """Write a tiny random model of `family` to `directory`, and return its network."""
    unigram = tokenizers.models.Unigram([(subword, -1) for subword in SUBWORDS], 1)
    tokenizer = tokenizers.Tokenizer(unigram)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]"
    ).save_pretrained(directory)
    torch.manual_seed(0)
    config_class = getattr(transformers, f"{family}Config")
    model_class = getattr(transformers, "T5EncoderModel" if family == "T5" else f"{family}Model")
    network = model_class(
        config_class(vocab_size=6, initializer_range=0.3, **FAMILY_OPTIONS[family])
    )
    network.eval().save_pretrained(directory)
    return network


@pytest.mark.parametrize("family", FAMILY_OPTIONS)
def test_target_excludes_word_boundary_subword(tmp_path, family):
    network = save_network(tmp_path, family)
    states = network(torch.tensor([[4, 2, 3, 5]]), output_hidden_states=True).hidden_states
    target_states = torch.stack(states)[:, 0, 2].detach().numpy()
    for layers, expected in ((None, target_states[1:].mean(0)), ([-2], target_states[1])):
        model = lexdiff.load(tmp_path, layers=layers, device="cpu")
        np.testing.assert_allclose(model.encode(["river [[bank]] boat"])[0], expected, atol=1e-4)


def test_causal_model_returns_nan_for_first_word(tmp_path, capsys):
    save_network(tmp_path, "GPT2")
    assert math.isnan(lexdiff.load(tmp_path).similarity("[[bank]] river", "[[bank]] boat"))
    assert "causal" in capsys.readouterr().err


def test_unknown_target_is_nan_but_adjacent_emoji_is_separated(transformers_directory):
    model = lexdiff.load(transformers_directory / "masked")
    assert math.isnan(model.similarity("the [[zither]]", "the [[bank]]"))
    assert model.similarity("the [[bank]]🌊", "the [[bank]] 🌊") == pytest.approx(1)


@pytest.mark.parametrize(
    ("omitted", "options", "message"),
    [
        ("tokenizer*", {}, "tokeniser's files"),
        ("*.safetensors", {}, "convert it"),
        ("-", {"device": "gpu"}, "no device 'gpu'"),
    ],
)
def test_invalid_model_is_rejected(transformers_directory, tmp_path, omitted, options, message):
    ignore = shutil.ignore_patterns(omitted)
    shutil.copytree(transformers_directory / "masked", tmp_path / "model", ignore=ignore)
    with pytest.raises(lexdiff.LexdiffError, match=message):
        lexdiff.load(tmp_path / "model", **options)
