"""Environment variables that third-party libraries read once, when they are imported."""

import os
import sys
from pathlib import Path

from lexdiff.errors import LexdiffError

TELEMETRY_SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
CACHE_VARIABLES = {
    "CUDA_CACHE_PATH": "cuda",
    "MPLCONFIGDIR": "matplotlib",
    "TORCHINDUCTOR_CACHE_DIR": "torch",
    "TRITON_HOME": "triton",
}


def disable_telemetry() -> None:
    """Turn off the telemetry of ONNX Runtime and Hugging Face, here and in child processes."""
    os.environ.update(dict.fromkeys(TELEMETRY_SWITCHES, "1"))


def redirect_library_caches(cache_directory: Path) -> None:
    """Point library caches into `cache_directory`, except those that the user has configured.

    Nothing is redirected if `cache_directory` is not writable, since torch would fail on import.
    """
    try:
        cache_directory.mkdir(parents=True, exist_ok=True)
    except OSError:
        return
    if os.access(cache_directory, os.W_OK):
        for variable, name in CACHE_VARIABLES.items():
            os.environ.setdefault(variable, str(cache_directory.absolute() / name))


def require_workflow_support() -> None:
    """Raise on Windows, where Snakemake would run the jobs' bash commands with cmd.exe."""
    if sys.platform.startswith("win"):
        raise LexdiffError(
            "The workflow does not run on Windows. Use WSL (https://learn.microsoft.com/windows/wsl/)."
        )
