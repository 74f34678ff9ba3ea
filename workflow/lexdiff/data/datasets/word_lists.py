"""Read the list of words to search for. Building the workflow's DAG imports this module."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry, load_single_entry
from lexdiff.progress import logger
from lexdiff.text.lemmas import classify_tag, map_language_letters
from lexdiff.text.normalization import normalize_lemma

TEXT_HEADERS = ("lemma", "lemmas", "words")
TABLE_HEADERS = (*TEXT_HEADERS, "word", "target", "term", "keyword")
COMMENT = re.compile(r"(?m)^[ \t]*#(?!\w[^ \n]*(?:[,;].*| *)$).*")  # any `#` line but a hashtag
NUMBER = re.compile(r"[-+\d.,% ]*")


class SearchWord(NamedTuple):
    """An entry of a word list, such as `plane|aeroplane_nn`."""

    lemma: str
    variants: tuple[str, ...]  # as written
    tag: str

    @property
    def pos(self) -> str:
        """The part of speech, n, v, a or r, or nothing."""
        return classify_tag(self.tag)

    @property
    def label(self) -> str:
        """The name in ids and messages, such as `plane_nn`."""
        return f"{self.lemma}_{self.tag}" if self.tag else self.lemma

    @property
    def entry(self) -> str:
        """The text that `parse_words` parses into this word."""
        return "|".join(self.variants) + self.label.removeprefix(self.lemma)


def parse_words(entries: Iterable[str], language: str) -> list[SearchWord]:
    """Parse `entries` in `language`, and merge those with one lemma and part of speech."""
    words: dict[tuple[str, str], SearchWord] = {}
    for entry in entries:
        variants, tag = [], ""
        for variant in filter(normalize_lemma, map(str.strip, entry.split("|"))):
            stem, _, suffix = variant.rpartition("_")
            if stem and suffix.isalnum() and classify_tag(suffix):
                variant, tag = stem, suffix.lower()
            variants.append(variant)
        if variants:
            lemma = normalize_lemma(map_language_letters(variants[0], language))
            word = words.setdefault(key := (lemma, classify_tag(tag)), SearchWord(lemma, (), tag))
            if language == "de" and word.variants and variants[0] not in word.variants:
                logger.warning(
                    f"{word.variants[0]} and {variants[0]} count as one lemma. "
                    "Add parts of speech, as in Essen_n and essen_v, to separate them."
                )
            words[key] = word._replace(variants=(*dict.fromkeys([*word.variants, *variants]),))
    for lemma, pos in words:
        if pos and (lemma, "") in words:  # `change` could not tell their rows apart
            label = words[lemma, pos].label
            raise LexdiffError(f"`words` has both {lemma} and {label}. Tag both, or list only one.")
    return list(words.values())


def _read_rows(file: ArchiveEntry) -> list[tuple[int, list[str]]]:
    """Return the rows of the text or workbook `file`, with their line numbers."""
    if (suffix := file.path.suffix.lower()) in (".xls", ".ods", ".numbers"):
        raise LexdiffError(f"{file.name}: {suffix} is not supported. Save it as .xlsx or .csv.")
    if suffix in (".xlsx", ".xlsm"):
        from lexdiff.io.tables import read_sheets  # slow to import

        if len(sheets := read_sheets(file)) > 1:
            logger.warning(f"{file.name}: only the sheet {next(iter(sheets))} is read")
        return next(iter(sheets.values()), [])
    text = COMMENT.sub("", io.StringIO(file.read_text(), newline=None).read())
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in text.splitlines()))
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    try:
        return [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise LexdiffError(f"{file.name}, line {reader.line_num}: bad quoting ({error})") from None


def read_word_list(path: Path) -> list[str]:
    """Return the entries in `path`: one on each line, a table's column, or a delimited list."""
    file = load_single_entry(path)
    rows = [(line, list(map(str.strip, row))) for line, row in _read_rows(file)]
    rows = [(line, row) for line, row in rows if any(row)]
    is_table = file.path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xlsm")
    widths = {len(row) for _, row in rows}
    names = TABLE_HEADERS if is_table or (len(widths) == 1 and widths != {1}) else TEXT_HEADERS
    # Only a table with several columns can have a title above its header.
    for index, (_, row) in enumerate(rows[:10]):
        header = [cell.lower() for cell in row]
        has_title = all(sum(map(bool, cells)) < len(header) for _, cells in rows[:index])
        name = next((name for name in names if name in header), None)
        if name and len(rows) > 1 and (index == 0 or (len(header) > 1 and has_title)):
            records = (
                (n, dict(zip(header, cells, strict=False))) for n, cells in rows[index + 1 :]
            )
            return [_format_entry(record, name, f"{file.name}, line {n}") for n, record in records]
    cells = [[cell for cell in row if not NUMBER.fullmatch(cell)] or row[:1] for _, row in rows]
    if len(rows) == 1 or not (is_table or len(widths) == 1):
        return [cell for row in cells for cell in row]
    if ignored := [cell for row in cells for cell in row[1:]]:
        logger.warning(
            f"{file.name} has no column `lemma`, so its first column of words is read, "
            f"and not {', '.join(ignored[:10])}"
        )
    return [row[0] for row in cells]


def _format_entry(record: dict[str, str], column: str, origin: str) -> str:
    word, tag = record.get(column, ""), record.get("pos", "").removesuffix(".")
    if tag and not classify_tag(tag):
        raise LexdiffError(f"{origin}: `pos` must be noun, verb, adjective or adverb, got {tag!r}")
    return f"{word}_{classify_tag(tag)}" if word and tag else word
