"""A prepared corpus: its vocabulary by descending frequency, and its text as memory-mapped ids."""

import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from lexdiff.errors import LexdiffError
from lexdiff.io.files import read_json
from lexdiff.io.model_directories import read_words
from lexdiff.stats.arrays import Integers

BOUNDARY_ARRAYS = ("sentence_ends", "line_ends", "document_ends")
NO_TRAINING_DATA_MESSAGE = (
    "no line has two words that occur `min_count` times, so there is nothing to train on. "
    "Put a sentence on each line, or lower min_count."
)


class Corpus:
    """The corpus in `directory`. Each `*_ends` array has ascending, exclusive token offsets."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.metadata: dict[str, Any] = read_json(directory / "corpus.json")
        self.tokenizer: str = self.metadata["tokenizer"]
        self.counts = self._map_array("counts", np.int64)
        self.ids = self._map_array("ids", np.uint32)
        self.sentence_ends, self.line_ends, self.document_ends = (
            self._map_array(name, np.int64) for name in BOUNDARY_ARRAYS
        )

    def _map_array(self, name: str, dtype: type[np.integer[Any]]) -> Integers:
        return np.asarray(np.memmap(self.directory / f"{name}.bin", dtype, mode="r"))

    @cached_property
    def words(self) -> list[str]:
        """The vocabulary, indexed by id."""
        return read_words(self.directory)

    def take_prefix(self, percent: int) -> Self:
        """Return the first `percent` of the tokens for word2vec. `counts` is unchanged."""
        prefix, size = copy.copy(self), max(1, len(self.ids) * percent // 100)
        prefix.ids, prefix.metadata = self.ids[:size], self.metadata | {"tokens": size}
        prefix.line_ends = np.append(self.line_ends[self.line_ends < size], size)
        return prefix

    def get_vocabulary_size(self, min_count: int) -> int:
        """Return the number of words with at least `min_count` tokens. They have the lowest ids."""
        size = int((self.counts >= min_count).sum())
        if size < 2:
            raise LexdiffError(
                f"The corpus has {len(self.ids):,} tokens, and fewer than two words that occur "
                f"{min_count} times. Use more text, or lower min_count."
            )
        return size
