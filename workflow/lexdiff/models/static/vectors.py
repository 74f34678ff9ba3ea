"""Static word and context vectors: vocabulary lookup, saving and loading."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from lexdiff.errors import LexdiffError
from lexdiff.io.model_directories import read_card, read_words, write_card, write_words
from lexdiff.models.pickling import drop_cached_properties
from lexdiff.stats.arrays import Floats, Integers, compute_cosines
from lexdiff.text import tokenizers
from lexdiff.text.normalization import fold_case, map_dotless_i, normalize_text

KIND = "vectors"


@dataclass(repr=False, eq=False)
class Vectors:
    """One row of `word_vectors`, and of `context_vectors` if present, for each of `words`."""

    words: list[str]
    word_vectors: Floats
    context_vectors: Floats | None = None
    tokenizer: str = "text"
    metadata: dict[str, Any] = field(default_factory=dict)  # description, corpus and settings
    normalization_version: int = tokenizers.NORMALIZATION_VERSION

    def __repr__(self) -> str:
        return f"<Vectors of {len(self):,} words in {self.word_vectors.shape[1]} dimensions>"

    def __getstate__(self) -> dict[str, Any]:
        return drop_cached_properties(self)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self.index

    def __getitem__(self, words: str | Sequence[str]) -> Floats:
        """Return the vector of one word, or a matrix for several. An unknown one is a KeyError."""
        rows = self.index[words] if isinstance(words, str) else [self.index[w] for w in words]
        return np.asarray(self.word_vectors[rows])

    def similarity(self, first: str, second: str) -> float:
        """Return the cosine of the words `first` and `second`."""
        return float(compute_cosines(self[[first]], self[[second]])[0])

    @cached_property
    def _norms(self) -> Floats:
        norms: Floats = np.sqrt(np.einsum("ij,ij->i", self.word_vectors, self.word_vectors)).clip(
            1e-30
        )
        return norms

    def most_similar(
        self, positive: str | Sequence[str], negative: str | Sequence[str] = (), topn: int = 10
    ) -> list[tuple[str, float]]:
        """Return the `topn` words nearest to `positive` less `negative`, each with its cosine."""
        sides = [[words] if isinstance(words, str) else words for words in (positive, negative)]
        rows = [self.index[word] for words in sides for word in words]
        signs = np.repeat(np.array([1, -1], np.float32), list(map(len, sides)))
        query = signs / self._norms[rows] @ self.word_vectors[rows]
        cosines = self.word_vectors @ query / (self._norms * np.linalg.norm(query))
        nearest = np.argsort(-cosines, kind="stable")[: topn + len(rows)].tolist()
        return [(self.words[row], float(cosines[row])) for row in nearest if row not in rows][:topn]

    @property
    def split(self) -> tokenizers.Tokenizer:
        """The tokeniser named by `tokenizer`, in the version that the model was saved with."""
        return tokenizers.TOKENIZERS_BY_VERSION[self.normalization_version][self.tokenizer]

    def _build_index(self, normalize: Callable[[str], str]) -> dict[str, int]:
        words = normalize("\n".join(self.words)).split("\n")
        return dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))

    @cached_property
    def index(self) -> dict[str, int]:
        """The row of each normalised word. A duplicate maps to its first row, as in gensim."""
        return self._build_index(normalize_text if self.normalization_version > 1 else str)

    @cached_property
    def _fold_case(self) -> Callable[[str], str]:
        frequent_words = self.words[:2000]
        is_turkish = sum("ı" in word for word in frequent_words) > len(frequent_words) / 20
        return (lambda text: fold_case(map_dotless_i(text))) if is_turkish else fold_case

    @cached_property
    def _folded_index(self) -> dict[str, int]:
        return self._build_index(self._fold_case) if self.normalization_version > 1 else {}

    def find_rows(self, words: list[str]) -> Integers:
        """Return the row of each of `words`: exact match, else first match in any case, else -1."""
        index = self.index
        rows = (
            index[word] if word in index else self._folded_index.get(self._fold_case(word), -1)
            for word in words
        )
        return np.fromiter(rows, np.int64, len(words))

    def get_matrix(self, side: str) -> Floats:
        """Return the matrix for `side`, which is `word` or `context`."""
        if side == "word":
            return self.word_vectors
        if side != "context":
            raise LexdiffError(f"`vectors` must be `word` or `context`, got {side!r}")
        if self.context_vectors is None:
            raise LexdiffError(
                f"{self.metadata.get('description', 'The model')} has word vectors but no context "
                "matrix. Only word2vec models trained by lexdiff have one."
            )
        return self.context_vectors

    def save(self, directory: Path) -> None:
        """Write the model to `directory`."""
        directory.mkdir(exist_ok=True)
        write_words(directory, self.words)
        _save_matrix(directory / "word_vectors.npy", self.word_vectors)
        if self.context_vectors is not None:
            _save_matrix(directory / "context_vectors.npy", self.context_vectors)
        write_card(
            directory,
            KIND,
            tokenizer=self.tokenizer,
            spelling=self.normalization_version,
            context=self.context_vectors is not None,
            facts=self.metadata,
        )

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Return the model in `directory`, with memory-mapped matrices."""
        card = read_card(directory)
        if card["kind"] != KIND:
            raise LexdiffError(f"{directory}: a {card['kind']} model has no word vectors")
        words, context_vectors = read_words(directory), None
        if card["context"]:
            context_vectors = _load_matrix(directory / "context_vectors.npy", len(words))
        word_vectors = _load_matrix(directory / "word_vectors.npy", len(words))
        version = tokenizers.get_normalization_version(card)
        return cls(words, word_vectors, context_vectors, card["tokenizer"], card["facts"], version)


def _load_matrix(path: Path, word_count: int) -> Floats:
    try:
        matrix: Floats = np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, EOFError) as error:
        raise LexdiffError(f"{path}: damaged NPY file ({error})") from None
    if len(matrix) != word_count:
        raise LexdiffError(f"{path}: expected {word_count} rows as in words.txt, got {len(matrix)}")
    return matrix


def _save_matrix(path: Path, matrix: Floats) -> None:
    """Write `matrix` as NPY. `np.save` would write non-contiguous rows one value at a time."""
    with path.open("wb") as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": matrix.shape}
        np.lib.format.write_array_header_1_0(stream, header)
        for start in range(0, len(matrix), 4096):
            stream.write(np.ascontiguousarray(matrix[start : start + 4096], "<f4").data)
