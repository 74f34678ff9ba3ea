"""Tiny models of our own, in the published layouts and with their traps."""

import pickle
from pathlib import Path

import numpy as np

from samples import LEMMAS, WORDS


def make_weights(k, shape):
    return (
        (0.5 * np.sin(k + 0.1 * np.arange(np.prod(shape)) ** 2)).reshape(shape).astype(np.float32)
    )


def write_context2vec(directory, words=(b"river", b"\xa0\x85", b"money"), deep=True):
    size, unit, hidden = 3 + len(words), 2, 4
    shapes = {"l2r_embed/W": (size, unit), "r2l_embed/W": (size, unit)}
    for side in ("l2r", "r2l"):
        shapes |= {
            f"{side}_1/upward/W": (16, unit),
            f"{side}_1/upward/b": (16,),
            f"{side}_1/lateral/W": (16, hidden),
        }
    if deep:
        shapes |= {"l3/W": (8, 8), "l3/b": (8,), "l4/W": (4, 8), "l4/b": (4,)}
    else:
        shapes |= {"lp_l2r/W": (2, 4), "lp_l2r/b": (2,), "lp_r2l/W": (2, 4), "lp_r2l/b": (2,)}
    shapes |= {"loss_func/W": (size, hidden), "an/extra": (1,)}
    (package := directory / "package").mkdir(parents=True)
    with (package / "c.model").open("wb") as stream:
        np.savez_compressed(
            stream,
            **{key: make_weights(k, shape) for k, (key, shape) in enumerate(shapes.items(), 1)},
        )
    rows = [word + b" 0.000000" * hidden + b"\n" for word in (b"<UNK>", b"<BOS>", b"<EOS>", *words)]
    (package / "c.words.targets").write_bytes(b"%d %d\n" % (size, hidden) + b"".join(rows))
    settings = "# a command\nmodel_file\tc.model\nwords_file\tc.words.targets\nunit\t2\n"
    settings += f"deep\t{'yes' if deep else 'no'}\n"
    (package / "c.model.params").write_text(settings)
    return directory


def write_pickled_table(path, payload):
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(
            stream, {"descr": "|O", "fortran_order": False, "shape": (1,)}
        )
        stream.write(pickle.dumps(payload, 3).replace(b"numpy._core", b"numpy.core"))


def write_skip_thoughts(directory):
    directory.mkdir(parents=True)
    (directory / "dictionary.txt").write_text("river\nThe\n\x85\nriver \nUNK\n<eos>\nmoney\n")
    inputs = make_weights(7, (4, 2))
    rows = np.empty(7, object)
    rows[:] = [
        np.ones((1, 2), np.float32),
        inputs[0],
        np.ones(2, np.float32),
        inputs[1:2],
        inputs[2],
        np.ones(2, np.float32),
        inputs[3],
    ]
    shapes = {"W": (2, 6), "b": (6,), "U": (3, 6), "Wx": (2, 3), "bx": (3,), "Ux": (3, 3)}
    arrays = {name: make_weights(k, shape) for k, (name, shape) in enumerate(shapes.items(), 1)}
    np.savez(
        directory / "uni_skip.npz",
        Wemb=np.zeros(1),
        **{f"encoder_{n}": a for n, a in arrays.items()},
    )
    np.savez(
        directory / "bi_skip.npz",
        **{f"encoder{r}_{n}": a for n, a in arrays.items() for r in ("", "_r")},
    )
    for name in ("utable.npy", "btable.npy"):
        write_pickled_table(directory / name, rows)
    return directory


def write_transformers(directory: Path):
    """Untrained models of a few thousand weights, in Hugging Face's layout."""
    import tokenizers
    import torch
    import transformers

    vocabulary = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "##s",
        "the",
        "yes",
        "no",
        *WORDS,
        *LEMMAS,
    ]
    word_piece = tokenizers.BertWordPieceTokenizer({word: n for n, word in enumerate(vocabulary)})
    special = {
        f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")
    }
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(word_piece.to_str()), **special
    )
    labels = dict(enumerate(("contradiction", "entailment", "neutral")))
    bert = transformers.BertConfig(
        vocab_size=len(vocabulary), hidden_size=16, num_hidden_layers=4, num_attention_heads=2,
        intermediate_size=32, max_position_embeddings=64, id2label=labels, initializer_range=0.2,
    )  # fmt: skip
    deberta = transformers.DebertaV2Config(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        relative_attention=True,
        position_buckets=256,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        initializer_range=0.2,
    )
    xlm_roberta = transformers.XLMRobertaConfig(
        vocab_size=len(vocabulary), hidden_size=32, num_hidden_layers=2, num_attention_heads=2,
        intermediate_size=32, initializer_range=0.2, pad_token_id=0, bos_token_id=2, eos_token_id=3,
    )  # fmt: skip
    t5 = transformers.T5Config(
        vocab_size=len(vocabulary),
        d_model=16,
        d_kv=8,
        d_ff=16,
        num_layers=1,
        num_heads=2,
        decoder_start_token_id=0,
    )
    torch.manual_seed(0)
    models = {
        "masked": transformers.BertForMaskedLM(bert),
        "entailment": transformers.BertForSequenceClassification(bert),
        "question": transformers.T5ForConditionalGeneration(t5),
        "deberta": transformers.DebertaV2Model(deberta),
        "xlm-roberta": transformers.XLMRobertaModel(xlm_roberta),
    }
    for name, model in models.items():
        model.save_pretrained(directory / name)
        tokenizer.save_pretrained(directory / name)
    return directory
