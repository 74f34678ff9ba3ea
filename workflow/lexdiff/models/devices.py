"""Selecting the device that torch runs on."""

import shutil
import warnings
from functools import cache

from lexdiff.errors import LexdiffError
from lexdiff.progress import logger


@cache
def select_device(requested: str | None = None) -> str:
    """Return `requested` if torch can run on it, or by default a usable GPU or else the CPU."""
    if requested == "cpu":
        return requested

    import torch  # slow to import

    if not (requested or torch.cuda.is_available()):
        return "cpu"
    try:
        # Run a kernel, since torch also lists GPUs that its build has no kernels for.
        with warnings.catch_warnings(action="ignore"):
            torch.zeros(1, device=requested or "cuda").add(1).item()
    except RuntimeError, AssertionError, ImportError:
        if requested:
            raise LexdiffError(
                f"torch has no device {requested!r} here. Try cpu, cuda, cuda:1 or mps."
            ) from None
        logger.warning("this build of torch cannot run on the GPU, so the CPU is used")
        return "cpu"
    return requested or "cuda"


def select_device_lazily(requested: str | None) -> str:
    """Like `select_device`, but import torch only if the machine has an NVIDIA driver."""
    return select_device(requested) if requested or shutil.which("nvidia-smi") else "cpu"
