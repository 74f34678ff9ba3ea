"""King & Cook's usage encoder, the mean of the context's word vectors, and its model loaders."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.cache import get_file_digest, get_or_create
from lexdiff.io.code_hash import hash_code
from lexdiff.io.files import get_file_stamp
from lexdiff.models.encoder import LoadOptions
from lexdiff.models.static.vectors import Vectors
from lexdiff.paths import get_single_file, is_stream
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.text.bulk import LINE_END, tokenize_bulk
from lexdiff.text.normalization import fold_case
from lexdiff.text.stopwords import ENGLISH_STOPWORDS

USAGES_PER_BATCH = 100_000
MIN_COVERAGE = 0.8  # a lower fraction of known context words triggers a warning
STOPWORD_ROW = -2  # a sentinel row index; an unknown word has -1
MIN_CACHED_BYTES = 1 << 20


class AverageEncoder:
    """Averages the `vectors` of the words around a target, except `stopwords` and unknown words."""

    def __init__(self, vectors: Vectors, stopwords: frozenset[str] = ENGLISH_STOPWORDS) -> None:
        self.vectors, self.stopwords = vectors, stopwords
        self.description: str = vectors.metadata.get("description", "word vectors")

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`. It is zero if no word is left to average."""
        starts = range(0, len(usages) or 1, USAGES_PER_BATCH)
        batches = [self._encode_batch(usages[start : start + USAGES_PER_BATCH]) for start in starts]
        return batches[0] if len(batches) == 1 else np.concatenate(batches)

    def _encode_batch(self, usages: Sequence[Usage]) -> Floats:
        contexts = (
            f"{text[:start]} {text[end:]}".replace(LINE_END, " ") + LINE_END
            for text, start, end, *_ in usages
        )
        tokens = tokenize_bulk("".join(contexts), self.vectors.split)
        word_rows = self.vectors.find_rows(tokens.words)
        is_stopword = np.array([fold_case(word) in self.stopwords for word in tokens.words], bool)
        word_rows[is_stopword] = STOPWORD_ROW
        rows = word_rows.take(tokens.ids)
        known, content_count = np.flatnonzero(rows >= 0), np.count_nonzero(rows != STOPWORD_ROW)
        if len(known) < MIN_COVERAGE * content_count:
            logger.warning(
                f"low coverage: only {len(known):,} of the {content_count:,} words "
                "around these targets are in the vocabulary, excluding stop words"
            )
        row_starts = np.searchsorted(known, np.append(0, tokens.line_ends))
        lengths = np.diff(row_starts)
        weights = np.repeat(1 / np.maximum(lengths, 1).astype(np.float32), lengths)
        shape = len(usages), len(self.vectors.words)
        averaging_matrix = sparse.csr_array((weights, rows[known], row_starts), shape)
        means: Floats = averaging_matrix @ self.vectors.word_vectors
        return means


def load_encoder(model_directory: Path, options: LoadOptions) -> AverageEncoder:
    """Return the vectors in `model_directory` as an encoder, with `options.stopwords`."""
    return AverageEncoder(Vectors.load(model_directory), options.stopwords)


def _parse_file(path: Path, tokenizer: str) -> Vectors:
    from lexdiff.models.static.vector_files import read_vector_file  # slow to import

    return read_vector_file(path, tokenizer)


def import_files(files: list[Path], settings: dict[str, Any], output_directory: Path) -> None:
    """Convert the vector file in `files`, with `settings`, into `output_directory`."""
    _parse_file(get_single_file(files), settings["tokenizer"]).save(output_directory)


def open_vector_file(path: Path, tokenizer: str) -> Vectors:
    """Return the vectors in `path`, for use with `tokenizer`. A large file is parsed only once."""
    if is_stream(path) or (initial_stamp := get_file_stamp(path))[0] < MIN_CACHED_BYTES:
        return _parse_file(path, tokenizer)

    def convert_file(directory: Path) -> None:
        _parse_file(path, tokenizer).save(directory)
        if get_file_stamp(path) != initial_stamp:
            raise LexdiffError(f"{path}: the file changed while it was read. Run again.")

    key = [path.name, get_file_digest(path), hash_code("lexdiff.models.static.vector_files")]
    directory = get_or_create("vectors/file", key, convert_file)
    return replace(Vectors.load(directory), tokenizer=tokenizer)
