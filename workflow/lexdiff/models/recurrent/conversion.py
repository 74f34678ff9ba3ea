"""Importing the published checkpoints: context2vec from Chainer, and skip-thoughts from Theano."""

import pickle
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lexdiff.errors import LexdiffError
from lexdiff.io.files import enumerate_lines, read_text
from lexdiff.models.recurrent import context2vec, skip_thoughts
from lexdiff.models.recurrent.context2vec import Context2Vec
from lexdiff.models.recurrent.skip_thoughts import SkipThoughts
from lexdiff.models.recurrent.word_model import WordModel, build_network
from lexdiff.paths import expand_paths

# Chainer interleaves the gates of each unit as candidate, input, forget, output.
# torch expects one block per gate, in the order input, forget, candidate, output.
TORCH_GATE_ORDER = [1, 2, 0, 3]
CHAINER_LSTM_KEYS = {"weight_ih": "upward/W", "weight_hh": "lateral/W", "bias_ih": "upward/b"}

type Tensors = dict[str, torch.Tensor]
type TensorReader = Callable[[str], torch.Tensor]


def _find_file(files: Sequence[Path], pattern: str) -> Path:
    if len(matches := [path for path in files if path.match(pattern)]) != 1:
        raise LexdiffError(
            f"{files[0].parent}: expected one file matching {pattern}, found {len(matches)}. "
            "Pass the directory that contains all files of the checkpoint."
        )
    return matches[0]


@contextmanager
def _open_npz(path: Path) -> Iterator[TensorReader]:
    """Yield a function that reads a named array of the archive `path` as a float32 tensor."""

    def read_tensor(key: str) -> torch.Tensor:
        if key not in arrays:
            raise LexdiffError(f"{path}: the array {key} is missing")
        return torch.from_numpy(arrays[key]).float()

    try:
        with path.open("rb") as stream, np.load(stream) as arrays:
            yield read_tensor
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise LexdiffError(f"{path}: not a valid NPZ archive for this model ({error})") from None


def _reorder_gates(interleaved: torch.Tensor) -> torch.Tensor:
    by_gate = torch.unflatten(interleaved, 0, (-1, 4)).transpose(0, 1)
    return by_gate[TORCH_GATE_ORDER].flatten(0, 1)


def _convert_chainer_weights(read: TensorReader, is_deep: bool) -> Tensors:
    weights = {"targets.weight": read("loss_func/W")}
    for side, prefix in (("left", "l2r"), ("right", "r2l")):
        weights[f"{side}.embed.weight"] = read(f"{prefix}_embed/W")
        for name, key in CHAINER_LSTM_KEYS.items():
            weights[f"{side}.lstm.{name}_l0"] = _reorder_gates(read(f"{prefix}_1/{key}"))
        weights[f"{side}.lstm.bias_hh_l0"] = torch.zeros_like(weights[f"{side}.lstm.bias_ih_l0"])
    if is_deep:
        for layer, prefix in (("join.0", "l3"), ("join.2", "l4")):
            weights[f"{layer}.weight"] = read(f"{prefix}/W")
            weights[f"{layer}.bias"] = read(f"{prefix}/b")
    else:
        weights["join.0.weight"] = torch.block_diag(read("lp_l2r/W"), read("lp_r2l/W"))  # type: ignore[no-untyped-call]
        weights["join.0.bias"] = torch.cat([read("lp_l2r/b"), read("lp_r2l/b")])
    return weights


def read_context2vec(files: Sequence[Path]) -> WordModel[Context2Vec]:
    """Return the model in `files`: a `*.params` file, and the weights and words that it names."""
    path = _find_file(files, "*.params")
    lines = (line for _, line in enumerate_lines(read_text(path)) if not line.startswith("#"))
    params = {fields[0]: fields[-1].strip() for fields in (line.split(None, 1) for line in lines)}
    if missing := {"model_file", "words_file", "deep"} - params.keys():
        raise LexdiffError(f"{path}: missing required settings: {', '.join(sorted(missing))}")
    if params.get("model_type", "lstm_context") != "lstm_context":
        raise LexdiffError(f"{path}: `model_type` must be lstm_context, got {params['model_type']}")
    words_path = _find_file(files, params["words_file"])
    with words_path.open("rb") as stream:
        # Python 2 wrote raw bytes. A word's id is its line index, so no line may be dropped.
        raw_words = [line.split(b" ", 1)[0].rstrip(b"\n") for line in stream][1:]
    words = [word.decode(errors="backslashreplace") for word in raw_words]
    if tuple(words[:3]) != context2vec.SPECIALS:
        raise LexdiffError(f"{words_path}, line 2: expected <UNK>, <BOS>, <EOS>, got {words[:3]}")
    is_deep = params["deep"] == "yes"
    with _open_npz(_find_file(files, params["model_file"])) as read:
        weights = _convert_chainer_weights(read, is_deep)
    embedding, hidden = weights["left.embed.weight"].shape[-1], weights["targets.weight"].shape[-1]
    sizes = {"words": len(words), "embedding": embedding, "hidden": hidden, "deep": is_deep}
    network = build_network(Context2Vec, sizes, weights, path)
    description = f"{params['model_file']} ({len(words):,} words, D={hidden})"
    return WordModel(network, sizes, words, "treebank-lower", {"description": description})


