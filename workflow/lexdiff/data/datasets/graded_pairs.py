"""Read the datasets with graded ratings: RAW-C, and USim in its two layouts."""

import html
import re
from collections import defaultdict
from itertools import batched
from statistics import fmean

from lexdiff.data.datasets.files import DatasetFiles
from lexdiff.data.datasets.targets import join_span, parse_token_span
from lexdiff.data.datasets.usages import Pair, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.io.files import enumerate_lines
from lexdiff.io.rows import parse_number, parse_rows, split_fields
from lexdiff.io.tables import Record
from lexdiff.progress import logger
from lexdiff.text.normalization import normalize_lemma

RAWC_COLUMNS = ("word", "string", "sentence1", "sentence2", "mean_relatedness")
USIM_COLUMNS = ("lexsub_id1", "lexsub_id2", "judgment", "user_id")
USIM_RATING_FILES = ("usim.ratings", "usim2ratings.csv")
LEXSUB_FILES = ("sentences.xml", "lexsub_wcdata.xml", "lst_all.xml")
LEXSUB_TAG = re.compile(r'(?s)<lexelt\s+item="([^"]*)"|<instance\s+id="([^"]*)"(.*?)</instance>')
LEXSUB_CONTEXT = re.compile(r"(?s)<context>(.*)<head>(.*)</head>(.*)</context>")


def read_rawc(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read the sentences and ratings of a RAW-C `file`. Its other columns would leak the rating."""

    def parse_usage(row: Record, text: str) -> Usage:
        matches = list(re.finditer(rf"\b{re.escape(row['string'])}\b", text, re.IGNORECASE))
        if len(matches) != 1:
            raise ValueError(f"expected one {row['string']!r} in {text!r}, got {len(matches)}")
        return Usage(text, *matches[0].span(), normalize_lemma(row["word"]))

    def parse_pair(row: Record) -> Pair:
        first, second = parse_usage(row, row["sentence1"]), parse_usage(row, row["sentence2"])
        return first, second, parse_number(row["meanrelatedness"], "the rating")

    return dataset.read_table(file, RAWC_COLUMNS).parse_records(parse_pair)


def _split_item(item: str) -> tuple[str, str]:
    """Return the lemma and part of speech of an `item` such as `bright.a` or `bar.n.v`."""
    lemma, pos, *_ = [*normalize_lemma(item).split("."), ""]
    return lemma, pos


def _parse_instance(instance: tuple[str, str, str]) -> Usage:
    item, identifier, body = instance
    if not (context := LEXSUB_CONTEXT.search(body)):
        raise ValueError(f"instance {identifier} has no <context> with a <head>")
    parts = (html.unescape(re.sub(r"(&#?\w+) ;", r"\1;", part)) for part in context.groups())
    return Usage(*join_span(*parts), *_split_item(item), identifier)


def read_lexsub(file: ArchiveEntry, skip_bad_rows: bool = False) -> dict[str, Usage]:
    """Return the sentences of the lexical substitution `file` by id.

    XML parsers reject the published file: it has two roots, references such as `&#8221 ;`, and a
    byte that is not UTF-8. For `skip_bad_rows`, see `parse_rows`.
    """
    text = file.read_bytes().decode(errors="replace").replace("\r\n", "\n")
    instances, item, line, offset = [], "", 1, 0
    for match in LEXSUB_TAG.finditer(text):
        line, offset = line + text.count("\n", offset, match.start()), match.start()
        if match[1] is not None:
            item = match[1]
        else:
            instances.append((line, (item, match[2], match[3])))
    usages = parse_rows(file.name, instances, _parse_instance, None, skip_bad_rows)
    return {usage.id: usage for usage in usages.values()}


def read_usim(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read a USim ratings `file`. A rating is the pair's `avg` row, or else its mean judgment."""
    matches = [other for other in dataset.files if other.path.name.lower() in LEXSUB_FILES]
    if len(matches) != 1:
        expected = ", ".join(LEXSUB_FILES)
        raise LexdiffError(f"{file.name}: expected one of {expected} with it, got {len(matches)}")
    dataset.used_files.add(sentences_file := matches[0])
    usages = read_lexsub(sentences_file, dataset.skip_bad_rows)
    judgments: dict[tuple[str, str], list[tuple[bool, float | None]]] = defaultdict(list)

    def add_judgment(row: Record) -> None:
        ids = row["lexsubid1"].strip(), row["lexsubid2"].strip()
        if missing := [identifier for identifier in ids if identifier not in usages]:
            raise ValueError(f"sentence {missing[0]} is not in {sentences_file.path.name}")
        is_undecided = row["judgment"].strip() in ("?", "")
        value = None if is_undecided else parse_number(row["judgment"], "the judgment")
        judgments[ids].append((row["userid"].strip().lower() == "avg", value))

    dataset.read_table(file, USIM_COLUMNS, (*USIM_COLUMNS, "lemma")).parse_records(add_judgment)
    pairs = []
    for (first, second), rows in judgments.items():
        values = [value for is_mean, value in rows if is_mean] or [value for _, value in rows]
        if None not in values:
            pairs.append((usages[first], usages[second], fmean(value or 0 for value in values)))
    if count := len(judgments) - len(pairs):  # USim itself excludes them
        logger.warning(f"{file.name}: {count} pairs with a missing judgment are left out")
    return pairs


def read_usim_lines(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read a USim `file` in which two consecutive lines are the usages of a pair."""

    def parse_line(line: str) -> tuple[Usage, float]:
        text, index, rating, name = split_fields(line, 4)
        item, _, identifier = name.strip().partition(" ")
        usage = Usage(*parse_token_span(text, index), *_split_item(item), identifier)
        return usage, parse_number(rating, "the rating")

    def parse_pair(lines: tuple[tuple[int, str], ...]) -> Pair:
        (first, rating), *rest = (parse_line(line) for _, line in lines)
        for second, second_rating in rest:
            if (second.lemma, second_rating) == (first.lemma, rating):
                return first, second, rating
        raise ValueError(f"expected a next line with lemma {first.lemma!r} and rating {rating}")

    line_pairs = batched(enumerate_lines(file.read_text()), 2, strict=False)
    rows = ((lines[0][0], lines) for lines in line_pairs)
    pairs = parse_rows(file.name, rows, parse_pair, dataset.check_spans, dataset.skip_bad_rows)
    return list(pairs.values())
