"""Training checkpoints, from which an interrupted run resumes."""

import os
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexdiff.errors import LexdiffError
from lexdiff.io.files import write_atomically
from lexdiff.progress import logger


class Checkpoint:
    """A file at `path`, replaced atomically every `minutes`. Without `path`, it is disabled.

    The caller derives `path` from the settings and the input, so that only an identical run
    restores the checkpoint.
    """

    def __init__(self, path: Path | None = None, minutes: float = 10) -> None:
        self.path, self._interval_seconds = path, 60 * minutes
        self._last_save_time = time.monotonic()

    def is_due(self) -> bool:
        """Return whether the interval has elapsed since the last save."""
        elapsed_seconds = time.monotonic() - self._last_save_time
        return self.path is not None and elapsed_seconds >= self._interval_seconds

    def save(self, step: int, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Write `arrays` as the state after `step` steps, and sync the file to disk."""
        assert self.path is not None
        with write_atomically(self.path) as temporary_path, temporary_path.open("wb") as stream:
            np.savez(stream, allow_pickle=False, step=step, **arrays)
            stream.flush()
            os.fsync(stream.fileno())
        self._last_save_time = time.monotonic()

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> int:
        """Fill `arrays` in place and return the completed steps, or 0 without a checkpoint."""
        if self.path is None or not self.path.exists():
            return 0
        try:
            # The zip container checks each array's CRC as it is read.
            with self.path.open("rb") as stream, np.load(stream) as saved:
                for name, array in arrays.items():
                    array[...] = saved[name]
                step = int(saved["step"])
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise LexdiffError(
                f"{self.path}: the checkpoint is corrupt ({error}). "
                "Delete it to train this model from the start."
            ) from None
        logger.info(f"Resuming from the checkpoint at step {step:,}")
        return step
