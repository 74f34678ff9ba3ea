"""Read lexdiff's native tables, which have a pair of usages or a single usage in each row."""

import math
from functools import cache

from lexdiff.data.datasets import targets
from lexdiff.data.datasets.files import DatasetFiles
from lexdiff.data.datasets.usages import Pair, Usage, cite_source, format_citation
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.io.rows import locate_line, parse_integer, parse_number
from lexdiff.io.tables import Record, Table, normalize_column_name
from lexdiff.progress import logger
from lexdiff.text.lemmas import map_language_letters, normalize_pos, parse_language_code
from lexdiff.text.normalization import normalize_lemma

PAIR_COLUMNS = ("lemma", "sentence1", "sentence2")
USAGE_COLUMNS = ("lemma", "sentence")
SAMPLE_KEY = normalize_column_name("per_million")  # identifies the output of `usages`


def get_pair_columns(rated: bool) -> tuple[str, ...]:
    """Return the required columns of a table of pairs, with `rating` if `rated`."""
    return (*PAIR_COLUMNS, "rating") if rated else PAIR_COLUMNS


def get_usage_columns(group_column: str | None) -> tuple[str, ...]:
    """Return the required columns of a table of usages, with `group_column` if it is set."""
    return (*USAGE_COLUMNS, group_column) if group_column else USAGE_COLUMNS


@cache
def parse_language_cell(cell: str, default: str) -> str:
    """Return the code in a `cell` of the column `language`, or `default` if it holds no code."""
    try:
        return parse_language_code(cell.strip())
    except LexdiffError:
        return default


def _parse_sampled_span(text: str, start_field: str, end_field: str, lemma: str) -> targets.Span:
    """Return a span that `usages` wrote. It is not compared with `lemma`, which an annotated corpus
    may give to any token."""
    start, end = parse_integer(start_field, "start"), parse_integer(end_field, "end")
    # A spreadsheet takes a leading apostrophe for an escape, and may remove or keep it.
    for variant in (text, f"'{text}", text.removeprefix("'")):
        if 0 <= start < end <= len(variant) and targets.is_whole_word(variant, start, end):
            return targets.parse_offset_span(variant, start_field, end_field, lemma)
    return targets.parse_offset_span(text, start_field, end_field, lemma)


def _parse_usage(row: Record, language: str, side: str = "") -> Usage:
    """Locate the target in `sentence{side}` by its offsets, else its marks, else its lemma."""
    lemma = normalize_lemma(map_language_letters(row["lemma"], language))
    text, pos = row[f"sentence{side}"], normalize_pos(row.get("pos", ""))
    start, end = row.get(f"start{side}", "").strip(), row.get(f"end{side}", "").strip()
    if not lemma:
        raise ValueError("the lemma is empty")
    if not text.strip():
        raise ValueError(f"sentence{side} is empty")
    try:
        if start and SAMPLE_KEY in row:
            span = _parse_sampled_span(text, start, end, lemma)
        elif start or end:
            span = targets.parse_offset_span(text, start, end, lemma)
            if problem := targets.find_span_problem(*span, lemma, language):
                raise ValueError(problem)
        else:
            marked_span = targets.find_marked_span(text.strip())
            span = marked_span or targets.find_lemma_span(text.strip(), lemma, pos, language)
    except ValueError as error:
        raise ValueError(f"in sentence{side}, {error}") from None
    return Usage(*span, lemma, pos)


def _parse_frequency(cell: str) -> float:
    """Return a `cell` of `per_million`, whose comma is decimal, or 0 if it is no number."""
    try:
        return parse_number(cell.replace(",", "."), "per_million")
    except ValueError:
        return 0


def parse_pairs(table: Table, rated: bool, language: str) -> list[Pair]:
    """Return the pairs of `table`. Every row needs a rating if `rated`; otherwise none is read."""

    def parse_pair(row: Record) -> Pair:
        rating = parse_number(row["rating"], "the rating") if rated else math.nan
        return _parse_usage(row, language, "1"), _parse_usage(row, language, "2"), rating

    return table.parse_records(parse_pair)


def parse_usages(table: Table, group_column: str | None, language: str) -> list[Usage]:
    """Return the usages of `table`, grouped by `group_column`. The default id is the row number."""
    group_key = normalize_column_name(group_column or "group")

    def parse_usage(row: Record) -> Usage:
        source, line = row.get("source", "").strip(), row.get("line", "").strip().removesuffix(".0")
        row_language = parse_language_cell(row.get("language", ""), language)
        return _parse_usage(row, row_language)._replace(
            id=row.get("id", row.get("identifier", "")),
            group=row.get(group_key, "").strip(),
            source=cite_source(source, line),
            sense=row.get("sense", "").strip(),
            sense_label=row.get("senselabel", "").strip(),
            manual_sense=row.get("manualsense", "").strip(),
            per_million=_parse_frequency(row.get(SAMPLE_KEY, "")) if group_key == "group" else 0,
            citation=format_citation(row),
        )

    row_numbers = {line: str(number) for number, (line, _) in enumerate(table.rows, 1)}
    usages = table.parse_records(parse_usage)
    for usage, (line, _) in (
        zip(usages, table.rows, strict=True) if SAMPLE_KEY in table.keys else ()
    ):
        if not targets.is_whole_word(usage.text, usage.start, usage.end):
            logger.warning(
                f"{locate_line(table.origin, line)}: the target {usage.target!r} is not a whole "
                "word. If you edited sentences, correct their `start` and `end`."
            )
            break
    if "id" in table.keys or "identifier" in table.keys:
        return usages
    rows = zip(usages, table.rows, strict=True)
    return [usage._replace(id=row_numbers[line]) for usage, (line, _) in rows]


def read_pairs_file(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read the pairs in `file`, and add its table to `dataset.output_tables`."""
    table = dataset.output_tables[file] = dataset.read_table(file, get_pair_columns(dataset.rated))
    return parse_pairs(table, dataset.rated, dataset.language)


def read_usages_file(
    dataset: DatasetFiles, file: ArchiveEntry, group_column: str | None
) -> list[Usage]:
    """Read the usages in `file`, and add its table to `dataset.output_tables`."""
    table = dataset.output_tables[file] = dataset.read_table(file, get_usage_columns(group_column))
    return parse_usages(table, group_column, dataset.language)
