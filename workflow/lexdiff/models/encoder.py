"""The encoder protocol, its optional capabilities, and an encoder from a user's function."""

import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.text.stopwords import ENGLISH_STOPWORDS


class Encoder(Protocol):
    """Maps usages to a matrix."""

    @property
    def description(self) -> str:
        """The model's name in tables and messages."""

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`. It is zero if the usage is unknown."""


@dataclass(frozen=True)
class Calibration:
    """What a model has learned from ratings. The default is that of an untuned model."""

    lemmas: frozenset[str] = frozenset()  # those that it was tuned on
    scale: dict[str, list[float]] | None = None  # cosines, and their ratings from 1 to 4
    sense_threshold: float | None = None  # the mean cosine that separates two senses


@runtime_checkable
class CalibratedEncoder(Encoder, Protocol):
    """An encoder that may have been tuned on ratings."""

    calibration: Calibration


@runtime_checkable
class CacheableEncoder(Encoder, Protocol):
    """An encoder that is slow enough for its vectors to be cached on disk."""

    @property
    def cache_key(self) -> object:
        """A JSON value of everything that decides its vectors."""

    def prepare_backend(self) -> object:
        """Fetch and load the model now, instead of in the first call of `encode`."""


@dataclass(frozen=True)
class LoadOptions:
    """The options for loading a model directory. Each kind uses those that apply to it."""

    stopwords: frozenset[str] = ENGLISH_STOPWORDS
    device: str | None = None  # torch's name; by default a GPU if one is usable
    base_directory: Path | None = None  # an adapter's base, if it has been fetched already


def get_calibration(encoder: Encoder) -> Calibration:
    """Return the calibration of `encoder`, or an empty one."""
    return encoder.calibration if isinstance(encoder, CalibratedEncoder) else Calibration()


class FunctionEncoder:
    """Calls `function` in the Python file `path`, with the keyword arguments `options`."""

    def __init__(self, path: Path, function: str, options: dict[str, Any]) -> None:
        self.description, self.options = f"{function} in {path.name}", options
        spec = importlib.util.spec_from_file_location("lexdiff_user_encoder", path)
        if spec is None or spec.loader is None:
            raise LexdiffError(f"{path}: not a Python file")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        if not callable(vars(module).get(function)):
            raise LexdiffError(f"{path}: it has no function {function!r}")
        self.function = vars(module)[function]

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return the function's matrix for `usages`, after checking its shape and values."""
        matrix = np.asarray(self.function(list(usages), **self.options), np.float32)
        if matrix.ndim != 2 or len(matrix) != len(usages):
            raise LexdiffError(
                f"{self.description} returned shape {matrix.shape} for {len(usages)} usages"
            )
        if not np.isfinite(matrix).all():
            raise LexdiffError(f"{self.description} returned a value that is not finite")
        return matrix


def encode_and_warn(encoder: Encoder, usages: Sequence[Usage]) -> Floats:
    """Encode `usages` with `encoder`, and warn if any vector is zero."""
    matrix = encoder.encode(usages)
    if zero_count := int((~matrix.any(axis=1)).sum()):
        counts = f"{zero_count:,} of {len(usages):,}"
        logger.warning(f"{counts} usages have no known word; their vectors are zero")
    return matrix