class _ArrayUnpickler(pickle.Unpickler):
    """Allows only the globals that NumPy arrays need, because a pickle can run arbitrary code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module.replace("._core", ".core"), name) == ("numpy.core.multiarray", "_reconstruct"):
            return np.empty(0).__reduce__()[0]
        if (module, name) in (("numpy", "ndarray"), ("numpy", "dtype")):
            return getattr(np, name)
        raise pickle.UnpicklingError(f"it references {module}.{name}, which is not allowed")


def _read_embedding_table(path: Path) -> torch.Tensor:
    """Read an NPY matrix, or rows of shape (1, d) or (d,) in an object array from Python 2."""
    try:
        with path.open("rb") as stream:
            np.lib.format.read_magic(stream)
            if not np.lib.format.read_array_header_1_0(stream)[2].hasobject:
                return torch.from_numpy(np.load(path)).float()
            rows = _ArrayUnpickler(stream, encoding="latin1").load()
        return torch.from_numpy(np.stack([row.ravel() for row in rows])).float()
    except (pickle.UnpicklingError, ValueError, EOFError, AttributeError) as error:
        raise LexdiffError(f"{path}: not a table of word vectors ({error})") from None


def _convert_theano_gru(read: TensorReader, theano_name: str, torch_name: str) -> Tensors:
    # W, U and b hold the reset and update gates, and Wx, Ux and bx the candidate state.
    input_weight, hidden_weight, bias = (
        torch.cat([read(f"{theano_name}_{key}"), read(f"{theano_name}_{key}x")], -1)
        for key in ("W", "U", "b")
    )
    # The whole bias goes on the input side, where the reset gate does not multiply it.
    return {
        f"{torch_name}.weight_ih_l0": input_weight.T,
        f"{torch_name}.weight_hh_l0": hidden_weight.T,
        f"{torch_name}.bias_ih_l0": bias,
        f"{torch_name}.bias_hh_l0": torch.zeros_like(bias),
    }


def read_skip_thoughts(files: Sequence[Path]) -> WordModel[SkipThoughts]:
    """Return the model in `files`: dictionary.txt, two NPZ archives and two embedding tables."""
    words_path = _find_file(files, "dictionary.txt")
    words = [line.strip() for line in read_text(words_path).removesuffix("\n").split("\n")]
    if missing := set(skip_thoughts.SPECIALS) - set(words):
        raise LexdiffError(f"{words_path}: missing required tokens: {', '.join(sorted(missing))}")
    with _open_npz(_find_file(files, "uni_skip.npz")) as read:
        weights = _convert_theano_gru(read, "encoder", "uni")
    with _open_npz(_find_file(files, "bi_skip.npz")) as read:
        weights |= _convert_theano_gru(read, "encoder", "ahead")
        weights |= _convert_theano_gru(read, "encoder_r", "back")
    weights["uni_embed.weight"] = _read_embedding_table(_find_file(files, "utable.npy"))
    weights["bi_embed.weight"] = _read_embedding_table(_find_file(files, "btable.npy"))
    embedding = weights["uni.weight_ih_l0"].shape[1]
    uni, bi = weights["uni.weight_hh_l0"].shape[1], weights["ahead.weight_hh_l0"].shape[1]
    sizes = {"words": len(words), "embedding": embedding, "uni": uni, "bi": bi}
    network = build_network(SkipThoughts, sizes, weights, words_path.parent)
    description = f"skip-thoughts checkpoint ({len(words):,} words, D={uni + 2 * bi})"
    return WordModel(network, sizes, words, "treebank", {"description": description})


def import_context2vec(files: list[Path], settings: dict[str, Any], output_directory: Path) -> None:
    """Convert the context2vec checkpoint in `files` into `output_directory`."""
    read_context2vec(expand_paths(files)).save(output_directory, settings["kind"])


def import_skip_thoughts(
    files: list[Path], settings: dict[str, Any], output_directory: Path
) -> None:
    """Convert the skip-thoughts checkpoint in `files` into `output_directory`."""
    read_skip_thoughts(expand_paths(files)).save(output_directory, settings["kind"])
