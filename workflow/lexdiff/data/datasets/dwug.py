"""Read word usage graphs (DWUG, DURel, CoMeDi): a table of uses and tables of judgments."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import PurePosixPath
from statistics import median

from lexdiff.data.datasets.files import DatasetFiles, MissingRatingsError
from lexdiff.data.datasets.targets import parse_offset_span
from lexdiff.data.datasets.usages import Pair, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.io.rows import parse_number
from lexdiff.io.tables import Record, normalize_column_name
from lexdiff.text.lemmas import normalize_pos
from lexdiff.text.normalization import normalize_lemma

SPAN_COLUMNS = ("indexes_target_token", "indices_target_token")
ID_COLUMNS = ("identifier1", "identifier2")
RATING_KEYS = ("judgment", "judgement", "mediancleaned", "label")  # normalised column names
MISSING_VALUES = ("", "-", "nan", "na", "none")
MAX_UNJUDGED_PAIRS = 5_000_000


def is_uses_file(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    """Return whether `file` has the columns of a uses table."""
    return any(dataset.has_columns(file, "context", column) for column in SPAN_COLUMNS)


def is_judgments_file(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    """Return whether `file` refers to pairs of uses by identifier only."""
    return dataset.has_columns(file, *ID_COLUMNS) and not dataset.has_columns(file, "sentence1")


def split_lemma_and_pos(name: str) -> tuple[str, str]:
    """Split a `name` such as `bank_nn` into its lemma and part of speech, which may be empty."""
    lemma, tag, *_ = [*re.split("_(nn|vb|jj|rb)$", normalize_lemma(name)), ""]
    return lemma, normalize_pos(tag)


def get_part_directory(dataset: DatasetFiles, file: ArchiveEntry) -> PurePosixPath:
    """Return the directory of the uses `file`, or its parent if it is named after the lemma."""
    directory = file.path.parent
    cells = {cell for line in dataset.read_head(file) for cell in re.split('[\t,;"]', line)[:6]}
    lemmas = {split_lemma_and_pos(normalize_lemma(cell))[0] for cell in cells} - {""}
    return directory.parent if split_lemma_and_pos(directory.name)[0] in lemmas else directory


def read_uses(dataset: DatasetFiles, file: ArchiveEntry, group_column: str | None) -> list[Usage]:
    """Read the uses `file`. `group_column` (default: `grouping`) supplies `Usage.group`."""

    def find_column(*names: str) -> str:
        return next((name for name in names if dataset.has_columns(file, name)), names[0])

    lemma_column, span_column = find_column("lemma", "target"), find_column(*SPAN_COLUMNS)
    required = (lemma_column, "identifier", "context", span_column, *filter(None, [group_column]))
    span_key, group_key = map(normalize_column_name, (span_column, group_column or "grouping"))

    def parse_usage(row: Record) -> Usage:
        start, _, end = row[span_key].partition(":")
        lemma, pos = split_lemma_and_pos(row[lemma_column])
        span = parse_offset_span(row["context"], start, end, lemma)
        group, sense = row.get(group_key, "").strip(), row.get("sense", "").strip()
        return Usage(*span, lemma, pos, row["identifier"].strip(), group, sense=sense)

    def count_errors(quoted: bool) -> float:
        try:
            table = dataset.read_table(file, required, quoted=quoted)
        except LexdiffError:
            return math.inf
        return table.count_invalid_rows(lambda row: dataset.check_spans([parse_usage(row)]))

    # Published files are unquoted and re-saved ones are quoted. The wrong dialect breaks spans.
    quoted = True
    if b'"' in file.read_bytes():
        unquoted_errors = count_errors(quoted=False)
        quoted = unquoted_errors > 0 and count_errors(quoted=True) < unquoted_errors
    table = dataset.output_tables[file] = dataset.read_table(file, required, quoted=quoted)
    return table.parse_records(parse_usage, lambda usage: dataset.check_spans([usage]))


def _read_judgments(
    dataset: DatasetFiles, files: Sequence[ArchiveEntry], usages: Sequence[Usage]
) -> list[Pair]:
    """Return the pairs in `files`, rated by the median over annotators of each one's median."""
    usages_by_id: dict[str, list[Usage]] = defaultdict(list)
    for usage in dict.fromkeys(usages):
        usages_by_id[usage.id].append(usage)
    judgments: dict[tuple[Usage, ...], dict[object, list[float]]] = {}  # by pair and annotator

    def find_usage(identifier: str, row: Record) -> Usage:
        if len(matches := usages_by_id.get(identifier, [])) > 1 and "lemma" in row:
            lemma_and_pos = split_lemma_and_pos(row["lemma"])
            matches = [usage for usage in matches if (usage.lemma, usage.pos) == lemma_and_pos]
        if len(matches) != 1:
            raise ValueError(f"expected one use with identifier {identifier!r}, got {len(matches)}")
        return matches[0]

    def add_judgment(row: Record) -> None:
        identifiers = sorted(row[column].strip() for column in ID_COLUMNS)
        pair = tuple(find_usage(identifier, row) for identifier in identifiers)
        key = next((key for key in RATING_KEYS if key in row), None)
        text = row[key].strip() if key else ""
        value = None if text.lower() in MISSING_VALUES else parse_number(text, "the judgment")
        by_annotator = judgments.setdefault(pair, {})
        if value or (value == 0 and key == "label"):  # in other columns, 0 is "cannot decide"
            annotator = row.get("annotator", "").strip() or len(by_annotator)
            by_annotator.setdefault(annotator, []).append(value)

    for file in files:
        dataset.read_table(file, ID_COLUMNS).parse_records(add_judgment)
    return [
        (first, second, median(map(median, by_annotator.values())) if by_annotator else math.nan)
        for (first, second), by_annotator in judgments.items()
    ]


def read_dwug(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Return the judged pairs of the uses `file`.

    If there are no judgments and `dataset` requires no ratings, return all pairs of each lemma.
    """
    siblings = dataset.by_directory[file.path.parent]
    judgment_files = [sibling for sibling in siblings if is_judgments_file(dataset, sibling)]
    if sum(is_uses_file(dataset, sibling) for sibling in siblings) > 1:
        # Match by name, as in bank_uses.csv and bank_judgments.csv.
        prefix, _, suffix = file.path.stem.lower().partition("uses")
        pattern = re.compile(f"{re.escape(prefix)}[a-z]+{re.escape(suffix)}")
        judgment_files = [f for f in judgment_files if pattern.fullmatch(f.path.stem.lower())]
    dataset.used_files.update(judgment_files)
    rated_files = [f for f in judgment_files if any(dataset.has_columns(f, k) for k in RATING_KEYS)]
    if dataset.rated and not rated_files:
        raise MissingRatingsError(f"{file.name}: no ratings; expected a judgments file next to it")
    usages = read_uses(dataset, file, None)
    del dataset.output_tables[file]  # its rows are usages, not pairs
    if judgment_files:
        return _read_judgments(dataset, rated_files or judgment_files, usages)
    by_lemma = defaultdict(list)
    for usage in usages:
        by_lemma[usage.lemma].append(usage)
    dataset.unjudged_pair_count += sum(math.comb(len(group), 2) for group in by_lemma.values())
    if dataset.unjudged_pair_count > MAX_UNJUDGED_PAIRS:
        raise LexdiffError(
            f"{file.name}: over {MAX_UNJUDGED_PAIRS:,} pairs. Use `lexdiff change` or `encode`."
        )
    return [(*pair, math.nan) for group in by_lemma.values() for pair in combinations(group, 2)]
