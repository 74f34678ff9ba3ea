"""A usage of a word, and rated pairs of usages."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexdiff.io.files import read_json, write_json
from lexdiff.progress import logger
from lexdiff.stats.arrays import Flags, Floats, Integers, compute_cosines
from lexdiff.text.normalization import fold_case, normalize_lemma

COSINE_BATCH_SIZE = 512  # pairs whose vectors fit in the CPU cache


class Usage(NamedTuple):
    """A text whose target word is `text[start:end]`."""

    text: str
    start: int
    end: int
    lemma: str
    pos: str = ""
    id: str = ""
    group: str = ""
    source: str = ""  # its document, such as `book.txt, line 12` or `posts.jsonl#3, line 3`
    sense: str = ""
    sense_label: str = ""
    manual_sense: str = ""  # the user's correction of `sense`
    per_million: float = 0  # the lemma's frequency in the group, or 0 if it is unknown
    citation: str = ""  # its document's author, title and date

    @property
    def before(self) -> str:
        """The text before the target."""
        return self.text[: self.start]

    @property
    def target(self) -> str:
        """The target word."""
        return self.text[self.start : self.end]

    @property
    def after(self) -> str:
        """The text after the target."""
        return self.text[self.end :]

    @property
    def marked(self) -> str:
        """The text with its target written as `[[word]]`."""
        return f"{self.before}[[{self.target}]]{self.after}"


Pair = tuple[Usage, Usage, float]  # the rating is NaN if there is none


def cite_source(source: str, line: object) -> str:
    """Return `Usage.source` for the columns `source` and `line`, either of which may be empty."""
    return f"{source}, line {line}" if source and line else source


def format_citation(cells: Mapping[str, object]) -> str:
    """Return `Usage.citation` from `cells`, whose keys are column names in lower case."""
    names = "author", "title", "date" if cells.get("date") else "year"
    values = (str(cells.get(name, "")).strip().removesuffix(".0") for name in names)
    return ", ".join(filter(None, values))


def assign_ids(keys: Iterable[Hashable]) -> Integers:
    """Return an id for each of `keys`, numbering distinct keys in order of first occurrence."""
    ids: dict[Hashable, int] = {}
    return np.array([ids.setdefault(key, len(ids)) for key in keys], int)


@dataclass(frozen=True)
class Pairs:
    """Pair i is `usages[first[i]]` and `usages[second[i]]`, so that each usage is encoded once."""

    usages: list[Usage]
    first: Integers
    second: Integers
    ratings: Floats

    @classmethod
    def from_rows(cls, pairs: Iterable[Pair]) -> Self:
        """Build from `(usage, usage, rating)` tuples, deduplicating the usages of `pairs`."""
        ids: dict[Usage, int] = {}
        first, second, ratings = [], [], []
        for first_usage, second_usage, rating in pairs:
            first.append(ids.setdefault(first_usage, len(ids)))
            second.append(ids.setdefault(second_usage, len(ids)))
            ratings.append(rating)
        return cls(list(ids), np.array(first, int), np.array(second, int), np.array(ratings, float))

    def __len__(self) -> int:
        return len(self.ratings)

    def list_rows(self) -> list[Pair]:
        """Return the pairs as `(usage, usage, rating)` tuples."""
        rows = zip(self.first.tolist(), self.second.tolist(), self.ratings.tolist(), strict=True)
        return [(self.usages[first], self.usages[second], rating) for first, second, rating in rows]

    def to_records(self) -> list[dict[str, object]]:
        """Return the rows of a pairs file."""
        return [
            {
                "lemma": first.lemma,
                "pos": first.pos,
                "id1": first.id,
                "id2": second.id,
                "sentence1": first.marked,
                "sentence2": second.marked,
                "rating": rating,
            }
            for first, second, rating in self.list_rows()
        ]

    def compute_cosines(self, vectors: Floats) -> Floats:
        """Return each pair's cosine from `vectors` (a row per usage), or NaN for a zero vector."""
        cosines = []
        for start in range(0, len(self), COSINE_BATCH_SIZE):
            rows = slice(start, start + COSINE_BATCH_SIZE)
            first, second = vectors[self.first[rows]], vectors[self.second[rows]]
            cosines.append(compute_cosines(first, second, np.nan))
        return np.concatenate(cosines)

    def find_unknown(self, vectors: Floats) -> Flags:
        """Return a mask of the pairs that have a zero row in `vectors`, and warn about them."""
        is_zero = np.asarray(~vectors.any(axis=1))
        is_unknown: Flags = is_zero[self.first] | is_zero[self.second]
        if count := is_unknown.sum():
            logger.warning(
                f"{count:,} of {len(self):,} pairs have no score: no known word in a usage"
            )
        return is_unknown

    def select_rows(self, mask: Flags) -> Pairs:
        """Return the pairs for which `mask` is true."""
        rows = zip(self.list_rows(), mask, strict=True)
        return Pairs.from_rows(pair for pair, is_selected in rows if is_selected)

    @cached_property
    def lemmas(self) -> NDArray[np.str_]:
        """The lemma of each pair."""
        return np.array([usage.lemma for usage in self.usages])[self.first]

    @cached_property
    def parts_of_speech(self) -> NDArray[np.str_]:
        """The part of speech of each pair."""
        return np.array([usage.pos for usage in self.usages])[self.first]

    @cached_property
    def sentence_ids(self) -> Integers:
        """The ids of each pair's two normalised texts, with shape (pairs, 2)."""
        return self._assign_usage_ids(normalize_lemma(usage.text) for usage in self.usages)

    @cached_property
    def pair_ids(self) -> Integers:
        """An id for each pair. Duplicates share it, in either order and after normalisation."""
        usage_ids = self._assign_usage_ids(
            (normalize_lemma(usage.before), normalize_lemma(usage.after), fold_case(usage.target))
            for usage in self.usages
        )
        return assign_ids(map(tuple, np.sort(usage_ids).tolist()))

    def _assign_usage_ids(self, keys: Iterable[Hashable]) -> Integers:
        ids = assign_ids(keys)
        return np.column_stack([ids[self.first], ids[self.second]])

    def save(self, directory: Path) -> None:
        """Write `pairs.json` in `directory`."""
        ratings = [None if math.isnan(rating) else rating for rating in self.ratings.tolist()]
        columns = {"first": self.first.tolist(), "second": self.second.tolist(), "ratings": ratings}
        write_json(directory / "pairs.json", {"usages": self.usages, **columns})

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the pairs that `save` wrote in `directory`."""
        saved = read_json(directory / "pairs.json")
        usages = [Usage(*fields) for fields in saved["usages"]]
        ratings = np.array(saved["ratings"], float)
        return cls(usages, np.array(saved["first"]), np.array(saved["second"]), ratings)
