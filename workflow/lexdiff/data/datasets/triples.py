"""Read, validate and store the triples of the discriminative attribute task."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lexdiff.errors import LexdiffError, raise_problems
from lexdiff.io.files import read_json, write_json
from lexdiff.io.rows import locate_line
from lexdiff.io.tables import Record, Table, read_table
from lexdiff.progress import logger
from lexdiff.text.normalization import normalize_lemma, normalize_text

if TYPE_CHECKING:
    import pandas as pd

TRIPLE_COLUMNS = ("word1", "word2", "attribute")
LABELLED_COLUMNS = (*TRIPLE_COLUMNS, "label")
TASK_FILES = {
    "train": "training/train.txt",
    "validation": "training/validation.txt",
    "test": "test/ref/truth.txt",
}
LABELS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


class Triple(NamedTuple):
    """`label` is 1 if `attribute` is true of `word1` and not of `word2`."""

    word1: str
    word2: str
    attribute: str
    label: int | None = None


# Returns a row per triple: `prediction`, and optionally score1, score2, unknown_word and evidence.
Judge = Callable[[Sequence[Triple]], "pd.DataFrame"]


def read_triples_table(path: Path, labelled: bool, skip_bad_rows: bool = False) -> Table:
    """Read the table `path`, whose header is optional. `labelled` requires a `label` column."""
    required = LABELLED_COLUMNS if labelled else TRIPLE_COLUMNS
    return read_table(path, required, LABELLED_COLUMNS, skip_bad_rows=skip_bad_rows)


def parse_triples(table: Table, labelled: bool) -> list[Triple]:
    """Return the triples of `table`. If `labelled`, each needs a label and none may conflict.

    Otherwise their case is preserved, since cased vectors distinguish it.
    """

    def normalize_word(word: str) -> str:
        return normalize_lemma(word) if labelled else " ".join(normalize_text(word).split())

    def parse_triple(row: Record) -> Triple:
        word1, word2, attribute = (normalize_word(row[column]) for column in TRIPLE_COLUMNS)
        if not (word1 and word2 and attribute):
            raise ValueError("word1, word2 or attribute is empty")
        if not labelled and "label" not in row:
            return Triple(word1, word2, attribute)
        label = re.sub(r"(?<=\d)([.,]0+)?(e\+?0+)?$", "", row["label"].strip().lower())
        if label not in LABELS and (labelled or label):
            header = ",".join(LABELLED_COLUMNS)
            raise ValueError(f"the label {row['label']!r} is not 0 or 1 (a header reads {header})")
        return Triple(word1, word2, attribute, LABELS.get(label))

    triples = table.parse_records(parse_triple)
    first_rows: dict[tuple[str, ...], tuple[int, int | None]] = {}
    problems = []
    for (line, _), triple in zip(table.rows, triples, strict=True):
        first_line, first_label = first_rows.setdefault(triple[:3], (line, triple.label))
        if labelled and first_label != triple.label:
            cause = f"{','.join(triple[:3])} has the other label on line {first_line}"
            problems.append(f"{locate_line(table.origin, line)}: {cause}")
    raise_problems(problems)
    return triples


def read_triples(path: Path) -> list[Triple]:
    """Return the labelled triples in `path`."""
    return parse_triples(read_triples_table(path, labelled=True), labelled=True)


def count_symmetric_positives(triples: list[Triple]) -> int:
    """Count the `triples` that are positive in both word orders, which contradicts the task."""
    positives = [triple[:3] for triple in triples if triple.label]
    swapped = {(word2, word1, attribute) for word1, word2, attribute in positives}
    return sum(triple in swapped for triple in positives)


def save_splits(directory: Path, files: dict[str, Path]) -> None:
    """Write the triples of `files` (by split) to `directory`. The splits must be disjoint."""
    splits = {split: read_triples(files[split]) for split in TASK_FILES}
    for split, triples in splits.items():
        if count := count_symmetric_positives(triples):
            logger.warning(
                f"{files[split]}: {count} triples are positive in both word orders; they are kept"
            )
    keys = {split: {triple[:3] for triple in triples} for split, triples in splits.items()}
    for first, second in combinations(splits, 2):
        if shared := keys[first] & keys[second]:
            raise LexdiffError(
                f"{files[second]}: {len(shared)} triples, such as {','.join(min(shared))}, "
                f"are also in the {first} split"
            )
    write_json(directory / "triples.json", splits)


def load_splits(directory: Path) -> tuple[list[Triple], list[str]]:
    """Return all triples saved in `directory`, and the split name of each."""
    saved = read_json(directory / "triples.json")
    rows = [(Triple(*fields), split) for split in TASK_FILES for fields in saved[split]]
    return [triple for triple, _ in rows], [split for _, split in rows]


def load_split(directory: Path, split: str) -> list[Triple]:
    """Return the triples of `split` saved in `directory`."""
    return [Triple(*fields) for fields in read_json(directory / "triples.json")[split]]
