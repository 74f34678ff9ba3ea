"""Encodes whole texts on the backend that finishes first. Both compute in float32.

Importing torch and loading a large network take ten seconds or more, whereas ONNX Runtime maps an
exported one in one. So a few texts on a CPU go to ONNX Runtime, and all else to torch.
"""

from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
import tokenizers

from lexdiff.data.sources.hub import hash_model_files
from lexdiff.hardware import count_usable_cores
from lexdiff.io.cache import get_or_create
from lexdiff.io.code_hash import hash_code
from lexdiff.io.files import read_json
from lexdiff.models.devices import select_device_lazily
from lexdiff.models.transformer.architectures import TEXT_EXPORT_ARCHITECTURES
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats

if TYPE_CHECKING:
    from lexdiff.models.transformer.text_network import TextOutput, Texts

MAX_ONNX_TEXTS = 64  # they form one padded batch
MIN_EXPORT_BYTES = 10**8  # a smaller network loads quickly enough


@cache
def _open_export(
    directory: Path,
) -> tuple[tokenizers.Tokenizer, onnxruntime.InferenceSession]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = count_usable_cores(), 3
    # Both would read all the weights, which costs more than it saves on a few texts.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    return (
        tokenizers.Tokenizer.from_file(str(directory / "tokenizer.json")),
        onnxruntime.InferenceSession(directory / "network.onnx", options, ["CPUExecutionProvider"]),
    )


def encode_with_onnx(directory: Path, output: TextOutput, max_length: int, texts: Texts) -> Floats:
    """Like `encode_texts`, on an export of the network that is kept in the user cache."""

    def export_network(output_directory: Path) -> None:
        from lexdiff.models.transformer.onnx_export import export_text_network  # slow to import
        from lexdiff.models.transformer.text_network import TextNetwork

        logger.info("Preparing the model for this machine. This is done only once.")
        export_text_network(TextNetwork(directory, output, max_length, "cpu"), output_directory)

    versions = map(metadata.version, ("onnxruntime", "torch", "transformers", "tokenizers"))
    key = [hash_model_files(directory), output, max_length, hash_code(__name__), *versions]
    tokenizer, session = _open_export(get_or_create("compiled/text", key, export_network))
    encodings = tokenizer.encode_batch(list(texts))
    inputs = {
        "input_ids": np.array([encoding.ids for encoding in encodings]),
        "attention_mask": np.array([encoding.attention_mask for encoding in encodings]),
    }
    vectors: Floats = session.run(None, inputs)[0]
    return vectors


def _is_worth_exporting(directory: Path) -> bool:
    if sum(path.stat().st_size for path in directory.glob("*.safetensors")) < MIN_EXPORT_BYTES:
        return False
    config = read_json(directory / "config.json")
    has_segments = config.get("type_vocab_size")  # the export has no input for them
    return config.get("model_type") in TEXT_EXPORT_ARCHITECTURES and not has_segments


def encode_texts(
    directory: Path, output: TextOutput, max_length: int, texts: Texts, device: str | None
) -> Floats:
    """Return `output` of the network in `directory` for each of `texts`. See `TextNetwork`."""
    device = select_device_lazily(device)
    if device == "cpu" and len(texts) <= MAX_ONNX_TEXTS and _is_worth_exporting(directory):
        return encode_with_onnx(directory, output, max_length, texts)

    from lexdiff.models.transformer.text_network import TextNetwork  # slow to import

    return TextNetwork(directory, output, max_length, device).encode(texts)
