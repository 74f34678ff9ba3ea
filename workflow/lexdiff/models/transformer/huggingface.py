"""Loads Hugging Face models, and runs them in batches on the fastest matmul backend."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import linear

from lexdiff.errors import LexdiffError
from lexdiff.models.batches import PaddedBatch, group_by_length
from lexdiff.progress import create_progress_bar
from lexdiff.stats.arrays import Floats

CPU_TOKENS_PER_BATCH = 768  # a larger batch does not fit in the CPU cache
GPU_TOKENS_PER_BATCH = 16_000


class _OneDnnLinearMode(torch.overrides.TorchFunctionMode):
    """Dispatches float32 `linear` calls on a CPU to oneDNN."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        rows = args[0] if function is linear and args else None
        if rows is not None and rows.is_cpu and rows.dtype == torch.float32 and rows.dim() > 1:
            return linear(rows.to_mkldnn(), *args[1:], **kwargs or {}).to_dense()
        return function(*args, **kwargs or {})


def select_matmul_backend(allow_bfloat16: bool = False) -> AbstractContextManager[Any]:
    """Return a context in which matrix products use the fastest backend for this CPU.

    `allow_bfloat16` applies only with bfloat16 instructions; without them float32 is faster.
    In float32 torch calls MKL, which leaves AVX-512 unused on AMD CPUs, whereas oneDNN uses it.
    On Intel CPUs, MKL is a fifth faster.
    """
    if allow_bfloat16 and torch.cpu._is_avx512_bf16_supported():
        return torch.autocast("cpu", torch.bfloat16)
    capabilities = torch.cpu.get_capabilities()
    is_amd_avx512 = capabilities.get("avx512_f") and "AMD" in capabilities.get("cpu_name", "")
    return _OneDnnLinearMode() if is_amd_avx512 and torch._C._has_mkldnn else nullcontext()


def load_pretrained(directory: Path, device: str, auto_class: str = "AutoModel") -> tuple[Any, Any]:
    """Return the tokeniser and the float32 network in `directory`, on `device`.

    `auto_class` names the class of `transformers` that loads it. A model's own code is never run.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not any(directory.glob("*.safetensors")):
        raise LexdiffError(
            f"{directory}: no safetensors weights. A pytorch_model.bin can run code: "
            "convert it with from_pretrained and save_pretrained."
        )
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        network, loading_info = getattr(transformers, auto_class).from_pretrained(
            directory,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:  # the exception type differs between model families
        cause = " ".join(str(error).split())[:200]
        raise LexdiffError(f"{directory}: {auto_class} cannot load this model ({cause})") from None
    unused_keys = re.compile(r"pooler|^decoder\." if auto_class == "AutoModel" else "pooler")
    if missing := [key for key in loading_info["missing_keys"] if not unused_keys.search(key)]:
        raise LexdiffError(f"{directory}: its weights lack {missing[0]}, which {auto_class} needs")
    # Without its files a tokeniser still loads, but has only special tokens.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 2:
        raise LexdiffError(f"{directory}: its tokeniser's files (tokenizer.json) are missing")
    if tokenizer.vocab_size > (embedding_count := network.get_input_embeddings().num_embeddings):
        raise LexdiffError(
            f"{directory}: its tokeniser is another model's: the vocabulary has "
            f"{tokenizer.vocab_size} tokens, but the network has {embedding_count} embeddings"
        )
    return tokenizer, network.to(device).eval().requires_grad_(False)


def trim_relative_positions(network: Any, max_length: int) -> None:
    """Drop the relative positions of a DeBERTa `network` that exceed `max_length`, in place.

    DeBERTa projects all 512 in every layer, which doubles the cost of a batch of short texts.
    Inputs of up to `max_length` tokens never read the dropped ones, so no result changes.
    """
    config = network.config
    bucket_count = getattr(config, "position_buckets", -1)
    if config.model_type != "deberta-v2" or max_length > bucket_count // 2:
        return
    embeddings = network.base_model.encoder.rel_embeddings
    nearest_rows = embeddings.weight[bucket_count - max_length : bucket_count + max_length]
    embeddings.weight = torch.nn.Parameter(nearest_rows.clone(), requires_grad=False)
    for component in (config, *network.modules()):
        if hasattr(component, "position_buckets"):
            component.position_buckets, component.max_relative_positions = -1, max_length
            if hasattr(component, "pos_ebd_size"):
                component.pos_ebd_size = max_length


def build_network_inputs(
    rows: Sequence[Sequence[int]], tokenizer: Any, device: str | torch.device
) -> dict[str, torch.Tensor]:
    """Return `rows` of token ids, padded for `tokenizer`, and their attention mask, on `device`."""
    padded = PaddedBatch.from_rows(rows, device)
    ids = padded.ids.where(padded.mask, tokenizer.pad_token_id or 0)
    return {"input_ids": ids, "attention_mask": padded.mask.long()}


@torch.no_grad()
def run_in_batches(
    label: str, lengths: Sequence[int], run_batch: Callable[[list[int]], torch.Tensor], device: str
) -> Floats:
    """Call `run_batch` on batches of indices of similar `lengths`; return its rows in index order.

    `device` decides the batch size, and `label` is the progress bar's.
    """
    batch_tokens = GPU_TOKENS_PER_BATCH if device.startswith("cuda") else CPU_TOKENS_PER_BATCH
    result = np.zeros((0, 0), np.float32)
    with create_progress_bar(label, sum(lengths), "subwords") as bar, select_matmul_backend():
        for batch in group_by_length(lengths, batch_tokens):
            rows = run_batch(batch).cpu().numpy()
            if not len(result):
                result = np.zeros((len(lengths), *rows.shape[1:]), np.float32)
            result[batch] = rows
            bar.update(sum(lengths[index] for index in batch))
    return result
