"""A transformer encoder in int8 on ONNX Runtime, which needs neither torch nor transformers to run.

Each usage is a batch of its own, so it needs no padding and its vector cannot depend on others.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
import tokenizers

from lexdiff.data.datasets.usages import Usage
from lexdiff.hardware import count_usable_cores
from lexdiff.io.cache import get_or_create
from lexdiff.io.code_hash import hash_code
from lexdiff.io.files import read_json
from lexdiff.models.transformer.windows import SubwordWindow, WindowBuilder
from lexdiff.progress import create_progress_bar, logger
from lexdiff.stats.arrays import Floats

if TYPE_CHECKING:
    from lexdiff.models.transformer.torch_backend import TorchBackend

MAX_QUEUED_USAGES = 200  # after Ctrl-C, the thread pool waits for its queued tasks


class OnnxBackend:
    """The exported network in `directory`, with the input embeddings at `embeddings_path`."""

    def __init__(self, directory: Path, embeddings_path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self.session = onnxruntime.InferenceSession(
            directory / "network.onnx",
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # slower than the unfused operators
        )
        self.embeddings = np.load(embeddings_path, mmap_mode="r")
        tokenizer = tokenizers.Tokenizer.from_file(str(directory / "tokenizer.json"))
        self.windows = WindowBuilder(tokenizer, **read_json(directory / "windows.json"))
        self.layers: list[int] = read_json(directory / "layers.json")

    def _encode_window(self, window: SubwordWindow) -> Floats:
        embeddings = self.embeddings[window.ids].astype(np.float32)[None]
        target = np.arange(window.target_start, window.target_end)
        vector: Floats = self.session.run(None, {"words": embeddings, "target": target})[0][0]
        return vector

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        windows = self.windows.build_windows(usages)
        vectors = np.zeros((len(windows), self.session.get_outputs()[0].shape[1]), np.float32)
        with (
            create_progress_bar("Encoding", len(windows), "usages") as bar,
            ThreadPoolExecutor(count_usable_cores()) as pool,
        ):
            for start in range(0, len(windows), MAX_QUEUED_USAGES):
                chunk = slice(start, start + MAX_QUEUED_USAGES)
                vectors[chunk] = list(pool.map(self._encode_window, windows[chunk]))
                bar.update(len(windows[chunk]))
        return self.windows.zero_unknown_rows(vectors, windows)


def load_onnx_backend(
    key: object, base_key: object, load_torch_backend: Callable[[], TorchBackend]
) -> OnnxBackend:
    """Return the export of `load_torch_backend()`, cached under `key`.

    Adapters with the same `base_key` share their embeddings.
    """

    @cache
    def get_torch_backend() -> TorchBackend:
        logger.info("Preparing the model for this machine. This is done only once.")
        return load_torch_backend()

    def export_embeddings(directory: Path) -> None:
        from lexdiff.models.transformer.onnx_export import save_embeddings  # slow to import

        save_embeddings(get_torch_backend(), directory / "embeddings.npy")

    def export_graph(directory: Path) -> None:
        from lexdiff.models.transformer.onnx_export import export_network  # slow to import

        backend = get_torch_backend()
        get_torch_backend.cache_clear()  # the export modifies `backend`
        export_network(backend, directory)

    embeddings_key = [base_key, hash_code("lexdiff.models.transformer.onnx_export")]
    embeddings_directory = get_or_create("compiled/embeddings", embeddings_key, export_embeddings)
    graph_directory = get_or_create("compiled/network", key, export_graph)
    return OnnxBackend(graph_directory, embeddings_directory / "embeddings.npy")
